//! The address at which the running Nodes reach their control plane.

use capi_guard::internal::contract::cluster::endpoint;
use capi_guard::internal::contract::refs::Purpose;
use serde_json::json;

use super::edits::Edits;
use crate::checks::clusters::endpoint::ID;
use crate::checks::problem::{Level, Problem};
use crate::graph::Graph;
use crate::graph::cluster::Cluster;
use crate::graph::workload::WorkloadFacts;
use crate::steps::Stage;

const DEFAULT_PORT: u16 = 6443;

pub fn supply(
    edits: &mut Edits,
    graph: &Graph,
    cluster: &Cluster<'_>,
    facts: &WorkloadFacts,
) -> Option<Problem> {
    let with_port = |(host, port): (String, Option<u16>)| (host, port.unwrap_or(DEFAULT_PORT));
    let written = cluster.endpoint().map(with_port);
    let seen = facts.endpoint.clone().map(with_port);
    let Some((host, port)) = written.as_ref().or(seen.as_ref()) else {
        let text = "has no spec.controlPlaneEndpoint, and neither kubeadm-config nor cluster-info \
            tells it; set it to the server in a Node's /etc/kubernetes/kubelet.conf";
        return Some(Level::Fatal.problem(ID, cluster.key(), text));
    };
    let infrastructure = cluster
        .root
        .link(Purpose::Infrastructure)
        .and_then(|key| graph.get(key));
    for lacking in [cluster.root]
        .into_iter()
        .chain(infrastructure)
        .filter(|found| endpoint(found.object()).is_none())
    {
        edits.set(
            Stage::Endpoint,
            lacking,
            json!({"spec": {"controlPlaneEndpoint": {"host": host, "port": port}}}),
        );
    }
    let (used_host, used_port) = seen
        .as_ref()
        .filter(|used| !used.0.eq_ignore_ascii_case(host) || used.1 != *port)?;
    let text = format!(
        "has the endpoint {host}:{port} and the workload cluster has {used_host}:{used_port}, so \
         new servers may not reach it; correct spec.controlPlaneEndpoint"
    );
    Some(Level::Blocker.problem(ID, cluster.key(), text))
}
