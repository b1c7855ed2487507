//! Fills a graph: one list for each kind, then whatever else refs and owners lead to.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use capi_guard::internal::contract::kinds::INSTALLER_GROUPS;
use capi_guard::internal::kubernetes::{NAMESPACE, SECRET};
use futures::{StreamExt, stream};

use super::CONCURRENCY;
use super::client::status_of;
use super::management::Management;
use crate::graph::{Coverage, Graph, Key, Listing, Resource};

impl Management {
    pub async fn load(&self) -> Result<Graph> {
        let mut graph = Graph::new(Coverage { scope: self.scope.clone(), ..Coverage::default() });
        let guarded = self.served.kinds().filter(|kind| kind.is_guarded() && !INSTALLER_GROUPS.contains(&kind.group));
        let in_scope = |kind| self.listing_of(&Key::new(kind, self.scope.as_deref().unwrap_or(""), ""));
        let mut wanted: BTreeSet<Listing> = guarded.chain([SECRET, NAMESPACE]).map(in_scope).collect();
        while !wanted.is_empty() {
            self.list_into(&mut graph, wanted).await?;
            wanted = self.further_listings(&graph);
        }
        // In a running cluster, an owner may have been created after its kind was listed.
        let owners =
            concerning_clusters(&graph).flat_map(|found| graph.stale_owners(found).map(|owner| found.owner_key(owner)));
        let again = owners.filter(|owner| graph.get(owner).is_none()).map(|owner| self.listing_of(&owner)).collect();
        self.list_into(&mut graph, again).await?;
        Ok(graph)
    }

    async fn list_into(&self, graph: &mut Graph, listings: BTreeSet<Listing>) -> Result<()> {
        let mut lists = stream::iter(listings)
            .map(async |listing| (self.list(&listing).await, listing))
            .buffer_unordered(CONCURRENCY);
        while let Some((list, listing)) = lists.next().await {
            if list.as_ref().is_err_and(|error| status_of(error) == Some(403)) {
                graph.coverage.forbidden.insert(listing);
                continue;
            }
            for resource in list.with_context(|| format!("cannot list {}", listing.kind))? {
                if graph.first_with_key(&resource.key).is_none() {
                    graph.add(resource);
                }
            }
            graph.coverage.listed.insert(listing);
        }
        Ok(())
    }

    /// A class or an identity may be in another namespace, and an owner of any kind.
    fn further_listings(&self, graph: &Graph) -> BTreeSet<Listing> {
        let named = concerning_clusters(graph).flat_map(|resource| {
            let used = resource.uses.iter().filter(|used| used.kind().is_guarded());
            let targets = resource.links.iter().map(|link| &link.target).chain(used).cloned();
            targets.chain(resource.owners().iter().map(|owner| resource.owner_key(owner)))
        });
        let listings = named.map(|key| self.listing_of(&key));
        listings
            .filter(|listing| !graph.coverage.has_tried(listing) && self.served.get(listing.kind()).is_some())
            .collect()
    }
}

fn concerning_clusters(graph: &Graph) -> impl Iterator<Item = &Resource> {
    graph
        .all()
        .iter()
        .filter(|resource| resource.kind().is_guarded() || (resource.is(SECRET) && resource.cluster.is_some()))
}
