//! One cluster before and after a change. Files often hold some of a cluster's objects and not its
//! Cluster.

use std::collections::{BTreeMap, HashMap};

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::{CLUSTER, MACHINE};
use capi_guard::internal::names::SET_NAME_LABEL;
use k8s_openapi::jiff::Timestamp;

use super::effect::Place;
use super::usage::Usage;
use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::{Graph, Key, Resource};

/// A cluster's objects on one side of a change.
#[derive(Clone)]
pub struct Side<'a> {
    pub graph: &'a Graph,
    /// `None` if this side does not have the Cluster object.
    pub cluster: Option<&'a Cluster<'a>>,
    pub members: Vec<&'a Resource>,
}

/// A change, as far as it concerns one cluster.
pub struct ClusterChange<'a> {
    /// Its name is empty for the objects that belong to no one Cluster.
    pub cluster: &'a Key,
    pub usage: BeforeAfter<&'a Usage<'a>>,
    pub sides: BeforeAfter<Side<'a>>,
    pub now: Timestamp,
    pub lifts_every_pause: bool,
}

impl<'a> Side<'a> {
    pub fn whole(graph: &'a Graph, cluster: &'a Cluster<'a>) -> Self {
        Side {
            graph,
            cluster: Some(cluster),
            members: cluster.members.clone(),
        }
    }

    /// Its own objects, and those that it shares.
    pub fn all(&self) -> impl Iterator<Item = &'a Resource> {
        self.members
            .iter()
            .chain(self.cluster.into_iter().flat_map(|cluster| &cluster.shared))
            .copied()
    }

    /// The Cluster object.
    pub fn root(&self) -> Option<&'a Resource> {
        self.cluster.map(|cluster| cluster.root)
    }

    pub fn has_topology(&self) -> bool {
        self.root().is_some_and(|root| root.topology().is_some())
    }
}

impl<'a> ClusterChange<'a> {
    /// The cluster as it is, if its sets and Machines are known. Otherwise they are taken to be as
    /// its old specs ask.
    pub fn built_cluster(&self) -> Option<&'a Cluster<'a>> {
        let before = &self.sides.before;
        before
            .cluster
            .filter(|cluster| !self.is_from_files() || is_a_dump(cluster))
    }

    pub fn is_from_files(&self) -> bool {
        self.sides.before.graph.coverage.is_from_files
    }

    pub fn creates_the_cluster(&self) -> bool {
        self.sides.before.members.is_empty() && self.sides.after.root().is_some()
    }

    pub fn deletes_the_cluster(&self) -> bool {
        let roots = self.sides.as_ref().map(Side::root);
        let removes_the_cluster =
            roots.before.is_some() && roots.after.is_none_or(Resource::is_being_deleted);
        removes_the_cluster || prunes_the_namespace(&self.sides)
    }

    /// The first of these places whose value the change edits.
    pub fn first_edited(&self, places: Vec<Place>) -> Option<Place> {
        places.into_iter().find(|Place { object, path }| {
            let value_on = |side: &Side<'_>| {
                side.graph
                    .get(object)
                    .map(|found| found.value(path))
                    .unwrap_or_default()
            };
            self.sides.as_ref().map(value_on).differs()
        })
    }
}

/// A Machine that is written by hand, as for a control plane with no controller, says nothing of the
/// cluster's groups.
fn is_a_dump(cluster: &Cluster<'_>) -> bool {
    let is_from_a_cluster = |machine: &Resource| {
        !machine.uid().is_empty()
            || !machine.owners().is_empty()
            || machine.label(SET_NAME_LABEL).is_some()
    };
    cluster.has_built_machines() && cluster.of_kind(MACHINE).any(is_from_a_cluster)
}

pub fn prunes_the_namespace(sides: &BeforeAfter<Side<'_>>) -> bool {
    let namespace = sides
        .before
        .members
        .first()
        .map_or("", |member| &member.key.namespace);
    sides.before.graph.namespace(namespace).is_some()
        && sides.after.graph.namespace(namespace).is_none()
}

/// Sorts the objects of both graphs by the Cluster that they belong to.
pub fn by_cluster<'a>(
    graphs: BeforeAfter<&'a Graph>,
    clusters: &'a BeforeAfter<Clusters<'a>>,
) -> BTreeMap<Key, BeforeAfter<Side<'a>>> {
    // A control plane does not name its Cluster, so both sides are searched for a Cluster that
    // names it.
    let mut homes: HashMap<&Key, &Key> = HashMap::new();
    for cluster in clusters.both().flat_map(|clusters| &clusters.all) {
        homes.extend(
            cluster
                .members
                .iter()
                .map(|member| (&member.key, cluster.key())),
        );
    }
    let empty = || {
        graphs.map(|graph| Side {
            graph,
            cluster: None,
            members: Vec::new(),
        })
    };
    let mut pairs = BTreeMap::new();
    for (cluster, side) in sides_in(graphs.before, &clusters.before, &homes) {
        pairs.entry(cluster).or_insert_with(empty).before = side;
    }
    for (cluster, side) in sides_in(graphs.after, &clusters.after, &homes) {
        pairs.entry(cluster).or_insert_with(empty).after = side;
    }
    pairs
}

/// `homes` has the Cluster of each object that belongs to one on either side.
fn sides_in<'a>(
    graph: &'a Graph,
    clusters: &'a Clusters<'a>,
    homes: &HashMap<&Key, &Key>,
) -> BTreeMap<Key, Side<'a>> {
    let mut sides = BTreeMap::new();
    for cluster in &clusters.all {
        sides.insert(cluster.key().clone(), Side::whole(graph, cluster));
    }
    // What several clusters share is reported once, outside any of them.
    let shared = clusters
        .all
        .iter()
        .flat_map(|cluster| cluster.shared.iter().chain(&cluster.add_ons));
    let shared: BTreeMap<&Key, &Resource> = shared.map(|found| (&found.key, *found)).collect();
    for resource in clusters.unattached.iter().chain(shared.values()) {
        let labelled = resource
            .cluster
            .as_ref()
            .filter(|_| !shared.contains_key(&resource.key));
        let home = homes.get(&resource.key).copied().or(labelled).cloned();
        let home = home.unwrap_or_else(|| resource.key.beside(CLUSTER, ""));
        let side = sides.entry(home).or_insert(Side {
            graph,
            cluster: None,
            members: Vec::new(),
        });
        side.members.push(resource);
    }
    sides
}
