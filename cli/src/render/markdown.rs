//! Users' text in a pull request's comment, where it must make no link, mention, tag or heading.

use capi_guard::text::escaped;

pub fn code(text: &str) -> String {
    let text = escaped(text);
    let fence = "`".repeat(text.split(|character| character != '`').map(str::len).max().unwrap_or(0) + 1);
    let padding = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// No escape stops a mention or a bare link, so a word that is not plain is set as code.
pub fn prose(text: &str) -> String {
    let is_plain = |word: &str| {
        word.trim_end_matches([',', ';', ':']).chars().all(|found| found.is_alphanumeric() || "'-".contains(found))
    };
    let words = text.split(' ').map(|word| if is_plain(word) { word.to_owned() } else { code(word) });
    words.collect::<Vec<_>>().join(" ")
}
