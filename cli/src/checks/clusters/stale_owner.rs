//! An ownerReference from before the restore. The garbage collector deletes an object whose owners
//! are gone.

use super::{Check, Run};
use crate::checks::problem::{Level, Problem};
use crate::graph::{Graph, Resource};

pub const ID: &str = "stale-owner";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::StoppedObjects(run),
};

fn run(graph: &Graph, resource: &Resource) -> Vec<Problem> {
    let Some(owner) = graph.stale_owners(resource).next() else {
        return Vec::new();
    };
    let text = format!(
        "its ownerReference to {} {} has an old UID, so the garbage collector would delete it; \
         resume takes that off first",
        owner.kind, owner.name
    );
    vec![Level::Warning.problem(ID, &resource.key, text)]
}
