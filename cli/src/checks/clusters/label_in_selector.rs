//! A selector that needs the restore-mode label, which a release takes off.

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};

pub const ID: &str = "label-in-selector";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::EveryCluster(run),
};

fn run(
    Subject {
        cluster, context, ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let restore_label = context.restore_label;
    let text = format!(
        "selects on {restore_label}, so it would replace its Machines once they lose that label; \
         take it out of the selector"
    );
    let offenders = cluster
        .stopped()
        .filter(|resource| resource.selects_on(restore_label));
    offenders
        .map(|resource| Level::Blocker.problem(ID, &resource.key, &text))
        .collect()
}
