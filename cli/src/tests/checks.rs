//! The checks that need only the management cluster's objects.

use capi_guard::internal::kubernetes::{GroupKind, NAMESPACE};
use rstest::rstest;
use serde_json::{Value, json};

use super::support::*;
use crate::checks::coverage;
use crate::checks::problem::Level;
use crate::checks::waivers::Waivers;
use crate::graph::Key;

const IN_GIT: [&str; 6] = [
    "Cluster",
    "AWSCluster",
    "KubeadmControlPlane",
    "MachineDeployment",
    "AWSMachineTemplate",
    "KubeadmConfigTemplate",
];

fn from_git(backup: &mut Backup) -> &mut Backup {
    backup.nodes.clear();
    backup.keep_kinds(&IN_GIT)
}

fn with_a_supplied_ca(backup: &mut Backup) {
    from_git(backup).add_member("v1", "Secret", "shop-ca", Value::Null);
}

fn copy_into_test(backup: &mut Backup) {
    let copies = backup
        .objects
        .iter()
        .filter(|object| object["kind"] != "Namespace")
        .cloned();
    let moved = |mut copy: Value| {
        copy["metadata"]["namespace"] = json!("test");
        copy
    };
    backup.objects.extend(copies.map(moved).collect::<Vec<_>>());
}

fn with_entry(backup: &mut Backup, replicas: Value) -> &mut Backup {
    backup.use_class().set(
        "Cluster",
        "spec/topology/workers/machineDeployments",
        json!([{"name": "main", "replicas": replicas}]),
    )
}

#[rstest]
fn a_whole_backup_has_no_problem(#[values("v1beta1", "v1beta2")] version: &str) {
    assert_problems(&Backup::shop_in(version).problems(), &[]);
    assert_problems(&Backup::shop_in(version).use_class().problems(), &[]);
    assert_problems(&Backup::shop_in(version).release("*").problems(), &[]);
}

#[rstest]
#[case::worker(
    |b: &mut Backup| _ = b.remove("Machine shop-2"),
    &[
        "Blocker missing-machine AWSMachine shop-2",
        "Blocker replicas MachineSet shop: has 1 of 2 Machines, so it would build 1 new server",
        "Blocker stale-backup Cluster shop",
    ],
)]
#[case::too_many(
    |b: &mut Backup| _ = b.set("MachineSet", "spec/replicas", 1),
    &[
        "Blocker replicas MachineDeployment shop: would build",
        "Blocker replicas MachineSet shop: would delete 1",
    ],
)]
#[case::etcd_member(
    |b: &mut Backup| _ = b.set("KubeadmControlPlane", "spec/replicas", 3),
    &["Blocker replicas KubeadmControlPlane shop: remove live etcd members"],
)]
#[case::set(
    |b: &mut Backup| _ = b.remove("MachineSet"),
    &["Blocker replicas MachineDeployment shop: has no MachineSet"],
)]
#[case::infrastructure(
    |b: &mut Backup| _ = b.remove("AWSMachine shop-1"),
    &["Blocker missing-ref AWSMachine shop-1: the Machine would count as failed"],
)]
#[case::template_of_a_running_cluster(
    |b: &mut Backup| _ = b.remove("KubeadmConfigTemplate").release("*"),
    &["Warning missing-ref KubeadmConfigTemplate shop"],
)]
#[case::cluster(
    |b: &mut Backup| _ = b.remove("Cluster"),
    &["Blocker missing-cluster Cluster shop"],
)]
#[case::no_ref(
    |b: &mut Backup| _ = b.set("Cluster", "spec/infrastructureRef", Value::Null),
    &[
        "Fatal unreferenced AWSCluster shop: --existing-resource-policy update, or mend the ref: \
         kubectl patch clusters.cluster.x-k8s.io shop -n prod --field-manager capi-guard --type \
         merge",
    ],
)]
#[case::being_deleted(
    |b: &mut Backup| {
        _ = b.set(
            "Machine shop-1",
            "metadata/deletionTimestamp",
            "2026-01-01T00:00:00Z",
        )
    },
    &["Blocker deleting Machine shop-1"],
)]
#[case::namespace_being_deleted(
    |b: &mut Backup| {
        _ = b.set(
            "Namespace prod",
            "metadata/deletionTimestamp",
            "2026-01-01T00:00:00Z",
        )
    },
    &["Fatal deleting Namespace prod"],
)]
#[case::certificate(
    |b: &mut Backup| _ = b.remove("Secret shop-ca"),
    &["Blocker missing-secret Secret shop-ca"],
)]
#[case::held_control_plane_of_a_running_cluster(
    |b: &mut Backup| _ = b.remove("Secret shop-ca").release("Cluster shop"),
    &["Blocker missing-secret Secret shop-ca"],
)]
#[case::running_cluster_lost_its_ca(
    |b: &mut Backup| _ = b.remove("Secret shop-ca").release("*"),
    &["Warning missing-secret Secret shop-ca"],
)]
#[case::running_cluster_yet_to_be_built(|b: &mut Backup| _ = from_git(b).release("*"), &[])]
#[case::kubeconfig(
    |b: &mut Backup| _ = b.remove("Secret shop-kubeconfig"),
    &["Warning kubeconfig Secret shop-kubeconfig"],
)]
#[case::kubeconfig_label(
    |b: &mut Backup| _ = b.set("Secret shop-kubeconfig", "metadata/labels", json!({})),
    &["Blocker kubeconfig Secret shop-kubeconfig"],
)]
#[case::no_endpoint(
    |b: &mut Backup| {
        _ = b.set(
            "Cluster",
            "spec/controlPlaneEndpoint",
            json!({"host": "", "port": 0}),
        )
    },
    &["Blocker endpoint Cluster shop"],
)]
#[case::endpoint_to_be_copied(
    |b: &mut Backup| {
        _ = b
            .set("Cluster", "spec/controlPlaneEndpoint", Value::Null)
            .set("AWSCluster", "spec/controlPlaneEndpoint/host", "a")
    },
    &[],
)]
#[case::second_namespace(
    copy_into_test,
    &["Blocker second-owner Cluster shop: shares 3 servers with Cluster test/shop"],
)]
#[case::second_owner_of_a_running_cluster(
    |b: &mut Backup| copy_into_test(b.release("*")),
    &["Warning second-owner Cluster shop"],
)]
#[case::namesake_with_its_own_servers(
    |b: &mut Backup| b.add_cluster("test", "shop", "v1beta2"),
    &[],
)]
#[case::topology_lower(
    |b: &mut Backup| _ = with_entry(b, json!(1)),
    &["Blocker topology-replicas MachineDeployment shop: would delete 1 server"],
)]
#[case::topology_higher(
    |b: &mut Backup| _ = with_entry(b, json!(4)),
    &["Blocker topology-replicas MachineDeployment shop: would build 2 servers"],
)]
#[case::topology_higher_in_place(
    |b: &mut Backup| _ = with_entry(b, json!(4)).own("Machine shop-1", "MachineSet", "shop"),
    &["Risk rollout MachineDeployment shop"],
)]
#[case::topology_leaves_it_to_the_autoscaler(|b: &mut Backup| _ = with_entry(b, Value::Null), &[])]
#[case::topology_control_plane(
    |b: &mut Backup| {
        _ = b
            .use_class()
            .set("Cluster", "spec/topology/controlPlane/replicas", 3)
    },
    &["Blocker topology-replicas KubeadmControlPlane shop"],
)]
#[case::topology_entry(
    |b: &mut Backup| {
        _ = b
            .use_class()
            .set("Cluster", "spec/topology/workers", Value::Null)
    },
    &["Blocker topology MachineDeployment shop: would be deleted"],
)]
#[case::binding(
    |b: &mut Backup| {
        _ = b.add(
            ADD_ONS,
            "ClusterResourceSet",
            "cni",
            json!({"clusterSelector": {"matchLabels": {"cluster.x-k8s.io/cluster-name": "shop"}}}),
        )
    },
    &["Blocker missing-binding ClusterResourceSetBinding shop"],
)]
#[case::label_in_a_selector(
    |b: &mut Backup| {
        _ = b.add_member(
            CORE,
            "MachineHealthCheck",
            "a",
            json!({"selector": {"matchLabels": {"capi-guard/restore-mode": "true"}}}),
        )
    },
    &["Blocker label-in-selector MachineHealthCheck a"],
)]
#[case::foreign_pause(
    |b: &mut Backup| _ = b.set("Cluster", "spec/paused", true),
    &["Warning foreign-pause Cluster shop"],
)]
#[case::git_alone(
    |b: &mut Backup| _ = from_git(b),
    &["NewCluster new-cluster Cluster shop: no certificate Secrets"],
)]
#[case::supplied_ca_and_meant(
    |b: &mut Backup| {
        with_a_supplied_ca(b);
        b.builds_new_clusters = true;
    },
    &["NewCluster new-cluster Cluster shop: supplied certificates"],
)]
#[case::meant_but_its_nodes_run(
    |b: &mut Backup| {
        with_a_supplied_ca(b);
        b.builds_new_clusters = true;
        b.add_node(1);
    },
    &[
        "NewCluster new-cluster Cluster shop",
        "Blocker stale-backup Cluster shop",
    ],
)]
fn what_is_wrong_is_named(#[case] bend: Bend, #[case] expected: &[&str]) {
    assert_problems(&Backup::bent(bend).problems(), expected);
}

#[test]
fn new_cluster_does_not_hide_that_a_backup_has_lost_its_machines() {
    let mut backup = Backup::bent(|b| b.objects.retain(|object| object["kind"] != "Machine"));
    backup.builds_new_clusters = true;
    assert!(
        backup
            .problems()
            .iter()
            .any(|problem| problem.level == Level::Blocker && problem.check == "replicas")
    );
    let unmeant = Backup::bent(with_a_supplied_ca).problems();
    assert!(
        unmeant
            .iter()
            .any(|problem| problem.blocks() && problem.text.contains("or pass --new-cluster")),
        "{unmeant:#?}"
    );
}

fn listing(group: &str, kind: &str, namespace: &str) -> Key {
    Key::new(GroupKind { group, kind }, namespace, "")
}

#[rstest]
#[case::own_kind(
    listing("cluster.x-k8s.io", "Machine", "prod"),
    "Blocker forbidden Machine"
)]
#[case::cluster_wide_kind(
    listing("runtime.cluster.x-k8s.io", "ExtensionConfig", ""),
    "Warning forbidden ExtensionConfig"
)]
#[case::namespace(listing("", NAMESPACE.kind, ""), "Risk forbidden Namespace")]
#[case::an_owners_kind(listing("apps", "Deployment", "prod"), "Warning forbidden Deployment")]
fn a_forbidden_list_in_one_namespace(#[case] listing: Key, #[case] expected: &str) {
    let mut graph = Backup::bent(|_| {}).graph();
    graph.coverage.scope = Some("prod".to_owned());
    graph.coverage.forbidden.insert(listing);
    assert_problems(&coverage::general(&graph), &[expected]);
}

#[rstest]
#[case::used("AWSMachine", &["Blocker unlisted AWSMachine: webhook is down"])]
#[case::unrelated("AzureMachine", &[])]
fn a_broken_provider_blocks_only_its_own_clusters(#[case] kind: &str, #[case] expected: &[&str]) {
    let backup = Backup::bent(|b| b.objects.retain(|object| object["kind"] != kind));
    let mut graph = backup.graph();
    graph.coverage.failed.insert(
        listing("infrastructure.cluster.x-k8s.io", kind, ""),
        "webhook is down".to_owned(),
    );
    assert_problems(&backup.problems_in(&graph, &backup.workload()), expected);
    assert_problems(
        &coverage::general(&graph),
        &[&format!("Warning unlisted {kind}")],
    );
}

#[rstest]
#[case::nothing(Waivers::default(), [true, true, true, false])]
#[case::strict(Waivers { strict: true, ..Waivers::default() }, [true, true, true, true])]
#[case::force(
    Waivers {
        force: true,
        strict: true,
        ..Waivers::default()
    },
    [true, true, false, false],
)]
#[case::new_cluster(
    Waivers {
        new_cluster: true,
        ..Waivers::default()
    },
    [true, false, true, false],
)]
fn flags_waive_only_their_own_levels(#[case] waivers: Waivers<'_>, #[case] blocks: [bool; 4]) {
    let levels = [Level::Fatal, Level::NewCluster, Level::Blocker, Level::Risk];
    assert_eq!(
        levels
            .map(|level| waivers.apply([level.problem("a", &listing("", "", ""), "")])[0].blocks()),
        blocks
    );
}

#[test]
fn accept_waives_the_named_checks_and_no_others() {
    let problems = [
        (Level::Blocker, "a"),
        (Level::Blocker, "b"),
        (Level::Risk, "a"),
        (Level::Risk, "c"),
        (Level::Fatal, "a"),
    ];
    let problems = problems.map(|(level, check)| level.problem(check, &listing("", "K", ""), ""));
    let waived = Waivers {
        accepted: &["a".to_owned()],
        strict: true,
        ..Waivers::default()
    }
    .apply(problems);
    assert_problems(
        &waived,
        &["Fatal a K", "Blocker b K", "RefusedRisk c K", "Warning a K"],
    );
}
