//! A cluster whose servers run, and whose address is lost.

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};

pub const ID: &str = "endpoint";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(Subject { cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    if cluster.is_running() || !cluster.has_built_machines() || cluster.endpoint().is_some() {
        return Vec::new();
    }
    let text = "has Machines and no spec.controlPlaneEndpoint, so its provider would make a new \
        one that no running server uses; set the old one on the Cluster and on its infrastructure \
        cluster";
    vec![Level::Blocker.problem(ID, cluster.key(), text)]
}
