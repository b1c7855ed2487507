//! What is worth knowing about the moment at which an export was read.

use capi_guard::internal::contract::kinds::MACHINE;
use capi_guard::internal::kubernetes::NAMESPACE;

use super::clusters::deleting;
use super::coverage::FORBIDDEN;
use super::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::{Key, Resource};
use crate::words::counted;

pub const MID_ROLLOUT: &str = "mid-rollout";
pub const UNSETTLED: &str = "unsettled";

/// A cluster whose Machines are coming or going, by its live objects.
pub fn mid_rollout(cluster: &Cluster<'_>) -> Option<Problem> {
    let is_under_way =
        |machine: &&Resource| machine.is_being_deleted() || machine.provider_ids().is_empty();
    let under_way = cluster.of_kind(MACHINE).filter(is_under_way).count();
    let is_resizing = cluster.groups.iter().any(|group| {
        // A pool, or a control plane that is hosted, has replicas and no Machines.
        let count = group.machines.len();
        count > 0
            && group
                .resource
                .replicas()
                .is_some_and(|asked| asked != count)
    });
    let state = if under_way > 0 {
        format!("{} being built or deleted", counted(under_way, "Machine"))
    } else if is_resizing {
        "a group that has more or fewer Machines than it asks for".to_owned()
    } else {
        return None;
    };
    let text = format!(
        "was in the middle of a rollout, with {state}, so this export will soon be out of date; \
         take another afterwards"
    );
    Some(Level::Warning.problem(MID_ROLLOUT, cluster.key(), text))
}

pub fn unsettled(cluster: &Key) -> Problem {
    let text = "changed during every read, so its objects may not be of one moment; export it \
        again, or with a longer --timeout";
    Level::Risk.problem(UNSETTLED, cluster, text)
}

pub fn left_out(cluster: &Key) -> Problem {
    Level::Warning.problem(deleting::ID, cluster, "is being deleted, and is left out")
}

pub fn unread(object: &Key) -> Problem {
    let text = "you may not read it, so it is left out; ask for the role in policies/rbac.yaml";
    // An import makes a bare Namespace in its place.
    let level = if object.kind() == NAMESPACE {
        Level::Warning
    } else {
        Level::Blocker
    };
    level.problem(FORBIDDEN, object, text)
}
