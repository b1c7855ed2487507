//! The checks before a release. To add one, add its file and its name in the list.

use super::coverage;
use super::problem::{self, Problem};
use crate::forecast::effect::Forecast;
use crate::graph::cluster::Cluster;
use crate::graph::owners::ServerOwners;
use crate::graph::rollouts::Rollouts;
use crate::graph::workload::Workload;
use crate::graph::{Graph, Resource};

macro_rules! checks {
    ($($name:ident,)*) => {
        $(pub mod $name;)*
        const CHECKS: &[Check] = &[$($name::CHECK),*];
    };
}

checks! {
    deleting,
    endpoint,
    foreign_pause,
    half_adopted,
    host_status,
    kubeconfig,
    label_in_selector,
    lost_status,
    missing_binding,
    missing_cluster,
    missing_machine,
    missing_ref,
    missing_secret,
    namespace_label,
    new_cluster,
    nodes,
    ownerless,
    replicas,
    rollout,
    second_owner,
    stale_owner,
    topology,
    topology_replicas,
    unpausable,
    unreachable,
    unreferenced,
    wrong_certificate,
}

pub struct Check {
    /// The IDs of the problems that it can find.
    ids: &'static [&'static str],
    run: Run,
}

enum Run {
    EveryCluster(fn(&Subject<'_>) -> Vec<Problem>),
    /// A cluster that is yet to be built would fail these.
    BuiltClusters(fn(&Subject<'_>) -> Vec<Problem>),
    /// On each object that a release would set going, in a cluster or not.
    StoppedObjects(fn(&Graph, &Resource) -> Vec<Problem>),
}

/// What is the same for every cluster that is checked.
pub struct Context<'a> {
    pub graph: &'a Graph,
    pub owners: ServerOwners<'a>,
    pub restore_label: &'a str,
    /// The user has said that a cluster with no Machines is meant to be built.
    pub builds_new_clusters: bool,
    pub now: k8s_openapi::jiff::Timestamp,
}

/// One cluster under examination.
pub struct Subject<'a> {
    graph: &'a Graph,
    context: &'a Context<'a>,
    cluster: &'a Cluster<'a>,
    workload: &'a Workload,
    forecast: &'a Forecast,
    rollouts: Rollouts<'a>,
}

pub fn ids() -> impl Iterator<Item = &'static str> {
    CHECKS.iter().flat_map(|check| check.ids).copied().chain([
        coverage::FORBIDDEN,
        coverage::UNLISTED,
        problem::TIMEOUT,
    ])
}

pub fn of_cluster<'a>(
    context: &'a Context<'a>,
    cluster: &'a Cluster<'a>,
    workload: &'a Workload,
    forecast: &'a Forecast,
) -> Vec<Problem> {
    let graph = context.graph;
    let subject =
        Subject { graph, context, cluster, workload, forecast, rollouts: Rollouts::of(graph, cluster, context.now) };
    let is_built = !new_cluster::is_yet_to_be_built(&subject);
    let staying: Vec<&Resource> = cluster.stopped().filter(|resource| !subject.rollouts.is_leaving(resource)).collect();
    let found = CHECKS.iter().flat_map(|check| match check.run {
        Run::EveryCluster(run) => run(&subject),
        Run::BuiltClusters(run) if is_built => run(&subject),
        Run::BuiltClusters(_) => Vec::new(),
        Run::StoppedObjects(run) => staying.iter().flat_map(|resource| run(graph, resource)).collect(),
    });
    problem::sorted(found.chain(coverage::of_cluster(graph, cluster)))
}

/// The problems of held objects that belong to no cluster.
pub fn of_unattached(graph: &Graph, unattached: &[&Resource]) -> Vec<Problem> {
    problem::sorted(CHECKS.iter().flat_map(|check| match check.run {
        Run::StoppedObjects(run) => unattached.iter().flat_map(|resource| run(graph, resource)).collect(),
        _ => Vec::new(),
    }))
}
