//! A backup's objects as a restore under the policy would leave them.

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard::internal::kubernetes::{Edit, Keys};

use super::cluster::Cluster;
use super::workload::Workload;
use super::{Graph, Key, Resource};
use crate::pki::KeyPair;

/// An object as a backup has it.
pub struct Saved {
    pub resource: Resource,
    /// It was written by `clusterctl move`, which lifts its own pauses and never restores a status.
    pub is_moved: bool,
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
    for Saved { resource, is_moved } in backup {
        let mut edits: Vec<Edit> = DROPPED.map(Edit::remove).into();
        if *is_moved || !keeps_status(&resource.key) {
            edits.push(Edit::remove(&["status"]));
        }
        if *is_moved {
            edits.extend(resource.markers.lift_foreign_pauses());
        }
        let mut restored = resource.edited(&edits)?;
        if restored.kind().is_holdable() {
            restored = restored.edited(&restored.markers.hold(false))?;
        }
        graph.add(restored);
    }
    Ok(graph)
}

/// What a backup tells of a workload cluster. It has the keys but cannot list Nodes.
pub fn workload(graph: &Graph, cluster: &Cluster<'_>) -> Workload {
    let secrets = cluster.certificate_secrets(graph).into_iter();
    Workload {
        key_pairs: secrets
            .map(|secret| (secret.key.clone(), key_pair(secret)))
            .collect(),
        ..Workload::default()
    }
}

fn key_pair(secret: &Resource) -> Option<KeyPair> {
    let part = |key: &str| {
        let plain = secret.object().peek(&["stringData", key]).typed::<String>();
        let encoded = secret.object().peek(&["data", key]).typed::<String>();
        plain
            .map(String::into_bytes)
            .or_else(|| BASE64_STANDARD.decode(encoded?).ok())
            .filter(|bytes| !bytes.is_empty())
    };
    Some(KeyPair {
        certificate: part("tls.crt")?,
        key: part("tls.key"),
    })
}
