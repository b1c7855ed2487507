//! Warnings that the rest of the input shows to be not worth acting on. A denial is never among
//! them.

use std::collections::HashMap;

use capi_guard::finding::{FieldPath, Severity};
use capi_guard::internal::contract::kinds::{CLUSTER, MACHINE_DEPLOYMENT};
use capi_guard::internal::names::MANAGED_BY_ANNOTATION;
use capi_guard::internal::policy::rules::{cloud_provider, externally_managed, machine_selector};
use capi_guard::internal::providers::{self, PROVIDERS, k0smotron};

use super::{Found, Input, unresolved_ref};
use crate::graph::patched::PatchedFields;
use crate::graph::{Graph, Key};

pub fn leave_out(found: &mut Vec<Found<'_>>, input: &Input<'_>) {
    let deployments = deployments_by_cluster(input.graph);
    leave_out_warnings(found, |found| has_no_sibling(found, &deployments));
    leave_out_warnings(found, |found| may_be_patched(found, input.patched));
    if !input.is_searched {
        return;
    }
    leave_out_warnings(found, needs_no_network);
    // The hint stays for a cluster that has another reason to stall.
    let may_stall = found
        .iter()
        .any(|found| found.finding.rule == externally_managed::RULE.id);
    if !may_stall {
        leave_out_warnings(found, gets_its_id_anyway);
    }
}

fn leave_out_warnings(found: &mut Vec<Found<'_>>, is_needless: impl Fn(&Found<'_>) -> bool) {
    found.retain(|found| found.finding.severity == Severity::Deny || !is_needless(found));
}

/// How many deployments each Cluster of the input has.
fn deployments_by_cluster(graph: &Graph) -> HashMap<&Key, usize> {
    let mut counts = HashMap::new();
    for deployment in graph.guarded().filter(|found| found.is(MACHINE_DEPLOYMENT)) {
        if let Some(cluster) = &deployment.cluster
            && graph.get(cluster).is_some()
        {
            *counts.entry(cluster).or_default() += 1;
        }
    }
    counts
}

/// A weak selector does no harm in a cluster's only deployment.
fn has_no_sibling(
    Found { resource, finding }: &Found<'_>,
    deployments: &HashMap<&Key, usize>,
) -> bool {
    finding.rule == machine_selector::RULE.id
        && resource.is(MACHINE_DEPLOYMENT)
        && resource
            .cluster
            .as_ref()
            .is_some_and(|cluster| deployments.get(cluster) == Some(&1))
}

/// k0smotron marks the infrastructure as ready, and its provider has no network to build.
fn needs_no_network(Found { resource, finding }: &Found<'_>) -> bool {
    let kind = resource.key.kind.as_str();
    finding.rule == externally_managed::RULE.id
        && PROVIDERS
            .iter()
            .any(|provider| provider.clusters_without_a_network.contains(&kind))
        && resource
            .object()
            .annotation(MANAGED_BY_ANNOTATION)
            .as_deref()
            == Some(k0smotron::AS_MANAGER)
}

fn gets_its_id_anyway(Found { resource, finding }: &Found<'_>) -> bool {
    finding.rule == cloud_provider::RULE.id && providers::sets_node_ids(&resource.key.kind)
}

/// A patch of this object's field may mend it, and so may one that renames what the field refers
/// to. `-k` can tell.
fn may_be_patched(Found { resource, finding }: &Found<'_>, patched: &PatchedFields) -> bool {
    let field = &finding.mistake.path;
    if patched.has(&resource.key, field) {
        return true;
    }
    if finding.rule == unresolved_ref::CHECK.id {
        // The one ref that is no link is `spec.clusterName`.
        let link = resource.links.iter().find(|link| link.path == *field);
        return patched.renames_any(link.map_or(CLUSTER.kind, |link| &link.target.kind));
    }
    // Renaming either of two namesakes parts them.
    *field == FieldPath::of(&["metadata", "name"]) && patched.renames_any(&resource.key.kind)
}
