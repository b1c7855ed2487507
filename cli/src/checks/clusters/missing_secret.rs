//! A Secret that a provider would generate anew, or cannot do without.

use capi_guard::internal::kubernetes::SECRET;
use capi_guard::internal::providers;
use capi_guard::internal::providers::{Content, Secret};

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::{Graph, Key};

pub const ID: &str = "missing-secret";
pub const CHECK: Check = Check { ids: &[ID], run: Run::BuiltClusters(run) };

/// How much of a name that is too long is left before its hash.
const SHORTENED_LENGTH: usize = 56;

fn run(Subject { graph, cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let problem = |(key, secret, is_starting): (Key, Secret, bool)| {
        let level = if is_starting { Level::Blocker } else { Level::Warning };
        level.problem(ID, &key, format!("missing, so {}; restore it", secret.if_missing))
    };
    missing(graph, cluster).into_iter().map(problem).collect()
}

/// Each with whether a release would set going the object that needs it.
pub fn missing(graph: &Graph, cluster: &Cluster<'_>) -> Vec<(Key, Secret, bool)> {
    // A running cluster that is still being built has yet to generate them.
    let has_had_them =
        !cluster.is_running() || cluster.has_built_machines() || graph.get(&cluster.secret("kubeconfig")).is_some();
    let of_control_plane = cluster.control_plane_secrets().into_iter().filter(|_| has_had_them);
    let of_members = cluster.stopped().filter_map(|member| providers::state_secret(member.object()));
    let needed = of_control_plane
        .map(|secret| (secret, cluster.has_stopped_control_plane()))
        .chain(of_members.map(|secret| (secret, true)));
    let keyed = needed.map(|(secret, is_starting)| (cluster.key().beside(SECRET, &secret.name), secret, is_starting));
    keyed.filter(|(key, secret, _)| graph.lacks(key) && !has_shortened(graph, key, secret)).collect()
}

fn has_shortened(graph: &Graph, key: &Key, secret: &Secret) -> bool {
    let start = key
        .name
        .get(..SHORTENED_LENGTH)
        .filter(|_| secret.content == Content::OtherWithShortenedName && key.name.len() > 63);
    start.is_some_and(|start| graph.beside(SECRET, &key.namespace).any(|found| found.key.name.starts_with(start)))
}
