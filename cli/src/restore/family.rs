//! What belongs to each Cluster. Restored objects have no owners and no status, so this
//! goes by refs, selectors and the cluster's name.

use std::collections::{BTreeSet, HashMap, HashSet};

use capi_guard::kind::CORE_GROUP;
use capi_guard::rules::machine_selector::{DEPLOYMENT_NAME_LABEL, SET_NAME_LABEL};

use super::inventory::{Inventory, SECRET};
use super::record::Record;
use crate::key::Key;
use crate::links::Purpose;

pub const CONTROL_PLANE_LABEL: &str = "cluster.x-k8s.io/control-plane";

pub struct Family<'a> {
    pub cluster: &'a Record,
    /// What is this cluster's alone, the Cluster first.
    pub members: Vec<&'a Record>,
    /// What it uses and others may too: its class, identities, extensions.
    pub shared: Vec<&'a Record>,
    /// The ClusterResourceSets and HelmChartProxies that select it.
    pub add_ons: Vec<&'a Record>,
}

impl<'a> Family<'a> {
    pub fn all(&self) -> impl Iterator<Item = &'a Record> {
        self.members.iter().chain(&self.shared).chain(&self.add_ons).copied()
    }

    pub fn of_kind(&self, core_kind: &'static str) -> impl Iterator<Item = &'a Record> {
        self.members.iter().copied().filter(move |member| member.is(core_kind))
    }

    /// The Machines of a set or a control plane, or the sets of a deployment.
    pub fn selected_by(&self, parent: &Record) -> Vec<&'a Record> {
        let (kind, name_label) = match parent.key.kind.as_str() {
            "MachineDeployment" => ("MachineSet", DEPLOYMENT_NAME_LABEL),
            "MachineSet" => ("Machine", SET_NAME_LABEL),
            _ if self.cluster.link(Purpose::ControlPlane) == Some(&parent.key) => {
                return self
                    .of_kind("Machine")
                    .filter(|machine| machine.label(CONTROL_PLANE_LABEL).is_some())
                    .collect();
            }
            _ => return Vec::new(),
        };
        let is_selected = |child: &&Record| match child.owners.iter().find(|owner| owner.controller == Some(true)) {
            Some(owner) if child.owner_key(owner) != parent.key => false,
            // Cluster API fills an empty selector with the name.
            _ if parent.selector.as_ref().is_none_or(|selector| selector.selects_all()) => {
                child.label(name_label) == Some(&parent.key.name)
            }
            _ => parent.selects(child),
        };
        self.of_kind(kind).filter(is_selected).collect()
    }

    /// Neither held nor paused: its controllers are at work.
    pub fn is_running(&self) -> bool {
        !self.cluster.is_held() && !self.cluster.markers.spec_paused
    }
}

pub struct Families<'a> {
    pub all: Vec<Family<'a>>,
    /// Objects in scope that no Cluster has or uses.
    pub unattached: Vec<&'a Record>,
}

impl<'a> Families<'a> {
    pub fn of(inventory: &'a Inventory) -> Self {
        let index = Index::of(inventory);
        let clusters = inventory.in_scope().filter(|record| record.is("Cluster"));
        let all: Vec<Family<'_>> = clusters.map(|cluster| index.family(cluster)).collect();
        let attached: HashSet<&Key> = all.iter().flat_map(Family::all).map(|record| &record.key).collect();
        let is_unattached = |record: &&Record| record.key.kind().is_guarded() && !attached.contains(&record.key);
        Families { unattached: inventory.in_scope().filter(is_unattached).collect(), all }
    }

    pub fn users_of(&self, record: &Record) -> impl Iterator<Item = &Family<'a>> {
        let uses =
            |family: &&Family<'_>| family.shared.iter().chain(&family.add_ons).any(|used| used.key == record.key);
        self.all.iter().filter(uses)
    }
}

/// The Cluster that an object says it belongs to.
pub fn named_cluster(record: &Record) -> Option<Key> {
    // Up to v1beta1 a binding had the cluster's name as its own, and no other.
    let own_name = (record.key.kind == "ClusterResourceSetBinding").then_some(&record.key.name);
    let name = record.cluster_name.as_ref().or(own_name).filter(|_| !is_shared(record) && !is_add_on(record))?;
    Some(record.key.beside(CORE_GROUP, "Cluster", name))
}

pub fn is_add_on(record: &Record) -> bool {
    matches!(record.key.kind.as_str(), "ClusterResourceSet" | "HelmChartProxy")
}

fn is_shared(record: &Record) -> bool {
    matches!(record.key.kind.as_str(), "ClusterClass" | "ExtensionConfig") || record.key.kind.ends_with("Identity")
}

struct Index<'a> {
    inventory: &'a Inventory,
    /// For each object, those that name it as their cluster, consumer or owner.
    dependents: HashMap<Key, Vec<&'a Record>>,
    add_ons: Vec<&'a Record>,
    extensions: Vec<&'a Record>,
}

impl<'a> Index<'a> {
    fn of(inventory: &'a Inventory) -> Self {
        let mut index = Index { inventory, dependents: HashMap::new(), add_ons: Vec::new(), extensions: Vec::new() };
        for record in
            inventory.in_scope().filter(|record| record.key.kind().is_guarded() || record.key.kind() == SECRET)
        {
            if is_add_on(record) {
                index.add_ons.push(record);
            } else if record.key.kind == "ExtensionConfig" {
                index.extensions.push(record);
            } else if !is_shared(record) && !record.is("Cluster") {
                let owners = record.owners.iter().map(|owner| record.owner_key(owner));
                let parents: BTreeSet<Key> = match named_cluster(record) {
                    Some(cluster) => [cluster].into(),
                    None => owners.chain(record.consumer.clone()).collect(),
                };
                parents.into_iter().for_each(|parent| index.dependents.entry(parent).or_default().push(record));
            }
        }
        index
    }

    fn family(&self, cluster: &'a Record) -> Family<'a> {
        let mut seen = HashSet::from([&cluster.key]);
        let (mut members, mut shared) = (vec![cluster], Vec::new());
        let mut next = 0;
        while let Some(member) = members.get(next).copied() {
            next += 1;
            let linked = member.links.iter().filter_map(|link| self.inventory.get(&link.target));
            let dependents = self.dependents.get(&member.key).into_iter().flatten().copied();
            for record in linked.chain(dependents).filter(|record| seen.insert(&record.key)) {
                if is_shared(record) { shared.push(record) } else { members.push(record) }
            }
        }

        if cluster.link(Purpose::Class).is_some() {
            shared.extend(&self.extensions);
        }
        let mut pending: Vec<&Record> = members.iter().chain(&shared).copied().collect();
        while let Some(user) = pending.pop() {
            let targets = user.links.iter().map(|link| &link.target).chain(&user.uses);
            let is_free =
                |used: &&Record| used.key.kind().is_guarded() && !used.is("Cluster") && named_cluster(used).is_none();
            for used in
                targets.filter_map(|key| self.inventory.get(key)).filter(is_free).filter(|used| seen.insert(&used.key))
            {
                shared.push(used);
                pending.push(used);
            }
        }

        let selects = |add_on: &&Record| {
            let is_selected = if add_on.key.kind == "HelmChartProxy" { Record::watches } else { Record::selects };
            add_on.key.namespace == cluster.key.namespace && is_selected(add_on, cluster)
        };
        Family { cluster, members, shared, add_ons: self.add_ons.iter().copied().filter(selects).collect() }
    }
}
