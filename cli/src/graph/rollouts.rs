//! The rollouts that a cluster's objects ask for. Controllers compare a group's spec with its sets and
//! Machines, so one that is under way looks the same as one that would start.

use std::collections::HashSet;

use capi_guard::internal::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_SET};
use capi_guard::internal::contract::{rollout, status};
use k8s_openapi::jiff::Timestamp;

use super::cluster::Cluster;
use super::{Graph, Key, Resource, outdating};

pub struct Rollout<'a> {
    /// A deployment or a control plane.
    pub group: &'a Resource,
    /// The field in which the outdated Machines differ.
    pub field: String,
    pub outdated: usize,
    /// A deployment's set that grows, if it has been made.
    pub new_set: Option<&'a Resource>,
    pub old_sets: Vec<&'a Resource>,
}

#[derive(Default)]
pub struct Rollouts<'a> {
    pub all: Vec<Rollout<'a>>,
    /// Machines that are being deleted and that their group has to spare.
    pub leaving_machines: Vec<&'a Resource>,
    /// Those Machines with their parts, and emptied sets that are being deleted.
    leaving: HashSet<&'a Key>,
}

impl<'a> Rollouts<'a> {
    pub fn of(graph: &'a Graph, cluster: &Cluster<'a>, now: Timestamp) -> Self {
        let mut rollouts = Rollouts::default();
        rollouts.all.extend(
            cluster.of_kind(MACHINE_DEPLOYMENT).filter_map(|deployment| of_deployment(cluster, deployment, now)),
        );
        rollouts.all.extend(
            cluster.control_plane().and_then(|control_plane| of_control_plane(graph, cluster, control_plane, now)),
        );
        for parent in cluster.of_kind(MACHINE_SET).chain(cluster.control_plane()) {
            let (deleted, staying): (Vec<_>, Vec<_>) =
                cluster.children_of(parent).into_iter().partition(|machine| machine.is_being_deleted());
            if staying.len() >= rollouts.fewest_machines(parent) {
                rollouts.leaving_machines.extend(deleted);
            }
            if parent.is_retired_set() && parent.is_being_deleted() && staying.is_empty() {
                rollouts.leaving.insert(&parent.key);
            }
        }
        for machine in &rollouts.leaving_machines {
            rollouts.leaving.extend(machine.links.iter().map(|link| &link.target).chain([&machine.key]));
        }
        rollouts
    }

    pub fn of_group(&self, group: &Resource) -> Option<&Rollout<'a>> {
        self.all.iter().find(|rollout| rollout.group.key == group.key)
    }

    pub fn is_leaving(&self, resource: &Resource) -> bool {
        self.leaving.contains(&resource.key)
    }

    /// A control plane that may not surge removes a Machine before it adds one. After a restore the
    /// same count could be a hole, so its own status has to confirm it.
    pub fn fewest_machines(&self, parent: &Resource) -> usize {
        let wanted = parent.replicas().unwrap_or(1);
        let shrinks_first = self.of_group(parent).is_some() && rollout::max_surge(parent.object(), wanted) == 0;
        wanted.saturating_sub(usize::from(shrinks_first && status::is_current(parent.object())))
    }
}

fn of_deployment<'a>(cluster: &Cluster<'a>, deployment: &'a Resource, now: Timestamp) -> Option<Rollout<'a>> {
    let (new_set, mut old_sets) = outdating::of_sets(deployment, cluster.children_of(deployment), now);
    let size = |set: &Resource| set.replicas().unwrap_or(1).max(cluster.children_of(set).len());
    old_sets.retain(|(set, _)| size(set) > 0);
    Some(Rollout {
        group: deployment,
        field: old_sets.first()?.1.field(),
        outdated: old_sets.iter().map(|(set, _)| size(set)).fold(0, usize::saturating_add),
        new_set,
        old_sets: old_sets.into_iter().map(|(set, _)| set).collect(),
    })
}

fn of_control_plane<'a>(
    graph: &'a Graph,
    cluster: &Cluster<'a>,
    group: &'a Resource,
    now: Timestamp,
) -> Option<Rollout<'a>> {
    let difference = |machine| outdating::of_control_plane_machine(graph, [group; 2], machine, now);
    let differences: Vec<_> = cluster.children_of(group).into_iter().filter_map(difference).collect();
    Some(Rollout {
        group,
        field: differences.first()?.field(),
        outdated: differences.len(),
        new_set: None,
        old_sets: Vec::new(),
    })
}
