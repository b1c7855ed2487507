//! The record of which add-ons a cluster has been given.

use anyhow::Result;
use capi_guard::internal::contract::kinds::{RESOURCE_SET, RESOURCE_SET_BINDING};
use serde_json::{Value, json};

use super::edits::{Edits, member};
use crate::graph::cluster::Cluster;
use crate::graph::{Graph, Resource};
use crate::steps::Stage;

/// Makes the cluster's binding. Without it, `ApplyOnce` would bring back whatever has been deleted
/// from the cluster since.
pub fn supply(edits: &mut Edits, graph: &Graph, cluster: &Cluster<'_>) -> Result<()> {
    let sets: Vec<&Resource> = cluster
        .add_ons
        .iter()
        .copied()
        .filter(|add_on| add_on.is(RESOURCE_SET))
        .collect();
    let Some(first) = sets.first() else {
        return Ok(());
    };
    if cluster.of_kind(RESOURCE_SET_BINDING).next().is_some() {
        return Ok(());
    }
    let binding = |set: &&Resource| {
        let applied = |resource: &Value| {
            json!({
                "kind": resource["kind"],
                "name": resource["name"],
                "applied": true,
            })
        };
        let resources: Vec<Value> = set
            .value(&["spec", "resources"])
            .as_array()
            .into_iter()
            .flatten()
            .map(applied)
            .collect();
        json!({"clusterResourceSetName": set.key.name, "resources": resources})
    };
    let name = &cluster.key().name;
    let content = json!({
        "spec": {"clusterName": name, "bindings": sets.iter().map(binding).collect::<Vec<_>>()},
    });
    let binding = member(
        cluster.key(),
        &first.api_version(),
        RESOURCE_SET_BINDING.kind,
        name,
        content,
    );
    edits.create(graph, Stage::Bindings, binding)
}
