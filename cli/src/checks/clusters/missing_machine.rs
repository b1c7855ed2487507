//! An infrastructure machine that no Machine names. It is the trace of a missing Machine, and
//! usually has its name.

use std::collections::HashSet;

use capi_guard::internal::contract::kinds::MACHINE;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::names::POOL_NAME_LABEL;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::{Key, Resource};

pub const ID: &str = "missing-machine";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(Subject { cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let claimed: HashSet<&Key> = cluster
        .of_kind(MACHINE)
        .filter_map(|machine| machine.link(Purpose::Infrastructure))
        .collect();
    let is_leftover = |resource: &&Resource| {
        // A pool's controller makes the Machines for its instances again.
        let is_pooled =
            resource.key.kind.contains("Pool") || resource.label(POOL_NAME_LABEL).is_some();
        resource.kind().is_infrastructure()
            && resource.key.kind.ends_with("Machine")
            && !is_pooled
            && !claimed.contains(&resource.key)
    };
    let problem = |resource: &Resource| {
        let text = format!(
            "no Machine names it, so its server would be abandoned; restore Machine {}",
            resource.key.name
        );
        Level::Blocker.problem(ID, &resource.key, text)
    };
    cluster.stopped().filter(is_leftover).map(problem).collect()
}
