//! The markers of a hold. They end up in users' backups, so they are a stored format.

use crate::contract::kinds::{CLUSTER, SPEC_PAUSED, pause_annotation};
use crate::kubernetes::{Edit, Keys, Object};

pub const HELD_LABEL: &str = "capi-guard/held";
/// Says that a Cluster's `spec.paused` is ours.
pub const PAUSED_SPEC_LABEL: &str = "capi-guard/paused-spec";
/// The value that makes a pause annotation ours. A marker in a separate annotation would
/// be copied from a MachineDeployment to its sets once the pause is gone.
pub const OUR_PAUSE: &str = "capi-guard";

pub const HELD: Keys = &["metadata", "labels", HELD_LABEL];
pub const PAUSED_SPEC: Keys = &["metadata", "labels", PAUSED_SPEC_LABEL];

pub fn is_held(object: &Object<'_>) -> bool {
    object.label(HELD_LABEL).as_deref() == Some("true") && object.kind().is_holdable()
}

/// Whose pause an object has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    None,
    Ours,
    Foreign,
}

/// All that holding and releasing need to know about an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Markers {
    pub held: bool,
    pub annotation: Pause,
    /// Whether this is a Cluster with `spec.paused`.
    pub spec_paused: bool,
    /// Whether that pause is ours.
    pub owns_spec: bool,
    /// The held label is there, with whatever value.
    has_held_label: bool,
    is_cluster: bool,
    annotation_path: Keys,
}

impl Markers {
    pub fn of(object: &Object<'_>) -> Self {
        let is_cluster = object.kind() == CLUSTER;
        let annotation_path = pause_annotation(object.kind());
        let pause = object.peek(annotation_path);
        let held = object.label(HELD_LABEL);
        Markers {
            held: held.as_deref() == Some("true"),
            annotation: match pause.text().as_deref() {
                Some(OUR_PAUSE) => Pause::Ours,
                _ if pause.is_null() => Pause::None,
                _ => Pause::Foreign,
            },
            spec_paused: is_cluster && object.peek(SPEC_PAUSED).boolean() == Some(true),
            owns_spec: object.label(PAUSED_SPEC_LABEL).as_deref() == Some("true"),
            has_held_label: held.is_some(),
            is_cluster,
            annotation_path,
        }
    }

    /// Held, or left with a pause of ours by a write that the policy did not see.
    pub fn is_marked(&self) -> bool {
        self.held || self.owns_spec || self.annotation == Pause::Ours
    }

    /// Paused in a way that a release leaves.
    pub fn has_foreign_pause(&self) -> bool {
        !self.lift_foreign_pauses().is_empty()
    }

    /// The edits that make the object held; none if it is. `owned_spec` says that
    /// `spec.paused` was ours before this write.
    pub fn hold(&self, owned_spec: bool) -> Vec<Edit> {
        let mut edits = Vec::new();
        if !self.held {
            edits.push(Edit::set_text(HELD, "true"));
        }
        if self.annotation == Pause::None {
            edits.push(Edit::set_text(self.annotation_path, OUR_PAUSE));
        }
        if self.is_cluster && !self.spec_paused {
            edits.push(Edit::set_true(SPEC_PAUSED));
        }
        if self.is_cluster && !self.owns_spec && (owned_spec || !self.spec_paused) {
            edits.push(Edit::set_text(PAUSED_SPEC, "true"));
        }
        edits
    }

    /// The edits that take off our pauses and markers, and only ours.
    pub fn release(&self, owned_spec: bool) -> Vec<Edit> {
        let ours = [
            (self.has_held_label, HELD),
            (self.owns_spec, PAUSED_SPEC),
            (self.annotation == Pause::Ours, self.annotation_path),
            (
                self.spec_paused && (self.owns_spec || owned_spec),
                SPEC_PAUSED,
            ),
        ];
        removals(&ours)
    }

    /// The edits that take off the pauses that a release leaves.
    pub fn lift_foreign_pauses(&self) -> Vec<Edit> {
        removals(&[
            (self.annotation == Pause::Foreign, self.annotation_path),
            (self.spec_paused && !self.owns_spec, SPEC_PAUSED),
        ])
    }
}

fn removals(fields: &[(bool, Keys)]) -> Vec<Edit> {
    fields
        .iter()
        .filter(|(present, _)| *present)
        .map(|(_, path)| Edit::remove(path))
        .collect()
}
