//! Counts and lists, for the middle of a sentence.

use capi_guard::text::is_unprintable;
use serde::Serialize;
use serde_json::Value;

/// "1 Machine", "2 Machines".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn listed<T: AsRef<str>>(names: &[T]) -> String {
    const SHOWN: usize = 5;
    let shown = names
        .iter()
        .take(SHOWN)
        .map(AsRef::as_ref)
        .collect::<Vec<_>>()
        .join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// JSON allows raw characters that a terminal would obey. They can only be in strings, where an
/// escape means the same.
pub fn printable_json(value: &impl Serialize) -> String {
    let mut safe = String::new();
    for character in serde_json::to_string_pretty(value)
        .unwrap_or_default()
        .chars()
    {
        if character != '\n' && is_unprintable(character) {
            safe += &format!("\\u{:04x}", u32::from(character))
        } else {
            safe.push(character)
        }
    }
    safe
}

/// YAML that a terminal can show.
pub fn printable_yaml(value: &Value) -> String {
    let is_printable = |yaml: &String| yaml.split('\n').all(|line| !line.contains(is_unprintable));
    // JSON is YAML too, and can escape every character.
    serde_saphyr::to_string(value)
        .ok()
        .filter(is_printable)
        .unwrap_or_else(|| printable_json(value))
}
