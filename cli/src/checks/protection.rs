//! Gaps in a cluster's protection. None of them stands in the way of a resume.

use capi_guard::internal::policy::protection::{PROTECT_LABEL, is_protected};
use capi_guard::text::argument;

use super::problem::{Level, Problem};
use crate::graph::Graph;
use crate::graph::cluster::Cluster;
use crate::graph::protection::Protection;
use crate::words::listed;

pub const PARTLY_PROTECTED: &str = "partly-protected";
pub const NAMESPACE_DELETABLE: &str = "namespace-deletable";

pub fn check_cluster(protection: Protection<'_>, cluster: &Cluster<'_>) -> Vec<Problem> {
    let mut problems = Vec::from_iter(partly_protected(protection, cluster));
    if cluster.root.is_held() {
        problems.extend(deletable_namespace(protection.graph, cluster));
    }
    problems
}

fn partly_protected(protection: Protection<'_>, cluster: &Cluster<'_>) -> Option<Problem> {
    Protection::own_parts(cluster).find(|part| protection.covers(part))?;
    let own = Protection::own_parts(cluster).filter(|part| !protection.covers_part(cluster, part));
    let shared = protection
        .shared_parts(cluster)
        .filter(|part| !protection.covers(part));
    let open: Vec<String> = own.chain(shared).map(|part| part.key.short()).collect();
    let text = format!(
        "is only partly protected, so {} can be deleted; {}",
        listed(&open),
        how_to_protect(cluster)
    );
    (!open.is_empty()).then(|| Level::Warning.problem(PARTLY_PROTECTED, cluster.key(), text))
}

pub fn how_to_protect(cluster: &Cluster<'_>) -> String {
    let name = argument(&cluster.key().name, "CLUSTER");
    let namespace = argument(&cluster.key().namespace, "NAMESPACE");
    format!("run: kubectl capi-guard protect {name} -n {namespace}")
}

/// A hold keeps the cluster's own objects from being deleted, but not its Secrets.
pub fn deletable_namespace(graph: &Graph, held: &Cluster<'_>) -> Option<Problem> {
    let namespace = graph
        .namespace(&held.key().namespace)
        .filter(|found| !is_protected(found.object(), false))?;
    let text = format!(
        "can be deleted, which would erase the CA of a held cluster; run: kubectl label namespace \
         {} {PROTECT_LABEL}=true --overwrite",
        argument(&namespace.key.name, "NAMESPACE")
    );
    Some(Level::Warning.problem(NAMESPACE_DELETABLE, &namespace.key, text))
}
