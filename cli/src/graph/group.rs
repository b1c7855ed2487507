//! A cluster's groups of Machines. This is the one place that works out what each group has.

use std::collections::HashSet;

use capi_guard::internal::contract::entry::{EntryKind, WORKER_LISTS};
use capi_guard::internal::contract::kinds::{
    MACHINE, MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET,
};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::topology::Entry;
use capi_guard::internal::names::{CONTROL_PLANE_LABEL, DEPLOYMENT_NAME_LABEL, SET_NAME_LABEL};

use super::key::Key;
use super::resource::Resource;

/// A control plane, a deployment, a pool, or a set that belongs to no deployment.
pub struct Group<'a> {
    pub resource: &'a Resource,
    /// The sets of a deployment. A set that has no deployment is its own only set.
    pub sets: Vec<Set<'a>>,
    /// All its Machines. A pool lists none, since its Machines only mirror its provider's
    /// instances.
    pub machines: Vec<&'a Resource>,
    /// The entry for which a topology would take it, whether or not the topology has that entry.
    pub entry_id: Option<EntryId<'a>>,
    /// Its entry in the Cluster's topology.
    pub entry: Option<&'a Entry>,
}

/// A MachineSet, and the Machines that it would count as its own.
pub struct Set<'a> {
    pub resource: &'a Resource,
    pub machines: Vec<&'a Resource>,
}

/// What ties a group to an entry of a topology.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntryId<'a> {
    pub kind: EntryKind,
    /// Empty for a control plane.
    pub name: &'a str,
}

impl<'a> EntryId<'a> {
    pub fn from_entry(entry: &'a Entry) -> Self {
        EntryId {
            kind: entry.kind,
            name: &entry.name,
        }
    }

    /// The entry that a deployment's or a pool's label names.
    pub fn from_label(workers: &'a Resource) -> Option<Self> {
        let list = WORKER_LISTS.iter().find(|list| workers.is(list.kind))?;
        Some(EntryId {
            kind: list.entries,
            name: workers.label(list.label)?,
        })
    }
}

impl<'a> Group<'a> {
    pub fn key(&self) -> &'a Key {
        &self.resource.key
    }

    pub fn is_control_plane(&self) -> bool {
        self.entry_id
            .is_some_and(|id| id.kind == EntryKind::ControlPlane)
    }

    pub fn is_pool(&self) -> bool {
        self.resource.is(MACHINE_POOL)
    }

    /// Whether a topology made it for an entry that the Cluster no longer has.
    pub fn has_lost_its_entry(&self) -> bool {
        self.entry_id.is_some() && self.entry.is_none() && !self.is_control_plane()
    }
}

/// The groups among a Cluster's members: its control plane, its deployments, its lone sets and its
/// pools.
pub(super) fn find<'a>(root: &'a Resource, members: &[&'a Resource]) -> Vec<Group<'a>> {
    let of_kind = |kind| {
        members
            .iter()
            .copied()
            .filter(move |member| member.is(kind))
    };
    let with_machines = |resource: &'a Resource| Set {
        resource,
        machines: children(root, members, resource),
    };
    let entries = root
        .topology()
        .map(|topology| topology.workers_by_name())
        .unwrap_or_default();
    let workers = |resource: &'a Resource, sets: Vec<Set<'a>>| {
        let entry_id = EntryId::from_label(resource);
        Group {
            resource,
            machines: sets.iter().flat_map(|set| &set.machines).copied().collect(),
            sets,
            entry_id,
            entry: entry_id.and_then(|id| entries.get(&(id.kind, id.name)).copied()),
        }
    };

    let mut groups = Vec::new();
    let named = root.link(Purpose::ControlPlane);
    if let Some(control_plane) = members.iter().find(|member| Some(&member.key) == named) {
        groups.push(Group {
            resource: control_plane,
            sets: Vec::new(),
            machines: children(root, members, control_plane),
            entry_id: Some(EntryId {
                kind: EntryKind::ControlPlane,
                name: "",
            }),
            entry: root.topology().map(|topology| &topology.control_plane),
        });
    }
    for deployment in of_kind(MACHINE_DEPLOYMENT) {
        let sets = children(root, members, deployment)
            .into_iter()
            .map(with_machines)
            .collect();
        groups.push(workers(deployment, sets));
    }
    let deployed: HashSet<&Key> = groups
        .iter()
        .flat_map(|group| &group.sets)
        .map(|set| &set.resource.key)
        .collect();
    for set in of_kind(MACHINE_SET).filter(|set| !deployed.contains(&set.key)) {
        groups.push(workers(set, vec![with_machines(set)]));
    }
    groups.extend(of_kind(MACHINE_POOL).map(|pool| workers(pool, Vec::new())));
    groups
}

/// The Machines of a set or a control plane, or the sets of a deployment.
pub(super) fn children<'a>(
    root: &Resource,
    members: &[&'a Resource],
    parent: &Resource,
) -> Vec<&'a Resource> {
    let of_kind = |kind| {
        members
            .iter()
            .copied()
            .filter(move |member| member.is(kind))
    };
    if parent.is(MACHINE_DEPLOYMENT) {
        of_kind(MACHINE_SET)
            .filter(|set| claims(parent, set, DEPLOYMENT_NAME_LABEL))
            .collect()
    } else if parent.is(MACHINE_SET) {
        of_kind(MACHINE)
            .filter(|machine| claims(parent, machine, SET_NAME_LABEL))
            .collect()
    } else if root.link(Purpose::ControlPlane) == Some(&parent.key) {
        of_kind(MACHINE)
            .filter(|machine| machine.label(CONTROL_PLANE_LABEL).is_some())
            .collect()
    } else {
        Vec::new()
    }
}

/// `name_label` is the label in which a child has its parent's name.
fn claims(parent: &Resource, child: &Resource, name_label: &str) -> bool {
    if child
        .controller()
        .is_some_and(|owner| child.owner_key(owner) != parent.key)
    {
        return false;
    }
    // Cluster API fills an empty selector with the name.
    if parent.has_empty_selector() {
        return child.label(name_label) == Some(&parent.key.name);
    }
    parent.selects(child)
}
