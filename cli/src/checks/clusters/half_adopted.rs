//! A cluster on which `adopt` has started and not finished.

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};

pub const ID: &str = "half-adopted";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::EveryCluster(run),
};
/// On the Cluster, from the first write of an adoption to the last.
pub const ANNOTATION: &str = "capi-guard/adopting";

fn run(Subject { cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let text =
        "its adoption was cut short, so some servers may have no record yet; run adopt again";
    Vec::from_iter(
        cluster
            .root
            .object()
            .annotation(ANNOTATION)
            .map(|_| Level::Blocker.problem(ID, cluster.key(), text)),
    )
}
