//! The Machines that are on their way in or out. Counts may stray for these, and nothing has been
//! lost.

use std::collections::{HashMap, HashSet};

use capi_guard::internal::contract::kinds::MACHINE_DEPLOYMENT;
use capi_guard::internal::contract::status;
use k8s_openapi::jiff::Timestamp;

use super::cluster::Cluster;
use super::rollout::Rollout;
use super::{Graph, Key, Resource};

/// What a cluster's groups were in the middle of, by their stored specs.
#[derive(Default)]
pub struct Turnover<'a> {
    /// The deployments and the control plane that have outdated Machines.
    rollouts: HashMap<&'a Key, Rollout<'a>>,
    /// The sets that a rollout is filling, and those that it is emptying.
    growing_sets: HashSet<&'a Key>,
    shrinking_sets: HashSet<&'a Key>,
    /// Machines that are being deleted and that their group has to spare.
    pub leaving_machines: Vec<&'a Resource>,
    /// Those Machines with their parts, and emptied sets that are being deleted.
    leaving: HashSet<&'a Key>,
}

impl<'a> Turnover<'a> {
    pub fn find(graph: &'a Graph, cluster: &Cluster<'a>, now: Timestamp) -> Self {
        let mut turnover = Turnover::default();
        for group in &cluster.groups {
            if group.is_control_plane() || group.resource.is(MACHINE_DEPLOYMENT) {
                turnover.add_rollout(
                    group.resource,
                    Rollout::towards(graph, group, group.resource, now),
                );
            }
            if group.is_control_plane() {
                turnover.add_departures(group.resource, &group.machines);
            }
            for set in &group.sets {
                turnover.add_departures(set.resource, &set.machines);
            }
        }
        turnover
    }

    fn add_rollout(&mut self, group: &'a Resource, rollout: Rollout<'a>) {
        if rollout.cause.is_none() {
            return;
        }
        if !group.group().defers_rollouts() {
            self.growing_sets
                .extend(rollout.new_set.map(|set| &set.key));
            self.shrinking_sets
                .extend(rollout.old_sets.iter().map(|set| &set.key));
        }
        self.rollouts.insert(&group.key, rollout);
    }

    /// `parent` is a set or the control plane.
    fn add_departures(&mut self, parent: &'a Resource, machines: &[&'a Resource]) {
        let (deleted, staying): (Vec<&Resource>, Vec<&Resource>) = machines
            .iter()
            .partition(|machine| machine.is_being_deleted());
        if staying.len() >= self.fewest_machines(parent) {
            for machine in deleted {
                self.leaving_machines.push(machine);
                self.leaving.insert(&machine.key);
                self.leaving
                    .extend(machine.links.iter().map(|link| &link.target));
            }
        }
        if parent.is_retired_set() && parent.is_being_deleted() && staying.is_empty() {
            self.leaving.insert(&parent.key);
        }
    }

    pub fn rollout_of(&self, group: &Resource) -> Option<&Rollout<'a>> {
        self.rollouts.get(&group.key)
    }

    pub fn is_growing(&self, set: &Resource) -> bool {
        self.growing_sets.contains(&set.key)
    }

    pub fn is_shrinking(&self, set: &Resource) -> bool {
        self.shrinking_sets.contains(&set.key)
    }

    pub fn is_leaving(&self, resource: &Resource) -> bool {
        self.leaving.contains(&resource.key)
    }

    /// A control plane that may not surge removes a Machine before it adds one. After a restore the
    /// same count could be a hole, so its own status has to confirm it.
    pub fn fewest_machines(&self, parent: &Resource) -> usize {
        let wanted = parent.replicas().unwrap_or(1);
        let shrinks_first = self.rollout_of(parent).is_some()
            && parent.group().rollout.strategy.max_surge(wanted) == 0;
        if shrinks_first && status::is_current(parent.object()) {
            wanted.saturating_sub(1)
        } else {
            wanted
        }
    }
}
