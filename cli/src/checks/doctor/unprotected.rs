//! Clusters that one command can destroy.

use super::{Check, Subject};
use crate::checks::problem::{Level, Problem};
use crate::checks::protection::{self, NAMESPACE_DELETABLE, PARTLY_PROTECTED, how_to_protect};

const ID: &str = "unprotected";
pub const CHECK: Check = Check {
    ids: &[ID, PARTLY_PROTECTED, NAMESPACE_DELETABLE],
    run,
};

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let mut problems = Vec::new();
    for cluster in subject
        .selection
        .clusters
        .iter()
        .filter(|cluster| !cluster.root.is_being_deleted())
    {
        let gaps = protection::check_cluster(subject.protection(), cluster);
        if !subject.protection().covers(cluster.root)
            && !gaps.iter().any(|gap| gap.check == PARTLY_PROTECTED)
        {
            let text = format!(
                "is not protected, so one delete or prune destroys it; {}",
                how_to_protect(cluster)
            );
            problems.push(Level::Risk.problem(ID, cluster.key(), text));
        }
        problems.extend(gaps.into_iter().map(|gap| Problem {
            level: Level::Risk,
            ..gap
        }));
    }
    problems
}
