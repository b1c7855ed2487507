//! The checks before a release, run on what a backup's restore would bring.

use std::collections::HashSet;

use anyhow::Result;
use k8s_openapi::jiff::Timestamp;

use super::backup::harmed_by_their_status;
use super::clusters::{self as checks, Context, unreachable};
use super::problem::Problem;
use crate::forecast::Forecaster;
use crate::forecast::effect::Forecast;
use crate::graph::cluster::Cluster;
use crate::graph::owners::ServerOwners;
use crate::graph::restored::{self, Original, Saved};
use crate::graph::{Graph, Key};

/// A restore that takes place in memory.
pub struct Rehearsal {
    pub graph: Graph,
    original: Original,
    /// The objects that would cost a server if the restore dropped their status.
    pub saved_by_status: HashSet<Key>,
}

impl Rehearsal {
    pub fn new(backup: Vec<Saved>) -> Result<Self> {
        let harmed = harmed_by_their_status(&restored::graph(&backup, |_| false)?);
        let graph = restored::graph(&backup, |key| harmed.contains(key))?;
        Ok(Rehearsal {
            saved_by_status: &harmed - &harmed_by_their_status(&graph),
            original: Original::new(backup),
            graph,
        })
    }

    /// Each cluster's problems and forecast, in the order of the clusters.
    pub fn examine(
        &self,
        clusters: &[&Cluster<'_>],
        restore_label: &str,
        now: Timestamp,
    ) -> Vec<(Vec<Problem>, Forecast)> {
        let graph = &self.graph;
        let context = Context {
            graph,
            original: Some(&self.original),
            owners: ServerOwners::find(graph),
            restore_label,
            builds_new_clusters: false,
            now,
        };
        let forecaster = Forecaster::for_release(graph, now);
        let examine = |cluster: &&Cluster<'_>| {
            let forecast = forecaster.cluster(cluster);
            let workload = restored::workload(graph, cluster);
            let mut problems = checks::check_cluster(&context, cluster, &workload, &forecast);
            // No Node is asked for here, and the commands' last lines say so.
            problems.retain(|problem| problem.check != unreachable::ID);
            (problems, forecast)
        };
        clusters.iter().map(examine).collect()
    }
}
