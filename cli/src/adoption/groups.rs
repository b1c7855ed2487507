//! The groups that Nodes can belong to, and whether each agrees with its Nodes.

use std::collections::{BTreeMap, HashSet};

use capi_guard::internal::contract::kinds::MACHINE_DEPLOYMENT;
use capi_guard::internal::contract::machines;
use capi_guard::internal::providers::adoption::without_random_suffix;
use semver::Version;
use serde_json::json;

use super::edits::Edits;
use super::ids;
use crate::checks::clusters::{replicas, rollout};
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::fields::Writer;
use crate::graph::group::Group;
use crate::graph::workload::Node;
use crate::graph::{Key, Resource};
use crate::steps::Stage;
use crate::words::counted;

/// What `--node` calls the control plane.
const CONTROL_PLANE: &str = "control-plane";
/// A set's name is cut to this length, its five random characters included.
const LONGEST_SET_NAME: usize = 63;

/// A group that can be given Nodes, with what Git asks of it.
pub struct AdoptingGroup<'a> {
    /// Its name for `--node`. In a topology, that is its entry's name.
    pub name: &'a str,
    pub group: &'a Group<'a>,
    /// `None` if Git leaves the size to others.
    size: Option<usize>,
    pub version: Option<String>,
}

/// All the cluster's groups but its pools, whose providers find their servers by themselves.
pub fn adoptable<'a>(cluster: &'a Cluster<'a>) -> Vec<AdoptingGroup<'a>> {
    let topology_version = cluster
        .root
        .topology()
        .and_then(|topology| topology.version.clone());
    let adopting = |group: &'a Group<'a>| {
        let name = match group.entry_id {
            Some(_) if group.is_control_plane() => CONTROL_PLANE,
            Some(entry) => entry.name,
            None => &group.key().name,
        };
        let version = group
            .entry
            .and(topology_version.clone())
            .or_else(|| version_of(group.resource));
        AdoptingGroup {
            name,
            group,
            size: size_in_git(group),
            version,
        }
    };
    cluster
        .groups
        .iter()
        .filter(|group| !group.is_pool())
        .map(adopting)
        .collect()
}

fn size_in_git(group: &Group<'_>) -> Option<usize> {
    if let Some(entry) = group.entry {
        return entry.replicas.count();
    }
    match group.resource.replicas_writer {
        Writer::Nobody => None,
        Writer::Other if group.resource.group().scaling.is_autoscaled() => None,
        Writer::Other | Writer::Applier => group.resource.replicas(),
    }
}

pub fn version_of(resource: &Resource) -> Option<String> {
    machines::version(resource.object())
}

/// A version's major, minor and patch numbers. A kubelet may add its distribution's name to them.
pub fn numbers(version: &str) -> Option<Version> {
    let parsed = Version::parse(version.trim_start_matches('v')).ok()?;
    Some(Version::new(parsed.major, parsed.minor, parsed.patch))
}

impl<'a> AdoptingGroup<'a> {
    pub fn resource(&self) -> &'a Resource {
        self.group.resource
    }

    pub fn is_control_plane(&self) -> bool {
        self.group.is_control_plane()
    }

    pub fn set_named(&self, name: &str) -> Option<&'a Resource> {
        self.group
            .sets
            .iter()
            .map(|set| set.resource)
            .find(|set| set.key.name == name)
    }

    /// Whether a MachineSet of this name could have belonged to this deployment. Random suffixes
    /// are ignored, since a topology that renders again picks new ones.
    pub fn could_have_made(&self, set: &str, cluster: &Cluster<'_>) -> bool {
        let own = self.resource().key.name.as_str();
        let deployment = set.rsplit_once('-').map_or("", |(stem, _)| stem);
        let is_cut_short = set.len() == LONGEST_SET_NAME
            && set
                .get(..set.len() - 5)
                .is_some_and(|cut| own.starts_with(cut));
        let by_topology = format!("{}-{}", cluster.key().name, self.name);
        let is_rendered_anew = self.group.entry_id.is_some()
            && without_random_suffix(deployment).unwrap_or(deployment) == by_topology;
        self.resource().is(MACHINE_DEPLOYMENT)
            && (deployment == own || is_cut_short || is_rendered_anew)
    }

    /// The version that a Node runs. If the group asks for the same version, its spelling is used.
    pub fn version_for(&self, node: &Node) -> Option<String> {
        let own = self.version.as_deref()?;
        match (node.version().and_then(numbers), numbers(own)) {
            (Some(running), Some(wanted)) if running != wanted => Some(format!("v{running}")),
            _ => Some(format!("v{}", own.trim_start_matches('v'))),
        }
    }

    /// Sets `replicas` to the number of Nodes if Git leaves it unset. Otherwise reports what a
    /// difference would cost.
    pub fn agree(
        &self,
        edits: &mut Edits,
        newcomers: &[&Node],
        dropped: &HashSet<&Key>,
    ) -> Vec<Problem> {
        let count = count_staying(&self.group.machines, dropped) + newcomers.len();
        let mut problems = self.other_versions(newcomers);
        match self.size {
            None => edits.set(
                Stage::Replicas,
                self.resource(),
                json!({"spec": {"replicas": count}}),
            ),
            Some(wanted) if wanted != count => {
                let verb = if wanted < count { "delete" } else { "build" };
                let text = format!(
                    "wants {wanted} and has {}, so it would {verb} {}; if that is not meant, set \
                     its replicas to {count} in Git",
                    counted(count, "Node"),
                    counted(wanted.abs_diff(count), "server")
                );
                problems.insert(0, Level::Risk.problem(replicas::ID, self.group.key(), text));
            }
            Some(_) => {}
        }
        problems
    }

    /// One problem for each version that some Nodes run and the group does not want.
    fn other_versions(&self, newcomers: &[&Node]) -> Vec<Problem> {
        let wanted = self.version.as_deref().unwrap_or_default();
        let mut nodes_by_version: BTreeMap<String, usize> = BTreeMap::new();
        for version in newcomers.iter().filter_map(|node| self.version_for(node)) {
            if numbers(&version) != numbers(wanted) {
                *nodes_by_version.entry(version).or_default() += 1;
            }
        }

        let mut problems = Vec::new();
        for (version, count) in nodes_by_version {
            let minors_apart = numbers(&version)
                .zip(numbers(wanted))
                .map_or(0, |(one, other)| one.minor.abs_diff(other.minor));
            let (level, id, outcome) = if self.is_control_plane() && minors_apart > 1 {
                (
                    Level::Blocker,
                    ids::VERSION_SKEW,
                    "so it would adopt no Machine",
                )
            } else {
                (Level::Risk, rollout::ID, "which it would replace")
            };
            let text = format!(
                "wants {wanted} and has {} at {version}, {outcome}; if that is not meant, correct \
                 the version in Git",
                counted(count, "Node")
            );
            problems.push(level.problem(id, self.group.key(), text));
        }
        problems
    }
}

/// How many of these Machines are neither dropped nor being deleted.
pub fn count_staying(machines: &[&Resource], dropped: &HashSet<&Key>) -> usize {
    machines
        .iter()
        .filter(|machine| !dropped.contains(&machine.key) && !machine.is_being_deleted())
        .count()
}
