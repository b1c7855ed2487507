//! Machines that would be replaced or removed as asked, by a rollout that would start or go on.

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::forecast::effect::{Action, ForecastRollout};
use crate::words::counted;

pub const ID: &str = "rollout";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    [rollouts(subject), removals(subject), doubts(subject)].concat()
}

fn rollouts(
    Subject {
        cluster, forecast, ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for ForecastRollout {
        group: key,
        machines,
        cause,
    } in &forecast.rollouts
    {
        let Some(group) = cluster
            .group(key)
            .filter(|group| cluster.has_stopped(group.resource))
        else {
            continue;
        };
        let replacement = format!(
            "would replace {}, for another {}",
            counted(*machines, "Machine"),
            cause.field()
        );
        let text = if group.entry.is_some() {
            format!(
                "its topology {replacement}; if no rollout was under way or meant, correct the \
                 Cluster or its class first"
            )
        } else {
            format!("{replacement}; if no rollout was under way or meant, correct that field first")
        };
        problems.push(Level::Risk.problem(ID, key, text));
    }
    problems
}

fn removals(
    Subject {
        cluster, turnover, ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let text =
        "was being removed by a rollout or a scale-down, which would go on and destroy its server";
    let stopped = turnover
        .leaving_machines
        .iter()
        .filter(|machine| cluster.has_stopped(machine));
    stopped
        .map(|machine| Level::Risk.problem(ID, &machine.key, text))
        .collect()
}

/// The groups of which the forecast cannot tell whether they roll. Other checks report a missing
/// object.
fn doubts(
    Subject {
        cluster, forecast, ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    if cluster.is_running() {
        return Vec::new();
    }
    let mut problems = Vec::new();
    for effect in &forecast.effects {
        let is_about_a_field = !effect.cause.difference.path.is_empty();
        if effect.action == Action::Unknown && is_about_a_field && !effect.reason.lacks_input() {
            let text = format!("may have its Machines replaced: {}", effect.reason);
            problems.push(Level::Risk.problem(ID, &effect.object, text));
        }
    }
    problems
}
