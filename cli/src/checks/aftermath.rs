//! What controllers did to a cluster's Machines after its release, and whether that was foreseen.

use std::collections::{BTreeSet, HashMap, HashSet};

use capi_guard::internal::contract::kinds::{CLUSTER_CLASS, HEALTH_CHECK, MACHINE};
use capi_guard::internal::contract::machines::MACHINE_LABELS;
use capi_guard::internal::contract::status;
use capi_guard::internal::kubernetes::{Edit, Keys};
use capi_guard::internal::names::{POOL_NAME_LABEL, TOPOLOGY_OWNED_LABEL};
use serde_json::Value;

use super::clusters::{
    deleting, missing_machine, missing_ref, new_cluster, nodes, replicas, rollout, topology,
    topology_replicas,
};
use super::confirmation::is_doomed;
use super::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::group::Group;
use crate::graph::{Graph, Key, Resource};

pub const UNEXPECTED: &str = "unexpected-change";

/// The checks whose problems say that Machines will come or go.
const ANNOUNCING: [&str; 9] = [
    deleting::ID,
    missing_machine::ID,
    missing_ref::ID,
    new_cluster::ID,
    nodes::MACHINE_WITHOUT_NODE,
    replicas::ID,
    rollout::ID,
    topology::ID,
    topology_replicas::ID,
];

/// What has become of one released cluster since its checks.
pub struct Aftermath<'a> {
    before: &'a Cluster<'a>,
    /// The groups, or the Cluster itself, for which a problem has announced a change.
    announced: HashSet<&'a Key>,
    /// The Machines that were released, each with its group.
    machines: HashMap<&'a Key, Option<&'a Key>>,
    pub created: BTreeSet<Key>,
    pub deleted: BTreeSet<Key>,
    pub adopted: usize,
    /// The Machines whose servers the provider has yet to find. They do not count as adopted.
    pub unconfirmed: HashSet<&'a Key>,
    /// Machines that lack their owner or their Node, and groups and health checks that have yet to
    /// start.
    pub awaited: Vec<Key>,
}

/// A Machine that has come or gone since the last look.
struct MachineEvent<'a> {
    machine: &'a Key,
    group: Option<&'a Key>,
    /// "created" or "deleted".
    verb: &'static str,
}

impl<'a> Aftermath<'a> {
    pub fn new(before: &'a Cluster<'a>, problems: &[Problem]) -> Self {
        let mut announced = HashSet::new();
        for problem in problems
            .iter()
            .filter(|problem| ANNOUNCING.contains(&problem.check))
        {
            match group_concerned(before, &problem.subject) {
                Some(group) => announced.insert(group.key()),
                // A missing identity or remediation template makes no Machine come or go.
                None if problem.check == missing_ref::ID => continue,
                None => announced.insert(before.key()),
            };
        }

        for server in before.servers().iter().filter(|server| is_doomed(server)) {
            announced.extend(group_concerned(before, &server.machine.key).map(Group::key));
        }

        let groups = groups_of_machines(before);
        let mut machines = HashMap::new();
        for machine in own_machines(before) {
            let group = groups.get(&machine.key);
            if before.has_stopped(machine) || group.is_some_and(|group| group.is_held()) {
                machines.insert(&machine.key, group.map(|group| &group.key));
            }
        }
        Aftermath {
            before,
            announced,
            awaited: machines.keys().map(|key| (*key).clone()).collect(),
            machines,
            created: BTreeSet::new(),
            deleted: BTreeSet::new(),
            adopted: 0,
            unconfirmed: HashSet::new(),
        }
    }

    pub fn has_machines(&self) -> bool {
        !self.machines.is_empty()
    }

    /// Takes in the cluster as it is now, and returns the changes that nothing explains.
    pub fn observe(&mut self, graph: &Graph, now: &Cluster<'_>) -> Vec<Problem> {
        let mut events = self.note_created_machines(graph, now);
        events.extend(self.follow_released_machines(graph));
        self.awaited.extend(self.groups_yet_to_act(graph, now));
        self.awaited.extend(self.health_checks_yet_to_decide(now));
        self.awaited.sort();

        events.retain(|event| !self.is_explained(graph, now, event.group));
        let problem = |MachineEvent { machine, verb, .. }| {
            let text = format!(
                "was {verb} after the release, which no check foresaw and no change of spec \
                 explains"
            );
            Level::Fatal.problem(UNEXPECTED, machine, text)
        };
        events.into_iter().map(problem).collect()
    }

    fn note_created_machines<'n>(
        &mut self,
        graph: &Graph,
        now: &Cluster<'n>,
    ) -> Vec<MachineEvent<'n>> {
        let known: HashSet<&Key> = self
            .before
            .of_kind(MACHINE)
            .map(|machine| &machine.key)
            .collect();
        let groups = groups_of_machines(now);
        let mut events = Vec::new();
        for machine in own_machines(now) {
            // One with no owner was made by a user or a restore tool.
            if known.contains(&machine.key) || !graph.has_live_controller(machine) {
                continue;
            }
            if let Some(group) = groups.get(&machine.key)
                && self.is_watched(&group.key)
                && self.created.insert(machine.key.clone())
            {
                events.push(MachineEvent {
                    machine: &machine.key,
                    group: Some(&group.key),
                    verb: "created",
                });
            }
        }
        events
    }

    /// Sorts the released Machines into the adopted, the awaited and the deleted.
    fn follow_released_machines(&mut self, graph: &Graph) -> Vec<MachineEvent<'a>> {
        self.adopted = 0;
        self.awaited.clear();
        let mut events = Vec::new();
        for (&key, &group) in &self.machines {
            let Some(machine) = graph.get(key).filter(|machine| !machine.is_being_deleted()) else {
                if self.deleted.insert(key.clone()) {
                    events.push(MachineEvent {
                        machine: key,
                        group,
                        verb: "deleted",
                    });
                }
                continue;
            };
            let has_its_owner = group.is_none() || graph.has_live_controller(machine);
            let is_confirmed = !self.unconfirmed.contains(key);
            if has_its_owner && is_confirmed && status::has_node(machine.object()) {
                self.adopted += 1;
            } else if !machine.markers.has_foreign_pause() {
                self.awaited.push(key.clone());
            }
        }
        events
    }

    fn groups_yet_to_act(&self, graph: &Graph, now: &Cluster<'_>) -> Vec<Key> {
        let has_yet_to_act = |group: &&Resource| {
            let is_still_paused = status::is_paused(group.object()) == Some(true);
            let is_about_to_surprise = status::is_changing(group.object())
                && !self.is_explained(graph, now, Some(&group.key));
            self.is_watched(&group.key)
                && !group.markers.has_foreign_pause()
                && (is_still_paused || is_about_to_surprise)
        };
        let groups = now
            .groups
            .iter()
            .filter(|group| !group.is_pool())
            .map(|group| group.resource);
        groups
            .filter(has_yet_to_act)
            .map(|group| group.key.clone())
            .collect()
    }

    /// A health check is released last, and may remediate only once the control plane has reported
    /// in.
    fn health_checks_yet_to_decide(&self, now: &Cluster<'_>) -> Vec<Key> {
        let is_deciding = |check: &&Resource| {
            let was_stopped = self
                .before
                .of_kind(HEALTH_CHECK)
                .any(|old| old.key == check.key && self.before.has_stopped(old));
            let has_targets = now.of_kind(MACHINE).any(|machine| check.selects(machine));
            let is_released = !check.is_held() && !check.markers.has_foreign_pause();
            was_stopped
                && has_targets
                && is_released
                && status::is_undecided(check.object(), now.root.object())
        };
        now.of_kind(HEALTH_CHECK)
            .filter(is_deciding)
            .map(|check| check.key.clone())
            .collect()
    }

    /// Whether a group's Machines are watched. In a cluster that was running, that is so only
    /// if the release set them going.
    fn is_watched(&self, group: &Key) -> bool {
        !self.before.is_running() || self.machines.values().flatten().any(|own| *own == group)
    }

    fn is_explained(&self, graph: &Graph, now: &Cluster<'_>, group: Option<&Key>) -> bool {
        let changed = |old: &Resource, part| {
            graph
                .get(&old.key)
                .is_some_and(|new| content(old, part) != content(new, part))
        };
        let mut classes = self
            .before
            .shared
            .iter()
            .filter(|shared| shared.is(CLUSTER_CLASS));
        if self.announced.contains(self.before.key())
            || changed(self.before.root, &["spec", "topology"])
            || classes.any(|class| changed(class, &["spec"]))
        {
            return true;
        }
        let Some(group) = group else { return false };
        let is_of_topology = |group: &Resource| group.label(TOPOLOGY_OWNED_LABEL).is_some();
        if self.announced.contains(group) {
            return true;
        }
        let old = self.before.group(group).map(|group| group.resource);
        let new = now.group(group).map(|group| group.resource);
        match (old, new) {
            // Only an autoscaler changes such a group, other than the topology controller itself.
            (Some(old), Some(_)) if is_of_topology(old) => changed(old, &["spec", "replicas"]),
            (Some(old), Some(new)) => changed(old, &["spec"]) || new.is_being_deleted(),
            (Some(only), None) | (None, Some(only)) => !is_of_topology(only),
            (None, None) => false,
        }
    }
}

/// A part of an object, without the labels that a release itself may change.
fn content(resource: &Resource, part: Keys) -> Option<Value> {
    let mut object = resource.object().clone();
    object.apply(&MACHINE_LABELS.map(Edit::remove));
    object.peek(part).typed()
}

/// A pool's Machines only mirror its provider's instances.
fn own_machines<'a>(cluster: &Cluster<'a>) -> impl Iterator<Item = &'a Resource> {
    cluster
        .of_kind(MACHINE)
        .filter(|machine| machine.label(POOL_NAME_LABEL).is_none())
}

/// The group that this object is, or of which it is a set, a Machine or a Machine's part.
fn group_concerned<'c, 'a>(cluster: &'c Cluster<'a>, subject: &Key) -> Option<&'c Group<'a>> {
    cluster
        .groups
        .iter()
        .filter(|group| !group.is_pool())
        .find(|group| {
            group.key() == subject
                || group.sets.iter().any(|set| set.resource.key == *subject)
                || group
                    .machines
                    .iter()
                    .any(|machine| machine.key == *subject || machine.names(subject))
        })
}

fn groups_of_machines<'a>(cluster: &Cluster<'a>) -> HashMap<&'a Key, &'a Resource> {
    let mut groups = HashMap::new();
    for group in &cluster.groups {
        groups.extend(
            group
                .machines
                .iter()
                .map(|machine| (&machine.key, group.resource)),
        );
    }
    groups
}
