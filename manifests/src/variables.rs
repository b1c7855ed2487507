//! Values that clusterctl, envsubst, Flux or SOPS have yet to fill in.

/// `$(NAME)` is kustomize's spelling, and what masking leaves.
pub const VARIABLE_STARTS: [&str; 2] = ["${", "$("];
/// How a value starts that SOPS has encrypted.
pub const ENCRYPTED: &str = "ENC[";

/// `${NAME}`, `$(NAME)`, `$NAME` or an encrypted value.
pub fn has_variable(text: &str) -> bool {
    text.starts_with(ENCRYPTED) || variables_in(text).next().is_some()
}

/// Each with its `$` and brackets.
pub fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('$').filter_map(|(start, _)| {
        let rest = text[start + 1..].split('$').next().unwrap_or_default();
        let length = match rest.chars().next()? {
            '{' | '(' => rest.find(['}', ')']).map_or(rest.len(), |end| end + 1),
            'a'..='z' | 'A'..='Z' | '_' => rest
                .find(|next: char| !next.is_ascii_alphanumeric() && next != '_')
                .unwrap_or(rest.len()),
            _ => return None,
        };
        Some(&text[start..=start + length])
    })
}

/// The same text, byte for byte as long, with each variable made harmless to YAML:
/// `[${CIDR}]` and `${NAME:="a: b"}` are not valid until they are filled in.
pub fn masked(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut depth = 0_usize;
    for character in text.chars() {
        masked.push(match character {
            '{' if depth > 0 || masked.ends_with('$') => {
                depth += 1;
                '('
            }
            '}' if depth > 0 => {
                depth -= 1;
                ')'
            }
            '\n' | '\r' => {
                depth = 0;
                character
            }
            _ if depth > 0 && (character == ' ' || character.is_ascii_punctuation()) => '_',
            _ => character,
        });
    }
    masked
}
