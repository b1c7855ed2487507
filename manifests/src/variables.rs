//! `${VARIABLES}` that clusterctl, envsubst or Flux have yet to fill in.

/// `$(NAME)` is kustomize's spelling, and what masking leaves.
pub const VARIABLE_STARTS: [&str; 2] = ["${", "$("];

pub fn has_variable(text: &str) -> bool {
    text.contains('$') && VARIABLE_STARTS.iter().any(|start| text.contains(start))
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
