//! The Secret through which controllers reach the workload cluster.

use capi_guard::internal::names::CLUSTER_NAME_LABEL;
use capi_guard::text::argument;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};

pub const ID: &str = "kubeconfig";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(Subject { graph, cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let name = &cluster.key().name;
    let key = cluster.secret("kubeconfig");
    let problem = match graph.get(&key) {
        _ if cluster.is_running() => return Vec::new(),
        Some(secret) if secret.label(CLUSTER_NAME_LABEL) != Some(name) => {
            let label = format!("{CLUSTER_NAME_LABEL}={}", argument(name, "CLUSTER"));
            Level::Blocker.problem(
                ID,
                &key,
                format!("lacks the label {label}, so controllers would not see it; add the label"),
            )
        }
        _ if !graph.lacks(&key) => return Vec::new(),
        _ => Level::Warning.problem(
            ID,
            &key,
            "missing, so controllers cannot reach the cluster until the control plane makes it \
             again",
        ),
    };
    vec![problem]
}
