//! Machines that their control plane will not adopt by itself.

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::words::counted;

pub const ID: &str = "ownerless";
pub const CHECK: Check = Check { ids: &[ID], run: Run::BuiltClusters(run) };

fn run(Subject { graph, cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let orphans = cluster.orphans(graph).len();
    let text = format!(
        "does not own {}, so it would never scale, upgrade or remediate again; resume makes it their owner first",
        counted(orphans, "Machine")
    );
    cluster
        .control_plane()
        .filter(|_| orphans > 0)
        .map(|found| Level::Warning.problem(ID, &found.key, text))
        .into_iter()
        .collect()
}
