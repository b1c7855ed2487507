//! The parts of a cluster that its Cluster's protection covers, and against whom.

use super::protection::{is_container, is_exempt, is_protectable, is_protected};
use super::review::{Review, Scaled, Verb};
use crate::contract::kinds::{CLUSTER, CLUSTER_CLASS, MACHINE, MACHINE_SET};
use crate::kubernetes::{Object, SECRET};
use crate::names::{CLUSTER_NAME_LABEL, CONTROL_PLANE_LABEL};
use crate::providers;

/// A part whose loss costs servers. A worker Machine is none, since its set replaces it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    ControlPlaneMachine,
    /// An infrastructure machine or pool.
    Server,
    /// One whose name is that of a certificate or a token of its cluster.
    Secret,
    /// A deployment, a pool, a control plane or an infrastructure cluster.
    Protectable,
    /// The `scale` of a group of Machines.
    Scale,
    /// Any Machine, set or server, in an UPDATE. With a stale owner it would be deleted.
    Owned,
}

/// The users whose requests are judged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Judged {
    People,
    AllButControllers,
}

impl Part {
    pub fn from_object(object: &Object<'_>) -> Option<Self> {
        let kind = object.kind();
        let has_label = |key: &str| object.label(key).is_some();
        if kind == MACHINE && has_label(CONTROL_PLANE_LABEL) {
            Some(Part::ControlPlaneMachine)
        } else if kind.stands_for_servers() && has_label(CLUSTER_NAME_LABEL) {
            Some(Part::Server)
        } else if kind == SECRET && is_needed(object, None) {
            Some(Part::Secret)
        } else if is_protectable(kind)
            && !is_container(kind)
            && ![CLUSTER, CLUSTER_CLASS].contains(&kind)
        {
            Some(Part::Protectable)
        } else {
            None
        }
    }

    pub fn judged(self) -> Judged {
        match self {
            // Providers delete their machines and mend their owners, and the autoscaler scales.
            Part::ControlPlaneMachine | Part::Server | Part::Scale | Part::Owned => Judged::People,
            Part::Secret | Part::Protectable => Judged::AllButControllers,
        }
    }
}

/// Whether a Secret is one that a cluster with this kind of control plane cannot be run without.
pub fn is_needed(secret: &Object<'_>, control_plane_kind: Option<&str>) -> bool {
    let Some((name, cluster)) = secret.name().zip(secret.label(CLUSTER_NAME_LABEL)) else {
        return false;
    };
    name.strip_prefix(cluster.as_ref())
        .is_some_and(|ending| providers::secret_endings(control_plane_kind).contains(ending))
}

/// Whether only a lookup can tell if this request touches what is protected.
pub(super) fn needs_a_lookup(review: &Review<'_>) -> bool {
    let stored = review.old.unwrap_or(review.object);
    let protect = &review.settings.protect;
    if !protect.lookups || is_exempt(stored) || is_protected(stored, protect.all) {
        return false;
    }
    let part = match review.verb {
        Verb::Delete | Verb::DeleteCollection => Part::from_object(stored),
        Verb::Write if review.old.is_none() => None,
        Verb::Write if [MACHINE, MACHINE_SET].contains(&stored.kind()) => Some(Part::Owned),
        Verb::Write => match Part::from_object(stored) {
            Some(Part::Server) => Some(Part::Owned),
            other => other,
        },
        Verb::Scale(Scaled::Known(_)) => Some(Part::Scale),
        Verb::Scale(Scaled::UnknownControlPlane) => None,
    };
    part.is_some_and(|part| match part.judged() {
        Judged::People => protect.is_person(review.user_name()),
        Judged::AllButControllers => !review.is_by_controller(),
    })
}
