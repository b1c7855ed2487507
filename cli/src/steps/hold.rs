//! What `hold` pauses.

use std::collections::HashSet;

use capi_guard::internal::contract::kinds::{CLUSTER, EXTENSION_CONFIG};

use super::change::Change;
use super::{Plan, Stage};
use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::{Graph, Key, Resource};

/// An object that several clusters share is held only once all the visible clusters that use it are
/// held.
pub fn plan<'a>(graph: &Graph, clusters: &Clusters<'a>, targets: &[&Cluster<'a>]) -> Plan<'a> {
    let targeted: HashSet<&Key> = targets.iter().map(|cluster| cluster.key()).collect();
    let has_no_other_user = |shared: &&Resource| {
        let all_are_seen = graph
            .coverage
            .scope
            .as_ref()
            .is_none_or(|scope| *scope == shared.key.namespace);
        let stops = |user: &Cluster<'_>| user.root.is_held() || targeted.contains(user.key());
        all_are_seen && !shared.is(EXTENSION_CONFIG) && clusters.users_of(shared).all(stops)
    };
    let mut plan = Plan::default();
    let mut seen = HashSet::new();
    for cluster in targets {
        let shared = cluster
            .shared
            .iter()
            .chain(&cluster.add_ons)
            .copied()
            .filter(|shared| seen.insert(&shared.key));
        let all = cluster
            .members
            .iter()
            .copied()
            .chain(shared.filter(has_no_other_user));
        for resource in all {
            add(&mut plan, resource);
        }
    }
    plan
}

/// What stops clusters again in the middle of a release. What they share stays as it is, since
/// others may be about to be released with it.
pub fn plan_for_members<'a>(targets: &[&Cluster<'a>]) -> Plan<'a> {
    let mut plan = Plan::default();
    for member in targets.iter().flat_map(|cluster| &cluster.members) {
        add(&mut plan, member);
    }
    plan
}

/// What they share stays in the source, and goes on running there.
pub fn plan_for_a_move<'a>(targets: &[&Cluster<'a>]) -> Plan<'a> {
    let mut plan = plan_for_members(targets);
    for cluster in targets {
        plan.add(Stage::HoldClusters, cluster.root, Change::HoldForAMove);
    }
    plan
}

fn add<'a>(plan: &mut Plan<'a>, resource: &'a Resource) {
    if resource.is(CLUSTER) {
        plan.add(Stage::HoldClusters, resource, Change::Hold);
    } else if resource.kind().is_holdable() {
        plan.add(Stage::HoldTheRest, resource, Change::Hold);
    }
}
