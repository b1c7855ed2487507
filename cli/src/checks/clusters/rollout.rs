//! Machines that would be replaced or removed as asked, by a rollout that would start or go on.

use capi_guard::internal::contract::rollout;
use capi_guard::internal::kubernetes::View;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::words::{counted, listed};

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
    problems.extend(upgrade(subject));
    problems
}

/// The topology controller gives its version to the control plane, and then to each worker entry.
fn upgrade(Subject { cluster, .. }: &Subject<'_>) -> Option<Problem> {
    let root = cluster.root.object();
    let wanted = root.peek(&["spec", "topology", "version"]).text().filter(|_| !cluster.is_running())?;
    let is_behind = |version: View<'_>| version.text().is_some_and(|version| version != wanted);
    let control_plane = cluster.control_plane().filter(|found| is_behind(found.object().peek(&["spec", "version"])));
    let workers = cluster
        .topology_workers()
        .into_iter()
        .filter(|(entry, _)| !rollout::is_upgrade_deferred(*entry))
        .map(|(_, built)| built);
    let workers = workers.filter(|built| is_behind(built.object().peek(&["spec", "template", "spec", "version"])));
    let behind: Vec<String> = control_plane.into_iter().chain(workers).map(|group| group.key.short()).collect();
    let text = format!("its topology would upgrade {} to {wanted}, replacing their Machines", listed(&behind));
    (!behind.is_empty()).then(|| Level::Risk.problem(ID, cluster.key(), text))
}
