//! The Secret through which controllers reach the workload cluster.

use capi_guard::internal::names::{CLUSTER_NAME_LABEL};
use capi_guard::internal::providers;
use capi_guard::text::{argument};

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};

pub const ID: &str = "kubeconfig";
pub const CHECK: Check = Check { ids: &[ID], run: Run::OnBuiltClusters(run) };

fn run(Subject { graph, cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let (name, key) = (&cluster.key().name, cluster.secret("kubeconfig"));
    let known = cluster.control_plane_kind().and_then(providers::control_plane);
    let is_rebuilt = known.is_some_and(|known| known.rebuilds_kubeconfig) || cluster.certificates().is_empty();
    let problem = match graph.get(&key) {
        _ if cluster.is_running() => return Vec::new(),
        Some(secret) if secret.label(CLUSTER_NAME_LABEL) != Some(name) => {
            let label = format!("{CLUSTER_NAME_LABEL}={}", argument(name, "CLUSTER"));
            Level::Blocker.problem(ID, &key, format!("lacks the label {label}, so controllers would not see it; add the label"))
        }
        _ if !graph.lacks(&key) => return Vec::new(),
        _ if is_rebuilt => Level::Warning.problem(ID, &key, "missing, so Nodes go unchecked until the control plane makes it again"),
        _ => Level::Blocker.problem(ID, &key, "missing, so controllers could not reach the cluster; restore it"),
    };
    vec![problem]
}
