//! A cluster as Git alone gives it, in which there is nothing to adopt.

use capi_guard::internal::contract::cluster::endpoint;
use capi_guard::internal::contract::kinds::MACHINE_SET;
use capi_guard::internal::kubernetes::SECRET;
use capi_guard::internal::providers::Secret;
use capi_guard::text::argument;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::{Graph, Resource};

pub const ID: &str = "new-cluster";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::EveryCluster(run),
};

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let Some(lacks) = what_it_lacks(subject) else {
        return Vec::new();
    };
    let text = format!(
        "has no Machines and {lacks}, as Git alone gives it, so resuming would build a new \
         cluster beside any that is running; restore the rest from a backup, rebuild it with {}, \
         or pass --new-cluster",
        adopt_command(subject.cluster)
    );
    vec![Level::NewCluster.problem(ID, subject.cluster.key(), text)]
}

pub fn adopt_command(cluster: &Cluster<'_>) -> String {
    format!(
        "adopt {} --workload-kubeconfig FILE",
        argument(&cluster.key().name, "CLUSTER")
    )
}

pub fn is_yet_to_be_built(subject: &Subject<'_>) -> bool {
    what_it_lacks(subject).is_some()
}

fn what_it_lacks(
    Subject {
        graph,
        context,
        cluster,
        ..
    }: &Subject<'_>,
) -> Option<&'static str> {
    if cluster.is_running() || cluster.has_built_machines() {
        return None;
    }
    // A control plane that no provider's file knows counts as managed, unless it makes Machines.
    let is_managed = cluster.control_plane_kind().is_some()
        && cluster
            .control_plane()
            .is_none_or(|found| found.links.is_empty());
    let has_endpoint = endpoint(cluster.root.object()).is_some();
    let lacks = |secret: &Secret| graph.lacks(&cluster.key().beside(SECRET, &secret.name));
    match &cluster.control_plane_secrets()[..] {
        [] if !has_endpoint => Some("no controlPlaneEndpoint"),
        [] if !is_managed && graph.lacks(&cluster.secret("ca")) => Some("no certificate Secrets"),
        needed @ [_, ..] if needed.iter().all(lacks) => Some("no certificate Secrets"),
        // Certificates may come from a lost cluster or be supplied for a new one. Only the user
        // knows which.
        _ if context.builds_new_clusters && !has_traces(graph, cluster) => {
            Some("supplied certificates")
        }
        _ if !has_endpoint
            && cluster
                .control_plane()
                .is_some_and(|found| found.links.is_empty()) =>
        {
            Some("no controlPlaneEndpoint")
        }
        _ => None,
    }
}

/// Whether anything is there that only a cluster's own controllers make.
fn has_traces(graph: &Graph, cluster: &Cluster<'_>) -> bool {
    let is_made = |member: &&Resource| member.is(MACHINE_SET) || !member.provider_ids().is_empty();
    let is_hosted = cluster
        .control_plane()
        .is_some_and(|found| found.links.is_empty());
    cluster.members.iter().any(is_made)
        || (is_hosted && graph.get(&cluster.secret("kubeconfig")).is_some())
}
