//! Clusters with all that they need, as `export` reads them and `import` creates them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Key, Resource};

/// The content of an export.
#[derive(Default)]
pub struct Export {
    /// For each Cluster, all that it needs, itself included.
    pub clusters: BTreeMap<Key, BTreeSet<Key>>,
    /// What no cluster uses, such as a class that has no Cluster yet.
    pub spare: BTreeSet<Key>,
    /// Whole, with status, managed fields and Secrets' data.
    pub objects: BTreeMap<Key, Resource>,
}

impl Export {
    /// Drops each object that nothing lists, and each mention of an object that is not there.
    pub fn tidy(&mut self) {
        let objects = &mut self.objects;
        self.clusters.retain(|key, _| objects.contains_key(key));
        for list in self.clusters.values_mut().chain([&mut self.spare]) {
            list.retain(|key| objects.contains_key(key));
        }
        let listed: BTreeSet<&Key> = self.clusters.values().flatten().collect();
        objects.retain(|key, _| listed.contains(key) || self.spare.contains(key));
    }
}
