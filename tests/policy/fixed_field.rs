//! The `fixed-field` rule.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

fn running() -> Value {
    let spec = json!({
        "controlPlaneEndpoint": {"host": "api.example.com", "port": 6443},
        "controlPlaneRef": {"apiVersion": CONTROL_PLANE, "kind": "KubeadmControlPlane", "name": "a"},
        "infrastructureRef": {"apiVersion": INFRA, "kind": "AWSCluster", "name": "a"},
        "clusterNetwork": {"pods": {"cidrBlocks": ["10.1.0.0/16"]}},
    });
    let initialized =
        json!({"conditions": [{"type": "ControlPlaneInitialized", "status": "True"}]});
    with(
        protected(object(CORE, "Cluster", spec)),
        "status",
        initialized,
    )
}

fn denying(request: Request) -> Verdict {
    request
        .settings(json!({"rules": {"fixed-field": "deny"}}))
        .send()
}

#[rstest]
#[case("spec.controlPlaneEndpoint.host", json!("other.example.com"))]
#[case("spec.controlPlaneEndpoint.port", json!(443))]
#[case("spec.controlPlaneRef.name", json!("b"))]
#[case("spec.infrastructureRef.kind", json!("AzureCluster"))]
#[case("spec.clusterNetwork.pods.cidrBlocks", json!(["10.2.0.0/16"]))]
#[crate::test]
fn a_running_cluster_keeps_what_it_was_built_with(#[case] field: &str, #[case] value: Value) {
    let old = running();
    let new = without(with(running(), field, value), "/status");
    assert!(
        denying(update(&old, &new))
            .message
            .ends_with("[fixed-field]")
    );
    assert!(update(&old, &new).send().accepted);

    denying(update(&old, &new).by(CAPI)).assert_silent();
    denying(update(
        &old,
        &annotated(new.clone(), "capi-guard/approved", "1"),
    ))
    .assert_silent();
    denying(update(&without(running(), "/status"), &new)).assert_silent();
    denying(update(&without(running(), "/metadata/labels"), &new)).assert_silent();
}

#[rstest]
#[case("spec.controlPlaneEndpoint", json!(null))]
#[case("spec.controlPlaneEndpoint", json!({"host": "", "port": 443}))]
#[case("spec.controlPlaneEndpoint.host", json!("API.example.com"))]
#[case("spec.controlPlaneEndpoint.port", json!(0))]
#[case(
    "spec.controlPlaneRef",
    json!({"apiGroup": "controlplane.cluster.x-k8s.io", "kind": "KubeadmControlPlane", "name": "a"}),
)]
#[case("spec.infrastructureRef.apiVersion", json!("infrastructure.cluster.x-k8s.io/v1beta2"))]
#[case("spec.clusterNetwork.pods.cidrBlocks", json!(["10.1.0.0/16", "fd00::/64"]))]
#[case("spec.clusterNetwork", json!(null))]
#[crate::test]
fn what_is_first_set_left_out_or_respelled_passes(#[case] field: &str, #[case] value: Value) {
    let other = with(running(), field, value);
    denying(update(&running(), &other)).assert_silent();
    denying(update(&other, &running())).assert_silent();
}

#[crate::test]
fn an_infrastructure_cluster_keeps_its_endpoint() {
    let at = |host| {
        protected(object(
            INFRA,
            "AWSCluster",
            json!({"controlPlaneEndpoint": {"host": host}}),
        ))
    };
    denying(update(&at(""), &at("a"))).assert_silent();
    denying(update(&at("a"), &at("b")))
        .assert_denied("spec.controlPlaneEndpoint.host", "from \"a\" to \"b\"");
}

#[crate::test]
fn an_owner_keeps_its_uid() {
    let part = protected(object(CONTROL_PLANE, "KubeadmControlPlane", json!({})));
    let owned = |name, uid| owned_by(part.clone(), "Cluster", name, uid);
    denying(update(&owned("a", "1"), &owned("a", "2")))
        .assert_denied("metadata.ownerReferences", "garbage collector");
    denying(update(&owned("a", "1"), &owned("a", "2")).by(CAPI)).assert_silent();
    denying(update(&owned("a", "1"), &owned("b", "2"))).assert_silent();
    denying(update(&owned("a", "1"), &part)).assert_silent();
    denying(update(&part, &owned("a", "1"))).assert_silent();
}
