//! All that has to be copied for a cluster to run in another management cluster.

mod named_data;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use capi_guard::internal::kubernetes::{CONFIG_MAP, NAMESPACE, SECRET};
use capi_guard::internal::providers;

use super::cluster::{Cluster, Clusters};
use super::{Graph, Key, Resource, credentials};

/// Some objects, each with a number that changes whenever more than its status does.
pub type Belongings = BTreeMap<Key, Revision>;

/// `None` for an object that is named, and that no list has shown.
pub type Revision = Option<u64>;

/// Finds belongings in one graph.
pub struct Finder<'a> {
    graph: &'a Graph,
    /// For credentials that are not in their provider's usual namespace, where they are.
    relocated: &'a BTreeMap<Key, Key>,
    /// The Secrets and ConfigMaps of each Cluster by label, and of each other object by owner.
    data_of: HashMap<Key, Vec<&'a Key>>,
}

impl<'a> Finder<'a> {
    pub fn new(graph: &'a Graph, relocated: &'a BTreeMap<Key, Key>) -> Self {
        let mut data_of: HashMap<Key, Vec<&Key>> = HashMap::new();
        let is_data = |found: &&Resource| found.is(SECRET) || found.is(CONFIG_MAP);
        for data in graph.all().iter().filter(is_data) {
            let owners = data.owners().iter();
            let owners = owners.filter_map(|owner| graph.get(&data.owner_key(owner)));
            let parents: Vec<Key> = match &data.cluster {
                Some(cluster) => vec![cluster.clone()],
                None => owners.map(|owner| owner.key.clone()).collect(),
            };
            for parent in parents {
                data_of.entry(parent).or_default().push(&data.key);
            }
        }
        Finder {
            graph,
            relocated,
            data_of,
        }
    }

    pub fn of_cluster(&self, cluster: &Cluster<'_>) -> Belongings {
        // Users who bring their own certificates do not always label them.
        let mut named = vec![cluster.secret("kubeconfig")];
        for secret in cluster.control_plane_secrets() {
            named.push(cluster.key().beside(SECRET, &secret.name));
        }
        self.with_their_data(cluster.all(), named)
    }

    /// What no cluster uses. In one namespace that leaves out what is cluster-wide, which may be
    /// another team's.
    pub fn spare(&self, clusters: &Clusters<'_>) -> Belongings {
        let is_spare = |resource: &&Resource| {
            let is_asked_for =
                self.graph.coverage.scope.is_none() || !resource.key.namespace.is_empty();
            is_asked_for && resource.cluster.is_none() && !resource.is_being_deleted()
        };
        let spare = clusters.unattached.iter().copied().filter(is_spare);
        self.with_their_data(spare, Vec::new())
    }

    fn with_their_data<'r>(
        &self,
        resources: impl Iterator<Item = &'r Resource>,
        named: Vec<Key>,
    ) -> Belongings {
        let mut keys = BTreeSet::from_iter(named);
        for resource in resources {
            keys.insert(resource.key.clone());
            keys.extend(self.data_needed_by(resource));
        }
        let namespaces: BTreeSet<Key> = keys
            .iter()
            .filter(|key| !key.namespace.is_empty())
            .map(|key| Key::new(NAMESPACE, "", &key.namespace))
            .collect();
        let mut belongings = Belongings::new();
        for key in keys.into_iter().chain(namespaces) {
            let found = self.graph.first_with_key(&key);
            if found.is_some() || !self.graph.coverage.has_listed(&key) || key.kind() == NAMESPACE {
                belongings.insert(key, found.map(revision));
            }
        }
        belongings
    }

    fn data_needed_by(&self, resource: &Resource) -> Vec<Key> {
        let tied = self.data_of.get(&resource.key).into_iter().flatten();
        let mut keys: Vec<Key> = tied.copied().cloned().collect();
        if !resource.kind().is_guarded() {
            return keys;
        }
        keys.extend(named_data::named_by(self.graph, resource));
        if let Some(secret) = providers::state_secret(resource.object()) {
            keys.push(resource.key.beside(SECRET, &secret.name));
        }
        // A template's credentials may be a placeholder that a patch replaces.
        if !resource.kind().is_template()
            && let Some(key) = credentials::named_by(resource).filter(|key| key.kind() == SECRET)
        {
            keys.push(self.relocated.get(&key).cloned().unwrap_or(key));
        }
        keys
    }
}

/// Controllers write a status all the time, so a resourceVersion would never hold still.
fn revision(resource: &Resource) -> u64 {
    let metadata = resource.metadata();
    let mut hasher = DefaultHasher::new();
    metadata.uid.hash(&mut hasher);
    if resource.kind().is_guarded() {
        metadata.generation.hash(&mut hasher);
        metadata.labels.hash(&mut hasher);
        metadata.annotations.hash(&mut hasher);
        resource.is_being_deleted().hash(&mut hasher);
        for owner in resource.owners() {
            owner.uid.hash(&mut hasher);
        }
    } else {
        metadata.resource_version.hash(&mut hasher);
    }
    hasher.finish()
}
