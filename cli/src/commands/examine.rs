//! Visits the workload clusters, and runs the checks with what it saw there.

use anyhow::{Result, ensure};
use futures::{StreamExt, stream};
use k8s_openapi::jiff::Timestamp;

use crate::api::management::Management;
use crate::api::workload::WorkloadKubeconfig;
use crate::arguments::Checking;
use crate::checks::clusters::other_infrastructure::Footing;
use crate::checks::clusters::{self as checks, Context};
use crate::checks::problem::Problem;
use crate::forecast::Forecaster;
use crate::forecast::effect::Forecast;
use crate::graph::Graph;
use crate::graph::cluster::Cluster;
use crate::graph::credentials::Account;
use crate::graph::owners::ServerOwners;
use crate::words::counted;

/// Unreachable clusters time out together.
const AT_ONCE: usize = 128;

/// What the checks before a release need, besides the clusters.
pub struct Examination<'a> {
    pub management: &'a Management,
    pub graph: &'a Graph,
    pub options: &'a Checking,
    pub restore_label: &'a str,
    pub builds_new_clusters: bool,
}

/// What was learnt of one cluster.
pub struct Findings {
    pub problems: Vec<Problem>,
    pub account: Account,
    pub footing: Footing,
}

impl Examination<'_> {
    /// Each cluster's findings and forecast, in the order of the clusters.
    pub async fn examine(
        self,
        clusters: &[&Cluster<'_>],
    ) -> Result<(Vec<Findings>, Vec<Forecast>)> {
        let Examination {
            management,
            graph,
            options,
            restore_label,
            builds_new_clusters,
        } = self;
        let mut given_kubeconfig = None;
        if let Some(file) = &options.workload_kubeconfig {
            let selected = counted(clusters.len(), "cluster");
            ensure!(
                clusters.len() <= 1,
                "--workload-kubeconfig leads to one cluster, but {selected} are selected; name one"
            );
            given_kubeconfig = Some(WorkloadKubeconfig::read(file).await?);
        }
        let context = Context {
            graph,
            original: None,
            owners: ServerOwners::find(graph),
            restore_label,
            builds_new_clusters,
            now: Timestamp::now(),
        };
        let forecaster = Forecaster::for_release(graph, context.now);
        let examine = async |cluster: &&Cluster<'_>| {
            let workload = management
                .visit(graph, cluster, given_kubeconfig.as_ref())
                .await;
            let forecast = forecaster.cluster(cluster);
            let findings = Findings {
                problems: checks::check_cluster(&context, cluster, &workload, &forecast),
                account: workload.access.account(graph, cluster),
                footing: Footing::new(cluster, &workload.access),
            };
            (findings, forecast)
        };
        Ok(stream::iter(clusters)
            .map(examine)
            .buffered(AT_ONCE)
            .unzip()
            .await)
    }
}
