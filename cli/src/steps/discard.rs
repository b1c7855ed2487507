//! What `discard` drops.

use std::collections::HashSet;

use capi_guard::internal::contract::kinds::CLUSTER;

use super::change::Change;
use super::{Plan, Stage};
use crate::graph::cluster::Clusters;
use crate::graph::selection::Selection;
use crate::graph::{Graph, Key, Resource};

/// All that could be held and that belongs to the selected clusters alone.
pub fn records<'a>(clusters: &Clusters<'a>, selection: &Selection<'a>) -> Vec<&'a Resource> {
    let targeted: HashSet<&Key> = selection
        .clusters
        .iter()
        .map(|cluster| cluster.key())
        .collect();
    let others = clusters
        .all
        .iter()
        .filter(|cluster| !targeted.contains(cluster.key()));
    let kept: HashSet<&Key> = others
        .flat_map(|cluster| cluster.all())
        .map(|resource| &resource.key)
        .collect();
    let members = selection
        .clusters
        .iter()
        .flat_map(|cluster| &cluster.members)
        .chain(&selection.unattached);
    members
        .copied()
        .filter(|member| member.kind().is_holdable() && !kept.contains(&member.key))
        .collect()
}

/// Children go first, so that a run that is cut short leaves a Cluster from which the rest can be
/// found.
pub fn plan<'a>(graph: &'a Graph, records: &[&'a Resource]) -> Plan<'a> {
    let mut plan = Plan::default();
    let uids: HashSet<&str> = records.iter().map(|record| record.uid()).collect();
    // The garbage collector would take the Secrets and whatever else a dropped record owns.
    for kept in graph
        .in_scope()
        .filter(|resource| !uids.contains(resource.uid()))
    {
        let dropped = kept
            .owners()
            .iter()
            .map(|owner| &owner.uid)
            .filter(|uid| uids.contains(uid.as_str()));
        plan.add(
            Stage::KeepSecrets,
            kept,
            Change::DropOwners(dropped.cloned().collect()),
        );
    }
    for record in records {
        let stage = match record.links.is_empty() {
            _ if record.is(CLUSTER) => Stage::DiscardClusters,
            true => Stage::DiscardParts,
            false => Stage::DiscardOwners,
        };
        plan.add(stage, record, Change::Discard);
    }
    plan
}
