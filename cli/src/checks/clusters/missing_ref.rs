//! A ref that leads nowhere.

use std::collections::HashSet;

use capi_guard::internal::contract::kinds::{CLUSTER, MACHINE};
use capi_guard::internal::contract::refs::Purpose;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::{Key, Link, Resource};

pub const ID: &str = "missing-ref";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::EveryCluster(run),
};

fn run(
    Subject {
        graph,
        cluster,
        turnover,
        ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let stopped: HashSet<&Key> = cluster.stopped().map(|resource| &resource.key).collect();
    let mut reported = HashSet::new();
    let mut problems = Vec::new();
    for user in cluster
        .all()
        .filter(|user| !user.is_retired_set() && !turnover.is_leaving(user))
    {
        let level = if stopped.contains(&user.key) {
            Level::Blocker
        } else {
            Level::Warning
        };
        for Link {
            purpose,
            path,
            target,
        } in &user.links
        {
            if graph.lacks(target) && reported.insert((target, level == Level::Blocker)) {
                let consequence = consequence(user, *purpose);
                let user = user.key.short();
                let text = format!(
                    "missing, though {user} names it at {path}, so {consequence}; restore it"
                );
                problems.push(level.problem(ID, target, text));
            }
        }
    }
    problems
}

fn consequence(user: &Resource, purpose: Purpose) -> &'static str {
    match (user.kind(), purpose) {
        (_, Purpose::Class) => "the Cluster can be neither updated nor reconciled",
        (CLUSTER, _) => {
            "the cluster would stall, and a new one of that name would start from nothing"
        }
        (MACHINE, _) => "the Machine would count as failed, and be replaced",
        _ => "no machine could be created from it",
    }
}
