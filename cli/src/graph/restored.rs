//! A backup's objects as a restore under the policy would leave them.

use std::collections::HashMap;

use anyhow::Result;
use capi_guard::internal::kubernetes::{Edit, Keys};

use super::cluster::Cluster;
use super::credentials::Access;
use super::workload::Workload;
use super::{Graph, Key, Resource};
use crate::pki::KeyPair;
use crate::secret_data::SecretData;

/// An object as a backup has it.
pub struct Saved {
    pub resource: Resource,
    /// It was written by `clusterctl move`, which lifts its own pauses and never restores a status.
    pub is_moved: bool,
    pub conflict: Option<Conflict>,
}

/// A second copy of an object, which differs from the first.
#[derive(Debug, Clone)]
pub struct Conflict {
    pub first_file: String,
    pub second_file: String,
    /// The first part that differs, such as `spec`.
    pub part: &'static str,
}

/// What a backup tells beyond what its restore would bring.
pub struct Original {
    /// Its objects as they were saved, with their status.
    pub graph: Graph,
    pub conflicts: HashMap<Key, Conflict>,
}

impl Original {
    pub fn new(backup: Vec<Saved>) -> Self {
        let mut graph = Graph::default();
        let mut conflicts = HashMap::new();
        for saved in backup {
            if let Some(conflict) = saved.conflict {
                conflicts.insert(saved.resource.key.clone(), conflict);
            }
            graph.add(saved.resource);
        }
        Original { graph, conflicts }
    }
}

/// A restored object has none of these as they were saved.
const DROPPED: [Keys; 5] = [
    &["metadata", "managedFields"],
    &["metadata", "ownerReferences"],
    &["metadata", "creationTimestamp"],
    &["metadata", "deletionTimestamp"],
    &["metadata", "generation"],
];

pub fn graph(backup: &[Saved], keeps_status: impl Fn(&Key) -> bool) -> Result<Graph> {
    let mut graph = Graph::default();
    for Saved {
        resource, is_moved, ..
    } in backup
    {
        let mut edits: Vec<Edit> = DROPPED.map(Edit::remove).into();
        if *is_moved || !keeps_status(&resource.key) {
            edits.push(Edit::remove(&["status"]));
        }
        if *is_moved {
            edits.extend(resource.markers.lift_foreign_pauses());
        }
        let mut restored = resource.edited(&edits)?;
        if restored.kind().is_holdable() {
            restored = restored.edited_to_keep(&restored.markers.hold(false))?;
        }
        graph.add(restored);
    }
    Ok(graph)
}

/// What a backup tells of a workload cluster. It has the keys but cannot list Nodes.
pub fn workload(graph: &Graph, cluster: &Cluster<'_>) -> Workload {
    let mut workload = Workload {
        access: Access::in_graph(graph, cluster),
        ..Workload::default()
    };
    for (secret, content) in cluster.certificate_secrets(graph) {
        let data = SecretData::from_manifest(secret.object().peek(&[]));
        let pair = KeyPair::from_secret(&data, content);
        workload.key_pairs.insert(secret.key.clone(), pair);
    }
    workload
}
