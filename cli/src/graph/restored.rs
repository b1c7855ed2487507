//! A backup's objects as a restore under the policy would leave them.

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard::internal::kubernetes::{Edit, Keys, SECRET};
use capi_guard::internal::policy::markers::Markers;
use capi_guard::internal::providers::Content;

use super::cluster::Cluster;
use super::workload::Workload;
use super::{Graph, Key, Resource};
use crate::pki::KeyPair;

pub struct Saved {
    pub resource: Resource,
    /// It was written by `clusterctl move`, which lifts its own pauses and never restores a status.
    pub is_moved: bool,
}

/// A new object has none of these.
const DROPPED: [Keys; 4] = [
    &["metadata", "ownerReferences"],
    &["metadata", "creationTimestamp"],
    &["metadata", "deletionTimestamp"],
    &["metadata", "generation"],
];

pub fn graph(backup: &[Saved], keeps_status: impl Fn(&Key) -> bool) -> Result<Graph> {
    let mut graph = Graph::default();
    for Saved { resource, is_moved } in backup {
        let mut object = resource.object().clone();
        object.apply(&DROPPED.map(Edit::remove));
        if *is_moved || !keeps_status(&resource.key) {
            object.apply(&[Edit::remove(&["status"])]);
        }
        if *is_moved {
            object.apply(&Markers::of(&object).lift_foreign_pauses());
        }
        if resource.kind().is_holdable() {
            object.apply(&Markers::of(&object).hold(false));
        }
        graph.add(Resource::parse(serde_json::to_string(&object.peek(&[]))?)?);
    }
    Ok(graph)
}

/// Its keys, and no Nodes.
pub fn workload(graph: &Graph, cluster: &Cluster<'_>) -> Workload {
    let pairs = cluster.control_plane_secrets().into_iter().filter(|secret| secret.content == Content::KeyPair);
    let secrets = pairs.filter_map(|secret| graph.get(&cluster.key().beside(SECRET, &secret.name)));
    Workload {
        key_pairs: secrets.map(|secret| (secret.key.clone(), key_pair(secret))).collect(),
        ..Workload::default()
    }
}

fn key_pair(secret: &Resource) -> Option<KeyPair> {
    let part = |key: &str| {
        let [plain, encoded] =
            ["stringData", "data"].map(|section| secret.object().peek(&[section, key]).typed::<String>());
        plain
            .map(String::into_bytes)
            .or_else(|| BASE64_STANDARD.decode(encoded?).ok())
            .filter(|bytes| !bytes.is_empty())
    };
    Some(KeyPair { certificate: part("tls.crt")?, key: part("tls.key") })
}
