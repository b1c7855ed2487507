//! A Secret that a provider would generate anew, or cannot do without.

use capi_guard::internal::kubernetes::SECRET;
use capi_guard::internal::providers;
use capi_guard::internal::providers::{Content, Secret};

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::{Graph, Key};

pub const ID: &str = "missing-secret";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

/// How much of a name that is too long is left before its hash.
const SHORTENED_LENGTH: usize = 56;

/// A Secret that is needed and is not there.
pub struct Missing {
    pub key: Key,
    secret: Secret,
    /// A release would set going the object that needs it.
    is_needed_on_release: bool,
}

fn run(Subject { graph, cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let problem = |missing: Missing| {
        let level = if missing.is_needed_on_release {
            Level::Blocker
        } else {
            Level::Warning
        };
        level.problem(
            ID,
            &missing.key,
            format!("missing, so {}; restore it", missing.secret.if_missing),
        )
    };
    missing(graph, cluster).into_iter().map(problem).collect()
}

pub fn missing(graph: &Graph, cluster: &Cluster<'_>) -> Vec<Missing> {
    let mut missing = Vec::new();
    let mut require = |secret: Secret, is_needed_on_release: bool| {
        let key = cluster.key().beside(SECRET, &secret.name);
        if graph.lacks(&key) && !is_there_under_a_shortened_name(graph, &key, &secret) {
            missing.push(Missing {
                key,
                secret,
                is_needed_on_release,
            });
        }
    };
    // A running cluster that is still being built has yet to generate them.
    let has_had_them = !cluster.is_running()
        || cluster.has_built_machines()
        || graph.get(&cluster.secret("kubeconfig")).is_some();
    if has_had_them {
        for secret in cluster.control_plane_secrets() {
            require(secret, cluster.has_stopped_control_plane());
        }
    }
    for secret in cluster
        .stopped()
        .filter_map(|member| providers::state_secret(member.object()))
    {
        require(secret, true);
    }
    missing
}

fn is_there_under_a_shortened_name(graph: &Graph, key: &Key, secret: &Secret) -> bool {
    if secret.content != Content::OtherWithShortenedName || key.name.len() <= 63 {
        return false;
    }
    let Some(start) = key.name.get(..SHORTENED_LENGTH) else {
        return false;
    };
    graph
        .beside(SECRET, &key.namespace)
        .any(|found| found.key.name.starts_with(start))
}
