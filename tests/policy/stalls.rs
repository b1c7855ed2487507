//! The rules for mistakes with which a cluster stalls or runs away.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

const MANAGED_BY: &str = "cluster.x-k8s.io/managed-by";
const PAUSED: &str = "cluster.x-k8s.io/paused";
const CLUSTER_NAME: &str = "cluster.x-k8s.io/cluster-name";
const SET_NAME: &str = "cluster.x-k8s.io/set-name";

fn selecting(kind: &str, selector: Value) -> Value {
    object(CORE, kind, json!({"selector": selector}))
}

fn bare(api_version: &str, kind: &str) -> Value {
    object(api_version, kind, json!({}))
}

#[rstest]
#[case::managed_by(
    annotated(bare(INFRA, "AWSCluster"), MANAGED_BY, ""),
    "externally-managed",
    "metadata.annotations[cluster.x-k8s.io/managed-by]",
    "wait until another party marks it ready"
)]
#[case::managed_by_k0smotron(
    annotated(bare(INFRA, "OpenStackCluster"), MANAGED_BY, "k0smotron"),
    "externally-managed",
    "metadata.annotations[cluster.x-k8s.io/managed-by]",
    "recent k0smotron sets readiness itself"
)]
#[case::cluster_name_alone(
    selecting(
        "MachineDeployment",
        json!({"matchLabels": {CLUSTER_NAME: "a"}}),
    ),
    "machine-selector",
    "spec.selector.matchLabels",
    "add cluster.x-k8s.io/deployment-name",
)]
#[case::another_sets_name(
    selecting("MachineSet", json!({"matchLabels": {SET_NAME: "b"}})),
    "machine-selector",
    "spec.selector.matchLabels[cluster.x-k8s.io/set-name]",
    "use \"a\"",
)]
#[case::selector_is_a_list(
    selecting("MachineDeployment", json!([])),
    "machine-selector",
    "spec.selector",
    "make it a mapping",
)]
#[case::annotation_alone(
    annotated(bare(CORE, "Cluster"), PAUSED, "true"),
    "ineffective-pause",
    "metadata.annotations[cluster.x-k8s.io/paused]",
    "set spec.paused: true"
)]
#[case::paused_false(
    annotated(bare(CORE, "Machine"), PAUSED, "false"),
    "ineffective-pause",
    "metadata.annotations[cluster.x-k8s.io/paused]",
    "remove the annotation"
)]
#[crate::test]
fn a_stall_warns_once_and_can_be_denied_or_ignored(
    #[case] object: Value,
    #[case] rule: &str,
    #[case] path: &str,
    #[case] reason: &str,
) {
    create(&object)
        .send()
        .assert_warned(&format!("{path}: "), reason);
    create(&object)
        .settings(json!({"rules": {rule: "deny"}}))
        .send()
        .assert_denied(path, &format!("[{rule}]"));
    create(&object)
        .settings(json!({"rules": {rule: "ignore", "runaway": "ignore"}}))
        .send()
        .assert_silent();
    update(&object, &object)
        .settings(json!({"rules": {rule: "deny"}}))
        .send()
        .assert_silent();
}

#[rstest]
#[case::managed_by_on_a_core_cluster(annotated(bare(CORE, "Cluster"), MANAGED_BY, "x"))]
#[case::managed_by_on_a_machine(annotated(bare(INFRA, "AWSMachine"), MANAGED_BY, "x"))]
#[case::null_selector(selecting("MachineDeployment", json!({"matchLabels": null})))]
#[case::second_label(selecting(
    "MachineDeployment",
    json!({"matchLabels": {CLUSTER_NAME: "a", "pool": "1"}}),
))]
#[case::expression(selecting(
    "MachineDeployment",
    json!({"matchLabels": {CLUSTER_NAME: "a"}, "matchExpressions": [{}]}),
))]
#[case::own_set_name(selecting("MachineSet", json!({"matchLabels": {SET_NAME: "a"}})))]
#[case::generated_set_name(without(
    selecting("MachineSet", json!({"matchLabels": {SET_NAME: "b"}})),
    "/metadata/name",
))]
#[case::paused_both_ways(annotated(object(CORE, "Cluster", json!({"paused": true})), PAUSED, ""))]
#[case::paused_machine(annotated(bare(CORE, "Machine"), PAUSED, "true"))]
#[crate::test]
fn look_alikes_pass(#[case] object: Value) {
    create(&object).send().assert_silent();
}

#[crate::test]
fn a_new_manager_is_no_new_finding() {
    let by = |manager| annotated(bare(INFRA, "AWSCluster"), MANAGED_BY, manager);
    update(&by("a"), &by("b")).send().assert_silent();
}

#[rstest]
#[case("KubevirtCluster", "kamaji", json!({}), true)]
#[case("KubevirtCluster", "other", json!({}), false)]
#[case("AWSCluster", "kamaji", json!({}), false)]
#[case("AWSCluster", "k0smotron", json!({"network": {"vpc": {"id": "vpc-1"}}}), true)]
#[case("AWSCluster", "k0smotron", json!({"network": {"vpc": {"id": ""}}}), false)]
#[case("AWSCluster", "other", json!({"network": {"vpc": {"id": "vpc-1"}}}), false)]
#[crate::test]
fn managed_by_is_no_fault_where_all_is_taken_care_of(
    #[case] kind: &str,
    #[case] manager: &str,
    #[case] spec: Value,
    #[case] is_silent: bool,
) {
    let cluster = annotated(
        object(INFRA, kind, spec),
        "cluster.x-k8s.io/managed-by",
        manager,
    );
    assert_eq!(create(&cluster).send().warnings.is_empty(), is_silent);
}
