//! Clusters that one command can destroy.

use super::{Check, Subject};
use crate::checks::problem::{Level, Problem};
use crate::checks::protection::{self, NAMESPACE_DELETABLE, PARTLY_PROTECTED, how_to_protect};
use crate::graph::cluster::Cluster;

const ID: &str = "unprotected";
pub const CHECK: Check = Check {
    ids: &[ID, PARTLY_PROTECTED, NAMESPACE_DELETABLE],
    run,
};

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let clusters = subject.staying_clusters();
    clusters
        .flat_map(|cluster| gaps(subject, cluster))
        .collect()
}

pub fn gaps(subject: &Subject<'_>, cluster: &Cluster<'_>) -> Vec<Problem> {
    let mut gaps = protection::check_cluster(subject.protection(), cluster);
    if !subject.protection().covers(cluster.root)
        && !gaps.iter().any(|gap| gap.check == PARTLY_PROTECTED)
    {
        let text = format!(
            "is not protected, so one delete or prune destroys it; {}",
            how_to_protect(cluster)
        );
        gaps.push(Level::Risk.problem(ID, cluster.key(), text));
    }
    for gap in &mut gaps {
        gap.level = Level::Risk;
    }
    gaps
}
