//! How far a cluster's move has got, and what would make it unsafe.

use capi_guard::internal::contract::kinds::{
    CLUSTER_CLASS, EXTENSION_CONFIG, is_being_moved, is_identity,
};

use super::clusters::{deleting, half_discarded, second_owner};
use super::discard;
use super::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::moving::arrives_from;
use crate::graph::{Key, Resource};

pub const SHARED_INVENTORY: &str = "shared-inventory";

/// What is next in a move. Only the first can be undone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Copy,
    /// The copy has passed its checks, and the source may have lost some or all of its records.
    Finish,
}

/// A Cluster as each side has it.
pub struct Sides<'a> {
    pub key: &'a Key,
    pub source: Option<&'a Resource>,
    pub target: Option<&'a Resource>,
    /// The UID of its Namespace in the source.
    pub origin: &'a str,
}

pub fn phase(sides: &Sides<'_>) -> Result<Phase, Box<Problem>> {
    let refuse = |check, text: &str| Err(Box::new(Level::Fatal.problem(check, sides.key, text)));
    let runs_in_target = sides.target.is_some_and(|copy| !copy.is_held());
    let has_arrived = sides
        .target
        .is_some_and(|copy| arrives_from(copy, sides.origin));
    let Some(source) = sides.source else {
        if has_arrived || runs_in_target {
            return Ok(Phase::Finish);
        }
        let text = "is only in the target, where something other than this move has held it; \
            if no other management cluster runs it, resume it there";
        return refuse(second_owner::ID, text);
    };
    if sides.target.is_some_and(|copy| copy.uid() == source.uid()) {
        let text = "is the same object on both sides, so the target is the source; check \
            --to-kubeconfig and --to-context";
        return refuse(second_owner::ID, text);
    }
    if runs_in_target {
        let text = "is in the target too, and is not held there; hold it on the side that should \
            lose it, and discard it";
        return refuse(second_owner::ID, text);
    }
    if is_being_moved(source.object()) {
        if has_arrived && source.is_held() {
            return Ok(Phase::Finish);
        }
        let text = "has delete-for-move from a discard, or from a move to another target, so some \
            of its records may have gone; finish that first";
        return refuse(half_discarded::ID, text);
    }
    if source.is_being_deleted() {
        return refuse(deleting::ID, "is being deleted");
    }
    Ok(Phase::Copy)
}

/// A free host is a physical server, which two management clusters must not both manage.
pub fn stays_behind(shared: &Resource) -> bool {
    shared.key.kind.ends_with("Host")
}

/// What is known from the source alone.
pub fn in_the_source(cluster: &Cluster<'_>) -> Vec<Problem> {
    let records = cluster.members.iter();
    let records = records.filter(|member| member.kind().is_holdable());
    let unpausable = records.filter_map(|record| discard::despite_a_hold(record));
    let shared = cluster
        .shared
        .iter()
        .filter_map(|shared| on_both_sides(shared));
    unpausable.chain(shared).collect()
}

fn on_both_sides(shared: &Resource) -> Option<Problem> {
    let only_describes = shared.is(CLUSTER_CLASS)
        || shared.is(EXTENSION_CONFIG)
        || shared.kind().is_template()
        || is_identity(shared.kind());
    if only_describes {
        return None;
    }
    let (level, text) = if stays_behind(shared) {
        (
            Level::Warning,
            "is free, and stays in the source; the cluster will need hosts of the target's to grow",
        )
    } else if shared.key.kind.ends_with("Pool") {
        (
            Level::Blocker,
            "would be on both sides, and each would give out the same addresses; split its range \
             first, or accept this check if nothing else in the source uses it",
        )
    } else {
        (
            Level::Risk,
            "would be on both sides, and we do not know whether two controllers can share what it \
             stands for",
        )
    };
    Some(level.problem(SHARED_INVENTORY, &shared.key, text))
}
