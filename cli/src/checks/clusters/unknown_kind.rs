//! A control plane or infrastructure of which nobody has read what it needs to come back.

use std::collections::BTreeSet;

use capi_guard::internal::contract::kinds::{CLUSTER, MACHINE, MACHINE_POOL};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::providers;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::words::listed;

pub const ID: &str = "unknown-kind";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(Subject { graph, cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let mut kinds = BTreeSet::new();
    for member in &cluster.members {
        if !member.is(CLUSTER) && !member.is(MACHINE) && !member.is(MACHINE_POOL) {
            continue;
        }
        for purpose in [Purpose::ControlPlane, Purpose::Infrastructure] {
            if let Some(named) = member.link(purpose).and_then(|key| graph.get(key))
                && cluster.has_stopped(named)
                && !providers::is_understood(named.kind())
            {
                kinds.insert(named.key.kind.as_str());
            }
        }
    }
    if kinds.is_empty() {
        return Vec::new();
    }
    let text = format!(
        "capi-guard does not know what {} needs in order to come back; check in its provider's \
         manual that no Secret, status or other object is missing",
        listed(&Vec::from_iter(kinds))
    );
    vec![Level::Risk.problem(ID, cluster.key(), text)]
}
