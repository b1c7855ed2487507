//! One cluster before and after a change. Files often hold some of a cluster's objects and not its Cluster.

use std::collections::{BTreeMap, HashMap};

use capi_guard::internal::contract::kinds::CLUSTER;
use k8s_openapi::jiff::Timestamp;

use super::effect::Place;
use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::{Graph, Key, Resource};

pub struct Side<'a> {
    pub graph: &'a Graph,
    pub cluster: Option<&'a Cluster<'a>>,
    pub members: Vec<&'a Resource>,
}

pub struct Change<'a> {
    pub sides: [Side<'a>; 2],
    pub now: Timestamp,
    pub lifts_every_pause: bool,
}

impl<'a> Side<'a> {
    pub fn all(&self) -> impl Iterator<Item = &'a Resource> {
        self.members.iter().chain(self.cluster.into_iter().flat_map(|cluster| &cluster.shared)).copied()
    }

    pub fn root(&self) -> Option<&'a Resource> {
        self.cluster.map(|cluster| cluster.root)
    }

    pub fn has_topology(&self) -> bool {
        self.root().is_some_and(|root| !root.object().peek(&["spec", "topology"]).is_null())
    }
}

impl<'a> Change<'a> {
    /// The cluster as it is, if its sets and Machines are known. Otherwise they are taken to be as its old specs ask.
    pub fn built(&self) -> Option<&'a Cluster<'a>> {
        let before = &self.sides[0];
        before.cluster.filter(|cluster| !before.graph.coverage.is_from_files || cluster.has_built_machines())
    }

    pub fn deletes_the_cluster(&self) -> bool {
        let [before, after] = self.sides.each_ref().map(Side::root);
        before.is_some() && after.is_none_or(Resource::is_being_deleted) || prunes_the_namespace(&self.sides)
    }

    /// The first of these places that the change edits, or else the last.
    pub fn edited_among(&self, mut places: Vec<Place>, last: Place) -> Place {
        let is_edited = |Place { object, path }: &Place| {
            let [old, new] = self.sides.each_ref().map(|side| side.graph.get(object).map(|found| found.value(path)));
            old.unwrap_or_default() != new.unwrap_or_default()
        };
        places.iter().position(is_edited).map_or(last, |position| places.swap_remove(position))
    }
}

pub fn prunes_the_namespace([before, after]: &[Side<'_>; 2]) -> bool {
    let namespace = before.members.first().map_or("", |member| &member.key.namespace);
    before.graph.namespace(namespace).is_some() && after.graph.namespace(namespace).is_none()
}

pub fn by_cluster<'a>(graphs: [&'a Graph; 2], clusters: &'a [Clusters<'a>; 2]) -> BTreeMap<Key, [Side<'a>; 2]> {
    // A control plane names no Cluster, and is still its cluster's when that is on one side only.
    let mut homes: HashMap<&Key, &Key> = HashMap::new();
    for cluster in clusters.iter().flat_map(|clusters| &clusters.all) {
        homes.extend(cluster.members.iter().map(|member| (&member.key, cluster.key())));
    }
    let empty = || graphs.map(|graph| Side { graph, cluster: None, members: Vec::new() });
    let mut pairs = BTreeMap::new();
    for (side, clusters) in clusters.iter().enumerate() {
        for cluster in &clusters.all {
            let side = &mut pairs.entry(cluster.key().clone()).or_insert_with(empty)[side];
            side.cluster = Some(cluster);
            side.members.extend(&cluster.members);
        }
        for resource in &clusters.unattached {
            let home = homes.get(&resource.key).copied().or(resource.cluster.as_ref()).cloned();
            let home = home.unwrap_or_else(|| resource.key.beside(CLUSTER, ""));
            pairs.entry(home).or_insert_with(empty)[side].members.push(resource);
        }
    }
    pairs
}
