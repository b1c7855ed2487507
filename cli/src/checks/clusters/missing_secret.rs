//! A certificate Secret that the control plane would generate anew.

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::{Graph, Key};
use crate::graph::cluster::Cluster;

pub const ID: &str = "missing-secret";
pub const CHECK: Check = Check { ids: &[ID], run: Run::OnBuiltClusters(run) };

fn run(Subject { graph, cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let text = "missing, so the control plane would generate a new one that no running server trusts; restore it";
    missing(graph, cluster).iter().map(|secret| Level::Blocker.problem(ID, secret, text)).collect()
}

/// None in a running cluster, whose control plane is not about to start.
pub fn missing(graph: &Graph, cluster: &Cluster<'_>) -> Vec<Key> {
    cluster.certificates().into_iter().filter(|secret| !cluster.is_running() && graph.lacks(secret)).collect()
}
