//! A Namespace in which the policy holds whatever is created.

use capi_guard::internal::policy::hold::trigger::RestoreMode;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Resource;

pub const ID: &str = "namespace-label";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::EveryCluster(run),
};

fn run(
    Subject {
        graph,
        cluster,
        context,
        ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let restore_label = context.restore_label;
    let holds_creates = |namespace: &&Resource| {
        RestoreMode::from_value(namespace.label(restore_label)) == RestoreMode::Always
    };
    let text = format!(
        "has the label {restore_label}, so each new Machine would be held; resume takes it off \
         with the last cluster here"
    );
    let labelled = graph
        .namespace(&cluster.key().namespace)
        .into_iter()
        .filter(holds_creates);
    labelled
        .map(|namespace| Level::Warning.problem(ID, &namespace.key, &text))
        .collect()
}
