//! What is checked of the provider and its cloud before a release.

use rstest::rstest;
use serde_json::{Value, json};

use super::providers::machine;
use super::support::*;
use crate::graph::cluster::Clusters;
use crate::graph::credentials::Access;

pub const MARK: &str = "metadata/annotations/cluster.x-k8s.io~1remediate-machine";

/// In place of the AWSCluster.
pub fn infrastructure<'a>(backup: &'a mut Backup, kind: &str, spec: Value) -> &'a mut Value {
    backup
        .remove("AWSCluster")
        .set("Cluster", "spec/infrastructureRef/kind", kind);
    backup.add_member(INFRA, kind, "shop", spec)
}

fn secret(backup: &mut Backup, namespace: &str, name: &str, values: Value) {
    let secret = backup.add("v1", "Secret", name, Value::Null);
    secret["metadata"]["namespace"] = json!(namespace);
    secret["stringData"] = values;
}

fn cluster_wide(backup: &mut Backup, kind: &str, name: &str, spec: Value) {
    backup.add(INFRA, kind, name, spec)["metadata"]["namespace"].take();
}

fn aws_identity(backup: &mut Backup, kind: &str, name: &str) {
    backup.set(
        "AWSCluster",
        "spec/identityRef",
        json!({"kind": kind, "name": name}),
    );
}

/// A role that is assumed with a static key.
fn aws_chain(backup: &mut Backup) {
    aws_identity(backup, "AWSClusterRoleIdentity", "role");
    let source = json!({"kind": "AWSClusterStaticIdentity", "name": "key"});
    cluster_wide(
        backup,
        "AWSClusterRoleIdentity",
        "role",
        json!({"sourceIdentityRef": source}),
    );
    cluster_wide(
        backup,
        "AWSClusterStaticIdentity",
        "key",
        json!({"secretRef": "aws"}),
    );
}

fn aws_chain_with_secret_in(backup: &mut Backup, namespace: &str) {
    aws_chain(backup);
    secret(backup, namespace, "aws", json!({"AccessKeyID": "a"}));
}

fn azure(backup: &mut Backup, identity_type: &str) {
    let reference = json!({"kind": "AzureClusterIdentity", "name": "a", "namespace": "shared"});
    infrastructure(backup, "AzureCluster", json!({"identityRef": reference}));
    let spec =
        json!({"type": identity_type, "clientSecret": {"name": "azure", "namespace": "keys"}});
    backup.add(INFRA, "AzureClusterIdentity", "a", spec)["metadata"]["namespace"] = json!("shared");
}

pub fn hetzner(backup: &mut Backup, values: Value) -> &mut Value {
    secret(backup, "prod", "hetzner", values);
    let reference = json!({"name": "hetzner", "key": {"hcloudToken": "hcloud"}});
    infrastructure(
        backup,
        "HetznerCluster",
        json!({"hetznerSecretRef": reference}),
    )
}

#[rstest]
#[case::made_again(|b: &mut Backup| aws_identity(b, "AWSClusterControllerIdentity", "default"), &[])]
#[case::no_identity(|b: &mut Backup| aws_identity(b, "AWSClusterStaticIdentity", "a"), &["Blocker missing-secret AWSClusterStaticIdentity a"])]
#[case::end_of_a_chain(aws_chain, &["Blocker missing-secret Secret aws: AWSClusterStaticIdentity key names it"])]
#[case::whole_chain(|b: &mut Backup| aws_chain_with_secret_in(b, "capa-system"), &[])]
#[case::in_another_namespace(|b: &mut Backup| aws_chain_with_secret_in(b, "prod"), &["Risk missing-secret Secret aws: only if the provider runs there"])]
#[case::running(|b: &mut Backup| aws_chain(b.release("*")), &["Warning missing-secret Secret aws"])]
#[case::a_loop(
    |b: &mut Backup| {
        aws_chain(b);
        b.set("AWSClusterRoleIdentity role", "spec/sourceIdentityRef", json!({"kind": "AWSClusterRoleIdentity", "name": "role"}))
            .remove("AWSClusterStaticIdentity key");
    },
    &[],
)]
#[case::azure_principal(|b: &mut Backup| azure(b, "ServicePrincipal"), &["Blocker missing-secret Secret azure"])]
#[case::azure_workload_identity(|b: &mut Backup| azure(b, "WorkloadIdentity"), &[])]
#[case::gcp(|b: &mut Backup| _ = infrastructure(b, "GCPCluster", json!({"credentialsRef": {"name": "a", "namespace": "b"}})), &["Blocker missing-secret Secret a"])]
#[case::openstack(|b: &mut Backup| _ = infrastructure(b, "OpenStackCluster", json!({"identityRef": {"name": "a"}})), &["Blocker missing-secret Secret a"])]
#[case::openstack_identity(|b: &mut Backup| _ = infrastructure(b, "OpenStackCluster", json!({"identityRef": {"name": "a", "type": "ClusterIdentity"}})), &["Blocker missing-secret OpenStackClusterIdentity a"])]
#[case::vsphere(|b: &mut Backup| _ = infrastructure(b, "VSphereCluster", json!({"identityRef": {"kind": "Secret", "name": "a"}})), &["Blocker missing-secret Secret a"])]
#[case::hetzner(|b: &mut Backup| _ = hetzner(b, json!({"hcloud": "a"})), &[])]
#[case::under_another_key(|b: &mut Backup| _ = hetzner(b, json!({"token": "a"})), &["Blocker missing-secret Secret hetzner: its hcloud is not there"])]
#[case::empty(|b: &mut Backup| _ = hetzner(b, json!({"hcloud": "\n"})), &["Blocker missing-secret Secret hetzner: is empty"])]
#[case::encrypted(|b: &mut Backup| _ = hetzner(b, json!({"hcloud": "ENC[AES256_GCM]"})), &["Risk missing-secret Secret hetzner: SOPS"])]
#[case::of_an_unknown_provider(
    |b: &mut Backup| _ = infrastructure(b, "NewCluster", json!({"identityRef": {"kind": "NewIdentity", "name": "a"}})),
    &["Blocker missing-secret NewIdentity a", "Risk unknown-kind Cluster shop: NewCluster"],
)]
fn credentials_are_followed_to_their_end(#[case] bend: Bend, #[case] expected: &[&str]) {
    assert_problems(&Backup::bent(bend).problems(), expected);
}

#[rstest]
#[case::the_same(json!({"token": "right", "network": "7"}), Value::Null, &[])]
#[case::another_token(json!({"token": "other"}), Value::Null, &["Blocker other-credentials Secret hetzner"])]
#[case::under_its_own_key(json!({"hcloud": "other"}), Value::Null, &["Blocker other-credentials Secret hetzner"])]
#[case::its_network(json!({"network": "7"}), json!({"networkStatus": {"id": 7}}), &[])]
#[case::another_network(json!({"network": "7"}), json!({"networkStatus": {"id": 8}}), &["Blocker other-infrastructure HetznerCluster shop: the network 8"])]
#[case::another_load_balancer(json!({}), json!({"controlPlaneLoadBalancer": {"ipv4": "192.0.2.9", "ipv6": "<nil>"}}), &["Blocker other-infrastructure HetznerCluster shop: 192.0.2.9"])]
#[case::its_private_address(json!({}), json!({"controlPlaneLoadBalancer": {"ipv4": "192.0.2.9", "internalIP": "127.0.0.1"}}), &[])]
fn hetzner_is_compared_with_the_workload_cluster(
    #[case] copy: Value,
    #[case] status: Value,
    #[case] expected: &[&str],
) {
    let mut backup = Backup::bent(|b| hetzner(b, json!({"hcloud": "right\n"}))["status"] = status);
    backup.workload_copy = Some(copy);
    let problems = backup.problems();
    assert_problems(&problems, expected);
    assert!(
        problems
            .iter()
            .all(|problem| !problem.text.contains("right"))
    );
}

#[test]
fn a_name_may_stand_for_the_load_balancers_address() {
    let status = json!({"controlPlaneLoadBalancer": {"ipv4": "192.0.2.9"}});
    let mut backup = Backup::bent(|b| hetzner(b, json!({"hcloud": "a"}))["status"] = status);
    backup.set("Cluster", "spec/controlPlaneEndpoint/host", "api.example");
    assert_problems(&backup.problems(), &[]);
}

pub fn condition(name: &str, status: &str, reason: &str) -> Value {
    json!([{"type": name, "status": status, "reason": reason}])
}

fn byoh(backup: &mut Backup, host_of: &str) {
    machine(
        backup,
        INFRA,
        "ByoMachine",
        json!({"providerID": "aws:///prod.shop/i-0001"}),
    );
    let host = backup.add_member(INFRA, "ByoHost", "host", json!({}));
    host["metadata"]["labels"]["byoh.infrastructure.cluster.x-k8s.io/byomachine-name"] =
        json!(host_of);
}

fn in_zone(backup: &mut Backup, region: &str, zone: &str) {
    backup.set("AWSCluster", "spec/region", region);
    for object in backup.objects.iter_mut().chain(&mut backup.nodes) {
        *object = serde_json::from_str(&object.to_string().replace("prod.shop", zone)).unwrap();
    }
}

const MOVED: &str = "metadata/annotations/clusterctl.cluster.x-k8s.io~1delete-for-move";

#[rstest]
#[case::marked(|b: &mut Backup| _ = b.set("Machine shop-1", MARK, ""), &["Blocker marked-for-remediation Machine shop-1: kubectl annotate machine.cluster.x-k8s.io shop-1 -n prod cluster.x-k8s.io/remediate-machine-"])]
#[case::marked_and_skipped(|b: &mut Backup| _ = b.set("Machine shop-1", MARK, "").set("Machine shop-1", "metadata/annotations/cluster.x-k8s.io~1skip-remediation", ""), &[])]
#[case::marked_while_running(|b: &mut Backup| _ = b.release("*").set("Machine shop-1", MARK, ""), &[])]
#[case::handed_to_its_owner(|b: &mut Backup| _ = b.set("Machine shop-0", "status/conditions", condition("OwnerRemediated", "False", "")), &["Blocker marked-for-remediation Machine shop-0: failed a health check"])]
#[case::failed(|b: &mut Backup| _ = b.set("AWSMachine shop-1", "status/failureReason", "UpdateError"), &[r#"Blocker failed-infrastructure AWSMachine shop-1: -p '{"status":{"failureReason":null}}'"#])]
#[case::failed_in_v1beta2(|b: &mut Backup| _ = b.set("Machine shop-1", "status/deprecated/v1beta1/failureMessage", "gone"), &["Blocker failed-infrastructure Machine shop-1: gone"])]
#[case::not_found(|b: &mut Backup| _ = b.set("AWSMachine shop-1", "status/conditions", condition("InstanceReady", "Unknown", "InstanceNotFound")), &["Blocker failed-infrastructure AWSMachine shop-1: (InstanceNotFound)"])]
#[case::only_stopped(|b: &mut Backup| _ = b.set("AWSMachine shop-1", "status/conditions", condition("InstanceReady", "False", "InstanceStopped")), &[])]
#[case::dead_end(|b: &mut Backup| machine(b, INFRA, "HCloudMachine", json!({}))["status"] = json!({"bootState": "ProvisioningFailed"}), &[r#"Blocker failed-infrastructure HCloudMachine a: {"bootState":"OperatingSystemRunning"}"#])]
#[case::half_discarded(|b: &mut Backup| _ = b.set("AWSMachine shop-1", MOVED, ""), &["Blocker half-discarded AWSMachine shop-1"])]
#[case::half_discarded_and_running(|b: &mut Backup| _ = b.release("*").set("Cluster", MOVED, ""), &["Warning half-discarded Cluster shop: kubectl annotate"])]
#[case::unknown_machine(|b: &mut Backup| _ = machine(b, INFRA, "NewMachine", json!({})), &["Risk unknown-kind Cluster shop: NewMachine"])]
#[case::unknown_control_plane(|b: &mut Backup| _ = b.use_control_plane("NewControlPlane", &[]), &["Risk unknown-kind Cluster shop: NewControlPlane"])]
#[case::unknown_and_running(|b: &mut Backup| _ = machine(b.release("*"), INFRA, "NewMachine", json!({})), &[])]
#[case::host_is_there(|b: &mut Backup| byoh(b, "prod.a"), &[])]
#[case::host_is_lost(|b: &mut Backup| byoh(b, "prod.b"), &["Blocker missing-ref ByoMachine a: any free host"])]
#[case::its_region(|b: &mut Backup| in_zone(b, "us-west-2", "us-west-2-lax-1a"), &[])]
#[case::another_region(|b: &mut Backup| in_zone(b, "us-west-2", "us-east-1a"), &["Blocker wrong-region AWSCluster shop: us-east-1a"])]
fn what_would_cost_a_server_is_named(#[case] bend: Bend, #[case] expected: &[&str]) {
    assert_problems(&Backup::bent(bend).problems(), expected);
}

/// The tests take today to be 2026-06-01.
#[rstest]
#[case::later("2026-07-02T00:00:00Z", None, &[])]
#[case::soon("2026-06-30T00:00:00Z", None, &["Warning certificate-expiry Machine shop-0: expires on 2026-06-30"])]
#[case::past("2026-05-01T00:00:00Z", None, &["Warning certificate-expiry Machine shop-0: expired on"])]
#[case::renewed("2026-06-30T00:00:00Z", Some(7), &[])]
fn certificates_that_nothing_renews(
    #[case] expiry: &str,
    #[case] days: Option<u32>,
    #[case] expected: &[&str],
) {
    let mut backup = Backup::shop_in("v1beta2");
    backup
        .set("Machine shop-0", "status/certificatesExpiryDate", expiry)
        .set(
            "KubeadmControlPlane",
            "spec/rollout/before/certificatesExpiryDays",
            json!(days),
        );
    assert_problems(&backup.problems(), expected);
}

#[test]
fn copies_of_one_secret_are_one_account() {
    let mut backup = Backup::default();
    for (name, token) in [("a", "one"), ("b", "one"), ("c", "two")] {
        backup.add_cluster("prod", name, "v1beta2");
        let reference = json!({"kind": "AWSClusterStaticIdentity", "name": name});
        backup.set(&format!("AWSCluster {name}"), "spec/identityRef", reference);
        cluster_wide(
            &mut backup,
            "AWSClusterStaticIdentity",
            name,
            json!({"secretRef": name}),
        );
        secret(
            &mut backup,
            "capa-system",
            name,
            json!({"AccessKeyID": token}),
        );
    }
    let graph = backup.graph();
    let clusters = Clusters::find(&graph).all;
    let accounts: Vec<_> = clusters
        .iter()
        .map(|cluster| Access::in_graph(&graph, cluster).account(&graph, cluster))
        .collect();
    assert_eq!(accounts[0], accounts[1]);
    assert_ne!(accounts[0], accounts[2]);
}
