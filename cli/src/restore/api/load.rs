//! Fills an inventory: one list for each kind, then whatever else refs and owners lead to.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use capi_guard::kind::GroupKind;
use futures::{StreamExt, stream};

use super::{CONCURRENCY, Management, is_refusal};
use crate::key::Key;
use crate::restore::inventory::{Inventory, Listing, NAMESPACE, SECRET};
use crate::restore::record::Record;

/// Their objects describe the management cluster's own providers.
const INSTALLERS: [&str; 2] = ["clusterctl.cluster.x-k8s.io", "operator.cluster.x-k8s.io"];

impl Management {
    pub async fn load(&mut self) -> Result<Inventory> {
        let mut inventory = Inventory { scope: self.scope.clone(), ..Inventory::default() };
        let served = self.resources.keys().map(|(group, kind)| GroupKind { group, kind });
        let kinds =
            served.filter(|kind| kind.is_guarded() && !INSTALLERS.contains(&kind.group)).chain([SECRET, NAMESPACE]);
        let mut wanted: BTreeSet<Listing> =
            kinds.map(|kind| Key::new(kind, self.scope.as_deref().unwrap_or(""), "")).collect();
        while !wanted.is_empty() {
            self.list_into(&mut inventory, wanted).await?;
            wanted = self.further_listings(&inventory).await?;
        }
        self.look_again_for_owners(&mut inventory).await?;
        Ok(inventory)
    }

    async fn list_into(&self, inventory: &mut Inventory, wanted: BTreeSet<Listing>) -> Result<()> {
        let listings: BTreeSet<Listing> = wanted.iter().map(|key| self.listing_of(key)).collect();
        let mut lists = stream::iter(listings)
            .map(async |listing| (self.list(&listing).await, listing))
            .buffer_unordered(CONCURRENCY);
        while let Some((list, listing)) = lists.next().await {
            if list.as_ref().is_err_and(|error| is_refusal(error, 403)) {
                inventory.forbidden.insert(listing);
                continue;
            }
            let records = list.with_context(|| format!("cannot list {}", listing.kind))?;
            inventory.records.extend(records.into_iter().map(|record| (record.key.clone(), record)));
            inventory.listed.insert(listing);
        }
        Ok(())
    }

    /// A class or an identity may be in another namespace, and an owner of any kind.
    async fn further_listings(&mut self, inventory: &Inventory) -> Result<BTreeSet<Listing>> {
        let mut wanted = BTreeSet::new();
        for record in inventory.records.values().filter(|record| concerns_a_cluster(record)) {
            let owners = record.owners.iter().map(|owner| record.owner_key(owner));
            let used = record.uses.iter().filter(|used| used.kind().is_guarded());
            for key in record.links.iter().map(|link| &link.target).chain(used).cloned().chain(owners) {
                let listing = self.listing_of(&key);
                if !inventory.listed.contains(&listing) && !inventory.forbidden.contains(&listing) {
                    wanted.insert(listing);
                }
            }
        }
        let unknown = wanted.iter().filter(|listing| self.resource(listing.kind()).is_none());
        let groups: BTreeSet<&str> = unknown.map(|listing| listing.group.as_str()).collect();
        if !groups.is_empty() {
            self.discover(|group| groups.contains(group)).await?;
        }
        wanted.retain(|listing| self.resource(listing.kind()).is_some());
        Ok(wanted)
    }

    /// In a running cluster, an owner may have been created after its kind was listed.
    async fn look_again_for_owners(&self, inventory: &mut Inventory) -> Result<()> {
        let records = inventory.records.values().filter(|record| concerns_a_cluster(record));
        let owners = records.flat_map(|record| inventory.stale_owners(record).map(|owner| record.owner_key(owner)));
        let absent = owners.filter(|owner| inventory.get(owner).is_none());
        let absent: BTreeSet<Key> = absent.collect();
        self.list_into(inventory, absent).await
    }
}

fn concerns_a_cluster(record: &Record) -> bool {
    record.key.kind().is_guarded() || (record.key.kind() == SECRET && record.cluster_name.is_some())
}
