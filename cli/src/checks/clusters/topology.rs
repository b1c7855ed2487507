//! A topology's entry with no deployment or pool, or the reverse.

use capi_guard::internal::contract::refs::Purpose;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};

pub const ID: &str = "topology";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(Subject { cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let root = cluster.root;
    if cluster.is_running() || root.link(Purpose::Class).is_none() {
        return Vec::new();
    }
    let mut problems = Vec::new();
    if root.link(Purpose::ControlPlane).is_none() || root.link(Purpose::Infrastructure).is_none() {
        let text = "lacks a ref to its control plane or infrastructure, so new ones would be built";
        problems.push(Level::Blocker.problem(ID, &root.key, text));
    }
    for entry in cluster.entries_without_a_group() {
        let kind = entry
            .kind
            .worker_list()
            .map_or("group", |list| list.kind.kind);
        let text = format!(
            "topology entry {} has no {kind}, so a new one would be built; restore it",
            entry.name
        );
        problems.push(Level::Blocker.problem(ID, &root.key, text));
    }
    for group in cluster
        .groups
        .iter()
        .filter(|group| group.has_lost_its_entry())
    {
        let text = "is not in the Cluster's topology, so it would be deleted with its servers; add its entry";
        problems.push(Level::Blocker.problem(ID, group.key(), text));
    }
    problems
}
