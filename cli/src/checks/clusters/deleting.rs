//! An object, or its Namespace, that is being deleted. A pause only delays the destruction.

use super::{Check, Run};
use crate::checks::problem::{Level, Problem};
use crate::graph::{Graph, Resource};

pub const ID: &str = "deleting";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::StoppedObjects(run),
};

fn run(graph: &Graph, resource: &Resource) -> Vec<Problem> {
    let mut problems = Vec::new();
    if let Some(namespace) = graph
        .namespace(&resource.key.namespace)
        .filter(|namespace| namespace.is_being_deleted())
    {
        let text = "is being deleted, so whatever is released in it would be destroyed with its \
            servers; discard the clusters, and restore into a new namespace";
        problems.push(Level::Fatal.problem(ID, &namespace.key, text));
    }
    if resource.is_being_deleted() {
        let text = "is being deleted, so on release its controller would destroy what it stands \
            for; to keep that, clear its finalizers and restore it again";
        problems.push(Level::Blocker.problem(ID, &resource.key, text));
    }
    problems
}
