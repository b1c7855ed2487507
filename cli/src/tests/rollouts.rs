//! Counts that are normal in a rollout, and those that are holes even then.

use rstest::rstest;
use serde_json::{Value, json};

use super::support::*;

const DELETED: &str = "2026-01-01T00:00:00Z";

/// The deployment has a new version, and a second set with one Machine, number 3.
fn rolling(backup: &mut Backup, old_replicas: usize, new_replicas: usize) -> &mut Backup {
    backup.set("MachineDeployment", "spec/template/spec/version", "v2");
    let mut set = backup.find("MachineSet", "shop").clone();
    (set["metadata"]["name"], set["spec"]["selector"]) =
        (json!("new"), json!({"matchLabels": {"set": "new"}}));
    backup.objects.push(set);
    backup.copy_machine(1, 3)["metadata"]["labels"] =
        json!({"cluster.x-k8s.io/cluster-name": "shop", "set": "new"});
    backup
        .set("MachineSet new", "spec/template/spec/version", "v2")
        .set("MachineSet new", "spec/replicas", new_replicas)
        .set("MachineSet", "spec/replicas", old_replicas)
}

fn upgrading(backup: &mut Backup) -> &mut Backup {
    backup.set("KubeadmControlPlane", "spec/version", "v2").set(
        "Machine shop-0",
        "spec/version",
        "v1",
    )
}

fn surged(backup: &mut Backup) -> &mut Backup {
    upgrading(backup).copy_machine(0, 4)["spec"]["version"] = json!("v2");
    backup
}

fn observed<'a>(backup: &'a mut Backup, group: &str, machines: usize) -> &'a mut Backup {
    backup.set(group, "metadata/generation", 4).set(
        group,
        "status",
        json!({"observedGeneration": 4, "replicas": machines}),
    )
}

fn without_surge(backup: &mut Backup) -> &mut Backup {
    upgrading(backup).copy_machine(0, 4);
    backup.set("KubeadmControlPlane", "spec/replicas", 3).set(
        "KubeadmControlPlane",
        "spec/rolloutStrategy/rollingUpdate/maxSurge",
        0,
    )
}

const ROLLS: &str = "Risk rollout MachineDeployment shop";
const UPGRADES: &str = "Risk rollout KubeadmControlPlane shop";

#[rstest]
#[case::about_to_start(
    |b: &mut Backup| _ = b.set("MachineDeployment", "spec/template/spec/failureDomain", "b"),
    &[
        "Risk rollout MachineDeployment shop: would replace 2 Machines, for another \
         spec.template.spec.failureDomain",
    ],
)]
#[case::only_labels_differ(
    |b: &mut Backup| _ = b.set("MachineDeployment", "spec/template/metadata/labels/a", "b"),
    &[],
)]
#[case::ref_respelled(
    |b: &mut Backup| {
        _ = b.set(
            "MachineSet",
            "spec/template/spec/infrastructureRef",
            json!({"apiVersion": INFRA, "kind": "AWSMachineTemplate", "name": "shop"}),
        )
    },
    &[],
)]
#[case::on_delete(
    |b: &mut Backup| {
        _ = b
            .set("MachineDeployment", "spec/template/spec/version", "v2")
            .set(
                "MachineDeployment",
                "spec/rollout/strategy/type",
                "OnDelete",
            )
    },
    &[],
)]
#[case::due(
    |b: &mut Backup| {
        _ = b
            .set(
                "MachineDeployment",
                "spec/rolloutAfter",
                "2026-05-01T00:00:00Z",
            )
            .set("MachineSet", "metadata/creationTimestamp", DELETED)
    },
    &[ROLLS],
)]
#[case::not_yet_due(
    |b: &mut Backup| {
        _ = b
            .set(
                "MachineDeployment",
                "spec/rollout/after",
                "2026-07-01T00:00:00Z",
            )
            .set("MachineSet", "metadata/creationTimestamp", DELETED)
    },
    &[],
)]
#[case::surged(|b: &mut Backup| _ = rolling(b, 2, 1), &[ROLLS])]
#[case::old_set_yet_to_shrink(|b: &mut Backup| _ = rolling(b, 1, 1), &[ROLLS])]
#[case::new_set_yet_to_grow(|b: &mut Backup| _ = rolling(b, 1, 2), &[ROLLS])]
#[case::draining(
    |b: &mut Backup| {
        _ = rolling(b, 1, 1)
            .set("Machine shop-2", "metadata/deletionTimestamp", DELETED)
            .remove("AWSMachine shop-2")
    },
    &["Risk rollout Machine shop-2", ROLLS],
)]
#[case::past_the_surge(
    |b: &mut Backup| _ = rolling(b, 2, 2),
    &["Blocker replicas MachineDeployment shop", ROLLS],
)]
#[case::within_a_percentage(
    |b: &mut Backup| {
        _ = rolling(b, 2, 2).set(
            "MachineDeployment",
            "spec/strategy/rollingUpdate/maxSurge",
            "51%",
        )
    },
    &[ROLLS],
)]
#[case::hole_in_the_old_set(
    |b: &mut Backup| {
        _ = rolling(b, 2, 1).set("Machine shop-2", "metadata/labels/pool", Value::Null)
    },
    &["Blocker replicas MachineSet shop", ROLLS],
)]
#[case::was_scaling(
    |b: &mut Backup| {
        _ = observed(b, "MachineSet", 2)
            .set("MachineSet", "spec/replicas", 3)
            .set("MachineDeployment", "spec/replicas", 3)
    },
    &["Risk rollout MachineSet shop: was scaling"],
)]
#[case::status_shows_a_hole(
    |b: &mut Backup| {
        _ = observed(b, "MachineSet", 3)
            .set("MachineSet", "spec/replicas", 3)
            .set("MachineDeployment", "spec/replicas", 3)
    },
    &["Blocker replicas MachineSet shop"],
)]
#[case::version(
    |b: &mut Backup| _ = upgrading(b),
    &["Risk rollout KubeadmControlPlane shop: spec.version"],
)]
#[case::template(
    |b: &mut Backup| {
        _ = b.set(
"AWSMachine shop-0",
"metadata/annotations",
json!({
    "cluster.x-k8s.io/cloned-from-name": "old",
    "cluster.x-k8s.io/cloned-from-groupkind": "AWSMachineTemplate.infrastructure.cluster.x-k8s.io",
}),
)
    },
    &["Risk rollout KubeadmControlPlane shop: spec.machineTemplate"],
)]
#[case::files(
    |b: &mut Backup| {
        _ = b.set(
            "KubeadmControlPlane",
            "spec/kubeadmConfigSpec/files",
            json!([]),
        )
    },
    &["Risk rollout KubeadmControlPlane shop: spec.kubeadmConfigSpec"],
)]
#[case::control_plane_surged(|b: &mut Backup| _ = surged(b), &[UPGRADES])]
#[case::one_more_for_no_reason(
    |b: &mut Backup| _ = b.copy_machine(0, 4),
    &["Blocker replicas KubeadmControlPlane shop"],
)]
#[case::one_fewer_in_place(
    |b: &mut Backup| _ = observed(without_surge(b), "KubeadmControlPlane", 3),
    &[UPGRADES],
)]
#[case::one_fewer_after_a_restore(
    |b: &mut Backup| _ = without_surge(b),
    &["Blocker replicas KubeadmControlPlane shop", UPGRADES],
)]
#[case::k0s_upgrades_in_place(
    |b: &mut Backup| {
        let available = json!([{"type": "Available", "status": "True"}]);
        upgrading(b)
            .use_control_plane("K0sControlPlane", &["ca", "etcd", "sa", "proxy"])
            .set("K0sControlPlane", "status/conditions", available);
    },
    &[],
)]
#[case::k0s_replaces_unless_it_is_available(
    |b: &mut Backup| {
        _ = upgrading(b).use_control_plane("K0sControlPlane", &["ca", "etcd", "sa", "proxy"])
    },
    &["Risk rollout K0sControlPlane shop: would replace 1 Machine, for another spec.version"],
)]
#[case::topology(
    |b: &mut Backup| {
        _ = b
            .use_class()
            .set("Cluster", "spec/topology/version", "v2")
            .set("KubeadmControlPlane", "spec/version", "v1")
            .set("Machine shop-0", "spec/version", "v1")
    },
    &[
        ROLLS,
        "Risk rollout KubeadmControlPlane shop: its topology would replace 1 Machine, for another \
         spec.version",
    ],
)]
#[case::none_of_a_running_clusters_business(
    |b: &mut Backup| _ = rolling(b, 2, 2).release("*"),
    &[],
)]
fn a_rollout_is_a_risk_and_a_hole_a_blocker(#[case] bend: Bend, #[case] expected: &[&str]) {
    assert_problems(&Backup::bent(bend).problems(), expected);
}
