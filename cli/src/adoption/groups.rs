//! The groups that Nodes can belong to, and whether each agrees with its Nodes.

use std::collections::{BTreeMap, HashSet};

use capi_guard::internal::contract::cluster::{WORKER_LISTS, control_plane_entry};
use capi_guard::internal::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_SET};
use capi_guard::internal::contract::machines;
use capi_guard::internal::contract::replicas::is_autoscaled;
use capi_guard::internal::providers::adoption::without_random_suffix;
use semver::Version;
use serde_json::json;

use super::edits::Edits;
use super::ids;
use crate::checks::clusters::{replicas, rollout};
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::fields::Writer;
use crate::graph::workload::Node;
use crate::graph::{Key, Resource};
use crate::steps::Stage;
use crate::words::counted;

pub const CONTROL_PLANE: &str = "control-plane";
/// A set's name is cut to this length, its five random characters included.
const LONGEST_SET_NAME: usize = 63;

/// The control plane, a deployment, or a set that has no deployment.
pub struct Group<'a> {
    /// As `--node` names it. In a topology, that is its entry's name.
    pub name: &'a str,
    pub resource: &'a Resource,
    pub sets: Vec<&'a Resource>,
    /// What Git asks for. `None` if it leaves the size to others.
    size: Option<usize>,
    pub version: Option<String>,
}

pub fn of<'a>(cluster: &Cluster<'a>) -> Vec<Group<'a>> {
    let root = cluster.root.object();
    let topology_version = root.peek(&["spec", "topology", "version"]).typed::<String>();
    let entries = cluster.topology_workers();
    let group = |name, resource: &'a Resource, sets| {
        let entry = entries.iter().find(|(_, built)| built.key == resource.key).map(|(entry, _)| *entry);
        let entry = entry.or((name == CONTROL_PLANE && topology_version.is_some()).then(|| control_plane_entry(root)));
        let size = match (entry, resource.replicas_writer) {
            (Some(entry), _) => entry.get("replicas").count(),
            (None, Writer::Nobody) => None,
            (None, Writer::Other) if is_autoscaled(resource.object()) => None,
            (None, _) => resource.replicas(),
        };
        let version = topology_version.clone().filter(|_| entry.is_some()).or_else(|| version_of(resource));
        Group { name, resource, sets, size, version }
    };
    let mut groups = Vec::from_iter(cluster.control_plane().map(|found| group(CONTROL_PLANE, found, Vec::new())));
    for deployment in cluster.of_kind(MACHINE_DEPLOYMENT) {
        let name = deployment.label(WORKER_LISTS[0].label).unwrap_or(&deployment.key.name);
        groups.push(group(name, deployment, cluster.children_of(deployment)));
    }
    let deployed: HashSet<&Key> = groups.iter().flat_map(|group| &group.sets).map(|set| &set.key).collect();
    let lone_sets = cluster.of_kind(MACHINE_SET).filter(|set| !deployed.contains(&set.key));
    groups.extend(lone_sets.map(|set| group(&set.key.name, set, vec![set])));
    groups
}

pub fn version_of(resource: &Resource) -> Option<String> {
    machines::version(resource.object())
}

/// A kubelet may add its distribution's name to the version.
pub fn numbers(version: &str) -> Option<(u64, u64, u64)> {
    let parsed = Version::parse(version.trim_start_matches('v')).ok()?;
    Some((parsed.major, parsed.minor, parsed.patch))
}

impl<'a> Group<'a> {
    pub fn is_control_plane(&self) -> bool {
        self.resource.kind().is_control_plane()
    }

    /// Whether a set of this name could have been its own. A topology's deployment had another random suffix then.
    pub fn could_have_made(&self, set: &str, cluster: &Cluster<'_>) -> bool {
        let own = self.resource.key.name.as_str();
        let deployment = set.rsplit_once('-').map_or("", |(stem, _)| stem);
        let is_cut_short =
            set.len() == LONGEST_SET_NAME && set.get(..set.len() - 5).is_some_and(|cut| own.starts_with(cut));
        let by_topology = format!("{}-{}", cluster.key().name, self.name);
        let is_rendered_anew = self.resource.label(WORKER_LISTS[0].label).is_some()
            && without_random_suffix(deployment).unwrap_or(deployment) == by_topology;
        self.resource.is(MACHINE_DEPLOYMENT) && (deployment == own || is_cut_short || is_rendered_anew)
    }

    pub fn machines(&self, cluster: &Cluster<'a>) -> Vec<&'a Resource> {
        let parents = self.sets.iter().copied().chain(self.is_control_plane().then_some(self.resource));
        parents.flat_map(|parent| cluster.children_of(parent)).collect()
    }

    /// The version that a Node runs, in the group's spelling if it is the group's.
    pub fn version_for(&self, node: &Node) -> Option<String> {
        let running = node
            .version()
            .and_then(numbers)
            .filter(|running| self.version.as_deref().and_then(numbers).is_some_and(|wanted| wanted != *running));
        let own = || self.version.as_ref().map(|version| format!("v{}", version.trim_start_matches('v')));
        running.map(|(major, minor, patch)| format!("v{major}.{minor}.{patch}")).or_else(own)
    }

    /// Gives the group its Nodes' number if Git does not say, and tells what would follow where Git differs.
    pub fn agree(
        &self,
        edits: &mut Edits,
        cluster: &Cluster<'a>,
        newcomers: &[&Node],
        dropped: &HashSet<&Key>,
    ) -> Vec<Problem> {
        let (key, mut problems) = (&self.resource.key, Vec::new());
        let mut staying = self.machines(cluster);
        staying.retain(|machine| !dropped.contains(&machine.key) && !machine.is_being_deleted());
        let count = staying.len() + newcomers.len();
        match self.size {
            None => edits.set(Stage::Replicas, self.resource, json!({"spec": {"replicas": count}})),
            Some(wanted) if wanted != count => {
                let verb = if wanted < count { "delete" } else { "build" };
                let text = format!(
                    "wants {wanted} and has {}, so it would {verb} {}; if that is not meant, set its replicas to {count} in Git",
                    counted(count, "Node"),
                    counted(wanted.abs_diff(count), "server")
                );
                problems.push(Level::Risk.problem(replicas::ID, key, text));
            }
            Some(_) => {}
        }

        let mut others: BTreeMap<String, usize> = BTreeMap::new();
        let wanted = self.version.as_deref().unwrap_or_default();
        let running = newcomers.iter().filter_map(|node| self.version_for(node));
        running
            .filter(|version| numbers(version) != numbers(wanted))
            .for_each(|version| *others.entry(version).or_default() += 1);
        for (version, count) in others {
            let has = format!("wants {wanted} and has {} at {version}", counted(count, "Node"));
            let minors = numbers(&version).zip(numbers(wanted)).map_or(0, |(one, other)| one.1.abs_diff(other.1));
            let (level, id, outcome) = match self.is_control_plane() && minors > 1 {
                true => (Level::Blocker, ids::VERSION_SKEW, "so it would adopt no Machine"),
                false => (Level::Risk, rollout::ID, "which it would replace"),
            };
            problems.push(level.problem(
                id,
                key,
                format!("{has}, {outcome}; if that is not meant, correct the version in Git"),
            ));
        }
        problems
    }
}
