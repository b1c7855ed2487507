//! The `rollout` rule.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

fn template(name: &str) -> Value {
    json!({"apiVersion": INFRA, "kind": "Metal3MachineTemplate", "name": name})
}

fn deployment() -> Value {
    let bootstrap = json!({
        "configRef": {"apiVersion": BOOTSTRAP, "kind": "KubeadmConfigTemplate", "name": "a"},
    });
    let machine =
        json!({"version": "v1.33.1", "infrastructureRef": template("a"), "bootstrap": bootstrap});
    protected(object(
        CORE,
        "MachineDeployment",
        json!({"replicas": 3, "template": {"spec": machine}}),
    ))
}

fn control_plane(kind: &str) -> Value {
    let spec = json!({
        "replicas": 3,
        "version": "v1.33.1",
        "machineTemplate": {"infrastructureRef": template("a")},
    });
    protected(object(CONTROL_PLANE, kind, spec))
}

fn classy() -> Value {
    let deferred = json!({"annotations": {"topology.cluster.x-k8s.io/defer-upgrade": ""}});
    let workers = json!({
        "machineDeployments": [
            {"name": "web", "replicas": 6},
            {"name": "late", "replicas": 2, "metadata": deferred},
        ],
    });
    protected(object(
        CORE,
        "Cluster",
        json!({
            "topology": {"version": "v1.33.1", "controlPlane": {"replicas": 3}, "workers": workers},
        }),
    ))
}

#[rstest]
#[case(
    deployment(),
    "spec.template.spec.version",
    json!("v1.33.2"),
    "spec.template.spec.version",
    3,
)]
#[case(
    deployment(),
    "spec.template.spec.failureDomain",
    json!("b"),
    "spec.template.spec.failureDomain",
    3,
)]
#[case(
    deployment(),
    "spec.template.spec.infrastructureRef.name",
    json!("b"),
    "spec.template.spec.infrastructureRef",
    3,
)]
#[case(
    deployment(),
    "spec.template.spec.bootstrap.configRef.name",
    json!("b"),
    "spec.template.spec.bootstrap",
    3,
)]
#[case(deployment(), "spec.rolloutAfter", json!("2026-01-01T00:00:00Z"), "spec.rolloutAfter", 3)]
#[case(deployment(), "spec.rollout.after", json!("2026-01-01T00:00:00Z"), "spec.rollout.after", 3)]
#[case(control_plane("KubeadmControlPlane"), "spec.version", json!("v1.34.0"), "spec.version", 3)]
#[case(
    control_plane("KubeadmControlPlane"),
    "spec.machineTemplate",
    json!({"spec": {"infrastructureRef": template("b")}}),
    "spec.machineTemplate.spec.infrastructureRef",
    3,
)]
#[case(
    control_plane("KubeadmControlPlane"),
    "spec.kubeadmConfigSpec.users",
    json!([{"name": "ops"}]),
    "spec.kubeadmConfigSpec: changing users",
    3,
)]
#[case(
    control_plane("KubeadmControlPlane"),
    "spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.taints",
    json!([]),
    "spec.kubeadmConfigSpec: changing joinConfiguration",
    3,
)]
#[case(
    control_plane("RKE2ControlPlane"),
    "spec.serverConfig.cni",
    json!("cilium"),
    "spec.serverConfig: changing cni",
    3,
)]
#[case(
    control_plane("RKE2ControlPlane"),
    "spec.preRKE2Commands",
    json!(["true"]),
    "spec.preRKE2Commands",
    3,
)]
#[case(
    control_plane("KThreesControlPlane"),
    "spec.kthreesConfigSpec.agentConfig.nodeName",
    json!("a"),
    "spec.kthreesConfigSpec",
    3,
)]
#[case(
    control_plane("K0sControlPlane"),
    "spec.k0sConfigSpec.args",
    json!(["--debug"]),
    "spec.k0sConfigSpec",
    3,
)]
#[case(
    with(
        control_plane("K0sControlPlane"),
        "spec.updateStrategy",
        json!("Recreate"),
    ),
    "spec.version",
    json!("v1.34.0"),
    "spec.version",
    3,
)]
#[case(classy(), "spec.topology.version", json!("v1.34.0"), "spec.topology.version", 9)]
#[case(
    classy(),
    "spec.topology.workers.machineDeployments.0.failureDomain",
    json!("b"),
    "spec.topology.workers.machineDeployments[0].failureDomain",
    6,
)]
#[case(
    classy(),
    "spec.topology.controlPlane.rollout.after",
    json!("2026-01-01T00:00:00Z"),
    "spec.topology.controlPlane.rollout.after",
    3,
)]
#[crate::test]
fn a_replacement_is_named_and_counted(
    #[case] old: Value,
    #[case] path: &str,
    #[case] value: Value,
    #[case] start: &str,
    #[case] count: u32,
) {
    let new = with(old.clone(), path, value);
    update(&old, &new)
        .send()
        .assert_warned(start, &format!("up to {count} machines"));
    update(&old, &new).by(CAPI).send().assert_silent();
    update(
        &old,
        &annotated(new.clone(), "capi-guard/approved", "OPS-1"),
    )
    .send()
    .assert_silent();
    update(&without(old, "/metadata/labels"), &new)
        .send()
        .assert_silent();
}

#[rstest]
#[case(deployment(), "spec.template.spec.version", json!("1.33.1"))]
#[case(
    deployment(),
    "spec.template.spec.infrastructureRef.apiVersion",
    json!("infrastructure.cluster.x-k8s.io/v1beta2"),
)]
#[case(deployment(), "spec.template.metadata.labels.tier", json!("web"))]
#[case(
    with(deployment(), "spec.replicas", json!(0)),
    "spec.template.spec.version",
    json!("v1.34.0"),
)]
#[case(
    with(deployment(), "spec.strategy.type", json!("OnDelete")),
    "spec.template.spec.version",
    json!("v1.34.0"),
)]
#[case(
    with(deployment(), "kind", json!("MachinePool")),
    "spec.template.spec.version",
    json!("v1.34.0"),
)]
#[case(
    with(
        deployment(),
        "spec.rolloutAfter",
        json!("2026-01-01T00:00:00Z"),
    ),
    "spec.rolloutAfter",
    Value::Null,
)]
#[case(
    control_plane("KubeadmControlPlane"),
    "spec.kubeadmConfigSpec.clusterConfiguration.dns.imageTag",
    json!("v1"),
)]
#[case(
    control_plane("KubeadmControlPlane"),
    "spec.kubeadmConfigSpec.joinConfiguration.discovery.file",
    json!({"kubeConfigPath": "a"}),
)]
#[case(
    control_plane("KubeadmControlPlane"),
    "spec.kubeadmConfigSpec",
    json!({"format": "cloud-config", "files": [], "ntp": {}}),
)]
#[case(control_plane("KubeadmControlPlane"), "spec.machineTemplate.nodeDrainTimeout", json!("5m"))]
#[case(control_plane("KThreesControlPlane"), "spec.kthreesConfigSpec.version", json!("v1.34.0"))]
#[case(control_plane("K0sControlPlane"), "spec.version", json!("v1.34.0"))]
#[case(
    control_plane("K0sControlPlane"),
    "spec.k0sConfigSpec.k0s.spec.telemetry.enabled",
    json!(false),
)]
#[case(
    without(
        control_plane("K0smotronControlPlane"),
        "/spec/machineTemplate",
    ),
    "spec.version",
    json!("v1.34.0"),
)]
#[case(classy(), "spec.topology.variables", json!([{"name": "image", "value": "b"}]))]
#[crate::test]
fn other_changes_pass_in_silence(#[case] old: Value, #[case] path: &str, #[case] value: Value) {
    update(&old, &with(old.clone(), path, value))
        .send()
        .assert_silent();
}

#[crate::test]
fn machines_that_are_new_or_go_anyway_are_not_counted() {
    let upgraded = |replicas| {
        with(
            with(deployment(), "spec.template.spec.version", json!("v1.34.0")),
            "spec.replicas",
            json!(replicas),
        )
    };
    update(&deployment(), &upgraded(5))
        .send()
        .assert_warned("spec.template", "up to 3 machines");
    update(&deployment(), &upgraded(2))
        .send()
        .assert_warned("spec.template", "up to 2 machines");
}

#[rstest]
#[case::edited(json!({"observedGeneration": 2, "replicas": 5, "upToDateReplicas": 2}), Some(3))]
#[case::edited_in_v1beta1(json!({"observedGeneration": 2, "replicas": 5}), Some(5))]
#[case::not_counted(json!({"observedGeneration": 1, "replicas": 5, "updatedReplicas": 5}), Some(5))]
#[case::not_edited(json!({"observedGeneration": 2, "replicas": 5, "updatedReplicas": 5}), None)]
#[crate::test]
fn a_rollout_that_waited_starts_when_the_wait_ends(
    #[values(("paused", json!(true)), ("strategy", json!({"type": "OnDelete"})))] wait: (
        &str,
        Value,
    ),
    #[case] status: Value,
    #[case] machines: Option<u32>,
) {
    let (field, value) = wait;
    let mut running = protected(object(CORE, "MachineDeployment", json!({"replicas": 5})));
    running["metadata"]["generation"] = json!(2);
    let mut waiting = with(running.clone(), "status", status);
    waiting["spec"][field] = value;
    let verdict = update(&waiting, &running).send();
    match machines {
        Some(count) => verdict.assert_warned(
            &format!("spec.{field}: "),
            &format!("up to {count} machines"),
        ),
        None => verdict.assert_silent(),
    }
}
