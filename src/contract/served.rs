//! Kinds by the names under which the API server serves them.

use super::kinds::{CLUSTER, MACHINE_DEPLOYMENT, MACHINE_POOL};
use crate::kubernetes::GroupKind;
use crate::names::{CONTRACT_VERSIONS, CONTROL_PLANE_GROUP};
use crate::providers;

/// A kind, and the API versions that it may be served in, the newest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Served {
    pub kind: GroupKind<'static>,
    versions: &'static [&'static str],
}

pub const CLUSTERS: Served = Served::core(CLUSTER);

impl Served {
    const fn core(kind: GroupKind<'static>) -> Self {
        Served {
            kind,
            versions: &CONTRACT_VERSIONS,
        }
    }

    pub fn resource(&self) -> String {
        self.kind.kind.to_ascii_lowercase() + "s"
    }

    pub fn api_versions(&self) -> impl Iterator<Item = String> {
        let group = self.kind.group;
        self.versions
            .iter()
            .map(move |version| format!("{group}/{version}"))
    }
}

/// Deployments, pools and the control planes that we know, hosted ones too.
pub fn groups() -> impl Iterator<Item = Served> {
    let control_planes = providers::control_planes().map(|known| Served {
        kind: GroupKind {
            group: CONTROL_PLANE_GROUP,
            kind: known.kind,
        },
        versions: known.versions,
    });
    [MACHINE_DEPLOYMENT, MACHINE_POOL]
        .map(Served::core)
        .into_iter()
        .chain(control_planes)
}

/// The groups whose replicas are Machines.
pub fn groups_of_machines() -> impl Iterator<Item = Served> {
    groups().filter(|group| !providers::runs_as_pods(group.kind.kind))
}
