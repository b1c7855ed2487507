//! A workload cluster whose Nodes could not be listed.

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};

pub const ID: &str = "unreachable";
pub const CHECK: Check = Check { ids: &[ID], run: Run::OnEveryCluster(run) };

fn run(Subject { cluster, workload, .. }: &Subject<'_>) -> Vec<Problem> {
    let Some(Err(cause)) = &workload.nodes else { return Vec::new() };
    vec![Level::Warning.problem(ID, cluster.key(), format!("Nodes were not compared: {cause}"))]
}
