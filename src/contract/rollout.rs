//! Which changes of a spec replace Machines.

use super::entry::EntryKind;
use super::group::{
    CONTROL_PLANE_VERSION, FAILURE_DOMAIN, GroupPaths, MachineGroup, WORKER_VERSION,
    is_same_version,
};
use super::kinds::{CLUSTER, MACHINE_DEPLOYMENT, SPEC_PAUSED};
use super::refs::GROUP_INFRASTRUCTURE;
use super::size::Replicas;
use super::status::outdated_machines;
use super::topology::{Entry, TOPOLOGY_VERSION, Topology};
use crate::before_after::BeforeAfter;
use crate::kubernetes::{FieldPath, Keys, Object, Reference, Step};
use crate::names::{CLONED_FROM_KIND_ANNOTATION, CLONED_FROM_NAME_ANNOTATION};
use crate::providers;

/// A change of spec that replaces Machines. Controllers compare the spec with the Machines and not
/// with the last spec, so a write that reverts an unfinished rollout looks like a whole one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    pub field: FieldPath,
    /// The key within a large field that changed.
    pub part: Option<String>,
    /// An upper bound. `None` where a topology leaves a size to others.
    pub machines: Option<usize>,
}

/// What a write replaces in a deployment, a control plane or a Cluster's topology. What a pool's
/// provider, a class or a variable makes of a change cannot be told from the one object.
pub fn replacements(objects: BeforeAfter<&Object<'_>>) -> Vec<Replacement> {
    let kind = objects.after.kind();
    if kind == CLUSTER {
        let topologies = objects.map(Topology::from_cluster).on_both_sides();
        return topologies
            .map(|topologies| in_topology(topologies.as_ref()))
            .unwrap_or_default();
    }
    let groups = objects.map(MachineGroup::from_object);
    let replacement = if kind == MACHINE_DEPLOYMENT {
        in_deployment(objects.before, groups.as_ref())
    } else if kind.is_control_plane() {
        in_control_plane(objects, groups.as_ref())
    } else {
        None
    };
    replacement
        .into_iter()
        .filter(|replacement| replacement.machines != Some(0))
        .collect()
}

impl Replacement {
    fn in_group(keys: Keys, groups: BeforeAfter<&MachineGroup>) -> Self {
        let machines = kept_machines(groups.map(|group| &group.replicas));
        Replacement {
            field: FieldPath::of(keys),
            part: None,
            machines,
        }
    }
}

/// How many Machines a group has both before and after.
fn kept_machines(replicas: BeforeAfter<&Replicas>) -> Option<usize> {
    replicas
        .both()
        .filter_map(|replicas| replicas.count())
        .min()
}

fn in_deployment(stored: &Object<'_>, groups: BeforeAfter<&MachineGroup>) -> Option<Replacement> {
    if groups.after.defers_rollouts() {
        return None;
    }
    let in_template = template_differences(groups).first().copied();
    match in_template.or_else(|| new_deadline(groups)) {
        Some(keys) => Some(Replacement::in_group(keys, groups)),
        None if groups.before.defers_rollouts() => Some(deferred_rollout(stored, groups)),
        None => None,
    }
}

/// The rollout that starts once a deployment no longer waits. Only its status tells whether it was
/// edited meanwhile.
fn deferred_rollout(stored: &Object<'_>, groups: BeforeAfter<&MachineGroup>) -> Replacement {
    let api_version = stored.peek(&["apiVersion"]).text().unwrap_or_default();
    let keys = if groups.before.is_paused {
        SPEC_PAUSED
    } else {
        GroupPaths::new(&api_version, false).strategy
    };
    let mut replacement = Replacement::in_group(keys, groups);
    replacement.machines = outdated_machines(stored).or(replacement.machines);
    replacement
}

/// The fields in which two templates of worker Machines differ, so that those Machines are
/// replaced.
pub fn template_differences(groups: BeforeAfter<&MachineGroup>) -> Vec<Keys> {
    const BOOTSTRAP: Keys = &["spec", "template", "spec", "bootstrap"];
    let BeforeAfter { before, after } = groups;
    let mut fields = Vec::new();
    if !is_same_version(before.version.as_deref(), after.version.as_deref()) {
        fields.push(WORKER_VERSION);
    }
    if before.failure_domain != after.failure_domain {
        fields.push(FAILURE_DOMAIN);
    }
    if before.infrastructure != after.infrastructure {
        fields.push(GROUP_INFRASTRUCTURE);
    }
    if before.bootstrap != after.bootstrap || before.bootstrap_secret != after.bootstrap_secret {
        fields.push(BOOTSTRAP);
    }
    fields
}

/// The field in which a change sets a new time for a rollout.
pub fn new_deadline(groups: BeforeAfter<&MachineGroup>) -> Option<Keys> {
    Some(
        groups
            .after
            .rollout
            .deadline_since(&groups.before.rollout)?
            .keys,
    )
}

fn in_control_plane(
    objects: BeforeAfter<&Object<'_>>,
    groups: BeforeAfter<&MachineGroup>,
) -> Option<Replacement> {
    // A hosted or managed control plane has no Machines.
    groups.after.infrastructure.as_ref()?;
    if groups.after.rollout.strategy.is_on_delete() {
        return None;
    }
    if let Some(keys) = version_and_template_differences(objects.after, groups).first() {
        return Some(Replacement::in_group(keys, groups));
    }
    let known = providers::control_plane(objects.after.kind().kind)?;
    let specs = objects.map(|object| object.peek(&["spec"]).to_value());
    if let Some(difference) = known.config_differences(specs.as_ref()).next() {
        return Some(Replacement {
            part: difference.first_key(),
            ..Replacement::in_group(difference.keys, groups)
        });
    }
    Some(Replacement::in_group(new_deadline(groups)?, groups))
}

/// The fields outside its config in which a change replaces a control plane's Machines.
pub fn version_and_template_differences(
    control_plane: &Object<'_>,
    groups: BeforeAfter<&MachineGroup>,
) -> Vec<Keys> {
    let BeforeAfter { before, after } = groups;
    let known = providers::control_plane(control_plane.kind().kind);
    let version_replaces =
        known.is_none_or(|known| (known.version_replaces)(control_plane.peek(&["spec"])));
    let mut fields = Vec::new();
    if version_replaces && !is_same_version(before.version.as_deref(), after.version.as_deref()) {
        fields.push(CONTROL_PLANE_VERSION);
    }
    if let (Some(old), Some(new)) = (&before.infrastructure, &after.infrastructure)
        && old.value != new.value
    {
        fields.push(new.keys);
    }
    fields
}

fn in_topology(topologies: BeforeAfter<&Topology>) -> Vec<Replacement> {
    let entries = entries_that_can_roll(topologies);
    if is_same_version(
        topologies.before.version.as_deref(),
        topologies.after.version.as_deref(),
    ) {
        return entries.into_iter().filter_map(in_entry).collect();
    }
    let upgraded = entries
        .into_iter()
        .filter(|entry| !entry.after.defers_upgrade());
    let machines = upgraded
        .map(kept_by_entry)
        .try_fold(0, |sum: usize, count| sum.checked_add(count?));
    vec![Replacement {
        field: FieldPath::of(TOPOLOGY_VERSION),
        part: None,
        machines,
    }]
}

/// The control plane and the deployments that are on both sides, keep some Machines, and do not
/// wait for deletions.
fn entries_that_can_roll(topologies: BeforeAfter<&Topology>) -> Vec<BeforeAfter<&Entry>> {
    let mut entries = vec![topologies.map(|topology| &topology.control_plane)];
    let remaining = topologies.after.workers_by_name();
    for before in topologies.before.named_workers() {
        if let Some(after) = remaining.get(&(EntryKind::Deployment, before.name.as_str()))
            && before.kind == EntryKind::Deployment
            && !after.settings.rollout.strategy.is_on_delete()
        {
            entries.push(BeforeAfter::new(before, after));
        }
    }
    entries.retain(|entry| kept_by_entry(*entry) != Some(0));
    entries
}

fn kept_by_entry(entries: BeforeAfter<&Entry>) -> Option<usize> {
    kept_machines(entries.map(|entry| &entry.replicas))
}

fn in_entry(entries: BeforeAfter<&Entry>) -> Option<Replacement> {
    let BeforeAfter { before, after } = entries.map(|entry| &entry.settings);
    let keys = if before.failure_domain != after.failure_domain {
        &["failureDomain"]
    } else {
        after.rollout.deadline_since(&before.rollout)?.keys
    };
    let field = keys
        .iter()
        .fold(entries.after.path(), |path, key| path.join(Step::Key(key)));
    Some(Replacement {
        field,
        part: None,
        machines: kept_by_entry(entries),
    })
}

/// The template from which an infrastructure machine was made.
pub fn cloned_from(infrastructure: &Object<'_>) -> Option<Reference> {
    let name = infrastructure
        .annotation(CLONED_FROM_NAME_ANNOTATION)?
        .into_owned();
    let kind_and_group = infrastructure.annotation(CLONED_FROM_KIND_ANNOTATION)?;
    let (kind, group) = kind_and_group
        .split_once('.')
        .unwrap_or((&kind_and_group, ""));
    Some(Reference {
        group: group.to_owned(),
        kind: kind.to_owned(),
        name,
    })
}
