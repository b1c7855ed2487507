//! Fills a graph: one list for each kind, then whatever else refs and owners lead to.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use capi_guard::internal::contract::kinds::{CLUSTER, CLUSTER_CLASS, INSTALLER_GROUPS, MACHINE};
use capi_guard::internal::kubernetes::{CONFIG_MAP, GroupKind, NAMESPACE, SECRET};
use capi_guard::internal::policy::markers::HELD_LABEL;
use futures::{StreamExt, stream};

use super::CONCURRENCY;
use super::client::status_of;
use super::management::Management;
use crate::graph::difference::path_of_field;
use crate::graph::{Coverage, Graph, Key, Listing, Resource};

impl Management {
    pub async fn load(&self) -> Result<Graph> {
        self.load_with(&[SECRET, NAMESPACE]).await
    }

    /// Also the metadata of ConfigMaps, in which add-ons and some providers keep their data.
    pub async fn load_for_export(&self) -> Result<Graph> {
        let mut graph = self.load_with(&[SECRET, NAMESPACE, CONFIG_MAP]).await?;
        graph.coverage.is_for_an_export = true;
        Ok(graph)
    }

    async fn load_with(&self, core_kinds: &[GroupKind<'static>]) -> Result<Graph> {
        let mut graph = self.empty_graph();
        let mut wanted: BTreeSet<Listing> = self
            .guarded_kinds()
            .chain(core_kinds.iter().copied())
            .map(|kind| self.in_scope(kind))
            .collect();
        while !wanted.is_empty() {
            self.list_into(&mut graph, wanted).await?;
            wanted = self.further_listings(&graph);
        }
        // In a running cluster, an owner may have been created after its kind was listed.
        let owners = concerning_clusters(&graph).flat_map(|found| {
            graph
                .stale_owners(found)
                .map(|owner| found.owner_key(owner))
        });
        let again = owners
            .filter(|owner| graph.get(owner).is_none())
            .map(|owner| self.listing_of(&owner))
            .collect();
        self.list_into(&mut graph, again).await?;
        Ok(graph)
    }

    fn guarded_kinds(&self) -> impl Iterator<Item = GroupKind<'_>> {
        self.served
            .kinds()
            .filter(|kind| kind.is_guarded() && !INSTALLER_GROUPS.contains(&kind.group))
    }

    fn in_scope(&self, kind: GroupKind<'_>) -> Listing {
        self.listing_of(&Key::new(kind, self.scope.as_deref().unwrap_or(""), ""))
    }

    /// Whether it is certain that no object in scope has the held label. This costs far less than a
    /// load.
    pub async fn holds_nothing(&self) -> bool {
        let is_empty = async |kind| {
            let keys = self
                .keys_with_labels(&self.in_scope(kind), &format!("{HELD_LABEL}=true"))
                .await;
            keys.is_ok_and(|keys| keys.is_empty())
        };
        stream::iter(self.guarded_kinds())
            .map(is_empty)
            .buffer_unordered(CONCURRENCY)
            .all(std::future::ready)
            .await
    }

    /// Adds the Machines of other namespaces too, which may claim the same servers.
    pub async fn load_for_checks(&self) -> Result<Graph> {
        let graph = self.load().await?;
        let has_machines = graph.in_scope().any(|resource| resource.is(MACHINE));
        Ok(if has_machines {
            self.with_other_machines(graph).await
        } else {
            graph
        })
    }

    pub async fn with_other_machines(&self, mut graph: Graph) -> Graph {
        if self.scope.is_some() {
            match self.list(&Key::new(MACHINE, "", "")).await {
                Ok(machines) => add_new(
                    &mut graph,
                    machines
                        .into_iter()
                        .filter(|found| Some(&found.key.namespace) != self.scope.as_ref()),
                ),
                Err(_) => graph.coverage.hides_other_machines = true,
            }
        }
        graph
    }

    /// A class's patches are written for the API version in which it names a template.
    pub async fn with_templates_as_classes_name_them(&self, graph: Graph) -> Result<Graph> {
        let mut converted = Graph::new(graph.coverage.clone());
        for class in graph.all().iter().filter(|found| found.is(CLUSTER_CLASS)) {
            for link in class
                .links
                .iter()
                .filter(|link| link.target.kind.ends_with("ClusterTemplate"))
            {
                let reference = class.value(&path_of_field(&link.path));
                let differs = |named: &&str| {
                    graph
                        .get(&link.target)
                        .is_some_and(|found| found.api_version() != *named)
                };
                if let Some(named) = reference["apiVersion"].as_str().filter(differs) {
                    add_new(
                        &mut converted,
                        self.get_in_version(&link.target, Some(named)).await?,
                    );
                }
            }
        }
        add_new(&mut converted, graph.into_resources());
        Ok(converted)
    }

    /// Only the lists that hold these objects and their like, for a command that waits.
    pub async fn load_like<'k>(&self, keys: impl Iterator<Item = &'k Key>) -> Result<Graph> {
        let mut graph = self.empty_graph();
        self.list_into(&mut graph, keys.map(|key| self.listing_of(key)).collect())
            .await?;
        // An object that is missing from a list that was not read would look deleted.
        let unread = graph
            .coverage
            .failed
            .iter()
            .map(|(listing, cause)| (listing, cause.as_str()));
        if let Some((listing, cause)) = unread
            .chain(
                graph
                    .coverage
                    .forbidden
                    .iter()
                    .map(|listing| (listing, "forbidden")),
            )
            .next()
        {
            anyhow::bail!("cannot list {}: {cause}", listing.kind);
        }
        Ok(graph)
    }

    fn empty_graph(&self) -> Graph {
        Graph::new(Coverage {
            scope: self.scope.clone(),
            ..Coverage::default()
        })
    }

    async fn list_into(&self, graph: &mut Graph, listings: BTreeSet<Listing>) -> Result<()> {
        let mut lists = stream::iter(listings)
            .map(async |listing| (self.list(&listing).await, listing))
            .buffer_unordered(CONCURRENCY);
        while let Some((list, listing)) = lists.next().await {
            let error = match list {
                Ok(resources) => {
                    add_new(graph, resources);
                    graph.coverage.listed.insert(listing);
                    continue;
                }
                Err(error) => error,
            };
            match status_of(&error) {
                Some(403) => {
                    graph.coverage.forbidden.insert(listing);
                }
                // One provider's broken conversion webhook or APIService must not stop work on the
                // others.
                Some(404 | 429 | 500..) if listing.kind() != CLUSTER => {
                    graph.coverage.failed.insert(listing, error.to_string());
                }
                _ => return Err(error).with_context(|| format!("cannot list {}", listing.kind)),
            }
        }
        Ok(())
    }

    /// A class or an identity may be in another namespace, and an owner of any kind.
    fn further_listings(&self, graph: &Graph) -> BTreeSet<Listing> {
        let named = concerning_clusters(graph).flat_map(|resource| {
            let used = resource.uses.iter().filter(|used| used.kind().is_guarded());
            let targets = resource
                .links
                .iter()
                .map(|link| &link.target)
                .chain(used)
                .cloned();
            targets.chain(
                resource
                    .owners()
                    .iter()
                    .map(|owner| resource.owner_key(owner)),
            )
        });
        let listings = named.map(|key| self.listing_of(&key));
        listings
            .filter(|listing| {
                !graph.coverage.has_tried(listing) && self.served.get(listing.kind()).is_some()
            })
            .collect()
    }
}

fn concerning_clusters(graph: &Graph) -> impl Iterator<Item = &Resource> {
    graph.all().iter().filter(|resource| {
        resource.kind().is_guarded() || (resource.is(SECRET) && resource.cluster.is_some())
    })
}

fn add_new(graph: &mut Graph, resources: impl IntoIterator<Item = Resource>) {
    for resource in resources {
        if graph.first_with_key(&resource.key).is_none() {
            graph.add(resource);
        }
    }
}
