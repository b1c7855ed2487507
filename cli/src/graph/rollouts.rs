//! The rollouts that a cluster's objects ask for. Controllers compare a group's spec with its sets and
//! Machines, so one that is under way looks the same as one that would start.

use std::collections::HashSet;

use capi_guard::internal::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_SET};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::{rollout, status};
use capi_guard::internal::kubernetes::View;
use capi_guard::internal::providers;
use k8s_openapi::jiff::Timestamp;

use super::cluster::Cluster;
use super::{Graph, Key, Resource};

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

const ROLLOUT_AFTER: &str = "spec.rollout.after";

fn is_too_old(group: &Resource, child: &Resource, now: Timestamp) -> bool {
    let times = rollout::rollout_after(group.object()).zip(child.metadata.creation_timestamp.as_ref());
    times.is_some_and(|(after, created)| created.0 < after.0 && after.0 <= now)
}

fn of_deployment<'a>(cluster: &Cluster<'a>, deployment: &'a Resource, now: Timestamp) -> Option<Rollout<'a>> {
    let difference = |set: &Resource| {
        rollout::template_difference(deployment.object(), set.object())
            .map(|keys| keys.join("."))
            .or(is_too_old(deployment, set, now).then(|| ROLLOUT_AFTER.to_owned()))
    };
    let mut sets = cluster.children_of(deployment);
    // Of the sets that match, the largest is kept, and then the oldest.
    sets.sort_by_key(|set| (std::cmp::Reverse(set.replicas()), set.metadata.creation_timestamp.clone()));
    let new_set = sets.iter().position(|set| difference(set).is_none()).map(|position| sets.remove(position));
    let size = |set: &Resource| set.replicas().unwrap_or(1).max(cluster.children_of(set).len());
    sets.retain(|set| size(set) > 0);
    let field = difference(sets.first()?).unwrap_or_else(|| "MachineSet".to_owned());
    let outdated = sets.iter().map(|set| size(set)).fold(0, usize::saturating_add);
    Some(Rollout { group: deployment, field, outdated, new_set, old_sets: sets })
}

fn of_control_plane<'a>(
    graph: &'a Graph,
    cluster: &Cluster<'a>,
    control_plane: &'a Resource,
    now: Timestamp,
) -> Option<Rollout<'a>> {
    let known = providers::control_plane(&control_plane.key.kind)?;
    let difference = |machine: &'a Resource| {
        let part = |purpose| machine.link(purpose).and_then(|key| graph.get(key)).map(Resource::object);
        let config = part(Purpose::Bootstrap).map_or(View::NULL, |config| config.peek(&[]));
        let has_old_template = part(Purpose::Infrastructure)
            .is_some_and(|found| rollout::is_from_another_template(control_plane.object(), found));
        known
            .outdates(control_plane.object().peek(&[]), machine.object().peek(&[]), config)
            .or(has_old_template.then_some("spec.machineTemplate"))
            .or(is_too_old(control_plane, machine, now).then_some(ROLLOUT_AFTER))
            .or(status::is_outdated(machine.object()).then_some("spec"))
    };
    let fields: Vec<&str> = cluster.children_of(control_plane).into_iter().filter_map(difference).collect();
    Some(Rollout {
        group: control_plane,
        field: (*fields.first()?).to_owned(),
        outdated: fields.len(),
        new_set: None,
        old_sets: Vec::new(),
    })
}
