//! The `cloud-provider` rule.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

fn control_plane(machines: &str, config: Value) -> Value {
    let template = json!({
        "spec": {
            "infrastructureRef": {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": machines},
        },
    });
    object(
        "controlplane.cluster.x-k8s.io/v1beta2",
        "KubeadmControlPlane",
        json!({"machineTemplate": template, "kubeadmConfigSpec": config}),
    )
}

fn kubelets(init: Value, join: Value) -> Value {
    let section = |arguments| json!({"nodeRegistration": {"kubeletExtraArgs": arguments}});
    json!({"initConfiguration": section(init), "joinConfiguration": section(join)})
}

fn external() -> Value {
    json!({"cloud-provider": "external"})
}

#[rstest]
#[case::no_config(json!(null), "initConfiguration")]
#[case::id_for_the_first_only(
    kubelets(json!({"provider-id": "x"}), json!({})),
    "joinConfiguration",
)]
#[case::first_machine_only(
    kubelets(external(), json!([{"name": "v", "value": "2"}])),
    "joinConfiguration",
)]
#[crate::test]
fn a_kubelet_without_the_flag_is_reported(#[case] config: Value, #[case] section: &str) {
    let path = format!("spec.kubeadmConfigSpec.{section}.nodeRegistration.kubeletExtraArgs");
    let object = control_plane("AWSMachineTemplate", config);
    create(&object)
        .send()
        .assert_warned(&path, "add cloud-provider: external");
    create(&object)
        .settings(json!({"rules": {"cloud-provider": "deny"}}))
        .send()
        .assert_denied(&path, "for AWSMachine,");
    update(&object, &object).send().assert_silent();
}

#[rstest]
#[case::both_spellings(
    "AWSMachineTemplate",
    kubelets(
        external(),
        json!([{"name": "cloud-provider", "value": "external"}]),
    ),
)]
#[case::id_given(
    "OpenStackMachineTemplate",
    kubelets(
        json!({"provider-id": "x"}),
        json!([{"name": "provider-id"}]),
    ),
)]
#[case::id_set_by_a_script(
    "AWSMachineTemplate",
    json!({"files": [{"content": "a \"b\"\nproviderID: $ID"}]}),
)]
#[case::provider_sets_it("DockerMachineTemplate", json!({}))]
#[crate::test]
fn a_node_that_gets_its_id_passes(#[case] machines: &str, #[case] config: Value) {
    create(&control_plane(machines, config))
        .send()
        .assert_silent();
}

#[crate::test]
fn an_in_tree_provider_counts_on_the_versions_that_had_it() {
    let in_tree = json!({"cloud-provider": "aws"});
    let mut old = control_plane("AWSMachineTemplate", kubelets(in_tree.clone(), in_tree));
    old["spec"]["version"] = json!("v1.26.9");
    create(&old).send().assert_silent();
    let mut new = old.clone();
    new["spec"]["version"] = json!("v1.27.0");
    let path = "spec.kubeadmConfigSpec.initConfiguration.nodeRegistration.kubeletExtraArgs";
    update(&old, &new)
        .send()
        .assert_warned(path, "add cloud-provider: external");
}

#[crate::test]
fn a_provider_that_is_set_is_never_called_unset() {
    let in_tree = control_plane(
        "AWSMachineTemplate",
        kubelets(json!({"cloud-provider": "aws"}), external()),
    );
    create(&in_tree).send().assert_silent();
    create(&with(in_tree, "spec.version", json!("v1.30.0")))
        .send()
        .assert_warned(
            "spec.kubeadmConfigSpec.init",
            "lacks the cloud provider that is set",
        );
}
