//! What makes `resume` refuse.

use capi_guard_e2e::cluster::api::object_path;
use rstest::rstest;
use serde_json::json;

use crate::restored::Backup;
use crate::*;

fn resource_set(backup: &mut Backup<'_>) {
    let selector = json!({"matchLabels": {"cluster.x-k8s.io/cluster-name": "shop"}});
    backup.add(
        "addons.cluster.x-k8s.io/v1beta2",
        "ClusterResourceSet",
        "cni",
        json!({"clusterSelector": selector}),
    );
}

fn consumed_host(backup: &mut Backup<'_>) {
    let consumer = json!({"apiVersion": INFRA, "kind": "AWSMachine", "name": "shop-1"});
    backup.add(
        "metal3.io/v1beta1",
        "BareMetalHost",
        "rack-1",
        json!({"consumerRef": consumer}),
    );
}

#[rstest]
#[case::worker(
    "worker",
    |b: &mut Backup| b.remove("Machine", "shop-2"),
    "has 1 of 2 Machines, so it would build 1 new server",
)]
#[case::its_name("name", |b: &mut Backup| b.remove("Machine", "shop-2"), "restore Machine shop-2")]
#[case::too_many(
    "many",
    |b: &mut Backup| b.find("MachineSet", "shop")["spec"]["replicas"] = json!(1),
    "so it would delete 1",
)]
#[case::control_plane_machine(
    "cp",
    |b: &mut Backup| b.remove("Machine", "shop-0"),
    "as a new control plane",
)]
#[case::etcd_member(
    "etcd",
    |b: &mut Backup| b.find("KubeadmControlPlane", "shop")["spec"]["replicas"] = json!(3),
    "remove live etcd members",
)]
#[case::set("set", |b: &mut Backup| b.remove("MachineSet", "shop"), "has no MachineSet")]
#[case::replicas_from_git(
    "git",
    |b: &mut Backup| b.find("MachineDeployment", "shop")["spec"]["replicas"] = json!(1),
    "would delete servers",
)]
#[case::infrastructure(
    "infra",
    |b: &mut Backup| b.remove("AWSMachine", "shop-1"),
    "shop-1: missing, though Machine shop-1 names it at spec.infrastructureRef",
)]
#[case::template(
    "template",
    |b: &mut Backup| b.remove("KubeadmConfigTemplate", "shop"),
    "no machine could be created",
)]
#[case::certificate(
    "sa",
    |b: &mut Backup| b.remove("Secret", "shop-sa"),
    "shop-sa: missing, so the control plane would generate a new one",
)]
#[case::kubeconfig_label(
    "label",
    |b: &mut Backup| b.find("Secret", "shop-kubeconfig")["metadata"]["labels"] = json!({}),
    "lacks the label",
)]
#[case::class(
    "class",
    |b: &mut Backup| {
        b.add_class();
        b.remove("ClusterClass", "standard")
    },
    "standard: missing, though Cluster shop names it",
)]
#[case::topology_entry(
    "entry",
    |b: &mut Backup| {
        b.add_class();
        b.remove("MachineDeployment", "shop")
    },
    "topology entry main has no MachineDeployment",
)]
#[case::binding("binding", resource_set, "would apply its ApplyOnce resources again")]
#[case::host_status("host", consumed_host, "rack-1: has no status")]
#[case::cluster(
    "cluster",
    |b: &mut Backup| b.remove("Cluster", "shop"),
    "shop: missing, though held objects belong to it",
)]
fn a_hole_blocks_until_it_is_forced(
    #[case] name: &str,
    #[case] bend: fn(&mut Backup),
    #[case] said: &str,
) {
    let Some(mut backup) = terminal(&format!("hole-{name}")).map(Backup::take) else {
        return;
    };
    bend(&mut backup);
    backup.restore();
    backup.cli("status").assert(1, &[said]);
    backup.assert_refused("resume shop", &[said, "--force"]);
    backup.assert_refused("resume --all --new-cluster", &[said]);
    backup
        .cli("resume shop --force --timeout 0s")
        .assert(0, &[said]);
    assert_eq!(backup.held(), [""; 0]);
}

#[rstest]
#[case::machine("Machine", "shop-1")]
#[case::add_on("ClusterResourceSet", "cni")]
fn an_object_that_is_being_deleted_blocks(#[case] kind: &str, #[case] name: &str) {
    let Some(mut backup) = terminal(&format!("deleting-{name}")).map(Backup::take) else {
        return;
    };
    resource_set(&mut backup);
    let doomed = backup.find(kind, name);
    doomed["metadata"]["finalizers"] = json!(["example.com/controller"]);
    let path = object_path(doomed);
    backup.create_as("operator");
    backup
        .terminal
        .cluster
        .api
        .call("DELETE", &path, None)
        .unwrap();
    backup.cli("hold shop").assert(0, &[]);
    backup.assert_refused(
        "resume shop",
        &[&format!("{kind} deleting-{name}/{name}: is being deleted")],
    );
}

#[test]
fn force_does_not_override_a_namespace_that_is_being_deleted() {
    let Some(backup) = terminal("terminating").map(Backup::take) else {
        return;
    };
    backup.restore();
    backup
        .terminal
        .kubectl("delete namespace terminating --wait=false")
        .unwrap()
        .assert(0, &[]);
    backup.assert_refused(
        "resume shop --force",
        &[
            "Namespace terminating: is being deleted",
            "--force does not override",
        ],
    );
}

#[rstest]
#[case::no_ref(
    "unreferenced",
    Value::Null,
    r#"-p '{"spec":{"controlPlaneRef":{"apiGroup":"controlplane.cluster.x-k8s.io","kind":"KubeadmControlPlane","name":"shop"}}}'"#,
)]
#[case::another_ref(
    "doubled",
    json!({"kind": "KubeadmControlPlane", "name": "other"}),
    "names KubeadmControlPlane other, so there would be two",
)]
fn force_does_not_override_an_unreferenced_control_plane(
    #[case] namespace: &str,
    #[case] reference: Value,
    #[case] said: &str,
) {
    let Some(mut backup) = terminal(namespace).map(Backup::take) else {
        return;
    };
    backup.find("Cluster", "shop")["spec"]["controlPlaneRef"] = reference;
    backup.restore();
    backup.assert_refused("resume shop --force --new-cluster", &[said]);
}

const IN_GIT: [&str; 6] = [
    "Cluster",
    "AWSCluster",
    "KubeadmControlPlane",
    "MachineDeployment",
    "AWSMachineTemplate",
    "KubeadmConfigTemplate",
];

#[test]
fn git_alone_needs_new_cluster_and_not_force() {
    let Some(mut backup) = terminal("git-alone").map(Backup::take) else {
        return;
    };
    backup.keep_kinds(&IN_GIT);
    backup.restore();
    backup.assert_refused(
        "resume shop --force",
        &[
            "no Machines and no certificate Secrets",
            "would build a new cluster",
            "1 blocker",
        ],
    );
    backup
        .cli("resume shop --new-cluster")
        .assert(0, &["Resumed 1 cluster."]);
    backup.assert_as_backed_up();
}

#[test]
fn an_endpoint_alone_does_not_make_a_cluster_without_a_control_plane_a_built_one() {
    let Some(mut backup) = terminal("endpoint-alone").map(Backup::take) else {
        return;
    };
    backup.keep_kinds(&["Cluster", "AWSCluster"]);
    backup.find("Cluster", "shop")["spec"]["controlPlaneRef"] = Value::Null;
    backup.restore();
    backup.assert_refused("resume shop", &["no Machines and no certificate Secrets"]);
}

#[rstest]
#[case::restored("eks-restored", json!({"host": "eks.example.com"}), 0, "Resumed 1 cluster.")]
#[case::from_git("eks-git", json!({"host": "", "port": 0}), 1, "no controlPlaneEndpoint")]
fn a_managed_control_plane_needs_no_secrets(
    #[case] namespace: &str,
    #[case] endpoint: Value,
    #[case] code: i32,
    #[case] said: &str,
) {
    let Some(mut backup) = terminal(namespace).map(Backup::take) else {
        return;
    };
    backup.keep_kinds(&["Cluster", "AWSCluster"]);
    backup.add(CONTROL_PLANE, "AWSManagedControlPlane", "shop", json!({}));
    let spec = &mut backup.find("Cluster", "shop")["spec"];
    spec["controlPlaneRef"]["kind"] = json!("AWSManagedControlPlane");
    spec["controlPlaneEndpoint"] = endpoint;
    backup.restore();
    backup.cli("resume shop").assert(code, &[said]);
}
