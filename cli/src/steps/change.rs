//! What can be done to one object, as writes that are safe to repeat. Holds and releases are the
//! policy's own edits.

use capi_guard::internal::contract::conditions;
use capi_guard::internal::contract::kinds::is_being_moved;
use capi_guard::internal::contract::machines::MACHINE_LABELS;
use capi_guard::internal::kubernetes::{Edit, Keys, NewValue};
use capi_guard::internal::names::DELETE_FOR_MOVE_ANNOTATION;
use capi_guard::internal::policy::hold::trigger::RestoreMode;
use capi_guard::internal::policy::markers::HELD;
use capi_guard::internal::policy::protection::{PROTECT, PROTECT_LABEL};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use serde_json::{Value, json};

use crate::graph::Resource;
use crate::graph::moving::{ARRIVING, LEAVING};

/// What is to be done to an object.
#[derive(Debug, Clone, PartialEq)]
pub enum Change<'a> {
    Hold,
    /// Holds a Cluster, and notes in the same write that it was running.
    HoldForAMove,
    /// Also takes off the restore-mode label, which is all that there is to do for a template.
    Release {
        restore_label: &'a str,
        unpause: bool,
    },
    /// Gives the protect label this value, or takes it off.
    Protection(Option<&'static str>),
    /// Removes the ownerReferences with these UIDs.
    DropOwners(Vec<String>),
    SetController(OwnerReference),
    /// Writes these fields through the status subresource.
    WriteStatus(Value),
    /// Removes the conditions with these names.
    DropConditions(&'static [&'static str]),
    /// As `clusterctl move` drops a record: it is annotated, deleted, and then loses its
    /// finalizers.
    Discard,
    Create,
    /// Creates it under a field manager that says that it is not complete.
    Import,
    CompleteImport {
        owners: Vec<OwnerReference>,
        managed_fields: Value,
    },
    /// Writes a saved status, of which the schema may keep only a part.
    RestoreStatus(Value),
    /// A merge patch.
    Set(Value),
}

/// A request to the API server. The patches are merge patches.
#[derive(Debug, PartialEq)]
pub enum Write {
    Patch(Value),
    PatchStatus(Value),
    Delete,
}

impl Change<'_> {
    pub fn creates(&self) -> bool {
        matches!(self, Change::Create | Change::Import)
    }

    /// The next write, or `None` once the object is as it should be.
    pub fn next(&self, resource: &Resource) -> Option<Write> {
        let mut patch = Value::Null;
        match self {
            Change::Hold | Change::HoldForAMove => {
                for edit in resource.markers.hold(false).iter() {
                    add(&mut patch, edit);
                }
                if *self == Change::HoldForAMove && !resource.is_held() {
                    patch["metadata"]["annotations"][LEAVING] = json!("true");
                }
            }
            Change::Release {
                restore_label,
                unpause,
            } => {
                for edit in release(resource, *unpause).iter() {
                    add(&mut patch, edit);
                }
                for labels in triggering_labels(resource, restore_label) {
                    slot(&mut patch, labels)[*restore_label] = Value::Null;
                }
                if is_being_moved(resource.object()) && !resource.is_being_deleted() {
                    patch["metadata"]["annotations"][DELETE_FOR_MOVE_ANNOTATION] = Value::Null;
                }
                for mark in [LEAVING, ARRIVING] {
                    if resource.object().annotation(mark).is_some() {
                        patch["metadata"]["annotations"][mark] = Value::Null;
                    }
                }
            }
            Change::Protection(value) if resource.label(PROTECT_LABEL) != *value => {
                *slot(&mut patch, PROTECT) = json!(value)
            }
            Change::DropOwners(uids) => {
                let kept: Vec<_> = resource
                    .owners()
                    .iter()
                    .filter(|owner| !uids.contains(&owner.uid))
                    .collect();
                if kept.len() < resource.owners().len() {
                    patch["metadata"]["ownerReferences"] = json!(kept);
                }
            }
            Change::SetController(owner) if !resource.owners().contains(owner) => {
                let others = resource
                    .owners()
                    .iter()
                    .filter(|other| other.controller != Some(true) && other.uid != owner.uid);
                patch["metadata"]["ownerReferences"] =
                    json!(others.chain([owner]).collect::<Vec<_>>());
            }
            Change::WriteStatus(status) if !has_status(resource, status) => {
                patch["status"] = status.clone()
            }
            Change::CompleteImport {
                owners,
                managed_fields,
            } if resource.is_half_imported => {
                patch["metadata"]["managedFields"] = managed_fields.clone();
                if !owners.is_empty() {
                    patch["metadata"]["ownerReferences"] = json!(with_owners(resource, owners));
                }
            }
            Change::RestoreStatus(status) => patch["status"] = status.clone(),
            Change::DropConditions(names) => {
                for list in conditions::LISTS {
                    let all: Vec<Value> = resource.object().peek(list).typed().unwrap_or_default();
                    let mut kept = all.clone();
                    kept.retain(|condition| !names.iter().any(|name| condition["type"] == *name));
                    if kept != all {
                        *slot(&mut patch, list) = json!(kept);
                    }
                }
            }
            // Someone may have released it since the checks.
            Change::Discard if !resource.is_held() => {}
            Change::Discard
                if resource
                    .object()
                    .annotation(DELETE_FOR_MOVE_ANNOTATION)
                    .is_none() =>
            {
                patch["metadata"]["annotations"][DELETE_FOR_MOVE_ANNOTATION] = json!("");
            }
            Change::Discard
                if resource.is_being_deleted() && resource.metadata().finalizers.is_some() =>
            {
                patch["metadata"]["finalizers"] = Value::Null;
            }
            Change::Discard if !resource.is_being_deleted() => return Some(Write::Delete),
            Change::Set(fields) if !has_fields(&resource.whole(), fields) => patch = fields.clone(),
            Change::Protection(_)
            | Change::SetController(_)
            | Change::WriteStatus(_)
            | Change::Discard
            | Change::Create
            | Change::Import
            | Change::CompleteImport { .. }
            | Change::Set(_) => {}
        }
        if patch.is_null() {
            return None;
        }
        // The patch is right only for the version that it was made from.
        patch["metadata"]["resourceVersion"] = json!(resource.metadata().resource_version);
        Some(match self {
            Change::WriteStatus(_) | Change::RestoreStatus(_) | Change::DropConditions(_) => {
                Write::PatchStatus(patch)
            }
            _ => Write::Patch(patch),
        })
    }
}

/// Keeps the owners that a controller has added already. An object can have only one controller.
fn with_owners(resource: &Resource, owners: &[OwnerReference]) -> Vec<OwnerReference> {
    let mut all = resource.owners().to_vec();
    for owner in owners {
        let is_there = all.iter().any(|other| other.uid == owner.uid);
        let is_a_rival = owner.controller == Some(true) && resource.controller().is_some();
        if !is_there && !is_a_rival {
            all.push(owner.clone());
        }
    }
    all
}

/// The policy removes the label that asks for a release. Without the policy, the next patch does.
fn release(resource: &Resource, unpause: bool) -> Vec<Edit> {
    if !resource.kind().is_holdable() {
        return Vec::new();
    }
    let mut edits = resource.markers.release(false);
    if resource.is_held() {
        edits.push(Edit::set_text(HELD, "false"));
    }
    if unpause {
        edits.extend(resource.markers.lift_foreign_pauses());
    }
    edits
}

/// `on-create` may stay on the object itself, but not among the labels that its new Machines would
/// get.
fn triggering_labels(resource: &Resource, label: &str) -> Vec<Keys> {
    let own = (RestoreMode::from_value(resource.label(label)) == RestoreMode::Always)
        .then_some(&["metadata", "labels"][..]);
    // A template's spec cannot be changed, and labels that a selector needs must not be.
    let may_change_spec = !resource.kind().is_template() && !resource.selects_on(label);
    let is_triggering = |path: &Keys| {
        RestoreMode::from_value(resource.object().peek(path).get(label).text().as_deref())
            != RestoreMode::Off
    };
    own.into_iter()
        .chain(
            MACHINE_LABELS
                .into_iter()
                .filter(|path| may_change_spec && is_triggering(path)),
        )
        .collect()
}

fn has_fields(object: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields
            .iter()
            .all(|(key, inner)| has_fields(&object[key], inner)),
        _ => object == wanted,
    }
}

fn has_status(resource: &Resource, wanted: &Value) -> bool {
    let mut fields = wanted.as_object().into_iter().flatten();
    fields.all(|(key, value)| {
        resource
            .object()
            .peek(&["status", key])
            .typed::<Value>()
            .as_ref()
            == Some(value)
    })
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
