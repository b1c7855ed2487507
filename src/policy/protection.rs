//! Which objects are protected, and what approves a change to one.

use super::finding::Mistake;
use crate::contract::kinds::{CLUSTER, CLUSTER_CLASS, MACHINE_DEPLOYMENT, MACHINE_POOL};
use crate::kubernetes::{DEFINITION, GroupKind, Keys, NAMESPACE, Object};

pub const PROTECT_LABEL: &str = "capi-guard/protect";
pub const PROTECT: Keys = &["metadata", "labels", PROTECT_LABEL];
pub const APPROVED_ANNOTATION: &str = "capi-guard/approved";
pub const HOW_TO_APPROVE: &str =
    "if that is meant, give the annotation capi-guard/approved a new value in the same write";

/// With control planes and infrastructure clusters, these are what people and Git write. Labels
/// spread to Machines and to templates' clones, which controllers must stay free to delete.
pub const PROTECTABLE_CORE_KINDS: [GroupKind<'static>; 4] =
    [CLUSTER, CLUSTER_CLASS, MACHINE_DEPLOYMENT, MACHINE_POOL];

/// What lookups have shown to protect an object that does not show it itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cover {
    /// Nothing does, or nothing was looked up.
    None,
    /// The group behind a Scale is protected itself.
    Own,
    /// It belongs to the protected Cluster of this name.
    Cluster(String),
    /// A lookup failed, in these words of the host's.
    Unknown(String),
}

/// In each finding whose lookup failed.
pub const LOOKUP_FAILED: &str = "capi-guard could not look up whether it is protected";
pub const HOW_TO_MEND_LOOKUPS: &str =
    "try again, or bind the role capi-guard-lookups to policy-server's service account";

impl Cover {
    /// The mistake, and the failed lookup if that is why it counts.
    pub(super) fn explain(&self, mut mistake: Mistake) -> Mistake {
        if let Cover::Unknown(error) = self {
            mistake.problem += &format!(", and {LOOKUP_FAILED} ({error})");
            mistake.fix = format!("{HOW_TO_MEND_LOOKUPS}; {}", mistake.fix);
        }
        mistake
    }
}

/// Deleting one of these deletes the objects in it, and cannot be stopped halfway.
pub fn is_container(kind: GroupKind<'_>) -> bool {
    kind == NAMESPACE || kind == DEFINITION
}

pub fn is_protectable(kind: GroupKind<'_>) -> bool {
    PROTECTABLE_CORE_KINDS.contains(&kind)
        || kind.is_control_plane()
        || kind.is_infrastructure_cluster()
        || is_container(kind)
}

/// `protects_all` is the setting `protect.all`.
pub fn is_protected(object: &Object<'_>, protects_all: bool) -> bool {
    let is_asked_for = match object.label(PROTECT_LABEL).as_deref() {
        Some("true") => true,
        Some("false") => false,
        _ => protects_all && !is_container(object.kind()),
    };
    is_asked_for && is_protectable(object.kind())
}

/// Such an object is protected neither by `protect.all` nor by its Cluster.
pub fn is_exempt(object: &Object<'_>) -> bool {
    object.label(PROTECT_LABEL).as_deref() == Some("false")
}

/// Only a change approves, so a value that stays in Git approves nothing later.
pub fn is_approved(object: &Object<'_>, old: &Object<'_>) -> bool {
    let approval = object
        .annotation(APPROVED_ANNOTATION)
        .filter(|value| !value.trim().is_empty());
    approval.is_some() && approval != old.annotation(APPROVED_ANNOTATION)
}
