//! The clusters that a command was asked for.

use std::collections::HashSet;

use anyhow::{Result, bail};
use capi_guard::internal::contract::kinds::CLUSTER;
use capi_guard::internal::kubernetes::NAMESPACE;

use super::cluster::{Cluster, Clusters};
use super::{Graph, Key, Resource};
use crate::words::listed;

/// Which clusters the command line asks for.
pub enum Wanted {
    Everything,
    Named(Vec<String>),
    /// The Clusters that a label selector matched.
    Exactly(HashSet<Key>),
}

/// The clusters and the loose objects that a command works on.
pub struct Selection<'a> {
    pub clusters: Vec<&'a Cluster<'a>>,
    /// Held objects that belong to no Cluster: all of them, or those that name one that was asked
    /// for.
    pub unattached: Vec<&'a Resource>,
}

impl<'a> Selection<'a> {
    pub fn select(graph: &Graph, clusters: &'a Clusters<'a>, wanted: &Wanted) -> Result<Self> {
        let is_wanted = |resource: &Resource| match (wanted, &resource.cluster) {
            (Wanted::Everything, _) => true,
            (Wanted::Named(names), Some(cluster)) => names.contains(&cluster.name),
            (Wanted::Exactly(keys), Some(cluster)) => keys.contains(cluster),
            (_, None) => false,
        };
        let selection = Selection {
            clusters: clusters
                .all
                .iter()
                .filter(|cluster| is_wanted(cluster.root))
                .collect(),
            unattached: clusters
                .unattached
                .iter()
                .copied()
                .filter(|found| found.is_held() && is_wanted(found))
                .collect(),
        };
        let scope = graph.coverage.scope.as_deref();
        let found = selection
            .clusters
            .iter()
            .map(|cluster| cluster.root)
            .chain(selection.unattached.iter().copied());
        let found: HashSet<&str> = found
            .filter_map(|resource| Some(resource.cluster.as_ref()?.name.as_str()))
            .collect();
        let may_be_hidden =
            graph
                .coverage
                .may_hide(&Key::new(CLUSTER, scope.unwrap_or_default(), ""));
        if let Some(name) = wanted
            .names()
            .iter()
            .find(|name| !may_be_hidden && !found.contains(name.as_str()))
        {
            bail!(
                "there is no Cluster {name} in {}",
                scope.map_or("any namespace".to_owned(), |scope| format!(
                    "namespace {scope}"
                ))
            );
        }
        if let Some(scope) = scope.filter(|scope| graph.lacks(&Key::new(NAMESPACE, "", scope))) {
            bail!("there is no namespace {scope}");
        }
        Ok(selection)
    }

    /// For a command that writes. With `-A` one name may stand for several clusters, and a change
    /// must not guess.
    pub fn to_change(graph: &Graph, clusters: &'a Clusters<'a>, wanted: &Wanted) -> Result<Self> {
        let selection = Selection::select(graph, clusters, wanted)?;
        for name in wanted.names() {
            let namesakes = selection
                .clusters
                .iter()
                .map(|cluster| cluster.key())
                .filter(|key| key.name == *name);
            let namespaces: Vec<&str> = namesakes.map(|key| key.namespace.as_str()).collect();
            if namespaces.len() > 1 {
                bail!(
                    "there is a Cluster {name} in each of {}; choose one with -n",
                    listed(&namespaces)
                );
            }
        }
        if matches!(wanted, Wanted::Exactly(_)) && selection.clusters.is_empty() {
            bail!("no Cluster matches the selector");
        }
        Ok(selection)
    }

    /// For a command that writes, and has no use for the parts of a Cluster that never arrived.
    pub fn select_existing(
        graph: &Graph,
        clusters: &'a Clusters<'a>,
        wanted: &Wanted,
    ) -> Result<Vec<&'a Cluster<'a>>> {
        let selection = Selection::to_change(graph, clusters, wanted)?;
        if let (Some(held), Wanted::Named(_)) = (selection.unattached.first(), wanted) {
            bail!("{} names a Cluster that is not there", held.key);
        }
        Ok(selection.clusters)
    }
}

impl Wanted {
    pub fn is_everything(&self) -> bool {
        matches!(self, Wanted::Everything)
    }

    fn names(&self) -> &[String] {
        if let Wanted::Named(names) = self {
            names
        } else {
            &[]
        }
    }
}
