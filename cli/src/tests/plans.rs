//! What `hold`, `resume` and `discard` would write.

use capi_guard::settings::DEFAULT_RESTORE_LABEL;
use rstest::rstest;
use serde_json::{Value, json};

use super::cloud::condition;
use super::providers::{imaged, machine, pooled};
use super::support::*;
use crate::checks;
use crate::checks::problem::Problem;
use crate::graph::Graph;
use crate::graph::cluster::Clusters;
use crate::graph::selection::{Selection, Wanted};
use crate::steps::change::Write;
use crate::steps::release::{Options, Release};
use crate::steps::{self, Plan, Stage};

/// Each write of a plan, with its stage and its object.
type Writes = Vec<(Stage, String, Write)>;

fn first_writes(plan: &Plan<'_>) -> Writes {
    let steps = plan
        .stages()
        .flat_map(|(stage, steps)| steps.into_iter().map(move |step| (stage, step)));
    steps
        .map(|(stage, step)| {
            (
                stage,
                step.resource.key.short(),
                step.change.next(step.resource).unwrap(),
            )
        })
        .collect()
}

fn wanted(name: &str) -> Wanted {
    if name == "--all" {
        Wanted::Everything
    } else {
        Wanted::Named(vec![name.to_owned()])
    }
}

fn with_release<T>(graph: &Graph, name: &str, then: impl FnOnce(&Release<'_>) -> T) -> T {
    let clusters = Clusters::find(graph);
    let is_of_everything = name == "--all";
    let selection = Selection::to_change(graph, &clusters, &wanted(name)).unwrap();
    let options = Options {
        restore_label: DEFAULT_RESTORE_LABEL,
        are_named: !is_of_everything,
        is_of_everything,
        unpause: false,
        force_health_checks: false,
    };
    let unattached = if is_of_everything {
        &clusters.unattached
    } else {
        &selection.unattached
    };
    then(&Release {
        graph,
        clusters: &clusters,
        targets: &selection.clusters,
        unattached,
        options,
    })
}

fn resume(backup: &Backup, name: &str) -> (Writes, Vec<Problem>) {
    with_release(&backup.graph(), name, |release| {
        let (plan, notes) = release.plan();
        (first_writes(&plan), notes)
    })
}

fn objects_in(writes: &Writes, wanted: Stage) -> Vec<&str> {
    writes
        .iter()
        .filter(|(stage, ..)| *stage == wanted)
        .map(|(_, object, _)| object.as_str())
        .collect()
}

#[test]
fn what_can_do_the_least_harm_is_released_first() {
    let backup = Backup::bent(|b| {
        _ = b
            .use_class()
            .add_member(CORE, "MachineHealthCheck", "a", json!({}))
    });
    let mut kinds: Vec<String> = resume(&backup, "shop")
        .0
        .into_iter()
        .map(|(_, object, _)| object.split(' ').next().unwrap().to_owned())
        .collect();
    kinds.dedup();
    let expected = "ClusterClass AWSCluster Cluster KubeadmConfig Machine AWSMachine MachineSet \
        MachineDeployment KubeadmControlPlane MachineHealthCheck";
    assert_eq!(kinds.join(" "), expected);
}

#[test]
fn a_machine_with_no_server_waits_for_the_providers_confirmation() {
    let mut backup = Backup::shop_in("v1beta2");
    for object in ["Machine shop-1", "AWSMachine shop-1"] {
        backup.set(object, "spec/providerID", Value::Null);
    }
    assert_eq!(
        objects_in(&resume(&backup, "shop").0, Stage::UnsettledMachines),
        [
            "KubeadmConfig shop-1",
            "Machine shop-1",
            "AWSMachine shop-1"
        ]
    );
}

#[test]
fn what_only_its_cluster_has_stopped_is_held_until_its_turn() {
    let graph = Backup::bent(|b| _ = b.release("MachineSet shop")).graph();
    with_release(&graph, "shop", |release| {
        let (plan, _) = release.plan();
        for stage in [Stage::HoldTheRest, Stage::Sets] {
            let objects: Vec<String> = plan
                .steps(stage)
                .map(|step| step.resource.key.short())
                .collect();
            assert_eq!(objects, ["MachineSet shop"]);
        }
    });
}

#[test]
fn the_providers_old_proof_is_taken_off_and_nothing_else() {
    let other = condition("ELBAttached", "True", "");
    let both = json!([condition("InstanceReady", "True", "")[0], other[0]]);
    let backup = Backup::bent(|b| _ = b.set("AWSMachine shop-0", "status/conditions", both));
    let patch = json!({"metadata": {"resourceVersion": null}, "status": {"conditions": other}});
    assert_eq!(
        resume(&backup, "shop").0[0],
        (
            Stage::OldReports,
            "AWSMachine shop-0".to_owned(),
            Write::PatchStatus(patch)
        )
    );
}

#[test]
fn a_release_takes_off_what_a_discard_has_left() {
    const MOVED: &str = "clusterctl.cluster.x-k8s.io/delete-for-move";
    let backup =
        Backup::bent(|b| _ = b.set("AWSCluster", "metadata/annotations", json!({MOVED: ""})));
    let (_, _, Write::Patch(patch)) = &resume(&backup, "shop").0[0] else {
        panic!("the AWSCluster is not patched first");
    };
    assert_eq!(
        patch["metadata"]["annotations"].get(MOVED),
        Some(&Value::Null)
    );
}

#[rstest]
#[case::the_only_cluster("shop", |_: &mut Backup| {}, &[])]
#[case::another_is_held(
    "shop",
    |b: &mut Backup| b.add_cluster("prod", "mail", "v1beta2"),
    &["Warning left-held Namespace prod: since Cluster mail is held too"],
)]
#[case::another_is_arriving(
    "shop",
    |b: &mut Backup| _ = b.add(CORE, "MachineSet", "a", json!({"clusterName": "mail"})),
    &["Warning left-held Namespace prod"],
)]
#[case::an_unlabelled_part_has_arrived(
    "shop",
    |b: &mut Backup| _ = b.add(INFRA, "AWSCluster", "mail", json!({})),
    &[
        "Warning left-held Namespace prod",
        "Warning left-held AWSCluster mail: resume --all",
    ],
)]
#[case::all("--all", |b: &mut Backup| b.add_cluster("prod", "mail", "v1beta2"), &[])]
#[case::all_with_nothing_else_left("--all", |b: &mut Backup| _ = b.release("*"), &[])]
fn the_namespace_keeps_its_label_until_the_last_cluster(
    #[case] name: &str,
    #[case] bend: Bend,
    #[case] notes: &[&str],
) {
    let mut backup = Backup::bent(bend);
    let (writes, found) = resume(
        backup.set(
            "Namespace prod",
            "metadata/labels/capi-guard~1restore-mode",
            "true",
        ),
        name,
    );
    assert_problems(&found, notes);
    assert_eq!(
        objects_in(&writes, Stage::Labels) == ["Namespace prod"],
        notes.is_empty()
    );
}

#[rstest]
#[case::pool(
    |b: &mut Backup| _ = pooled(b, "192.0.2.1"),
    "PooledRemoteMachine entry",
    json!({"reserved": true, "machineRef": {"name": "a", "namespace": "prod"}}),
)]
#[case::boot_state(
    |b: &mut Backup| _ = imaged(b),
    "HCloudMachine a",
    json!({"bootState": "OperatingSystemRunning"}),
)]
fn certain_status_is_written_before_anything_is_released(
    #[case] bend: Bend,
    #[case] object: &str,
    #[case] status: Value,
) {
    let patch = json!({"metadata": {"resourceVersion": null}, "status": status});
    assert_eq!(
        resume(&Backup::bent(bend), "shop").0[0],
        (Stage::Status, object.to_owned(), Write::PatchStatus(patch))
    );
}

#[rstest]
#[case::rke2("RKE2ControlPlane", &["Secret shop-kubeconfig", "Machine shop-0"])]
#[case::kubeadm_adopts_by_itself("KubeadmControlPlane", &[])]
fn a_control_plane_that_never_adopts_is_given_its_machines(
    #[case] kind: &str,
    #[case] adopted: &[&str],
) {
    let writes = resume(
        &Backup::bent(|b| _ = b.use_control_plane(kind, &[])),
        "shop",
    )
    .0;
    assert_eq!(objects_in(&writes, Stage::Owners), adopted);
    for (_, _, write) in writes.iter().filter(|(stage, ..)| *stage == Stage::Owners) {
        let Write::Patch(patch) = write else {
            panic!("{write:?}")
        };
        let owner = &patch["metadata"]["ownerReferences"][0];
        assert_eq!(
            (&owner["uid"], &owner["controller"]),
            (&json!("RKE2ControlPlane shop"), &json!(true))
        );
    }
}

#[rstest]
#[case::lost(|_: &mut Backup| {}, true)]
#[case::restored(
    |b: &mut Backup| _ = b.set("KubeadmConfig shop-0", "status/dataSecretName", "shop-0"),
    false,
)]
#[case::owned(|b: &mut Backup| _ = b.own("Machine shop-0", "KubeadmControlPlane", "shop"), false)]
#[case::no_secret(|b: &mut Backup| _ = b.remove("Secret shop-0"), false)]
#[case::no_data_yet(
    |b: &mut Backup| {
        _ = b.set(
            "Machine shop-0",
            "spec/bootstrap/dataSecretName",
            Value::Null,
        )
    },
    false,
)]
fn a_config_names_its_secret_before_its_machine_is_adopted(
    #[case] bend: fn(&mut Backup),
    #[case] is_written: bool,
) {
    let backup = Backup::bent(|b| {
        for name in ["shop-0", "shop-1"] {
            b.set(
                &format!("Machine {name}"),
                "spec/bootstrap/dataSecretName",
                name,
            )
            .add_member("v1", "Secret", name, Value::Null);
        }
        bend(b);
    });
    let mut writes = resume(&backup, "shop").0;
    writes.retain(|(stage, ..)| *stage == Stage::Status);
    assert_eq!(
        objects_in(&writes, Stage::Status),
        Vec::from_iter(is_written.then_some("KubeadmConfig shop-0"))
    );
    for (_, _, write) in writes {
        let Write::PatchStatus(patch) = write else {
            panic!("{write:?}")
        };
        assert_eq!(patch["status"], json!({"dataSecretName": "shop-0"}));
    }
}

#[rstest]
#[case::of_this_cluster("shop", "shop", &["Fatal still-held MachineSet late"])]
#[case::of_another("shop", "mail", &[])]
#[case::of_any("--all", "mail", &["Fatal still-held MachineSet late"])]
fn what_came_late_is_not_passed_over(
    #[case] name: &str,
    #[case] cluster: &str,
    #[case] expected: &[&str],
) {
    let mut after = Backup::bent(|b| {
        _ = b
            .release("*")
            .add(CORE, "MachineSet", "late", json!({"clusterName": cluster}))
    });
    let after = after
        .set(
            "MachineSet late",
            "metadata/labels/capi-guard~1held",
            "true",
        )
        .graph();
    assert_problems(
        &with_release(&Backup::bent(|_| {}).graph(), name, |release| {
            release.still_held(&after, &[].into())
        }),
        expected,
    );
}

#[rstest]
#[case::one_of_two("shop", false)]
#[case::both("--all", true)]
fn a_class_is_held_only_with_its_last_cluster(#[case] name: &str, #[case] is_held: bool) {
    let mut backup = Backup::bent(|b| {
        b.use_class()
            .release("*")
            .add_cluster("prod", "mail", "v1beta2")
    });
    let graph = backup
        .set("Cluster mail", "spec/topology/classRef/name", "standard")
        .graph();
    let all = Clusters::find(&graph);
    let writes = first_writes(&steps::hold::plan(
        &graph,
        &all,
        &Selection::select(&graph, &all, &wanted(name))
            .unwrap()
            .clusters,
    ));
    assert_eq!(writes[0].0, Stage::HoldClusters);
    assert_eq!(
        objects_in(&writes, Stage::HoldTheRest).contains(&"ClusterClass standard"),
        is_held
    );
}

fn discard(backup: &Backup) -> (Writes, Vec<Problem>) {
    let graph = backup.graph();
    let all = Clusters::find(&graph);
    let records = steps::discard::records(
        &all,
        &Selection::select(&graph, &all, &wanted("shop")).unwrap(),
    );
    (
        first_writes(&steps::discard::plan(&graph, &records)),
        checks::discard::problems(records.iter().copied()),
    )
}

#[test]
fn discard_frees_the_secrets_first_and_drops_the_cluster_last() {
    let backup = Backup::bent(|b| {
        b.use_class()
            .own("Secret shop-ca", "KubeadmControlPlane", "shop")
            .add_cluster("prod", "mail", "v1beta2")
    });
    let (writes, problems) = discard(&backup);
    assert_problems(&problems, &[]);
    assert_eq!(objects_in(&writes, Stage::KeepSecrets), ["Secret shop-ca"]);
    assert_eq!(
        (writes.len(), writes.last().unwrap().1.as_str()),
        (1 + 14, "Cluster shop")
    );
    assert!(writes.iter().all(|(_, object, write)| {
        !["mail", "Template", "ClusterClass"]
            .iter()
            .any(|kept| object.contains(kept))
            && *write != Write::Delete
    }));
}

#[rstest]
#[case::running_part(
    |b: &mut Backup| _ = b.release("AWSMachine shop-1"),
    "Fatal not-held AWSMachine shop-1",
)]
#[case::no_pause(
    |b: &mut Backup| _ = machine(b, INFRA, "MetalMachine", json!({})),
    "Blocker unpausable MetalMachine a",
)]
fn discard_refuses_what_could_touch_a_server(#[case] bend: Bend, #[case] expected: &str) {
    assert_problems(&discard(&Backup::bent(bend)).1, &[expected]);
}
