//! Objects and the references between them, the same for files and for a live API server.

pub mod belongings;
pub mod by_namespace;
pub mod cluster;
mod content;
mod coverage;
pub mod credentials;
pub mod difference;
pub mod export;
pub mod fields;
pub mod group;
pub mod installation;
mod key;
pub mod made_secrets;
pub mod moving;
mod node;
pub mod outdating;
pub mod owners;
pub mod pairing;
pub mod patched;
pub mod protection;
pub mod readings;
mod resource;
pub mod restored;
pub mod rollout;
pub mod selection;
pub mod servers;
pub mod turnover;
pub mod workload;

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use capi_guard::internal::kubernetes::{GroupKind, NAMESPACE};
use capi_guard::internal::providers::{self, LostStatus};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;

pub use coverage::{Coverage, Listing};
pub use key::Key;
pub use resource::{Link, Resource};

/// A set of objects in which refs can be followed.
#[derive(Default)]
pub struct Graph {
    /// In the order of the input. Files may define one object twice.
    resources: Vec<Resource>,
    /// The first resource with each key.
    by_key: BTreeMap<Key, usize>,
    /// Like `by_key`, with namespaces left out. It is built when a ref in a file first needs it.
    by_name: OnceLock<HashMap<Key, usize>>,
    pub coverage: Coverage,
}

impl Graph {
    pub fn new(coverage: Coverage) -> Self {
        Graph {
            coverage,
            ..Graph::default()
        }
    }

    pub fn add(&mut self, mut resource: Resource) {
        resource.number = self.resources.len();
        self.by_key
            .entry(resource.key.clone())
            .or_insert(resource.number);
        self.by_name.take();
        self.resources.push(resource);
    }

    pub fn all(&self) -> &[Resource] {
        &self.resources
    }

    pub fn into_resources(self) -> Vec<Resource> {
        self.resources
    }

    /// The objects of Cluster API and its providers, in the order of the input.
    pub fn guarded(&self) -> impl Iterator<Item = &Resource> {
        self.resources
            .iter()
            .filter(|resource| resource.kind().is_guarded())
    }

    /// In the order of their keys, without the objects of other namespaces that a ref has led to.
    pub fn in_scope(&self) -> impl Iterator<Item = &Resource> {
        let inside = self
            .by_key
            .iter()
            .filter(|(key, _)| self.coverage.is_in_scope(&key.namespace));
        inside.map(|(_, number)| &self.resources[*number])
    }

    /// The objects of one kind in one namespace, or with `""` in none.
    pub fn beside(
        &self,
        kind: GroupKind<'_>,
        namespace: &str,
    ) -> impl Iterator<Item = &Resource> + use<'_> {
        let first = Key::new(kind, namespace, "");
        let from_there = self.by_key.range(first.clone()..);
        from_there
            .take_while(move |(key, _)| {
                key.kind() == first.kind() && key.namespace == first.namespace
            })
            .map(|(_, number)| &self.resources[*number])
    }

    pub fn first_with_key(&self, key: &Key) -> Option<&Resource> {
        self.resources.get(*self.by_key.get(key)?)
    }

    /// The object that a ref leads to. A ref does not say whether its target has a namespace,
    /// and in files a namespace that is yet to be filled in matches any.
    pub fn get(&self, target: &Key) -> Option<&Resource> {
        self.first_with_key(target).or_else(|| {
            let bare = target.in_no_namespace();
            let namesake = || {
                self.first_in_any_namespace(&bare)
                    .filter(|found| found.key.may_share_namespace(target))
            };
            self.first_with_key(&bare)
                .or_else(|| self.coverage.is_from_files.then(namesake)?)
        })
    }

    pub fn first_in_any_namespace(&self, bare: &Key) -> Option<&Resource> {
        let index = || {
            self.resources
                .iter()
                .rev()
                .map(|found| (found.key.in_no_namespace(), found.number))
                .collect()
        };
        self.resources
            .get(*self.by_name.get_or_init(index).get(bare)?)
    }

    pub fn namespace(&self, name: &str) -> Option<&Resource> {
        self.first_with_key(&Key::new(NAMESPACE, "", name))
    }

    /// Whether an object is absent, and not merely in a list that could not be read.
    pub fn lacks(&self, key: &Key) -> bool {
        self.get(key).is_none() && !self.coverage.may_hide(key)
    }

    /// Whether its controlling owner is here, as it is once a restored object has been adopted.
    pub fn has_live_controller(&self, resource: &Resource) -> bool {
        resource.controller().is_some_and(|owner| {
            self.get(&resource.owner_key(owner))
                .is_some_and(|found| found.uid() == owner.uid)
        })
    }

    /// What a provider's object has lost along with its status.
    pub fn lost_status(&self, resource: &Resource) -> Option<LostStatus> {
        providers::lost_status(resource.object(), &|kind| {
            self.beside(kind, &resource.key.namespace)
                .map(Resource::object)
                .collect()
        })
    }

    /// The owners that are known to be gone, or to have come back with another UID.
    pub fn stale_owners<'r>(
        &self,
        resource: &'r Resource,
    ) -> impl Iterator<Item = &'r OwnerReference> {
        resource.owners().iter().filter(move |owner| {
            let key = resource.owner_key(owner);
            self.get(&key).map_or_else(
                || self.coverage.has_listed(&key),
                |found| found.uid() != owner.uid,
            )
        })
    }
}
