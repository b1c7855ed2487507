//! A workload cluster that still manages itself.

use super::second_owner::ID;
use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};

pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(
    Subject {
        cluster, workload, ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let Some(copy) = &workload.own_cluster else {
        return Vec::new();
    };
    // It is one object if the cluster is restored into itself.
    if copy.uid() == cluster.root.uid() || copy.markers.spec_paused {
        return Vec::new();
    }
    let text = "its workload cluster has a Cluster of the same name that is not paused, so it \
        manages itself and two sets of controllers would fight over its servers; hold it there first";
    vec![Level::Blocker.problem(ID, cluster.key(), text)]
}
