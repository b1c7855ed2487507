//! The checks before a release. To add one, add its file and its name in the list.

use super::problem::{self, Level, Problem};
use crate::graph::cluster::Cluster;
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
    foreign_pause,
    host_status,
    kubeconfig,
    label_in_selector,
    missing_binding,
    missing_cluster,
    missing_machine,
    missing_ref,
    missing_secret,
    namespace_label,
    new_cluster,
    nodes,
    replicas,
    stale_owner,
    topology,
    unreachable,
    unreferenced,
}

pub const FORBIDDEN: &str = "forbidden";

pub struct Check {
    /// The IDs of the problems that it can find.
    #[allow(dead_code)]
    pub ids: &'static [&'static str],
    run: Run,
}

enum Run {
    OnEveryCluster(fn(&Subject<'_>) -> Vec<Problem>),
    /// A cluster that is yet to be built would fail these.
    OnBuiltClusters(fn(&Subject<'_>) -> Vec<Problem>),
    /// On each object that a release would set going, in a cluster or not.
    OnEachObject(fn(&Graph, &Resource) -> Vec<Problem>),
}

/// One cluster under examination.
pub struct Subject<'a> {
    pub graph: &'a Graph,
    pub cluster: &'a Cluster<'a>,
    pub workload: &'a Workload,
    pub restore_label: &'a str,
}

pub fn of_cluster(subject: &Subject<'_>) -> Vec<Problem> {
    let is_built = !new_cluster::is_yet_to_be_built(subject);
    problem::sorted(CHECKS.iter().flat_map(|check| match check.run {
        Run::OnEveryCluster(run) => run(subject),
        Run::OnBuiltClusters(run) if is_built => run(subject),
        Run::OnBuiltClusters(_) => Vec::new(),
        Run::OnEachObject(run) => subject.cluster.stopped().flat_map(|resource| run(subject.graph, resource)).collect(),
    }))
}

/// The problems that are no one cluster's: of held objects that belong to none, and of the lists.
pub fn general(graph: &Graph, unattached: &[&Resource]) -> Vec<Problem> {
    let of_objects = CHECKS.iter().flat_map(|check| match check.run {
        Run::OnEachObject(run) => unattached.iter().flat_map(|resource| run(graph, resource)).collect(),
        _ => Vec::new(),
    });
    problem::sorted(of_objects.chain(of_listings(graph)))
}

fn of_listings(graph: &Graph) -> impl Iterator<Item = Problem> {
    use capi_guard::internal::kubernetes::{NAMESPACE, SECRET};
    graph.coverage.forbidden.iter().map(|listing| {
        if listing.kind().is_guarded() || [SECRET, NAMESPACE].contains(&listing.kind()) {
            let text = "you may not list this kind, so nobody can tell what is missing or held; \
                        ask for the role in policies/rbac.yaml";
            Level::Blocker.problem(FORBIDDEN, listing, text)
        } else {
            Level::Warning.problem(
                FORBIDDEN,
                listing,
                "you may not list this kind, so ownerReferences to it go unchecked",
            )
        }
    })
}
