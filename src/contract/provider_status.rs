//! What an infrastructure provider reports of a cluster or of a server.

use serde_json::{Value, json};

use super::conditions::{self, Condition};
use crate::kubernetes::{Keys, Object};
use crate::providers;
use crate::text::shortened;

/// The parts of a status in which the contract has had `failureReason` and `failureMessage`.
const FAILURE_PLACES: [Keys; 2] = [&["status"], &["status", "deprecated", "v1beta1"]];

/// A failure after which the provider no longer looks at the object.
#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    /// In the provider's own words.
    pub cause: String,
    /// The merge patch of the status with which it looks again.
    pub undo: Value,
}

/// Whether the provider has ever found all in place. Few providers take this back.
pub fn is_provisioned(object: &Object<'_>) -> bool {
    let is_true = |keys: Keys| object.peek(keys).boolean() == Some(true);
    is_true(&["status", "initialization", "provisioned"]) || is_true(&["status", "ready"])
}

pub fn failure(object: &Object<'_>) -> Option<Failure> {
    let mut causes = Vec::new();
    let mut undo = Value::Null;
    for place in FAILURE_PLACES {
        for field in ["failureReason", "failureMessage"] {
            let text = object.peek(place).get(field).text().unwrap_or_default();
            if !text.is_empty() {
                causes.push(format!("{field} \"{}\"", shortened(&text, 300)));
                let part = place
                    .iter()
                    .fold(&mut undo, |parent, key| &mut parent[*key]);
                part[field] = Value::Null;
            }
        }
    }
    if let Some(end) = providers::dead_end(object.kind())
        && object.peek(&["status", end.field]).text().as_deref() == Some(end.value)
    {
        causes.push(format!("{} {}", end.field, end.value));
        undo["status"][end.field] = json!(end.way_out);
    }
    if causes.is_empty() {
        return None;
    }
    causes.extend(not_found(object).as_ref().map(Condition::describe));
    Some(Failure {
        cause: causes.join(", "),
        undo,
    })
}

/// The conditions that its provider sets anew whenever it has looked at the cloud.
pub fn proof(object: &Object<'_>) -> Vec<Condition> {
    let Some(reporting) = providers::reporting(object.kind()) else {
        return Vec::new();
    };
    let mut found = conditions::all(object);
    found.retain(|condition| reporting.proof.contains(&condition.name.as_str()));
    found
}

/// The condition in which the provider says that it has looked for the server in vain.
pub fn not_found(object: &Object<'_>) -> Option<Condition> {
    let reasons = providers::reporting(object.kind())?.not_found;
    proof(object)
        .into_iter()
        .find(|condition| !condition.is_true() && reasons.contains(&condition.reason.as_str()))
}
