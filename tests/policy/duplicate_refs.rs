//! The `duplicate-refs` rule.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

fn template(kind: &str, name: &str) -> Value {
    json!({"apiVersion": INFRA, "kind": format!("{kind}Template"), "name": name})
}

fn worker(name: &str, machine: Value, bootstrap: Value) -> Value {
    json!({
        "class": name,
        "template": {"infrastructure": {"ref": machine}, "bootstrap": {"ref": bootstrap}},
    })
}

/// A sound class that shares its machine and bootstrap templates, as real ones do.
fn class() -> Value {
    let shared = |name| worker(name, template("Machine", "m"), template("Config", "c"));
    let spec = json!({
        "infrastructure": {"ref": template("Cluster", "a")},
        "controlPlane": {
            "ref": template("ControlPlane", "a"),
            "machineInfrastructure": {"ref": template("Machine", "m")},
        },
        "workers": {
            "machineDeployments": [shared("one"), shared("two")],
            "machinePools": [shared("one")],
        },
    });
    object(CORE, "ClusterClass", spec)
}

fn class_with(pointer: &str, value: Value) -> Value {
    let mut class = class();
    *class.pointer_mut(pointer).unwrap() = value;
    class
}

#[crate::test]
fn sharing_within_a_role_passes_unless_strict() {
    create(&class()).send().assert_silent();
    let verdict = create(&class())
        .settings(json!({"duplicateRefs": {"strict": true}}))
        .send();
    verdict.assert_denied(
        "spec.workers.machineDeployments[0].template.infrastructure.ref",
        "duplicateRefs.strict",
    );
    assert_eq!(verdict.message.matches("[duplicate-refs]").count(), 5);
}

#[rstest]
#[case::v1alpha4("v1alpha4", "ref")]
#[case::v1beta1("v1beta1", "ref")]
#[case::v1beta2("v1beta2", "templateRef")]
#[crate::test]
fn one_kind_as_control_plane_and_infrastructure_is_denied(
    #[case] version: &str,
    #[case] key: &str,
) {
    let eks = |version: &str, name: &str| {
        json!({
            key: {
                "apiVersion": format!("controlplane.cluster.x-k8s.io/{version}"),
                "kind": "AWSManagedControlPlaneTemplate",
                "name": name,
            }
        })
    };
    for (other_version, other_name) in [("v1beta1", "a"), ("v1beta2", "b")] {
        let spec = json!({
            "controlPlane": eks("v1beta1", "a"),
            "infrastructure": eks(other_version, other_name),
        });
        assert_eq!(
            create(&object(
                &format!("cluster.x-k8s.io/{version}"),
                "ClusterClass",
                spec
            ))
            .send()
            .message,
            format!(
                "spec.infrastructure.{key}: AWSManagedControlPlaneTemplate is also the control \
                 plane (spec.controlPlane.{key}), so each cluster would get two; use an \
                 infrastructure cluster template here [duplicate-refs]"
            )
        );
    }
}

#[rstest]
#[case::machine_as_bootstrap(
    "/spec/workers/machinePools/0/template/bootstrap/ref",
    template("Machine", "m"),
    "spec.workers.machinePools[0].template.bootstrap.ref",
    "is also the machine infrastructure (spec.controlPlane.machineInfrastructure.ref)"
)]
#[case::cluster_as_machine(
    "/spec/controlPlane/machineInfrastructure/ref",
    template("Cluster", "a"),
    "spec.controlPlane.machineInfrastructure.ref",
    "is also the cluster infrastructure"
)]
#[case::v1beta1_remediation(
    "/spec/workers/machineDeployments/1",
    json!({"machineHealthCheck": {"remediationTemplate": template("Config", "c")}}),
    "spec.workers.machineDeployments[1].machineHealthCheck.remediationTemplate",
    "use a remediation template",
)]
#[case::v1beta2_remediation(
    "/spec/workers/machineDeployments/1",
    json!({"healthCheck": {"remediation": {"templateRef": template("Config", "c")}}}),
    "spec.workers.machineDeployments[1].healthCheck.remediation.templateRef",
    "is also the bootstrap config",
)]
#[case::v1beta2_worker(
    "/spec/workers/machineDeployments/1",
    json!({"bootstrap": {"templateRef": template("Machine", "m")}}),
    "spec.workers.machineDeployments[1].bootstrap.templateRef",
    "use a bootstrap config template",
)]
#[case::class_name_twice(
    "/spec/workers/machineDeployments/1/class",
    json!("one"),
    "spec.workers.machineDeployments[1].class",
    "is also the name of spec.workers.machineDeployments[0]",
)]
#[case::ref_is_a_string(
    "/spec/infrastructure/ref",
    json!("a"),
    "spec.infrastructure.ref",
    "is a string",
)]
#[case::kind_is_a_number(
    "/spec/controlPlane/ref/kind",
    json!(1),
    "spec.controlPlane.ref.kind",
    "make it a string",
)]
#[case::control_plane_is_a_list(
    "/spec/controlPlane",
    json!([]),
    "spec.controlPlane",
    "make it a mapping",
)]
#[case::workers_are_a_string("/spec/workers", json!("x"), "spec.workers", "make it a mapping")]
#[case::pools_are_a_mapping(
    "/spec/workers/machinePools",
    json!({}),
    "spec.workers.machinePools",
    "make it a list",
)]
#[case::spec_is_a_number("/spec", json!(1), "spec", "make it a mapping")]
#[crate::test]
fn a_mistake_is_one_finding_at_its_path(
    #[case] pointer: &str,
    #[case] value: Value,
    #[case] path: &str,
    #[case] reason: &str,
) {
    let verdict = create(&class_with(pointer, value)).send();
    verdict.assert_denied(path, reason);
    assert_eq!(
        verdict.message.matches("[duplicate-refs]").count(),
        1,
        "{}",
        verdict.message
    );
}

#[rstest]
#[case::same_kind_in_another_group(class_with(
    "/spec/infrastructure/ref",
    json!({"apiVersion": "x.io/v1", "kind": "ControlPlaneTemplate", "name": "a"}),
))]
#[case::no_spec(class_with("/spec", json!(null)))]
#[case::plain_cluster(object(
    CORE,
    "Cluster",
    json!({"controlPlaneRef": template("A", "a"), "infrastructureRef": template("A", "a")}),
))]
#[case::another_projects_kind(object("example.io/v1", "ClusterClass", json!(1)))]
#[crate::test]
fn look_alikes_pass(#[case] object: Value) {
    create(&object).send().assert_silent();
}

#[crate::test]
fn an_update_is_judged_on_what_it_brings_in() {
    let bad = class_with(
        "/spec/workers/machineDeployments/0/template/bootstrap/ref",
        template("Machine", "m"),
    );
    update(&class(), &bad).send().assert_denied(
        "spec.workers.machineDeployments[0].template.bootstrap.ref",
        "is also",
    );

    let mut reordered = bad.clone();
    reordered["spec"]["workers"]["machineDeployments"]
        .as_array_mut()
        .unwrap()
        .reverse();
    update(&bad, &reordered).send().assert_silent();

    let mut worse = bad.clone();
    worse["spec"]["workers"]["machinePools"][0]["template"]["bootstrap"]["ref"] =
        template("Machine", "m");
    update(&bad, &worse).send().assert_denied(
        "spec.workers.machinePools[0].template.bootstrap.ref",
        "is also",
    );
}

#[crate::test]
fn a_restore_tool_is_warned_but_a_label_weakens_nothing() {
    let bad = class_with("/spec/infrastructure/ref", template("ControlPlane", "a"));
    let restored = create(&bad).by_velero().send();
    assert!(
        restored.accepted
            && restored
                .warnings
                .iter()
                .any(|warning| warning.ends_with("[duplicate-refs]"))
    );
    create(&labelled(bad, "capi-guard/restore-mode", "true"))
        .send()
        .assert_denied("spec.infrastructure.ref", "two");
}
