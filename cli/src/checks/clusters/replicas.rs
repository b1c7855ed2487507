//! A parent that finds more or fewer children than it wants. It would delete or create the difference.

use capi_guard::internal::contract::kinds::{MACHINE, MACHINE_SET, MACHINE_DEPLOYMENT};
use capi_guard::internal::contract::refs::{Purpose};
use capi_guard::internal::names::{DEPLOYMENT_NAME_LABEL};

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::{Resource};
use crate::words::{counted};

pub const ID: &str = "replicas";
pub const CHECK: Check = Check { ids: &[ID], run: Run::OnBuiltClusters(run) };

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let cluster = subject.cluster;
    let problem = |parent: &Resource| {
        let children = cluster.children_of(parent);
        if cluster.is_running() && children.is_empty() && is_newly_added(subject, parent) {
            return None;
        }
        let text = match parent.kind() {
            MACHINE_DEPLOYMENT => deployment_gap(parent, &children)?,
            MACHINE_SET => machine_gap(parent, children.len(), "")?,
            _ if cluster.root.link(Purpose::ControlPlane) == Some(&parent.key) && parent.is_control_plane_with_machines() => {
                let worse = if children.is_empty() { ", as a new control plane" } else { ", and remove live etcd members" };
                machine_gap(parent, children.len(), worse)?
            }
            _ => return None,
        };
        Some(Level::Blocker.problem(ID, &parent.key, text))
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

fn machine_gap(parent: &Resource, found: usize, worse: &str) -> Option<String> {
    let wanted = parent.replicas().unwrap_or(1);
    let has = format!("has {found} of {}", counted(wanted, "Machine"));
    match (wanted.saturating_sub(found), found.saturating_sub(wanted)) {
        (0, 0) => None,
        (0, extra) => Some(format!("{has}, so it would delete {extra}; correct its replicas")),
        (missing, _) => Some(format!("{has}, so it would build {}{worse}; restore what is missing", counted(missing, "new server"))),
    }
}

fn deployment_gap(deployment: &Resource, sets: &[&Resource]) -> Option<String> {
    let found: usize = sets.iter().map(|set| set.replicas().unwrap_or(1)).fold(0, usize::saturating_add);
    match deployment.replicas() {
        Some(wanted) if wanted == found => None,
        _ if sets.is_empty() => Some("has no MachineSet, so it would build a new set of servers; restore its sets".to_owned()),
        Some(wanted) => Some(format!(
            "wants {} and its MachineSets {found}, so it would {} servers; restore a missing set, or correct its replicas",
            counted(wanted, "Machine"),
            if wanted > found { "build" } else { "delete" },
        )),
        None => None,
    }
}
