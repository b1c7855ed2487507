//! A ClusterResourceSet that has lost its record of what it has applied to a cluster.

use capi_guard::internal::contract::cluster::applies_once;
use capi_guard::internal::contract::kinds::{RESOURCE_SET, RESOURCE_SET_BINDING};

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};

pub const ID: &str = "missing-binding";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(Subject { graph, cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    if cluster.is_running() {
        return Vec::new();
    }
    let set = cluster
        .add_ons
        .iter()
        .find(|add_on| add_on.is(RESOURCE_SET) && applies_once(add_on.object()));
    let Some(set) = set else { return Vec::new() };
    let binding = set.key.beside(RESOURCE_SET_BINDING, &cluster.key().name);
    if !graph.lacks(&binding) || cluster.of_kind(RESOURCE_SET_BINDING).next().is_some() {
        return Vec::new();
    }
    let text = format!(
        "missing, so {} would apply its ApplyOnce resources again; restore it",
        set.key.short()
    );
    vec![Level::Blocker.problem(ID, &binding, text)]
}
