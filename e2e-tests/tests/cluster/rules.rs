//! Each denial and warning, as kubectl prints it.

use rstest::rstest;
use serde_json::{Value, json};

use crate::*;

const DENIED: &str =
    "admission webhook \"clusterwide-capi-guard.kubewarden.admission\" denied the request: ";

#[test]
fn the_bad_examples_are_denied_and_only_warned_about_in_a_restore() {
    let Some(terminal) = terminal("prod") else {
        return;
    };
    for (example, message) in [
        (
            "duplicate-refs",
            "spec.infrastructure.ref: AWSManagedControlPlaneTemplate is also the control plane",
        ),
        (
            "provider-id",
            "spec.providerID: \"aws://eu-west-1a/i-0a1b2c3d4e5f60718\" is not a form that \
             AWSMachine writes",
        ),
    ] {
        let file = format!("-f examples/{example}.yaml");
        let denial = format!("{DENIED}{message}");
        terminal
            .kubectl(&format!("apply {file} --dry-run=server"))
            .unwrap()
            .assert(1, &[&denial]);
        terminal
            .kubectl(&format!("apply {file}"))
            .unwrap()
            .assert(1, &["Error from server", &denial]);
        terminal
            .kubectl(&format!("get {file}"))
            .unwrap()
            .assert(1, &["not found"]);

        terminal
            .kubectl(&format!("create {file} {AS_VELERO}"))
            .unwrap()
            .assert(0, &[&format!("Warning: {message}")]);
        // The bad value is now stored, and stands in the way of nothing.
        terminal
            .kubectl(&format!("label {file} capi-guard/held=false --overwrite"))
            .unwrap()
            .assert_silent();
        terminal
            .kubectl(&format!("delete {file}"))
            .unwrap()
            .assert_silent();
    }
}

#[rstest]
#[case::externally_managed(
    "externally-managed", INFRA, "AWSCluster",
    json!({"metadata": {"annotations": {"cluster.x-k8s.io/managed-by": "terraform"}}}),
    "metadata.annotations[cluster.x-k8s.io/managed-by]: the provider will build nothing"
)]
#[case::cloud_provider(
    "cloud-provider",
    CONTROL_PLANE,
    "KubeadmControlPlane",
    json!({
        "spec": {
            "machineTemplate": {"spec": {"infrastructureRef": {"kind": "AWSMachineTemplate"}}},
        },
    }),
    "spec.kubeadmConfigSpec.initConfiguration.nodeRegistration.kubeletExtraArgs: no cloud provider",
)]
#[case::machine_selector(
    "machine-selector", CORE, "MachineDeployment",
    json!({"spec": {"selector": {"matchLabels": {"cluster.x-k8s.io/cluster-name": "a"}}}}),
    "spec.selector.matchLabels: selects on the cluster name alone"
)]
#[case::ineffective_pause(
    "ineffective-pause", CORE, "Cluster",
    json!({"metadata": {"annotations": {PAUSED: ""}}}),
    "metadata.annotations[cluster.x-k8s.io/paused]: pauses the Cluster object alone"
)]
fn a_stall_is_warned_about(
    #[case] rule: &str,
    #[case] api_version: &str,
    #[case] kind: &str,
    #[case] fields: Value,
    #[case] warning: &str,
) {
    let Some(terminal) = terminal(rule) else {
        return;
    };
    let mut manifest = object(&terminal, api_version, kind, "a", json!({}));
    json_patch::merge(&mut manifest, &fields);
    let printed = terminal.kubectl_with("apply -f -", &manifest).unwrap();
    printed.assert(
        0,
        &[
            &format!("Warning: {warning}"),
            &format!("[{rule}]\n"),
            "created",
        ],
    );
}
