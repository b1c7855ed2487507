//! How much of the truth a graph holds. A list that could not be read is not an empty one.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::key::Key;

/// One kind in one namespace, or in all if that is empty. Its name is empty.
pub type Listing = Key;

/// Which lists were read into a graph, and which could not be.
#[derive(Debug, Clone, Default)]
pub struct Coverage {
    pub is_from_files: bool,
    /// ConfigMaps are needed too.
    pub is_for_an_export: bool,
    /// The namespace that was asked for, or `None` for all.
    pub scope: Option<String>,
    pub listed: HashSet<Listing>,
    pub forbidden: BTreeSet<Listing>,
    /// With the server's reason, such as a conversion webhook that is down.
    pub failed: BTreeMap<Listing, String>,
    /// The Machines of other namespaces could not be listed.
    pub hides_other_machines: bool,
}

impl Coverage {
    pub fn for_files() -> Self {
        Coverage {
            is_from_files: true,
            ..Coverage::default()
        }
    }

    pub fn is_in_scope(&self, namespace: &str) -> bool {
        namespace.is_empty() || self.scope.as_ref().is_none_or(|scope| scope == namespace)
    }

    pub fn has_listed(&self, key: &Key) -> bool {
        listings_of(key)
            .iter()
            .any(|listing| self.listed.contains(listing))
    }

    pub fn may_hide(&self, key: &Key) -> bool {
        listings_of(key)
            .iter()
            .any(|listing| self.is_unread(listing))
    }

    pub fn has_tried(&self, listing: &Listing) -> bool {
        self.listed.contains(listing) || self.is_unread(listing)
    }

    fn is_unread(&self, listing: &Listing) -> bool {
        self.forbidden.contains(listing) || self.failed.contains_key(listing)
    }
}

/// The listings that would hold this object.
fn listings_of(key: &Key) -> Vec<Listing> {
    vec![
        Key::new(key.kind(), &key.namespace, ""),
        Key::new(key.kind(), "", ""),
    ]
}
