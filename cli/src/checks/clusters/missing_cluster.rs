//! Held objects whose Cluster has not been restored.

use super::{Check, Run};
use crate::checks::problem::{Level, Problem};
use crate::graph::{Graph, Resource};

pub const ID: &str = "missing-cluster";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::StoppedObjects(run),
};

fn run(graph: &Graph, resource: &Resource) -> Vec<Problem> {
    let text = "missing, though held objects belong to it, and released they would act as if it \
        were gone; let the restore finish";
    let missing = resource
        .cluster
        .iter()
        .filter(|cluster| graph.lacks(cluster));
    missing
        .map(|cluster| Level::Blocker.problem(ID, cluster, text))
        .collect()
}
