//! What controllers did to a cluster's Machines after its release, and whether that was foreseen.

use std::collections::{BTreeSet, HashMap, HashSet};

use capi_guard::internal::contract::kinds::{CLUSTER_CLASS, HEALTH_CHECK, MACHINE, MACHINE_DEPLOYMENT, MACHINE_SET};
use capi_guard::internal::contract::machines::MACHINE_LABELS;
use capi_guard::internal::contract::status;
use capi_guard::internal::kubernetes::{Edit, Keys};
use capi_guard::internal::names::{POOL_NAME_LABEL, TOPOLOGY_OWNED_LABEL};
use serde_json::Value;

use super::clusters::{
    deleting, missing_machine, missing_ref, new_cluster, nodes, replicas, rollout, topology, topology_replicas,
};
use super::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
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

/// One released cluster, from its checks on.
pub struct Aftermath<'a> {
    before: &'a Cluster<'a>,
    /// The groups, or the Cluster itself, for which a problem has announced a change.
    announced: HashSet<&'a Key>,
    /// The Machines that the release set going, each with its group.
    machines: HashMap<&'a Key, Option<&'a Resource>>,
    pub created: BTreeSet<Key>,
    pub deleted: BTreeSet<Key>,
    pub adopted: usize,
    /// A Machine came or went that nothing explains.
    pub has_surprised: bool,
    /// Machines that lack their owner or their Node, and groups and health checks that have yet to start.
    pub awaited: Vec<Key>,
}

impl<'a> Aftermath<'a> {
    pub fn new(before: &'a Cluster<'a>, problems: &[Problem]) -> Self {
        let groups = groups_of_machines(before);
        let group_of = |subject: &Key| {
            let is_about = |resource: &Resource| {
                resource.key == *subject || resource.links.iter().any(|link| link.target == *subject)
            };
            let of_machine = before
                .of_kind(MACHINE)
                .filter(|machine| is_about(machine))
                .find_map(|machine| groups.get(&machine.key).copied());
            let has_set = |group: &Resource| before.children_of(group).iter().any(|set| set.key == *subject);
            let own = || top_groups(before).find(|group| group.key == *subject || has_set(group));
            of_machine.or_else(own).map_or(before.key(), |group| &group.key)
        };
        let announcing = problems.iter().filter(|problem| ANNOUNCING.contains(&problem.check));
        // A missing identity or remediation template makes no Machine come or go.
        let is_of_a_machine =
            |problem: &&Problem| problem.check != missing_ref::ID || group_of(&problem.subject) != before.key();
        let announced = announcing.filter(is_of_a_machine).map(|problem| group_of(&problem.subject)).collect();
        let with_group = |machine: &'a Resource| (&machine.key, groups.get(&machine.key).copied());
        let is_set_going = |machine: &&Resource| {
            before.has_stopped(machine) || groups.get(&machine.key).is_some_and(|group| group.is_held())
        };
        let machines: HashMap<_, _> = own_machines(before).filter(is_set_going).map(with_group).collect();
        let awaited = machines.keys().map(|key| (*key).clone()).collect();
        Aftermath {
            before,
            announced,
            machines,
            created: BTreeSet::new(),
            deleted: BTreeSet::new(),
            adopted: 0,
            has_surprised: false,
            awaited,
        }
    }

    pub fn cluster(&self) -> &'a Cluster<'a> {
        self.before
    }

    pub fn has_machines(&self) -> bool {
        !self.machines.is_empty()
    }

    /// Takes in the cluster as it is now, and returns the changes that nothing explains.
    pub fn observe(&mut self, graph: &Graph, now: &Cluster<'_>) -> Vec<Problem> {
        let groups = groups_of_machines(now);
        let mut changes = Vec::new();
        let known: HashSet<&Key> = self.before.of_kind(MACHINE).map(|machine| &machine.key).collect();
        // One with no owner was made by a user or a restore tool.
        for machine in
            own_machines(now).filter(|machine| !known.contains(&machine.key) && graph.has_live_controller(machine))
        {
            let Some(group) = groups.get(&machine.key).filter(|group| self.is_watched(&group.key)) else { continue };
            if self.created.insert(machine.key.clone()) {
                changes.push((machine.key.clone(), "created", Some(&group.key)));
            }
        }
        (self.adopted, self.awaited) = (0, Vec::new());
        for (key, group) in &self.machines {
            match graph.get(key).filter(|machine| !machine.is_being_deleted()) {
                None if self.deleted.insert((*key).clone()) => {
                    changes.push(((*key).clone(), "deleted", group.map(|group| &group.key)))
                }
                None => {}
                Some(machine)
                    if status::has_node(machine.object())
                        && (group.is_none() || graph.has_live_controller(machine)) =>
                {
                    self.adopted += 1
                }
                Some(machine) if machine.markers.has_foreign_pause() => {}
                Some(_) => self.awaited.push((*key).clone()),
            }
        }
        let has_yet_to_act = |group: &&Resource| {
            let is_about_to_surprise =
                status::is_changing(group.object()) && !self.is_explained(graph, now, Some(&group.key));
            self.is_watched(&group.key)
                && !group.markers.has_foreign_pause()
                && (status::is_paused(group.object()) == Some(true) || is_about_to_surprise)
        };
        let groups_awaited: Vec<Key> = top_groups(now).filter(has_yet_to_act).map(|group| group.key.clone()).collect();
        self.awaited.extend(groups_awaited);
        // A health check is released last, and may remediate only once the control plane has reported in.
        let is_deciding = |check: &&Resource| {
            let was_stopped =
                self.before.of_kind(HEALTH_CHECK).any(|old| old.key == check.key && self.before.has_stopped(old));
            let has_targets = now.of_kind(MACHINE).any(|machine| check.selects(machine));
            was_stopped
                && has_targets
                && !check.is_held()
                && !check.markers.has_foreign_pause()
                && status::is_undecided(check.object(), now.root.object())
        };
        self.awaited
            .extend(now.of_kind(HEALTH_CHECK).filter(is_deciding).map(|check| check.key.clone()).collect::<Vec<_>>());
        self.awaited.sort();

        changes.retain(|(_, _, group)| !self.is_explained(graph, now, *group));
        self.has_surprised |= !changes.is_empty();
        let problem = |(machine, verb, _): (Key, &str, _)| {
            let text = format!("was {verb} after the release, which no check foresaw and no change of spec explains");
            Level::Fatal.problem(UNEXPECTED, &machine, text)
        };
        changes.into_iter().map(problem).collect()
    }

    /// In a cluster that was running, only the groups whose Machines the release set going.
    fn is_watched(&self, group: &Key) -> bool {
        !self.before.is_running() || self.machines.values().flatten().any(|own| own.key == *group)
    }

    fn is_explained(&self, graph: &Graph, now: &Cluster<'_>, group: Option<&Key>) -> bool {
        let changed =
            |old: &Resource, part| graph.get(&old.key).is_some_and(|new| content(old, part) != content(new, part));
        let mut classes = self.before.shared.iter().filter(|shared| shared.is(CLUSTER_CLASS));
        if self.announced.contains(self.before.key())
            || changed(self.before.root, &["spec", "topology"])
            || classes.any(|class| changed(class, &["spec"]))
        {
            return true;
        }
        let Some(group) = group else { return false };
        let is_of_topology = |group: &Resource| group.label(TOPOLOGY_OWNED_LABEL).is_some();
        self.announced.contains(group)
            || match (
                top_groups(self.before).find(|old| old.key == *group),
                top_groups(now).find(|new| new.key == *group),
            ) {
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
    cluster.of_kind(MACHINE).filter(|machine| machine.label(POOL_NAME_LABEL).is_none())
}

/// The control plane, the deployments, and the sets that are no deployment's.
fn top_groups<'a>(cluster: &Cluster<'a>) -> impl Iterator<Item = &'a Resource> {
    let deployed = cluster.of_kind(MACHINE_DEPLOYMENT).flat_map(|deployment| cluster.children_of(deployment));
    let deployed: HashSet<&Key> = deployed.map(|set| &set.key).collect();
    let own_sets = cluster.of_kind(MACHINE_SET).filter(move |set| !deployed.contains(&set.key));
    cluster.control_plane().into_iter().chain(cluster.of_kind(MACHINE_DEPLOYMENT)).chain(own_sets)
}

fn groups_of_machines<'a>(cluster: &Cluster<'a>) -> HashMap<&'a Key, &'a Resource> {
    let mut groups = HashMap::new();
    for group in top_groups(cluster) {
        let parents = if group.is(MACHINE_DEPLOYMENT) { cluster.children_of(group) } else { vec![group] };
        groups.extend(
            parents.into_iter().flat_map(|parent| cluster.children_of(parent)).map(|machine| (&machine.key, group)),
        );
    }
    groups
}
