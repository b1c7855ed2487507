//! A pause that someone else set, which a release leaves in place.

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Resource;

pub const ID: &str = "foreign-pause";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::EveryCluster(run),
};

fn run(Subject { cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let text =
        "has a pause that is not capi-guard's, so it stays paused; resume --unpause lifts that too";
    let held_shared = cluster
        .shared
        .iter()
        .chain(&cluster.add_ons)
        .filter(|resource| resource.is_held());
    let is_paused = |resource: &&&Resource| {
        resource.markers.has_foreign_pause() && resource.kind().is_holdable()
    };
    let paused = cluster.members.iter().chain(held_shared).filter(is_paused);
    paused
        .map(|resource| Level::Warning.problem(ID, &resource.key, text))
        .collect()
}
