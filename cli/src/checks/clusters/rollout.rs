//! Machines that would be replaced or removed as asked, by a rollout that would start or go on.

use capi_guard::internal::contract::rollout;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::forecast::effect::{Action, Effect};
use crate::words::counted;

pub const ID: &str = "rollout";
pub const CHECK: Check = Check { ids: &[ID], run: Run::BuiltClusters(run) };

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let Subject { cluster, rollouts, .. } = subject;
    let mut problems = Vec::new();
    for of in rollouts.all.iter().filter(|of| cluster.has_stopped(of.group) && !rollout::is_deferred(of.group.object()))
    {
        let text = format!(
            "would replace {}, for another {}; if no rollout was under way or meant, correct that field first",
            counted(of.outdated, "Machine"),
            of.field
        );
        problems.push(Level::Risk.problem(ID, &of.group.key, text));
    }
    for machine in rollouts.leaving_machines.iter().filter(|machine| cluster.has_stopped(machine)) {
        let text = "was being removed by a rollout or a scale-down, which would go on and destroy its server";
        problems.push(Level::Risk.problem(ID, &machine.key, text));
    }
    problems.extend(by_the_topology(subject));
    problems
}

/// What the topology controller would write to groups that agree with their Machines now.
fn by_the_topology(Subject { cluster, forecast, rollouts, .. }: &Subject<'_>) -> Vec<Problem> {
    let is_new = |effect: &&Effect| {
        let is_rolling = rollouts.all.iter().any(|of| of.group.key == effect.object);
        !is_rolling && !effect.lacks_input && !effect.cause.difference.path.is_empty()
    };
    let problem = |effect: &Effect| {
        let text = match effect.action {
            Action::Replace => {
                let (machines, field) = (counted(effect.machines?, "Machine"), effect.cause.difference.field());
                format!(
                    "its topology would replace {machines}, for another {field}; if that is not meant, correct the Cluster or its class first"
                )
            }
            Action::Unknown => format!("may have its Machines replaced: {}", effect.reason),
            _ => return None,
        };
        Some(Level::Risk.problem(ID, &effect.object, text))
    };
    forecast.effects.iter().filter(|_| !cluster.is_running()).filter(is_new).filter_map(problem).collect()
}
