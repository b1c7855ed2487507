//! A cluster as Git alone gives it, in which there is nothing to adopt.

use capi_guard::internal::contract::cluster::{endpoint};

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};

pub const ID: &str = "new-cluster";
pub const CHECK: Check = Check { ids: &[ID], run: Run::OnEveryCluster(run) };

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let Some(lacks) = what_it_lacks(subject) else { return Vec::new() };
    let text = format!(
        "has no Machines and {lacks}, as Git alone gives it, so resuming would build a new cluster beside any that is running; \
         restore the rest from a backup, or pass --new-cluster"
    );
    vec![Level::NewCluster.problem(ID, subject.cluster.key(), text)]
}

pub fn is_yet_to_be_built(subject: &Subject<'_>) -> bool {
    what_it_lacks(subject).is_some()
}

fn what_it_lacks(Subject { graph, cluster, .. }: &Subject<'_>) -> Option<&'static str> {
    if cluster.is_running() || cluster.has_built_machines() {
        return None;
    }
    // A control plane that no provider's file knows counts as managed, unless it makes Machines.
    let is_managed = cluster.control_plane_kind().is_some() && cluster.control_plane().is_none_or(|found| found.links.is_empty());
    match &cluster.certificates()[..] {
        [] if endpoint(cluster.root.object()).is_none() => Some("no controlPlaneEndpoint"),
        [] if !is_managed && graph.lacks(&cluster.secret("ca")) => Some("no certificate Secrets"),
        needed @ [_, ..] if needed.iter().all(|secret| graph.lacks(secret)) => Some("no certificate Secrets"),
        _ => None,
    }
}
