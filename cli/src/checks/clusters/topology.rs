//! A topology's entry with no deployment or pool, or the reverse.

use capi_guard::internal::contract::cluster::WORKER_LISTS;
use capi_guard::internal::contract::refs::Purpose;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Resource;

pub const ID: &str = "topology";
pub const CHECK: Check = Check { ids: &[ID], run: Run::BuiltClusters(run) };

fn run(Subject { cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let root = cluster.root;
    if cluster.is_running() || root.link(Purpose::Class).is_none() {
        return Vec::new();
    }
    let mut problems = Vec::new();
    let mut add = |subject, text: &str| problems.push(Level::Blocker.problem(ID, subject, text));
    if root.link(Purpose::ControlPlane).is_none() || root.link(Purpose::Infrastructure).is_none() {
        add(&root.key, "lacks a ref to its control plane or infrastructure, so new ones would be built");
    }
    for list in WORKER_LISTS {
        let entries: Vec<_> = list.entries(root.object()).into_iter().map(|(name, _)| name).collect();
        for entry in entries
            .iter()
            .filter(|entry| cluster.of_kind(list.kind).all(|built| built.label(list.label) != Some(entry)))
        {
            add(
                &root.key,
                &format!("topology entry {entry} has no {}, so a new one would be built; restore it", list.kind.kind),
            );
        }
        let is_unlisted =
            |built: &&Resource| built.label(list.label).is_some_and(|name| entries.iter().all(|entry| entry != name));
        for built in cluster.of_kind(list.kind).filter(is_unlisted) {
            add(&built.key, "is not in the Cluster's topology, so it would be deleted with its servers; add its entry");
        }
    }
    problems
}
