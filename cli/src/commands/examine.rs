//! Visits the workload clusters, and runs the checks with what it saw there.

use futures::{StreamExt, stream};

use crate::api::management::Management;
use crate::checks::clusters::{self as checks, Subject};
use crate::checks::problem::Problem;
use crate::graph::Graph;
use crate::graph::cluster::Cluster;
use crate::graph::workload::Workload;

/// Unreachable clusters time out together.
const AT_ONCE: usize = 128;

/// Each cluster's problems, in the order of the clusters.
pub async fn examine(
    management: &Management,
    graph: &Graph,
    clusters: &[&Cluster<'_>],
    restore_label: &str,
) -> Vec<Vec<Problem>> {
    let examine_one = async |cluster: &&Cluster<'_>| {
        let mut workload = Workload::default();
        if let Some(secret) = graph.get(&cluster.secret("kubeconfig")) {
            workload.nodes = Some(management.nodes(&secret.key).await);
        }
        checks::of_cluster(&Subject { graph, cluster, workload: &workload, restore_label })
    };
    stream::iter(clusters).map(examine_one).buffered(AT_ONCE).collect().await
}
