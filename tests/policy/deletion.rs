//! The rules that judge the deletion of what is not held.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

const LABEL: &str = "metadata.labels[capi-guard/protect]";
const COLLECTOR: &str = "system:serviceaccount:kube-system:generic-garbage-collector";
const MANAGER: &str = "system:kube-controller-manager";

fn all() -> Value {
    json!({"protect": {"all": true}})
}

fn owned(api_version: &str, kind: &str) -> Value {
    with(
        object(api_version, kind, json!({})),
        "metadata.ownerReferences",
        json!([{"apiVersion": CORE, "kind": "Cluster", "name": "shop"}]),
    )
}

#[rstest]
#[case(CORE, "Cluster", "run: kubectl capi-guard unprotect a -n prod")]
#[case(
    "cluster.x-k8s.io/v1beta2",
    "ClusterClass",
    "could no longer be changed"
)]
#[case(CORE, "MachineDeployment", "all its workers")]
#[case(CORE, "MachinePool", "all its workers")]
#[case(CONTROL_PLANE, "KThreesControlPlane", "etcd")]
#[case(INFRA, "GCPManagedControlPlane", "etcd")]
#[case(INFRA, "HetznerCluster", "network")]
#[case("rke.cattle.io/v1", "RKECluster", "network")]
#[crate::test]
fn a_part_is_protected_by_its_label_or_by_the_setting(
    #[case] api_version: &str,
    #[case] kind: &str,
    #[case] loss: &str,
) {
    let part = object(api_version, kind, json!({}));
    delete(&part).send().assert_silent();
    delete(&protected(part.clone()))
        .send()
        .assert_denied(LABEL, loss);
    delete(&part)
        .settings(all())
        .send()
        .assert_denied(LABEL, "by protect.all");
    delete(&labelled(part.clone(), "capi-guard/protect", "false"))
        .settings(all())
        .send()
        .assert_silent();
    delete(&annotated(
        protected(part.clone()),
        "clusterctl.cluster.x-k8s.io/delete-for-move",
        "",
    ))
    .send()
    .assert_silent();
    delete(&with(
        protected(part),
        "metadata.deletionTimestamp",
        json!("2026-01-01T00:00:00Z"),
    ))
    .send()
    .assert_silent();
}

#[rstest]
#[case("v1", "Namespace")]
#[case("apiextensions.k8s.io/v1", "CustomResourceDefinition")]
#[crate::test]
fn a_container_is_protected_by_its_label_alone_and_from_everyone(
    #[case] api_version: &str,
    #[case] kind: &str,
) {
    let container = object(api_version, kind, json!({}));
    delete(&container).settings(all()).send().assert_silent();
    delete(&protected(container))
        .by(COLLECTOR)
        .send()
        .assert_denied(LABEL, "[protected-deletion]");
}

#[rstest]
#[case(CORE, "Machine")]
#[case(CORE, "MachineSet")]
#[case(CORE, "MachineHealthCheck")]
#[case(INFRA, "AWSMachine")]
#[case(INFRA, "AWSClusterTemplate")]
#[case(CONTROL_PLANE, "KubeadmControlPlaneTemplate")]
#[case("v1", "Secret")]
#[case("postgresql.cnpg.io/v1", "Cluster")]
#[crate::test]
fn on_other_kinds_the_label_means_nothing(#[case] api_version: &str, #[case] kind: &str) {
    delete(&protected(object(api_version, kind, json!({}))))
        .settings(all())
        .send()
        .assert_silent();
}

#[rstest]
#[case(CAPI, true)]
#[case("system:serviceaccount:cattle-capi-system:capi-manager", true)]
#[case(COLLECTOR, true)]
#[case(MANAGER, true)]
#[case("system:serviceaccount:kube-system:namespace-controller", false)]
#[case("system:serviceaccount:flux-system:kustomize-controller", false)]
#[case("system:serviceaccount:capi-system:not-capi-manager", false)]
#[case("oidc:a:capi-manager", false)]
#[crate::test]
fn controllers_may_delete_a_part_but_never_the_cluster(#[case] user: &str, #[case] may: bool) {
    let [part, cluster] =
        ["MachineDeployment", "Cluster"].map(|kind| protected(object(CORE, kind, json!({}))));
    assert_eq!(delete(&part).by(user).send().accepted, may);
    delete(&cluster)
        .by(user)
        .send()
        .assert_denied(LABEL, "all its servers");
}

#[crate::test]
fn the_shared_user_of_kubernetes_controllers_may_not_empty_a_namespace() {
    let mut request = delete(&protected(object(CORE, "MachineDeployment", json!({})))).by(MANAGER);
    request.0["request"]["name"] = json!("");
    request.send().assert_denied(LABEL, "[protected-deletion]");
}

#[crate::test]
fn a_restore_tools_prune_is_refused_too() {
    delete(&protected(object(CORE, "Cluster", json!({}))))
        .by_velero()
        .send()
        .assert_denied(LABEL, "[protected-deletion]");
}

#[rstest]
#[case(CONTROL_PLANE, "RKE2ControlPlane")]
#[case(INFRA, "AWSCluster")]
#[crate::test]
fn a_part_that_goes_before_its_cluster_is_warned_about(
    #[case] api_version: &str,
    #[case] kind: &str,
) {
    let part = owned(api_version, kind);
    delete(&part)
        .send()
        .assert_warned("metadata.ownerReferences", "Cluster \"shop\" owns this");
    delete(&part).by(CAPI).send().assert_silent();
    delete(&annotated(
        part.clone(),
        "clusterctl.cluster.x-k8s.io/delete-for-move",
        "",
    ))
    .send()
    .assert_silent();
    delete(&with(
        part,
        "metadata.ownerReferences.0.apiVersion",
        json!("provisioning.cattle.io/v1"),
    ))
    .send()
    .assert_silent();
}

#[crate::test]
fn one_delete_gets_one_finding() {
    let part = protected(owned(INFRA, "AWSCluster"));
    let verdict = delete(&part).send();
    assert!(
        verdict.message.ends_with("[protected-deletion]") && verdict.warnings.is_empty(),
        "{verdict:?}"
    );
    let verdict = delete(&labelled(part, "capi-guard/held", "true")).send();
    assert!(
        verdict.message.ends_with("[held-deletion]") && !verdict.message.contains("protect"),
        "{verdict:?}"
    );
}
