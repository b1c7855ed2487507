//! The checks before a release. To add one, add its file, its `mod` line and its entry in
//! `CHECKS`.

pub mod certificate_expiry;
pub mod conflicting_copies;
pub mod credentials;
pub mod deleting;
pub mod endpoint;
pub mod failed_infrastructure;
pub mod foreign_pause;
pub mod half_adopted;
pub mod half_discarded;
pub mod host_status;
pub mod kubeconfig;
pub mod label_in_selector;
pub mod lost_status;
pub mod marked_for_remediation;
pub mod missing_binding;
pub mod missing_cluster;
pub mod missing_host;
pub mod missing_machine;
pub mod missing_ref;
pub mod missing_secret;
pub mod namespace_label;
pub mod new_cluster;
pub mod nodes;
pub mod other_credentials;
pub mod other_infrastructure;
pub mod ownerless;
pub mod replicas;
pub mod rollout;
pub mod second_owner;
pub mod self_managed;
pub mod stale_owner;
pub mod topology;
pub mod topology_replicas;
pub mod unknown_kind;
pub mod unpausable;
pub mod unreachable;
pub mod unreferenced;
pub mod wrong_certificate;
pub mod wrong_region;

use super::coverage;
use super::problem::{self, Problem};
use crate::forecast::effect::Forecast;
use crate::graph::cluster::Cluster;
use crate::graph::owners::ServerOwners;
use crate::graph::restored::Original;
use crate::graph::turnover::Turnover;
use crate::graph::workload::Workload;
use crate::graph::{Graph, Resource};

const CHECKS: &[Check] = &[
    certificate_expiry::CHECK,
    conflicting_copies::CHECK,
    credentials::CHECK,
    deleting::CHECK,
    endpoint::CHECK,
    failed_infrastructure::CHECK,
    foreign_pause::CHECK,
    half_adopted::CHECK,
    half_discarded::CHECK,
    host_status::CHECK,
    kubeconfig::CHECK,
    label_in_selector::CHECK,
    lost_status::CHECK,
    marked_for_remediation::CHECK,
    missing_binding::CHECK,
    missing_cluster::CHECK,
    missing_host::CHECK,
    missing_machine::CHECK,
    missing_ref::CHECK,
    missing_secret::CHECK,
    namespace_label::CHECK,
    new_cluster::CHECK,
    nodes::CHECK,
    other_credentials::CHECK,
    other_infrastructure::CHECK,
    ownerless::CHECK,
    replicas::CHECK,
    rollout::CHECK,
    second_owner::CHECK,
    self_managed::CHECK,
    stale_owner::CHECK,
    topology::CHECK,
    topology_replicas::CHECK,
    unknown_kind::CHECK,
    unpausable::CHECK,
    unreachable::CHECK,
    unreferenced::CHECK,
    wrong_certificate::CHECK,
    wrong_region::CHECK,
];

/// One check before a release.
pub struct Check {
    /// The IDs of the problems that it can find.
    ids: &'static [&'static str],
    run: Run,
}

/// A check's function, and what it is run on.
enum Run {
    EveryCluster(fn(&Subject<'_>) -> Vec<Problem>),
    /// Runs only on clusters that have been built, since a new one would always fail it.
    BuiltClusters(fn(&Subject<'_>) -> Vec<Problem>),
    /// Runs on each object that would be released, whether or not it belongs to a cluster.
    StoppedObjects(fn(&Graph, &Resource) -> Vec<Problem>),
}

/// What is the same for every cluster that is checked.
pub struct Context<'a> {
    pub graph: &'a Graph,
    /// The backup, if one is being checked.
    pub original: Option<&'a Original>,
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
    turnover: Turnover<'a>,
}

impl<'a> Subject<'a> {
    /// A restore drops the status, but what a backup's status tells of a server stays true.
    fn with_status(&self, resource: &'a Resource) -> &'a Resource {
        let original = self.context.original;
        original
            .and_then(|original| original.graph.get(&resource.key))
            .unwrap_or(resource)
    }
}

pub fn ids() -> impl Iterator<Item = &'static str> {
    CHECKS.iter().flat_map(|check| check.ids).copied().chain([
        coverage::FORBIDDEN,
        coverage::UNLISTED,
        problem::TIMEOUT,
    ])
}

pub fn check_cluster<'a>(
    context: &'a Context<'a>,
    cluster: &'a Cluster<'a>,
    workload: &'a Workload,
    forecast: &'a Forecast,
) -> Vec<Problem> {
    let graph = context.graph;
    let subject = Subject {
        graph,
        context,
        cluster,
        workload,
        forecast,
        turnover: Turnover::find(graph, cluster, context.now),
    };
    let is_built = !new_cluster::is_yet_to_be_built(&subject);
    let staying: Vec<&Resource> = cluster
        .stopped()
        .filter(|resource| !subject.turnover.is_leaving(resource))
        .collect();
    let found = CHECKS.iter().flat_map(|check| match check.run {
        Run::EveryCluster(run) => run(&subject),
        Run::BuiltClusters(run) if is_built => run(&subject),
        Run::BuiltClusters(_) => Vec::new(),
        Run::StoppedObjects(run) => staying
            .iter()
            .flat_map(|resource| run(graph, resource))
            .collect(),
    });
    problem::sorted(found.chain(coverage::check_cluster(graph, cluster)))
}

/// The problems of held objects that belong to no cluster.
pub fn check_unattached(graph: &Graph, unattached: &[&Resource]) -> Vec<Problem> {
    problem::sorted(CHECKS.iter().flat_map(|check| {
        match check.run {
            Run::StoppedObjects(run) => unattached
                .iter()
                .flat_map(|resource| run(graph, resource))
                .collect(),
            _ => Vec::new(),
        }
    }))
}
