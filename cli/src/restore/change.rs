//! What can be done to one object, as merge patches made from the policy's own edits.

use capi_guard::hold::markers::HELD;
use capi_guard::hold::trigger::RestoreMode;
use capi_guard::json::{Edit, NewValue};
use serde_json::{Value, json};

use super::record::Record;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change<'a> {
    Hold,
    /// Also takes off the restore-mode label, which is all that there is to do for a template.
    Release {
        restore_label: &'a str,
        unpause: bool,
    },
    /// By UID.
    DropOwners(Vec<String>),
}

impl Change<'_> {
    /// The next patch, or `None` once the object is as it should be.
    pub fn patch(&self, record: &Record) -> Option<Value> {
        let mut patch = Value::Null;
        match self {
            Change::Hold => record.markers.hold(false).iter().for_each(|edit| add(&mut patch, edit)),
            Change::Release { restore_label, unpause } => {
                release(record, *unpause).iter().for_each(|edit| add(&mut patch, edit));
                for labels in triggering_labels(record, restore_label) {
                    slot(&mut patch, labels)[*restore_label] = Value::Null;
                }
            }
            Change::DropOwners(uids) => {
                let kept: Vec<_> = record.owners.iter().filter(|owner| !uids.contains(&owner.uid)).collect();
                if kept.len() < record.owners.len() {
                    patch["metadata"]["ownerReferences"] = json!(kept);
                }
            }
        }
        if patch.is_null() {
            return None;
        }
        // Whose pause it is was decided on this version.
        patch["metadata"]["resourceVersion"] = json!(record.resource_version);
        Some(patch)
    }
}

/// The policy removes the label that asks for a release. Without the policy, the next patch does.
fn release(record: &Record, unpause: bool) -> Vec<Edit> {
    if !record.key.kind().is_holdable() {
        return Vec::new();
    }
    let mut edits = record.markers.release(false);
    if record.is_held() {
        edits.push(Edit::set_text(HELD, "false"));
    }
    if unpause {
        edits.extend(record.markers.lift_foreign_pauses());
    }
    edits
}

/// `on-create` may stay on the object itself, but not among the labels that its new Machines would get.
fn triggering_labels(record: &Record, label: &str) -> Vec<&'static [&'static str]> {
    let own =
        (RestoreMode::from_value(record.label(label)) == RestoreMode::Always).then_some(&["metadata", "labels"][..]);
    // A template's spec cannot be changed, and labels that a selector needs must not be.
    let may_change_spec = !record.key.kind().is_template() && !record.selects_on(label);
    let inherited = record.machine_labels.iter().filter(|(_, labels)| {
        may_change_spec && RestoreMode::from_value(labels.get(label).map(String::as_str)) != RestoreMode::Off
    });
    own.into_iter().chain(inherited.map(|(path, _)| *path)).collect()
}

fn add(patch: &mut Value, edit: &Edit) {
    *slot(patch, edit.path) = match &edit.value {
        Some(NewValue::True) => json!(true),
        Some(NewValue::Text(text)) => json!(text),
        None => Value::Null,
    };
}

fn slot<'v>(patch: &'v mut Value, path: &[&str]) -> &'v mut Value {
    path.iter().fold(patch, |parent, key| &mut parent[*key])
}
