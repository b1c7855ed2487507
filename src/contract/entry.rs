//! What a topology's entries and a class's parts have in common.

use super::fields::Fields;
use super::in_place::{InPlace, Metadata};
use super::kinds::{MACHINE_DEPLOYMENT, MACHINE_POOL};
use super::strategy::{IN_AN_ENTRY, RolloutSettings};
use crate::kubernetes::{FieldPath, GroupKind, Step};

/// What the topology controller makes from an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EntryKind {
    ControlPlane,
    Deployment,
    Pool,
    InfrastructureCluster,
}

/// A list of workers, in a topology or in a class.
#[derive(Debug, Clone, Copy)]
pub struct WorkerList {
    pub entries: EntryKind,
    /// Its key below `workers`.
    pub field: &'static str,
    /// The kind of object that each entry makes.
    pub kind: GroupKind<'static>,
    /// The label in which that object has its entry's name.
    pub label: &'static str,
}

pub const DEPLOYMENTS: WorkerList = WorkerList {
    entries: EntryKind::Deployment,
    field: "machineDeployments",
    kind: MACHINE_DEPLOYMENT,
    label: "topology.cluster.x-k8s.io/deployment-name",
};

pub const POOLS: WorkerList = WorkerList {
    entries: EntryKind::Pool,
    field: "machinePools",
    kind: MACHINE_POOL,
    label: "topology.cluster.x-k8s.io/pool-name",
};

pub const WORKER_LISTS: &[WorkerList] = &[DEPLOYMENTS, POOLS];

/// The settings that both an entry and its class can give to a group.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct GroupSettings {
    pub failure_domain: Option<String>,
    pub failure_domains: Option<Vec<String>>,
    pub rollout: RolloutSettings,
    pub in_place: InPlace,
}

impl EntryKind {
    pub fn worker_list(self) -> Option<WorkerList> {
        WORKER_LISTS
            .iter()
            .copied()
            .find(|list| list.entries == self)
    }

    /// The path of such an entry below `parent`. Only workers have a position.
    pub(super) fn path(self, parent: &[&'static str], position: usize) -> FieldPath {
        let parent = FieldPath::of(parent);
        match self.worker_list() {
            Some(list) => parent
                .join(Step::Key("workers"))
                .join(Step::Key(list.field))
                .join(Step::Index(position)),
            None if self == EntryKind::ControlPlane => parent.join(Step::Key("controlPlane")),
            None => parent.join(Step::Key("infrastructure")),
        }
    }
}

impl GroupSettings {
    pub(super) fn take(fields: &mut Fields) -> Self {
        // A worker class of v1beta1 has its metadata below `template`.
        let in_template = Metadata::take(fields, &["template", "metadata"]);
        let metadata = Metadata::take(fields, &["metadata"]).over(&in_template);
        GroupSettings {
            failure_domain: fields.take_text(&["failureDomain"]),
            failure_domains: fields.take(&["failureDomains"]),
            rollout: RolloutSettings::take(fields, &IN_AN_ENTRY),
            in_place: InPlace::take(fields, metadata, &[&[]]),
        }
    }

    /// An entry's settings, with its class's for each that it leaves unset.
    pub fn over(self, class: &GroupSettings) -> Self {
        // An entry that sets any part of the rollout discards all of its class's.
        let has_own_rollout = self.rollout != RolloutSettings::default();
        GroupSettings {
            failure_domain: self.failure_domain.or_else(|| class.failure_domain.clone()),
            failure_domains: self
                .failure_domains
                .or_else(|| class.failure_domains.clone()),
            rollout: if has_own_rollout {
                self.rollout
            } else {
                class.rollout.clone()
            },
            in_place: self.in_place.over(&class.in_place),
        }
    }
}
