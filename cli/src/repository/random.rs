//! Values that a chart draws at random, which two runs on the same input give away.

use serde_json::Value;

const STAND_IN: &str = "random";

/// Puts a fixed word wherever the second run differs from the first.
pub fn mask(first: &mut Value, second: &Value) {
    match (first, second) {
        (Value::Object(members), Value::Object(others)) => {
            for (key, member) in members {
                if let Some(other) = others.get(key) {
                    mask(member, other);
                }
            }
        }
        (Value::Array(items), Value::Array(others)) => {
            for (item, other) in items.iter_mut().zip(others) {
                mask(item, other);
            }
        }
        (Value::String(text), Value::String(other)) if text != other => {
            *text = masked_text(text, other);
        }
        (value, other) if value != other => *value = Value::from(STAND_IN),
        _ => {}
    }
}

/// Only the words that differ, so that a real edit elsewhere in a long script still shows.
fn masked_text(text: &str, other: &str) -> String {
    let ends_a_word = |next: char| !next.is_alphanumeric() && !"+/".contains(next);
    let words: Vec<&str> = text.split_inclusive(ends_a_word).collect();
    let others: Vec<&str> = other.split_inclusive(ends_a_word).collect();
    if words.len() != others.len() {
        return STAND_IN.to_owned();
    }
    let mut masked = String::new();
    for (word, other) in words.into_iter().zip(others) {
        if word == other {
            masked += word;
        } else {
            masked += STAND_IN;
            masked.extend(word.chars().last().filter(|last| ends_a_word(*last)));
        }
    }
    masked
}
