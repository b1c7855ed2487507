//! Which changes after a release are a surprise.

use rstest::rstest;
use serde_json::json;

use super::support::*;
use crate::checks::aftermath::Aftermath;
use crate::graph::cluster::Clusters;

fn adopted(backup: &mut Backup) {
    backup
        .release("*")
        .own("Machine shop-0", "KubeadmControlPlane", "shop")
        .own("Machine shop-1", "MachineSet", "shop")
        .own("Machine shop-2", "MachineSet", "shop");
    for number in 0..3 {
        backup.set(
            &format!("Machine shop-{number}"),
            "status/nodeRef/name",
            "a",
        );
    }
}

fn unchanged(_: &mut Backup) {}

fn new_worker(backup: &mut Backup) {
    backup.copy_machine(1, 3);
}

fn class(backup: &mut Backup) {
    backup.use_class();
}

fn announces_a_rollout(backup: &mut Backup) {
    backup.set("MachineDeployment", "spec/template/spec/version", "v2");
}

fn health(backup: &mut Backup, healthy: usize) {
    let conditions = json!([{"type": "Paused", "status": "False"}]);
    backup.add_member(CORE, "MachineHealthCheck", "a", json!({}))["status"] =
        json!({"conditions": conditions, "expectedMachines": 3, "currentHealthy": healthy});
}

const CREATED: &[&str] = &["Fatal unexpected-change Machine shop-3: was created"];

#[rstest]
#[case::nothing(unchanged, unchanged, &[])]
#[case::created(unchanged, new_worker, CREATED)]
#[case::deleting(
    unchanged,
    |b: &mut Backup| {
        _ = b.set(
            "Machine shop-1",
            "metadata/deletionTimestamp",
            "2026-01-01T00:00:00Z",
        )
    },
    &["Fatal unexpected-change Machine shop-1: was deleted"],
)]
#[case::gone(
    unchanged,
    |b: &mut Backup| _ = b.remove("Machine shop-0"),
    &["Fatal unexpected-change Machine shop-0"],
)]
#[case::scaled_since(
    unchanged,
    |b: &mut Backup| new_worker(b.set("MachineDeployment", "spec/replicas", 3)),
    &[],
)]
#[case::another_group_scaled_since(
    unchanged,
    |b: &mut Backup| new_worker(b.set("KubeadmControlPlane", "spec/replicas", 3)),
    CREATED,
)]
#[case::only_the_release_changed_it(
    |b: &mut Backup| {
        _ = b.set(
            "MachineDeployment",
            "spec/template/metadata/labels/capi-guard~1restore-mode",
            "true",
        )
    },
    |b: &mut Backup| {
        new_worker(b.set(
            "MachineDeployment",
            "spec/template/metadata/labels",
            json!({"pool": "shop"}),
        ))
    },
    CREATED,
)]
#[case::foreseen(announces_a_rollout, new_worker, &[])]
#[case::foreseen_for_another_group(
    announces_a_rollout,
    |b: &mut Backup| _ = b.copy_machine(0, 3),
    CREATED,
)]
#[case::remediation_was_foreseen(
    |b: &mut Backup| _ = b.nodes.pop(),
    |b: &mut Backup| new_worker(b.remove("Machine shop-2")),
    &[],
)]
#[case::made_by_a_user(
    unchanged,
    |b: &mut Backup| _ = b.copy_machine(1, 3)["metadata"]["ownerReferences"].take(),
    &[],
)]
#[case::rotated_by_the_topology(
    class,
    |b: &mut Backup| {
        new_worker(b.set(
            "MachineDeployment",
            "spec/template/spec/infrastructureRef/name",
            "clone",
        ))
    },
    CREATED,
)]
#[case::topology_changed_since(
    class,
    |b: &mut Backup| new_worker(b.set("Cluster", "spec/topology/version", "v2")),
    &[],
)]
#[case::class_changed_since(
    class,
    |b: &mut Backup| new_worker(b.set("ClusterClass standard", "spec/patches", json!([]))),
    &[],
)]
fn only_what_nothing_explains_is_a_surprise(
    #[case] before: Bend,
    #[case] since: Bend,
    #[case] expected: &[&str],
) {
    let mut backup = Backup::bent(before);
    let graph = backup.graph();
    let problems = backup.problems();
    let clusters = Clusters::find(&graph);
    let mut aftermath = Aftermath::new(&clusters.all[0], &problems);
    adopted(&mut backup);
    since(&mut backup);
    let now = backup.graph();
    assert_problems(
        &aftermath.observe(&now, &Clusters::find(&now).all[0]),
        expected,
    );
}

#[rstest]
#[case::all(unchanged, 3, &[])]
#[case::no_node(
    |b: &mut Backup| _ = b.set("Machine shop-1", "status", json!({})),
    2,
    &["Machine shop-1"],
)]
#[case::no_owner(
    |b: &mut Backup| _ = b.set("Machine shop-0", "metadata/ownerReferences", json!([])),
    2,
    &["Machine shop-0"],
)]
#[case::about_to_roll(
    |b: &mut Backup| {
        _ = b.set(
            "KubeadmControlPlane",
            "status/conditions",
            json!([{"type": "RollingOut", "status": "True"}]),
        )
    },
    3,
    &["KubeadmControlPlane shop"],
)]
#[case::health_check_undecided(|b: &mut Backup| health(b, 0), 3, &["MachineHealthCheck a"])]
#[case::health_check_not_seen_yet(
    |b: &mut Backup| {
        _ = b
            .set(
                "Cluster",
                "status/conditions",
                json!([{"type": "Paused", "status": "False"}]),
            )
            .add_member(CORE, "MachineHealthCheck", "a", json!({}))
    },
    3,
    &["MachineHealthCheck a"],
)]
#[case::health_check_with_no_controller(
    |b: &mut Backup| _ = b.add_member(CORE, "MachineHealthCheck", "a", json!({})),
    3,
    &[],
)]
#[case::health_check_content(|b: &mut Backup| health(b, 3), 3, &[])]
fn the_watch_goes_on_until_all_has_settled(
    #[case] since: Bend,
    #[case] count: usize,
    #[case] awaited: &[&str],
) {
    let graph = Backup::bent(|backup| health(backup, 0)).graph();
    let clusters = Clusters::find(&graph);
    let mut aftermath = Aftermath::new(&clusters.all[0], &[]);
    let now = Backup::bent(|b| {
        for bend in [adopted, since].iter() {
            bend(b);
        }
    })
    .graph();
    aftermath.observe(&now, &Clusters::find(&now).all[0]);
    assert_eq!(
        (
            aftermath.adopted,
            aftermath
                .awaited
                .iter()
                .map(|key| key.short())
                .collect::<Vec<_>>()
        ),
        (count, awaited.iter().map(|name| name.to_string()).collect())
    );
}
