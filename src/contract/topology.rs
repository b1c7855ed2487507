//! A Cluster's `spec.topology`.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::entry::{EntryKind, GroupSettings, WORKER_LISTS};
use super::fields::{Fields, UnknownFields, Written};
use super::size::{Replicas, Scaling};
use crate::kubernetes::{FieldPath, Keys, Object};

pub const TOPOLOGY: Keys = &["spec", "topology"];
pub const TOPOLOGY_VERSION: Keys = &["spec", "topology", "version"];
/// On an entry, keeps its group at its version.
pub const DEFER_UPGRADE: &str = "topology.cluster.x-k8s.io/defer-upgrade";
/// On an entry, keeps its group and all later ones of its list at their version.
pub const HOLD_UPGRADE_SEQUENCE: &str = "topology.cluster.x-k8s.io/hold-upgrade-sequence";

/// What a Cluster asks of its class, read from any API version.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "Fields")]
pub struct Topology {
    pub class_name: Option<Written<String>>,
    /// `None` for the Cluster's own namespace.
    pub class_namespace: Option<String>,
    /// The Kubernetes version.
    pub version: Option<String>,
    pub variables: Vec<Variable>,
    pub control_plane: Entry,
    /// The deployments, and then the pools.
    pub workers: Vec<Entry>,
    pub unknown: UnknownFields,
}

/// What a topology asks of one group.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub kind: EntryKind,
    /// Its index in its list of workers.
    pub position: usize,
    /// Only workers have a name and a worker class. Elsewhere both are empty.
    pub name: String,
    pub class: String,
    pub replicas: Replicas,
    /// The variables that have another value for this group.
    pub overrides: Vec<Variable>,
    pub settings: GroupSettings,
    pub unknown: UnknownFields,
}

/// The value that a topology gives to one of its class's variables.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "Fields")]
pub struct Variable {
    pub name: String,
    pub value: Value,
    pub unknown: UnknownFields,
}

impl Topology {
    /// `None` for a Cluster that has no topology.
    pub fn from_cluster(cluster: &Object<'_>) -> Option<Self> {
        cluster.peek(TOPOLOGY).typed()
    }

    /// The workers' entries by their kind and name, which is how the controller finds their groups.
    pub fn workers_by_name(&self) -> HashMap<(EntryKind, &str), &Entry> {
        self.named_workers()
            .map(|entry| ((entry.kind, entry.name.as_str()), entry))
            .collect()
    }

    /// An entry that has no name makes no group.
    pub fn named_workers(&self) -> impl Iterator<Item = &Entry> {
        self.workers.iter().filter(|entry| !entry.name.is_empty())
    }
}

impl From<Fields> for Topology {
    fn from(mut fields: Fields) -> Self {
        let mut workers = Vec::new();
        for list in WORKER_LISTS {
            let entries: Vec<Fields> = fields.take_list(&["workers", list.field]);
            for (position, entry) in entries.into_iter().enumerate() {
                workers.push(Entry::read(list.entries, position, entry));
            }
        }
        Topology {
            class_name: fields.take_any(&[&["class"], &["classRef", "name"]]),
            class_namespace: fields
                .take_text(&["classRef", "namespace"])
                .or_else(|| fields.take_text(&["classNamespace"])),
            version: fields.take_text(&["version"]),
            variables: fields.take_list(&["variables"]),
            control_plane: Entry::read(
                EntryKind::ControlPlane,
                0,
                fields.take(&["controlPlane"]).unwrap_or_default(),
            ),
            workers,
            unknown: fields.into_unknown(),
        }
    }
}

impl Entry {
    /// A topology says nothing about its infrastructure cluster, which comes from the class alone.
    pub fn for_infrastructure_cluster() -> Self {
        Entry::read(EntryKind::InfrastructureCluster, 0, Fields::default())
    }

    fn read(kind: EntryKind, position: usize, mut fields: Fields) -> Self {
        Entry {
            kind,
            position,
            name: fields.take_text(&["name"]).unwrap_or_default(),
            class: fields.take_text(&["class"]).unwrap_or_default(),
            replicas: Replicas::take(&mut fields, &["replicas"]),
            overrides: fields.take_list(&["variables", "overrides"]),
            settings: GroupSettings::take(&mut fields),
            unknown: fields.into_unknown(),
        }
    }

    /// Where it is written in its Cluster.
    pub fn path(&self) -> FieldPath {
        self.kind.path(TOPOLOGY, self.position)
    }

    pub fn has_annotation(&self, key: &str) -> bool {
        self.settings
            .in_place
            .metadata
            .annotations
            .contains_key(key)
    }

    /// Whether the entry itself asks to stay at its version.
    pub fn defers_upgrade(&self) -> bool {
        self.has_annotation(DEFER_UPGRADE) || self.has_annotation(HOLD_UPGRADE_SEQUENCE)
    }

    /// Who scales its group, as far as the entry says. Nobody else scales a control plane.
    pub fn scaling(&self) -> Scaling {
        if self.kind == EntryKind::ControlPlane {
            return Scaling::default();
        }
        let annotations = &self.settings.in_place.metadata.annotations;
        Scaling::from_annotations(annotations, self.kind == EntryKind::Pool)
    }
}

impl From<Fields> for Variable {
    fn from(mut fields: Fields) -> Self {
        Variable {
            name: fields.take_text(&["name"]).unwrap_or_default(),
            value: fields.take(&["value"]).unwrap_or_default(),
            unknown: fields.into_unknown(),
        }
    }
}
