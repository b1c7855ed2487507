//! Servers that the Machines of two Clusters claim, as after a restore into a second namespace.

use std::collections::BTreeMap;

use capi_guard::internal::contract::kinds::MACHINE;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Key;
use crate::words::counted;

pub const ID: &str = "second-owner";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(
    Subject {
        graph,
        context,
        cluster,
        ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let mut rivals: BTreeMap<&Key, usize> = BTreeMap::new();
    for rival in cluster
        .of_kind(MACHINE)
        .filter_map(|machine| context.owners.rival_of(machine))
    {
        *rivals
            .entry(rival.cluster.as_ref().unwrap_or(&rival.key))
            .or_default() += 1;
    }
    let is_starting = cluster.stopped().any(|resource| resource.is(MACHINE));
    let level = if is_starting {
        Level::Blocker
    } else {
        Level::Warning
    };
    let problem = |(other, count)| {
        let text = format!(
            "shares {} with {other}, so either could destroy what the other runs on; hold one of \
             the two, and discard it",
            counted(count, "server")
        );
        level.problem(ID, cluster.key(), text)
    };
    let mut problems: Vec<Problem> = rivals.into_iter().map(problem).collect();
    if is_starting && graph.coverage.hides_other_machines {
        let text = "the Machines of other namespaces could not be listed, so another Cluster may \
            have the same servers";
        problems.push(Level::Risk.problem(ID, cluster.key(), text));
    }
    problems
}
