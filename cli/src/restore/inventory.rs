//! What was listed, and what could not be.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use capi_guard::kind::GroupKind;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;

use super::record::Record;
use crate::key::Key;

pub const NAMESPACE: GroupKind<'static> = GroupKind { group: "", kind: "Namespace" };
pub const SECRET: GroupKind<'static> = GroupKind { group: "", kind: "Secret" };

/// One kind in one namespace, or in all if that is empty. Its name is empty.
pub type Listing = Key;

#[derive(Debug, Default)]
pub struct Inventory {
    /// The namespace that was asked for; `None` for all.
    pub scope: Option<String>,
    pub records: BTreeMap<Key, Record>,
    pub listed: HashSet<Listing>,
    pub forbidden: BTreeSet<Listing>,
}

impl Inventory {
    /// A ref does not say whether its target has a namespace.
    pub fn get(&self, key: &Key) -> Option<&Record> {
        self.records.get(key).or_else(|| self.records.get(&Key::new(key.kind(), "", &key.name)))
    }

    pub fn namespace(&self, name: &str) -> Option<&Record> {
        self.records.get(&Key::new(NAMESPACE, "", name))
    }

    /// Absent, and not merely in a list that was refused.
    pub fn lacks(&self, key: &Key) -> bool {
        self.get(key).is_none() && !listings_of(key).iter().any(|listing| self.forbidden.contains(listing))
    }

    fn has_listed(&self, key: &Key) -> bool {
        listings_of(key).iter().any(|listing| self.listed.contains(listing))
    }

    /// Without the objects of other namespaces that were listed only because a ref leads there.
    pub fn in_scope(&self) -> impl Iterator<Item = &Record> {
        let is_inside =
            |namespace: &str| namespace.is_empty() || self.scope.as_ref().is_none_or(|scope| scope == namespace);
        self.records.values().filter(move |record| is_inside(&record.key.namespace))
    }

    /// Owners that are known to be gone, or to have come back with another UID.
    pub fn stale_owners<'r>(&self, record: &'r Record) -> impl Iterator<Item = &'r OwnerReference> {
        record.owners.iter().filter(move |owner| {
            let key = record.owner_key(owner);
            self.get(&key).map_or_else(|| self.has_listed(&key), |found| found.uid != owner.uid)
        })
    }
}

pub fn secret_of(cluster: &Key, purpose: &str) -> Key {
    Key::new(SECRET, &cluster.namespace, &format!("{}-{purpose}", cluster.name))
}

/// The listings that would hold this object.
fn listings_of(key: &Key) -> [Listing; 2] {
    [Key::new(key.kind(), &key.namespace, ""), Key::new(key.kind(), "", "")]
}
