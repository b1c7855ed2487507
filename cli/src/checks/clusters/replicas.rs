//! A parent that finds more or fewer children than it wants. It would delete or create the
//! difference.

use capi_guard::internal::contract::kinds::{MACHINE, MACHINE_DEPLOYMENT, MACHINE_SET};
use capi_guard::internal::contract::status;
use capi_guard::internal::names::DEPLOYMENT_NAME_LABEL;

use super::{Check, Run, Subject, rollout};
use crate::checks::problem::{Level, Problem};
use crate::graph::Resource;
use crate::graph::group::Group;
use crate::words::counted;

pub const ID: &str = "replicas";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let mut problems = Vec::new();
    for group in &subject.cluster.groups {
        if group.resource.is(MACHINE_DEPLOYMENT) {
            problems.extend(check_deployment(subject, group));
        } else if group.resource.is_control_plane_with_machines() {
            problems.extend(check_machines(subject, group.resource, &group.machines));
        }
        for set in &group.sets {
            problems.extend(check_machines(subject, set.resource, &set.machines));
        }
    }
    problems
}

fn check_deployment(
    Subject {
        cluster, turnover, ..
    }: &Subject<'_>,
    group: &Group<'_>,
) -> Option<Problem> {
    let deployment = group.resource;
    if !cluster.has_stopped(deployment) {
        return None;
    }
    let sets: Vec<&Resource> = group
        .sets
        .iter()
        .map(|set| set.resource)
        .filter(|set| !turnover.is_leaving(set))
        .collect();
    let has_left_a_trace = cluster
        .of_kind(MACHINE)
        .any(|machine| machine.label(DEPLOYMENT_NAME_LABEL) == Some(&deployment.key.name));
    let is_newly_added = cluster.is_running() && sets.is_empty() && !has_left_a_trace;
    if is_newly_added {
        return None;
    }

    let found = sets
        .iter()
        .map(|set| set.replicas().unwrap_or(1))
        .fold(0, usize::saturating_add);
    // Without its new set, a count that is short means a hole.
    let is_rolling = turnover
        .rollout_of(deployment)
        .is_some_and(|rollout| rollout.new_set.is_some());
    let text = match deployment.replicas() {
        Some(wanted)
            if wanted == found
                || (is_rolling && is_within_its_strategy(deployment, wanted, found)) =>
        {
            return None;
        }
        _ if sets.is_empty() => {
            "has no MachineSet, so it would build a new set of servers; restore its sets".to_owned()
        }
        Some(wanted) => format!(
            "wants {} and its MachineSets {found}, so it would {} servers; restore a missing set, \
             or correct its replicas",
            counted(wanted, "Machine"),
            if wanted > found { "build" } else { "delete" },
        ),
        None => return None,
    };
    Some(Level::Blocker.problem(ID, &deployment.key, text))
}

fn is_within_its_strategy(deployment: &Resource, wanted: usize, found: usize) -> bool {
    let strategy = &deployment.group().rollout.strategy;
    let fewest = wanted.saturating_sub(strategy.max_unavailable(wanted));
    let most = wanted.saturating_add(strategy.max_surge(wanted));
    (fewest..=most).contains(&found)
}

/// `parent` is a set or the control plane.
fn check_machines(
    subject: &Subject<'_>,
    parent: &Resource,
    machines: &[&Resource],
) -> Option<Problem> {
    let Subject {
        cluster, turnover, ..
    } = subject;
    let wanted = parent.replicas().unwrap_or(1);
    let found = machines
        .iter()
        .filter(|machine| !turnover.is_leaving(machine))
        .count();
    if found == wanted
        || !cluster.has_stopped(parent)
        || is_normal_for_now(subject, parent, wanted, found)
    {
        return None;
    }

    let has = format!("has {found} of {}", counted(wanted, "Machine"));
    let (gap, advice) = if found > wanted {
        (
            format!("{has}, so it would delete {}", found - wanted),
            "correct its replicas",
        )
    } else {
        (
            format!(
                "{has}, so it would build {}",
                counted(wanted - found, "new server")
            ),
            "restore what is missing",
        )
    };
    // Its controller had seen this spec and counted these Machines, so none has been lost.
    if status::is_current(parent.object())
        && status::counted_machines(parent.object()) == Some(machines.len())
    {
        return Some(Level::Risk.problem(
            rollout::ID,
            &parent.key,
            format!("was scaling, and would go on: it {gap}"),
        ));
    }
    let worse = if parent.is(MACHINE_SET) || found > wanted {
        ""
    } else if found == 0 {
        ", as a new control plane"
    } else {
        ", and remove live etcd members"
    };
    let or_new = if cluster.has_built_machines() {
        ""
    } else {
        ", or pass --new-cluster if it was never built"
    };
    Some(Level::Blocker.problem(ID, &parent.key, format!("{gap}{worse}; {advice}{or_new}")))
}

/// Whether a count that is off comes from a rollout, or from a set that has only just been made.
fn is_normal_for_now(
    subject: &Subject<'_>,
    parent: &Resource,
    wanted: usize,
    found: usize,
) -> bool {
    let Subject {
        graph,
        cluster,
        turnover,
        ..
    } = subject;
    if !parent.is(MACHINE_SET) {
        let allowed = turnover.fewest_machines(parent)..=wanted.saturating_add(1);
        return turnover.rollout_of(parent).is_some() && allowed.contains(&found);
    }
    if found > wanted {
        return turnover.is_shrinking(parent);
    }
    let has_live_owner = !parent.owners().is_empty() && graph.stale_owners(parent).next().is_none();
    let is_newly_made = cluster.is_running() && found == 0 && has_live_owner;
    is_newly_made || turnover.is_growing(parent)
}
