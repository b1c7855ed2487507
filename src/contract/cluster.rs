//! A Cluster, its class and its add-ons, and which Cluster an object belongs to.

use std::borrow::Cow;
use std::collections::HashMap;

use super::kinds::{CLUSTER, MACHINE_DEPLOYMENT, MACHINE_POOL, RESOURCE_SET_BINDING};
use crate::kubernetes::{Field, FieldPath, GroupKind, Keys, Object, Step, View};
use crate::names::{CLUSTER_NAME_LABEL, INFRASTRUCTURE_GROUP};
use crate::providers::PROVIDERS;

impl Object<'_> {
    /// The name of the Cluster that this object is, or says that it belongs to.
    pub fn cluster_name(&self) -> Option<Cow<'_, str>> {
        let kind = self.kind();
        if kind == CLUSTER {
            return self.name();
        }
        let is_cloud_name = PROVIDERS.iter().any(|provider| provider.named_at_the_cloud.contains(&kind.kind));
        let in_spec = self.peek(&["spec", "clusterName"]).text().filter(|name| !name.is_empty() && !is_cloud_name);
        let in_label = self.label(CLUSTER_NAME_LABEL).filter(|name| !name.is_empty());
        match kind.group {
            // An unknown provider may also mean the name at its cloud, while Cluster API sets the label.
            INFRASTRUCTURE_GROUP => in_label.or(in_spec),
            // Up to v1beta1 a binding had the cluster's name as its own, and no other.
            _ => in_spec.or(in_label).or_else(|| self.name().filter(|_| kind == RESOURCE_SET_BINDING)),
        }
    }
}

/// The host and port of a Cluster, or of the infrastructure cluster or control plane that supplies them.
pub fn endpoint(object: &Object<'_>) -> Option<(String, Option<u16>)> {
    let [host, port] = object.peek(&["spec", "controlPlaneEndpoint"]).get_all(["host", "port"]);
    Some((host.text().filter(|host| !host.is_empty())?.into_owned(), port.typed()))
}

/// A list of workers in a Cluster's topology.
pub struct WorkerList {
    pub field: &'static str,
    /// What each entry makes.
    pub kind: GroupKind<'static>,
    /// The label in which that object has its entry's name.
    pub label: &'static str,
}

pub const WORKER_LISTS: [WorkerList; 2] = [
    WorkerList {
        field: "machineDeployments",
        kind: MACHINE_DEPLOYMENT,
        label: "topology.cluster.x-k8s.io/deployment-name",
    },
    WorkerList { field: "machinePools", kind: MACHINE_POOL, label: "topology.cluster.x-k8s.io/pool-name" },
];

impl WorkerList {
    /// Each entry of this Cluster, with its name.
    pub fn entries<'a>(&self, cluster: &'a Object<'_>) -> Vec<(Cow<'a, str>, View<'a>)> {
        let entries = cluster.peek(&["spec", "topology", "workers", self.field]).items().into_iter().flatten();
        entries.filter_map(|entry| Some((entry.get("name").text().filter(|name| !name.is_empty())?, entry))).collect()
    }

    pub fn path(&self) -> FieldPath {
        FieldPath::of(&["spec", "topology", "workers", self.field])
    }

    /// Each entry of the old Cluster with its name, and the new Cluster's entry of that name.
    pub fn compare<'a>(
        &self,
        old: &'a Object<'_>,
        new: &'a Object<'_>,
    ) -> Vec<(Cow<'a, str>, View<'a>, Option<Field<'a>>)> {
        let entries = new.peek(&["spec", "topology", "workers", self.field]).items().into_iter().flatten().enumerate();
        let mut named: HashMap<_, _> =
            entries.filter_map(|(index, view)| Some((view.get("name").text()?, (index, view)))).collect();
        let field = |(index, view)| Field { path: self.path().join(Step::Index(index)), view };
        let pair = |(name, entry)| {
            let now = named.remove(&name).map(field);
            (name, entry, now)
        };
        self.entries(old).into_iter().map(pair).collect()
    }
}

pub const CONTROL_PLANE_ENTRY: Keys = &["spec", "topology", "controlPlane"];

/// The control plane's entry in a Cluster's topology.
pub fn control_plane_entry<'a>(cluster: &'a Object<'_>) -> View<'a> {
    cluster.peek(CONTROL_PLANE_ENTRY)
}

/// Whether a ClusterResourceSet relies on its binding to know what it has applied.
pub fn applies_once(resource_set: &Object<'_>) -> bool {
    resource_set.peek(&["spec", "strategy"]).text().is_none_or(|strategy| matches!(&*strategy, "" | "ApplyOnce"))
}
