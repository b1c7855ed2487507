//! A token that is not the one on which the workload cluster runs.

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Graph;
use crate::graph::cluster::Cluster;
use crate::graph::credentials::{self, Access, Lookup};

pub const ID: &str = "other-credentials";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(
    Subject {
        graph,
        cluster,
        workload,
        ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    Vec::from_iter(check(graph, cluster, &workload.access))
}

pub fn check(graph: &Graph, cluster: &Cluster<'_>, access: &Access) -> Option<Problem> {
    let infrastructure = cluster
        .infrastructure()
        .filter(|found| cluster.has_stopped(found))?;
    let copy = access.workload_copy.as_ref()?;
    let token_keys = credentials::workload_copy(cluster)?.token_keys;
    let in_use = token_keys.iter().find_map(|key| copy.get(key).ok())?;

    let mut all = credentials::needed(graph, cluster).into_iter();
    let needed = all.find(|needed| needed.named_by.key == infrastructure.key)?;
    let Lookup::Found(data) = access.secrets.get(&needed.key)? else {
        return None;
    };
    let given = data.get(needed.data_key.as_ref()?).ok()?;
    if given.trim_ascii() == in_use.trim_ascii() {
        return None;
    }
    let text = "has another token than the workload cluster's copy in kube-system. With that of \
        another project, the provider would build a second network and load balancer, overwrite \
        the copy, and fail every Machine. Restore the token from the copy, or accept this check if \
        the token is a new one of the same project";
    Some(Level::Blocker.problem(ID, &needed.key, text))
}
