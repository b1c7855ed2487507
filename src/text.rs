//! Makes users' text safe to show: escaped, bounded, and never a command.

/// Long enough for a Kubernetes label value or a cloud's instance ID.
const VALUE_LIMIT: usize = 80;

/// Escapes control characters, and the invisible ones that can reorder or hide text.
pub fn escaped(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}',
        )
}

/// Cuts text to at most `limit` bytes, marking the cut.
pub fn shortened(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    format!(
        "{}...",
        &text[..text.floor_char_boundary(limit.saturating_sub(3))]
    )
}

/// A user's name or kind, for the middle of a sentence.
pub fn plain(text: &str) -> String {
    // Cut twice: before, to bound the work; after, since escapes are longer.
    shortened(&escaped(&shortened(text, VALUE_LIMIT)), VALUE_LIMIT)
}

/// A user's value, in quotes.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", plain(text))
}

/// A word for a command that the user may paste: the text if a shell would pass it on
/// as it is, else the placeholder.
pub fn argument<'a>(text: &'a str, placeholder: &'a str) -> &'a str {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte);
    let is_safe =
        text.starts_with(|first: char| first.is_ascii_alphanumeric()) && text.bytes().all(is_plain);
    if is_safe && text.len() <= VALUE_LIMIT {
        text
    } else {
        placeholder
    }
}
