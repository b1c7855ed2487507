//! State that a provider keeps only in an object's status, which most restores leave out.

use capi_guard::internal::providers::{LostStatus, Remedy};

use super::{Check, Run};
use crate::checks::problem::{Level, Problem};
use crate::graph::{Graph, Resource};

pub const ID: &str = "lost-status";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::StoppedObjects(run),
};

fn run(graph: &Graph, resource: &Resource) -> Vec<Problem> {
    let Some(LostStatus { harm, remedy }) = graph.lost_status(resource) else {
        return Vec::new();
    };
    let (level, advice) = match remedy {
        Remedy::RestoreIt => (
            Level::Blocker,
            "; restore it with its status, as Velero's --status-include-resources does",
        ),
        Remedy::Write { .. } => (Level::Warning, "; resume writes that status first"),
        Remedy::NoneNeeded => (Level::Warning, ""),
    };
    vec![level.problem(ID, &resource.key, format!("{harm}{advice}"))]
}
