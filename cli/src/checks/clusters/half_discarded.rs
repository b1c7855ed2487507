//! Objects on which a `discard` or a `clusterctl move` has started and not finished.

use capi_guard::internal::contract::kinds::is_being_moved;
use capi_guard::internal::names::DELETE_FOR_MOVE_ANNOTATION;

use super::{Check, Run, Subject};
use crate::checks::mending;
use crate::checks::problem::{Level, Problem};
use crate::graph::Resource;
use crate::graph::cluster::Cluster;

pub const ID: &str = "half-discarded";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::EveryCluster(run),
};

fn run(Subject { cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    cluster
        .all()
        .filter_map(|resource| check(cluster, resource))
        .collect()
}

pub fn check(cluster: &Cluster<'_>, resource: &Resource) -> Option<Problem> {
    if !resource.kind().is_guarded()
        || !is_being_moved(resource.object())
        || resource.is_being_deleted()
    {
        return None;
    }
    const STATE: &str = "has delete-for-move from a discard or a move that was not finished, which \
        turns its protection off";
    Some(if cluster.has_stopped(resource) {
        let text = format!(
            "{STATE}. Finish that if another management cluster runs this cluster. If none does, \
             accept this check, and resume takes the annotation off"
        );
        Level::Blocker.problem(ID, &resource.key, text)
    } else {
        let command = mending::remove_annotation(&resource.key, DELETE_FOR_MOVE_ANNOTATION);
        Level::Warning.problem(ID, &resource.key, format!("{STATE}; run: {command}"))
    })
}
