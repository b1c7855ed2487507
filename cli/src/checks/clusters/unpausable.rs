//! A provider whose controller can act on what is held.

use std::collections::BTreeMap;

use capi_guard::internal::providers;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Resource;
use crate::graph::cluster::Cluster;

pub const ID: &str = "unpausable";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::EveryCluster(run),
};

fn run(Subject { cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    risks_among(cluster, cluster.stopped())
}

/// One risk for each such kind among some of a cluster's objects.
pub fn risks_among<'a>(
    cluster: &Cluster<'_>,
    resources: impl Iterator<Item = &'a Resource>,
) -> Vec<Problem> {
    let kinds: BTreeMap<&str, &str> = resources
        .filter_map(|found| {
            Some((
                found.key.kind.as_str(),
                providers::ignores_pauses(found.kind())?,
            ))
        })
        .collect();
    let text = |(kind, how)| {
        format!(
            "a hold does not stop {kind}: {how}; stop that provider's controller, or check its \
             servers yourself"
        )
    };
    kinds
        .into_iter()
        .map(|entry| Level::Risk.problem(ID, cluster.key(), text(entry)))
        .collect()
}
