//! A parent that finds more or fewer children than it wants. It would delete or create the difference.

use capi_guard::internal::contract::kinds::{MACHINE, MACHINE_DEPLOYMENT, MACHINE_SET};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::rollout;
use capi_guard::internal::contract::status;
use capi_guard::internal::names::DEPLOYMENT_NAME_LABEL;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Resource;
use crate::words::counted;

pub const ID: &str = "replicas";
pub const CHECK: Check = Check { ids: &[ID], run: Run::BuiltClusters(run) };

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let Subject { cluster, rollouts, .. } = subject;
    let problem = |parent: &Resource| {
        let all = cluster.children_of(parent);
        let children: Vec<&Resource> = all.iter().copied().filter(|child| !rollouts.is_leaving(child)).collect();
        if cluster.is_running() && children.is_empty() && is_newly_added(subject, parent) {
            return None;
        }
        let is_control_plane =
            cluster.root.link(Purpose::ControlPlane) == Some(&parent.key) && parent.is_control_plane_with_machines();
        let (gap, advice) = match parent.kind() {
            MACHINE_DEPLOYMENT => {
                return Some(Level::Blocker.problem(ID, &parent.key, deployment_gap(subject, parent, &children)?));
            }
            MACHINE_SET if !is_rolling_set(subject, parent, children.len()) => machine_gap(parent, children.len())?,
            _ if is_control_plane && !is_rolling_control_plane(subject, parent, children.len()) => {
                machine_gap(parent, children.len())?
            }
            _ => return None,
        };
        // Its controller had seen this spec and counted these Machines, so none has been lost.
        if status::is_current(parent.object()) && status::counted_machines(parent.object()) == Some(all.len()) {
            return Some(Level::Risk.problem(
                super::rollout::ID,
                &parent.key,
                format!("was scaling, and would go on: it {gap}"),
            ));
        }
        let worse = match children.len() {
            0 if is_control_plane => ", as a new control plane",
            found if is_control_plane && Some(found) < parent.replicas() => ", and remove live etcd members",
            _ => "",
        };
        let or_new = if cluster.has_built_machines() { "" } else { ", or pass --new-cluster if it was never built" };
        Some(Level::Blocker.problem(ID, &parent.key, format!("{gap}{worse}; {advice}{or_new}")))
    };
    cluster.stopped().filter_map(problem).collect()
}

/// A deployment of which there is no trace yet, or a set that a live deployment has just made.
fn is_newly_added(Subject { graph, cluster, .. }: &Subject<'_>, parent: &Resource) -> bool {
    if parent.is(MACHINE_DEPLOYMENT) {
        return cluster.of_kind(MACHINE).all(|machine| machine.label(DEPLOYMENT_NAME_LABEL) != Some(&parent.key.name));
    }
    parent.is(MACHINE_SET) && !parent.owners().is_empty() && graph.stale_owners(parent).next().is_none()
}

/// In a rollout the new set may have yet to create a Machine, and an old one to delete one.
fn is_rolling_set(Subject { rollouts, .. }: &Subject<'_>, set: &Resource, found: usize) -> bool {
    let wanted = set.replicas().unwrap_or(1);
    let mut going_on = rollouts.all.iter().filter(|of| !rollout::is_deferred(of.group.object()));
    going_on.any(|of| match found < wanted {
        true => of.new_set.is_some_and(|new| new.key == set.key),
        false => of.old_sets.iter().any(|old| old.key == set.key),
    })
}

fn is_rolling_control_plane(Subject { rollouts, .. }: &Subject<'_>, control_plane: &Resource, found: usize) -> bool {
    let most = control_plane.replicas().unwrap_or(1).saturating_add(1);
    rollouts.of_group(control_plane).is_some() && (rollouts.fewest_machines(control_plane)..=most).contains(&found)
}

/// What would happen, and how to mend it.
fn machine_gap(parent: &Resource, found: usize) -> Option<(String, &'static str)> {
    let wanted = parent.replicas().unwrap_or(1);
    let has = format!("has {found} of {}", counted(wanted, "Machine"));
    match (wanted.saturating_sub(found), found.saturating_sub(wanted)) {
        (0, 0) => None,
        (0, extra) => Some((format!("{has}, so it would delete {extra}"), "correct its replicas")),
        (missing, _) => {
            Some((format!("{has}, so it would build {}", counted(missing, "new server")), "restore what is missing"))
        }
    }
}

fn deployment_gap(Subject { rollouts, .. }: &Subject<'_>, deployment: &Resource, sets: &[&Resource]) -> Option<String> {
    let found = sets.iter().map(|set| set.replicas().unwrap_or(1)).fold(0, usize::saturating_add);
    let is_rolling = |wanted: usize| {
        let fewest = wanted.saturating_sub(rollout::max_unavailable(deployment.object(), wanted));
        let most = wanted.saturating_add(rollout::max_surge(deployment.object(), wanted));
        // Without its new set, a count that is short means a hole.
        rollouts.of_group(deployment).is_some_and(|of| of.new_set.is_some()) && (fewest..=most).contains(&found)
    };
    match deployment.replicas() {
        Some(wanted) if wanted == found || is_rolling(wanted) => None,
        _ if sets.is_empty() => {
            Some("has no MachineSet, so it would build a new set of servers; restore its sets".to_owned())
        }
        Some(wanted) => Some(format!(
            "wants {} and its MachineSets {found}, so it would {} servers; restore a missing set, or correct its replicas",
            counted(wanted, "Machine"),
            if wanted > found { "build" } else { "delete" },
        )),
        None => None,
    }
}
