//! What belongs to a cluster, and what it shares.

use rstest::rstest;
use serde_json::{Value, json};

use super::support::*;
use crate::graph::Resource;
use crate::graph::cluster::Clusters;
use crate::graph::selection::{Selection, Wanted};

fn place_of(backup: &Backup, kind: &str) -> &'static str {
    let graph = backup.graph();
    let all = Clusters::find(&graph);
    let shop = &all.all[0];
    let has = |list: &[&Resource]| list.iter().any(|found| found.key.kind == kind);
    let places = [
        ("member", &shop.members),
        ("shared", &shop.shared),
        ("add-on", &shop.add_ons),
        ("unattached", &all.unattached),
    ];
    let [(place, _)] = places
        .into_iter()
        .filter(|(_, list)| has(list))
        .collect::<Vec<_>>()[..]
    else {
        panic!("{kind} is not in one place")
    };
    place
}

fn metal3(backup: &mut Backup, consumer: Value) {
    backup.add_member(INFRA, "Metal3Machine", "a", json!({}));
    backup.add(
        "metal3.io/v1alpha1",
        "BareMetalHost",
        "a",
        json!({"consumerRef": consumer}),
    );
}

fn vsphere(backup: &mut Backup, server: &str) {
    backup.add_member(
        INFRA,
        "VSphereCluster",
        "a",
        json!({"server": "vc", "failureDomainSelector": {}}),
    );
    backup.add(
        INFRA,
        "VSphereDeploymentZone",
        "a",
        json!({"server": server, "failureDomain": "rack"}),
    )["metadata"]["namespace"]
        .take();
    backup.add(INFRA, "VSphereFailureDomain", "rack", json!({}))["metadata"]["namespace"].take();
}

fn pool(backup: &mut Backup) -> Value {
    backup.add(
        "ipam.cluster.x-k8s.io/v1alpha2",
        "InClusterIPPool",
        "a",
        json!({}),
    );
    json!({"apiGroup": "ipam.cluster.x-k8s.io", "kind": "InClusterIPPool", "name": "a"})
}

fn extension(backup: &mut Backup, selector: Value) {
    backup.add(
        "runtime.cluster.x-k8s.io/v1beta2",
        "ExtensionConfig",
        "a",
        json!({"namespaceSelector": selector}),
    )["metadata"]["namespace"]
        .take();
}

#[rstest]
#[case::by_ref_alone("AWSCluster", "member", |b: &mut Backup| {
    _ = b.set("AWSCluster", "metadata/labels", json!({}))
})]
#[case::by_label_not_cloud_name("GCPManagedControlPlane", "member", |b: &mut Backup| {
    _ = b.add_member(
        INFRA,
        "GCPManagedControlPlane",
        "a",
        json!({"clusterName": "gke"}),
    )
})]
#[case::cloud_name_alone("GCPManagedControlPlane", "unattached", |b: &mut Backup| {
    _ = b.add(
        INFRA,
        "GCPManagedControlPlane",
        "a",
        json!({"clusterName": "shop"}),
    )
})]
#[case::by_owner("VSphereVM", "member", |b: &mut Backup| {
    b.add(INFRA, "VSphereVM", "a", json!({}));
    b.own("VSphereVM a", "AWSMachine", "shop-1");
})]
#[case::old_binding("ClusterResourceSetBinding", "member", |b: &mut Backup| {
    _ = b.add(ADD_ONS, "ClusterResourceSetBinding", "shop", json!({}))
})]
#[case::class("ClusterClass", "shared", |b: &mut Backup| _ = b.use_class())]
#[case::labelled_identity("AWSClusterRoleIdentity", "unattached", |b: &mut Backup| {
    _ = b.add_member(INFRA, "AWSClusterRoleIdentity", "a", json!({}))
})]
#[case::host_in_use("BareMetalHost", "member", |b: &mut Backup| {
    metal3(
        b,
        json!({"apiVersion": INFRA, "kind": "Metal3Machine", "name": "a"}),
    )
})]
#[case::host_of_another("BareMetalHost", "unattached", |b: &mut Backup| {
    metal3(
        b,
        json!({"apiVersion": INFRA, "kind": "Metal3Machine", "name": "b"}),
    )
})]
#[case::free_host("BareMetalHost", "shared", |b: &mut Backup| metal3(b, Value::Null))]
#[case::zone("VSphereDeploymentZone", "shared", |b: &mut Backup| vsphere(b, "vc"))]
#[case::its_failure_domain("VSphereFailureDomain", "shared", |b: &mut Backup| vsphere(b, "vc"))]
#[case::zone_of_another_server("VSphereDeploymentZone", "unattached", |b: &mut Backup| {
    vsphere(b, "other")
})]
#[case::pool_of_a_claim("InClusterIPPool", "shared", |b: &mut Backup| {
    let pool = pool(b);
    b.add_member(
        "ipam.cluster.x-k8s.io/v1beta2",
        "IPAddressClaim",
        "a",
        json!({"poolRef": pool}),
    );
})]
#[case::pool_of_a_template("InClusterIPPool", "shared", |b: &mut Backup| {
    let pool = pool(b);
    b.set(
        "AWSMachineTemplate",
        "spec/template/spec/network",
        json!({"devices": [{"addressesFromPools": [pool]}]}),
    );
})]
#[case::extension("ExtensionConfig", "shared", |b: &mut Backup| extension(b, json!({})))]
#[case::extension_of_other_namespaces("ExtensionConfig", "unattached", |b: &mut Backup| {
    extension(b, json!({"matchLabels": {"a": "b"}}))
})]
#[case::chart_for_all("HelmChartProxy", "add-on", |b: &mut Backup| {
    _ = b.add(
        ADD_ONS,
        "HelmChartProxy",
        "a",
        json!({"clusterSelector": {}}),
    )
})]
#[case::resource_set_for_none("ClusterResourceSet", "unattached", |b: &mut Backup| {
    _ = b.add(
        ADD_ONS,
        "ClusterResourceSet",
        "a",
        json!({"clusterSelector": {}}),
    )
})]
fn each_object_has_one_place(#[case] kind: &str, #[case] place: &str, #[case] bend: Bend) {
    assert_eq!(place_of(&Backup::bent(bend), kind), place);
}

#[rstest]
#[case::unknown_name(
    "prod",
    Wanted::Named(vec!["mail".to_owned()]),
    "there is no Cluster mail in namespace prod",
)]
#[case::unknown_namespace("typo", Wanted::Everything, "there is no namespace typo")]
#[case::no_match("prod", Wanted::Exactly([].into()), "no Cluster matches the selector")]
#[case::namesakes(
    "",
    Wanted::Named(vec!["shop".to_owned()]),
    "there is a Cluster shop in each of prod, test; choose one with -n",
)]
fn a_change_never_guesses_its_clusters(
    #[case] scope: &str,
    #[case] wanted: Wanted,
    #[case] said: &str,
) {
    let mut graph = Backup::bent(|b| b.add_cluster("test", "shop", "v1beta2")).graph();
    graph.coverage.scope = Some(scope.to_owned()).filter(|scope| !scope.is_empty());
    assert_eq!(
        Selection::to_change(&graph, &Clusters::find(&graph), &wanted)
            .err()
            .unwrap()
            .to_string(),
        said
    );
}
