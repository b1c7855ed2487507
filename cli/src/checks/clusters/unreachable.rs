//! A workload cluster whose Nodes could not be listed. Only they show that a backup is out of date.

use capi_guard::internal::contract::kinds::MACHINE;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::workload::Unreachable;

pub const ID: &str = "unreachable";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(
    Subject {
        cluster, workload, ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let is_starting = cluster.has_stopped_control_plane()
        || cluster.stopped().any(|resource| resource.is(MACHINE));
    let cause = match workload.nodes {
        Some(Err(cause)) => cause,
        None if is_starting => Unreachable::NoWayIn,
        Some(Ok(_)) | None => return Vec::new(),
    };
    let problem =
        if is_starting {
            Level::Risk.problem(ID, cluster.key(), format!(
            "Nodes were not compared: {cause}. If the cluster has Machines that are not here, \
             their etcd members would be removed; pass --workload-kubeconfig"
        ))
        } else {
            Level::Warning.problem(
                ID,
                cluster.key(),
                format!("Nodes were not compared: {cause}"),
            )
        };
    vec![problem]
}
