//! The clusters that a command was asked for.

use anyhow::{Result, bail};
use capi_guard::internal::contract::kinds::CLUSTER;

use super::cluster::{Cluster, Clusters};
use super::{Graph, Resource};
use crate::words::listed;

pub struct Selection<'a> {
    pub clusters: Vec<&'a Cluster<'a>>,
    /// Held objects that belong to no Cluster: all of them, or those that name one that was asked for.
    pub unattached: Vec<&'a Resource>,
}

impl<'a> Selection<'a> {
    /// No names select everything.
    pub fn of(graph: &Graph, clusters: &'a Clusters<'a>, names: &[String]) -> Result<Self> {
        let is_named =
            |resource: &Resource| resource.cluster.as_ref().is_some_and(|cluster| names.contains(&cluster.name));
        let is_asked_for = |resource: &Resource| names.is_empty() || is_named(resource);
        let selection = Selection {
            clusters: clusters.all.iter().filter(|cluster| is_asked_for(cluster.root)).collect(),
            unattached: clusters
                .unattached
                .iter()
                .copied()
                .filter(|found| found.is_held() && is_asked_for(found))
                .collect(),
        };
        let may_be_hidden = graph.coverage.forbidden.iter().any(|listing| listing.kind() == CLUSTER);
        for name in names.iter().filter(|_| !may_be_hidden) {
            let mut found =
                selection.clusters.iter().map(|cluster| cluster.root).chain(selection.unattached.iter().copied());
            if !found.any(|resource| resource.cluster.as_ref().is_some_and(|cluster| cluster.name == *name)) {
                let place = graph
                    .coverage
                    .scope
                    .as_ref()
                    .map_or("any namespace".to_owned(), |scope| format!("namespace {scope}"));
                bail!("there is no Cluster {name} in {place}");
            }
        }
        Ok(selection)
    }

    /// With `-A`, one name may stand for several clusters, and a change must not guess.
    pub fn unambiguous(self, names: &[String]) -> Result<Self> {
        for name in names {
            let namesakes = self.clusters.iter().map(|cluster| cluster.key()).filter(|key| key.name == *name);
            let namespaces: Vec<&str> = namesakes.map(|key| key.namespace.as_str()).collect();
            if namespaces.len() > 1 {
                bail!("there is a Cluster {name} in each of {}; choose one with -n", listed(&namespaces));
            }
        }
        Ok(self)
    }
}
