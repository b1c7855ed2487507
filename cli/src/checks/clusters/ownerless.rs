//! Machines that their control plane will not adopt by itself.

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::words::counted;

pub const ID: &str = "ownerless";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(Subject { graph, cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let Some(control_plane) = cluster.control_plane_that_never_adopts() else {
        return Vec::new();
    };
    let orphans = cluster.ownerless_control_plane_machines(graph).len();
    if orphans == 0 {
        return Vec::new();
    }
    let text = format!(
        "does not own {}, so it would never scale, upgrade or remediate again; resume makes it \
         their owner first",
        counted(orphans, "Machine")
    );
    vec![Level::Warning.problem(ID, &control_plane.key, text)]
}
