//! An object's conditions, from each list in which an API version keeps some.

use serde::Deserialize;

use crate::kubernetes::{Keys, Object};
use crate::text::shortened;

/// While providers move from v1beta1 to v1beta2, they write two of these at once.
pub const LISTS: [Keys; 3] = [
    &["status", "conditions"],
    &["status", "v1beta2", "conditions"],
    &["status", "deprecated", "v1beta1", "conditions"],
];

/// Long enough for a cloud's error with what the provider has put before it.
const MESSAGE_LIMIT: usize = 400;

/// One condition.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Condition {
    #[serde(rename = "type")]
    pub name: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    /// Only in v1beta1, and only on a condition that is not as it should be.
    pub severity: String,
}

impl Condition {
    pub fn is_true(&self) -> bool {
        self.status == "True"
    }

    /// As its controller words it, for the middle of a sentence.
    pub fn describe(&self) -> String {
        let mut text = format!("{}={}", self.name, self.status);
        if !self.reason.is_empty() {
            text += &format!(" ({})", self.reason);
        }
        if !self.message.is_empty() {
            let words: Vec<&str> = self.message.split_whitespace().collect();
            text += &format!(": \"{}\"", words.join(" "));
        }
        shortened(&text, MESSAGE_LIMIT)
    }

    /// A condition such as `Deleting` is false when all is well, and then says nothing more.
    fn is_a_complaint(&self) -> bool {
        let says_more = !self.message.is_empty() || !self.severity.is_empty();
        !self.is_true() && (says_more || self.name.ends_with("Ready"))
    }
}

pub fn all(object: &Object<'_>) -> Vec<Condition> {
    LISTS
        .iter()
        .flat_map(|list| object.peek(list).items().into_iter().flatten())
        .filter_map(|condition| condition.typed())
        .collect()
}

/// The condition that best says what is wrong. `Ready` only sums up the others.
pub fn complaint(object: &Object<'_>) -> Option<Condition> {
    all(object)
        .into_iter()
        .filter(Condition::is_a_complaint)
        .min_by_key(|condition| (condition.message.is_empty(), condition.name == "Ready"))
}
