//! A topology's count that differs from its group's. The topology controller enforces its own.

use capi_guard::internal::contract::cluster::control_plane_entry;
use capi_guard::internal::contract::kinds::MACHINE;
use capi_guard::internal::kubernetes::View;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Resource;
use crate::words::counted;

pub const ID: &str = "topology-replicas";
pub const CHECK: Check = Check { ids: &[ID], run: Run::BuiltClusters(run) };

fn run(Subject { graph, cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    if cluster.is_running() {
        return Vec::new();
    }
    let control_plane = cluster.control_plane().map(|found| (control_plane_entry(cluster.root.object()), found));
    let is_restored = cluster.of_kind(MACHINE).all(|machine| !graph.has_live_controller(machine));
    let problem = |(entry, group): (View<'_>, &Resource)| {
        let (wanted, has) =
            entry.get("replicas").typed::<usize>().zip(group.replicas()).filter(|(wanted, has)| wanted != has)?;
        let (verb, difference) =
            (if wanted < has { "delete" } else { "build" }, counted(wanted.abs_diff(has), "server"));
        let text =
            format!("has {has} replicas and the Cluster's topology says {wanted}, so it would {verb} {difference}");
        Some(match wanted < has || is_restored {
            true => Level::Blocker.problem(
                ID,
                &group.key,
                format!("{text}; set the topology's replicas to {has}, in Git too"),
            ),
            false => Level::Risk.problem(super::rollout::ID, &group.key, text),
        })
    };
    control_plane.into_iter().chain(cluster.topology_workers()).filter_map(problem).collect()
}
