//! Tells when the objects that were read of running clusters are of one moment.
//!
//! Objects are read between two listings. If both show a cluster alike, it did not change in between.

use std::collections::{BTreeMap, BTreeSet};

use super::Key;
use super::belongings::Belongings;

/// The belongings of each Cluster, by one listing.
pub type Listed = BTreeMap<Key, Belongings>;

/// What has been read so far.
pub struct Readings {
    /// Each cluster as the listing before its last read showed it.
    pub clusters: Listed,
    /// The clusters that have to be read, or read again.
    pub unsettled: BTreeSet<Key>,
}

impl Readings {
    pub fn new(first: Listed) -> Self {
        Readings {
            unsettled: first.keys().cloned().collect(),
            clusters: first,
        }
    }

    pub fn objects_to_read(&self) -> BTreeSet<Key> {
        let unsettled = self.unsettled.iter();
        let belongings = unsettled.filter_map(|cluster| self.clusters.get(cluster));
        belongings.flat_map(Belongings::keys).cloned().collect()
    }

    /// Given the listing after a read, leaves as unsettled the clusters that it shows otherwise.
    /// One that has gone is forgotten.
    pub fn compare(&mut self, later: &Listed) {
        let read = self.objects_to_read();
        self.clusters.retain(|key, _| later.contains_key(key));
        let revisions: BTreeMap<_, _> = later.values().flatten().collect();
        let is_unsettled = |key: &Key, belongings: &Belongings| {
            if self.unsettled.contains(key) {
                return later.get(key) != Some(belongings);
            }
            // A settled cluster may share an object that has now been read anew.
            belongings.iter().any(|(object, revision)| {
                read.contains(object) && revisions.get(object) != Some(&revision)
            })
        };
        self.unsettled = self
            .clusters
            .iter()
            .filter(|(key, belongings)| is_unsettled(key, belongings))
            .map(|(key, _)| key.clone())
            .collect();
    }

    /// Makes this listing the one before the next read.
    pub fn start_again(&mut self, mut later: Listed) {
        later.retain(|key, _| self.unsettled.contains(key));
        self.clusters.extend(later);
    }
}
