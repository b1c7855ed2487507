//! A topology's count that differs from its group's. The topology controller enforces its own.

use capi_guard::internal::contract::kinds::MACHINE;

use super::{Check, Run, Subject, rollout};
use crate::checks::problem::{Level, Problem};
use crate::words::counted;

pub const ID: &str = "topology-replicas";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(Subject { graph, cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    if cluster.is_running() {
        return Vec::new();
    }
    let is_restored = cluster
        .of_kind(MACHINE)
        .all(|machine| !graph.has_live_controller(machine));
    let mut problems = Vec::new();
    for group in &cluster.groups {
        let wanted = group.entry.and_then(|entry| entry.replicas.count());
        let (Some(wanted), Some(has)) = (wanted, group.resource.replicas()) else {
            continue;
        };
        if wanted == has {
            continue;
        }
        let verb = if wanted < has { "delete" } else { "build" };
        let servers = counted(wanted.abs_diff(has), "server");
        let text = format!(
            "has {has} replicas and the Cluster's topology says {wanted}, so it would {verb} \
             {servers}"
        );
        if wanted < has || is_restored {
            let text = format!("{text}; set the topology's replicas to {has}, in Git too");
            problems.push(Level::Blocker.problem(ID, group.key(), text));
        } else {
            problems.push(Level::Risk.problem(rollout::ID, group.key(), text));
        }
    }
    problems
}
