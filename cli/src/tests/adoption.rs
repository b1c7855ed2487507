//! What `adopt` would write, and what it refuses.

use capi_guard::internal::providers::adoption::{Recipe, Running};
use capi_guard::internal::providers::{self};
use rstest::rstest;
use serde_json::{Value, json};

use super::support::{Backup, Bend, CORE, INFRA, assert_problems};
use crate::adoption::certificates::{self, Keys};
use crate::adoption::topology::Rendering;
use crate::adoption::{Adoption, Evidence};
use crate::checks::problem::sorted;
use crate::graph::cluster::Clusters;
use crate::graph::credentials::Access;
use crate::graph::workload::WorkloadFacts;
use crate::graph::{Graph, Resource};
use crate::pki::{KeyPair, public_keys};

const NETWORK: &str = "vpc-0a1b";
const OWNER: &str = "cluster.x-k8s.io/owner-name";

/// The worker Nodes say which set they came from, and all three run Git's version.
fn annotated() -> Backup {
    let mut backup = Backup::shop_in("v1beta2");
    backup
        .set("KubeadmControlPlane", "spec/version", "v1.34.1")
        .set("Machine shop-0", "spec/version", "v1.34.1");
    for kind in ["MachineDeployment", "MachineSet"].iter() {
        backup.set(kind, "spec/template/spec/version", "v1.34.1");
    }
    for (number, node) in backup.nodes.iter_mut().enumerate() {
        node["status"]["nodeInfo"]["kubeletVersion"] = json!("v1.34.1+vendor.1");
        if number > 0 {
            let annotations = &mut node["metadata"]["annotations"];
            annotations["cluster.x-k8s.io/owner-kind"] = json!("MachineSet");
            annotations[OWNER] = json!("shop-x7k2q");
        }
    }
    backup
}

fn from_git(bend: impl FnOnce(&mut Backup)) -> Backup {
    let mut backup = annotated();
    backup.objects.retain(|object| {
        !["Machine", "MachineSet", "AWSMachine", "KubeadmConfig"]
            .iter()
            .any(|kind| object["kind"] == *kind)
    });
    bend(&mut backup);
    backup
}

fn adopt(graph: &Graph, backup: &Backup, placements: &[(&str, &str)]) -> Adoption {
    adopt_into(graph, backup, placements, Some(NETWORK))
}

fn adopt_into(
    graph: &Graph,
    backup: &Backup,
    placements: &[(&str, &str)],
    network_id: Option<&str>,
) -> Adoption {
    let authority = rcgen::generate_simple_self_signed([]).unwrap();
    let pair = KeyPair {
        certificate: authority.cert.pem().into(),
        key: Some(authority.signing_key.serialize_pem().into()),
    };
    let all = Clusters::find(graph);
    let cluster = all
        .all
        .iter()
        .find(|cluster| cluster.key().to_string() == "Cluster prod/shop")
        .unwrap();
    let stored = certificates::needed(cluster)
        .iter()
        .map(|files| (files.purpose, pair.clone()))
        .collect();
    let facts = WorkloadFacts {
        nodes: backup.workload().nodes.unwrap().unwrap(),
        authorities: public_keys(&pair.certificate),
        ..WorkloadFacts::default()
    };
    let placements: Vec<_> = placements
        .iter()
        .map(|(node, group)| (node.to_string(), group.to_string()))
        .collect();
    Adoption::work_out(
        graph,
        cluster,
        &Evidence {
            facts: &facts,
            keys: &Keys {
                stored,
                ..Keys::default()
            },
            access: &Access::in_graph(graph, cluster),
            network_id,
            placements: &placements,
        },
    )
    .unwrap()
}

/// The graph afterwards, in which a second run finds nothing to do.
#[track_caller]
fn adopted(backup: &Backup, placements: &[(&str, &str)]) -> Graph {
    let graph = backup.graph();
    let adoption = adopt(&graph, backup, placements);
    assert!(
        !adoption.problems.iter().any(|problem| problem.blocks()),
        "{:#?}",
        adoption.problems
    );
    assert!(
        adoption
            .edits
            .created()
            .all(|made| made.is_held() || !made.kind().is_holdable())
    );
    let after = adoption.edits.applied_to(&graph).unwrap();
    assert!(
        adopt(&after, backup, placements)
            .edits
            .plan(&after)
            .is_empty()
    );
    after
}

fn named<'a>(graph: &'a Graph, kind: &str) -> Vec<&'a Resource> {
    graph
        .in_scope()
        .filter(|resource| resource.key.kind == kind)
        .collect()
}

fn sets(graph: &Graph) -> Vec<(&str, usize)> {
    named(graph, "MachineSet")
        .iter()
        .map(|set| (set.key.name.as_str(), set.replicas().unwrap()))
        .collect()
}

#[rstest]
#[case::git_alone(from_git(|_| {}), &[("shop-x7k2q", 2)])]
#[case::older_api(
    from_git(|backup| {
        for object in backup.objects.iter_mut() {
            object["apiVersion"] = json!(
                object["apiVersion"]
                    .as_str()
                    .unwrap()
                    .replace("beta2", "beta1")
            );
        }
    }),
    &[("shop-x7k2q", 2)],
)]
#[case::no_replicas(
    from_git(|backup| _ = backup.set("MachineDeployment", "spec/replicas", Value::Null)),
    &[("shop-x7k2q", 2)],
)]
#[case::a_lost_machine(
    {
        let mut backup = annotated();
        backup.remove("Machine shop-1");
        backup
    },
    &[("shop", 2)],
)]
#[case::a_replaced_node(
    {
        let mut backup = annotated();
        backup.nodes.pop();
        backup.add_node(7)["metadata"]["annotations"] =
            json!({"cluster.x-k8s.io/owner-kind": "MachineSet", OWNER: "shop"});
        backup
    },
    &[("shop", 2)],
)]
#[case::saved_before_its_id(
    {
        let mut backup = annotated();
        backup
            .set("Machine shop-1", "spec/providerID", Value::Null)
            .set("AWSMachine shop-1", "spec/providerID", Value::Null);
        backup
    },
    &[("shop", 2)],
)]
fn what_is_made_passes_every_check_of_a_release(
    #[case] backup: Backup,
    #[case] expected: &[(&str, usize)],
) {
    let after = adopted(&backup, &[]);
    assert_problems(&backup.problems_in(&after, &backup.workload()), &[]);
    assert_eq!(
        (sets(&after), named(&after, "AWSMachine").len()),
        (expected.to_vec(), 3)
    );
}

#[rstest]
#[case::fewer_in_git(
    |git: &mut Backup| _ = git.set("MachineDeployment", "spec/replicas", 1),
    &["Risk replicas MachineDeployment shop: would delete 1 server"],
)]
#[case::newer_in_git(
    |git: &mut Backup| _ = git.set("MachineDeployment", "spec/template/spec/version", "v1.35.0"),
    &["Risk rollout MachineDeployment shop: has 2 Nodes at v1.34.1"],
)]
#[case::far_newer_in_git(
    |git: &mut Backup| _ = git.set("KubeadmControlPlane", "spec/version", "v1.36.0"),
    &["Blocker version-skew KubeadmControlPlane shop"],
)]
#[case::in_a_rollout(
    |git: &mut Backup| git.nodes[2]["metadata"]["annotations"][OWNER] = json!("shop-b4d5f"),
    &["Blocker mixed-sets MachineDeployment shop"],
)]
#[case::a_removed_deployment(
    |git: &mut Backup| git.nodes[2]["metadata"]["annotations"][OWNER] = json!("shop-gpu-b4d5f"),
    &[
        "Blocker unknown-group Cluster shop: --node shop-2=GROUP",
        "Risk replicas MachineDeployment shop",
    ],
)]
#[case::no_id(
    |git: &mut Backup| git.nodes[0]["spec"] = json!({}),
    &[
        "Fatal node-without-id Cluster shop",
        "Risk replicas KubeadmControlPlane shop",
    ],
)]
#[case::one_server_twice(
    |git: &mut Backup| git.nodes[2]["spec"] = git.nodes[1]["spec"].clone(),
    &["Fatal ambiguous-node Cluster shop"],
)]
#[case::another_providers_id(
    |git: &mut Backup| git.nodes[2]["spec"]["providerID"] = json!("hcloud://1"),
    &["Fatal unproven-server Cluster shop"],
)]
#[case::another_cluster(
    |git: &mut Backup| git.nodes[0]["metadata"]["annotations"] = json!({
        "cluster.x-k8s.io/cluster-name": "shop",
        "cluster.x-k8s.io/cluster-namespace": "test",
    }),
    &["Fatal wrong-cluster Cluster shop: Cluster test/shop"],
)]
#[case::no_nodes(|git: &mut Backup| git.nodes.clear(), &["Fatal wrong-cluster Cluster shop"])]
#[case::another_control_plane(
    |git: &mut Backup| _ = git.use_control_plane("RKE2ControlPlane", &[]),
    &["Fatal unsupported Cluster shop: RKE2ControlPlane"],
)]
#[case::a_pool(
    |git: &mut Backup| _ = git.add_member(CORE, "MachinePool", "a", json!({})),
    &["Blocker machine-pool MachinePool a"],
)]
#[case::no_endpoint(
    |git: &mut Backup| _ = git.set("Cluster", "spec/controlPlaneEndpoint", Value::Null),
    &["Fatal endpoint Cluster shop"],
)]
#[case::no_keys(
    |git: &mut Backup| _ = git.remove("Secret shop-sa"),
    &["Fatal missing-secret Secret shop-sa: sa.pub and sa.key"],
)]
#[case::no_template(
    |git: &mut Backup| {
        _ = git.set(
            "MachineDeployment",
            "spec/template/spec/infrastructureRef/name",
            "a",
        )
    },
    &["Fatal missing-ref AWSMachineTemplate a"],
)]
#[case::a_second_owner(
    |git: &mut Backup| {
        _ = git.add(
            CORE,
            "Machine",
            "a",
            json!({"clusterName": "b", "providerID": "aws:///prod.shop/i-0001"}),
        )
    },
    &["Fatal second-owner Machine a"],
)]
#[case::bare_metal(
    |git: &mut Backup| use_workers(git, "HetznerBareMetalMachineTemplate"),
    &["Fatal unsupported Cluster shop: install it again"],
)]
#[case::unknown(
    |git: &mut Backup| use_workers(git, "OwnMachineTemplate"),
    &["Blocker unknown-provider Cluster shop"],
)]
#[case::no_credentials(|git: &mut Backup| _ = git.set("AWSCluster", "spec/identityRef", json!({"kind": "AWSClusterStaticIdentity", "name": "a"})), &["Blocker missing-secret AWSClusterStaticIdentity a"])]
#[case::another_region(|git: &mut Backup| git.nodes[1]["spec"]["providerID"] = json!("aws:///us-east-1a/i-01"), &["Fatal wrong-region AWSCluster shop"])]
#[case::another_network(|git: &mut Backup| _ = git.set("AWSCluster", "spec/network/vpc/id", "vpc-ff"), &["Fatal network-id AWSCluster shop: cannot be changed"])]
#[case::another_instance_type(
    |git: &mut Backup| {
        git.set("AWSMachineTemplate", "spec/template/spec/instanceType", "t3.large");
        git.nodes[1]["metadata"]["labels"]["node.kubernetes.io/instance-type"] = json!("t3.small");
    },
    &["Warning instance-type AWSMachineTemplate shop: Node shop-1 runs on t3.small"],
)]
fn what_stands_in_the_way_is_named(#[case] bend: Bend, #[case] expected: &[&str]) {
    let backup = from_git(bend);
    assert_problems(
        &sorted(adopt(&backup.graph(), &backup, &[]).problems),
        expected,
    );
}

#[test]
fn the_networks_id_is_set_or_asked_for() {
    let git = from_git(|_| {});
    let after = adopted(&git, &[]);
    assert_eq!(
        named(&after, "AWSCluster")[0].value(&["spec", "network", "vpc", "id"]),
        NETWORK
    );
    let problems = |id| adopt_into(&git.graph(), &git, &[], id).problems;
    assert_problems(&problems(None), &["Warning network-id AWSCluster shop"]);
    assert_problems(
        &problems(Some("subnet-0a1b")),
        &["Fatal network-id AWSCluster shop"],
    );
}

fn use_workers(git: &mut Backup, kind: &str) {
    git.add(INFRA, kind, "shop", json!({}));
    git.set(
        "MachineDeployment",
        "spec/template/spec/infrastructureRef/kind",
        kind,
    );
}

#[test]
fn a_node_can_be_placed_but_only_in_a_group_of_its_role() {
    let backup = from_git(|git| {
        for node in git.nodes.iter_mut() {
            node["metadata"]["annotations"] = json!({});
        }
    });
    assert_eq!(
        sets(&adopted(&backup, &[("shop-1", "shop"), ("shop-2", "shop")])),
        [("shop-adopted1", 2)]
    );
    let problems = adopt(
        &backup.graph(),
        &backup,
        &[
            ("shop-1", "control-plane"),
            ("shop-2", "shop"),
            ("a", "shop"),
        ],
    )
    .problems;
    assert_problems(
        &sorted(problems)[..2],
        &[
            "Fatal unknown-group Cluster shop: no such Node",
            "Fatal unknown-group Cluster shop: no group of its role",
        ],
    );
}

#[test]
fn an_upgrade_that_was_under_way_goes_on() {
    let backup = from_git(|git| {
        git.nodes[2]["metadata"]["annotations"][OWNER] = json!("shop-b4d5f");
        git.nodes[2]["status"]["nodeInfo"]["kubeletVersion"] = json!("v1.33.4");
    });
    let after = adopted(&backup, &[]);
    assert_eq!(sets(&after), [("shop-b4d5f", 1), ("shop-x7k2q", 1)]);
    assert_problems(
        &backup.problems_in(&after, &backup.workload()),
        &["Risk rollout MachineDeployment shop: would replace 1 Machine"],
    );
}

#[test]
fn a_dropped_machine_takes_its_providers_second_object_along() {
    let mut backup = annotated();
    backup.nodes.pop();
    for name in ["shop-1", "shop-2"].iter() {
        backup.add_member(INFRA, "VSphereVM", name, json!({}));
    }
    let after = adopted(&backup, &[]);
    assert_eq!(
        [
            "Machine",
            "AWSMachine",
            "KubeadmConfig",
            "VSphereVM",
            "AWSCluster"
        ]
        .map(|kind| named(&after, kind).len()),
        [2, 2, 2, 1, 1]
    );
}

#[rstest]
#[case::irrelevant("AWSMachineTemplate", json!({}), None, Ok("shop"))]
#[case::lost("HCloudMachineTemplate", json!({}), None, Err("caph-cluster-"))]
#[case::given("HCloudMachineTemplate", json!({}), Some("shop-b4d5f"), Ok("shop-b4d5f"))]
#[case::a_labels_key("HCloudMachineTemplate", json!({}), Some("caph-cluster-shop-b4d5f"), Err("pass shop-b4d5f"))]
#[case::a_whole_label("AWSMachineTemplate", json!({}), Some("cluster/shop=owned"), Err("is a label"))]
#[case::fixed(
    "HCloudMachineTemplate",
    json!({"infrastructure": {"naming": {"template": "{{ .cluster.name }}-net"}}}),
    None,
    Ok("shop-net"),
)]
#[case::in_the_id("AzureMachineTemplate", json!({}), None, Ok("shop-x7k2q"))]
#[case::external_patch(
    "AWSMachineTemplate",
    json!({"patches": [{"name": "a", "external": {"generatePatchesExtension": "a"}}]}),
    None,
    Err("create it yourself"),
)]
fn a_class_cluster_keeps_its_infrastructures_name(
    #[case] machines: &str,
    #[case] more: Value,
    #[case] given: Option<&str>,
    #[case] expected: Result<&str, &str>,
) {
    let mut git = Backup::default();
    let mut reference = |version: &str, kind: &str| {
        git.add(version, kind, "a", json!({"template": {"spec": {}}}));
        json!({"templateRef": {"apiVersion": version, "kind": kind, "name": "a"}})
    };
    let mut class = json!({
        "infrastructure": reference(INFRA, "OwnClusterTemplate"),
        "controlPlane": reference(
            "controlplane.cluster.x-k8s.io/v1beta2",
            "KubeadmControlPlaneTemplate",
        ),
    });
    class["controlPlane"]["machineInfrastructure"] = reference(INFRA, machines);
    json_patch::merge(&mut class, &more);
    git.add(CORE, "ClusterClass", "a", class);
    git.add(
        CORE,
        "Cluster",
        "shop",
        json!({"topology": {"classRef": {"name": "a"}, "version": "v1.34.1"}}),
    );
    git.add_node(0)["spec"]["providerID"] = json!(
        "azure:///subscriptions/1/resourceGroups/SHOP-x7k2q/providers/Microsoft.Compute/virtualMachines/a"
    );
    let graph = git.graph();
    let nodes = git.workload().nodes.unwrap().unwrap();
    let rendering = Rendering::work_out(
        &graph,
        &Clusters::find(&graph).all[0],
        &nodes,
        given,
        Default::default(),
    )
    .unwrap();
    match expected {
        Ok(name) => assert_eq!(
            rendering
                .preparation
                .created()
                .map(|made| (made.key.name.as_str(), made.is_held()))
                .collect::<Vec<_>>(),
            [(name, true)]
        ),
        Err(cause) => assert!(
            rendering.problems[0].text.contains(cause),
            "{:?}",
            rendering.problems
        ),
    }
}

#[rstest]
#[case::gcp_before_v1_7(
    "GCPMachine",
    "gce://a/b/older-name",
    "a",
    json!({"project": "a"}),
    Ok((Some("older-name"), false)),
)]
#[case::gcp_in_another_project("GCPMachine", "gce://a/b/c", "a", json!({"project": "b"}), Err(()))]
#[case::openstack_before_v1_7(
    "OpenStackMachine",
    "",
    "small-x7k2q",
    json!({}),
    Ok((Some("small-x7k2q"), false)),
)]
#[case::openstack_named_otherwise(
    "OpenStackMachine",
    "",
    "host-10-0-0-1",
    json!({}),
    Ok((None, true)),
)]
#[case::azure_in_another_group(
    "AzureMachine",
    "azure:///subscriptions/1/resourceGroups/a/b",
    "a",
    json!({"resourceGroup": "b"}),
    Ok((None, true)),
)]
#[case::vsphere_with_a_pool(
    "VSphereMachine",
    "",
    "a",
    json!({"network": {"devices": [{"addressesFromPools": [{}]}]}}),
    Err(()),
)]
#[case::vsphere_in_zones("VSphereMachine", "", "a", json!({"failureDomainSelector": {}}), Err(()))]
#[case::hetzner_before_v1_7("HCloudMachine", "", "cp-m4zwq", json!({}), Ok((Some("cp-m4zwq"), false)))]
#[case::azure_system_identity("AzureMachine", "", "a", json!({"identity": "SystemAssigned"}), Ok((None, true)))]
#[case::openstack_with_a_pool("OpenStackMachine", "", "a", json!({"floatingIPPoolRef": {}}), Err(()))]
#[case::aws_on_its_own_host("AWSMachine", "", "a", json!({"dynamicHostAllocation": {}}), Err(()))]
#[case::metal3("Metal3Machine", "", "a", json!({}), Err(()))]
fn a_provider_says_how_it_finds_its_server(
    #[case] kind: &str,
    #[case] provider_id: &str,
    #[case] host_name: &str,
    #[case] spec: Value,
    #[case] expected: Result<(Option<&str>, bool), ()>,
) {
    let node_labels = &Default::default();
    let old_machine_name = Some("shop-0");
    let running = Running {
        provider_id,
        host_name,
        node_labels,
        old_machine_name,
        failure_domain: None,
        api_version: INFRA,
        spec: &spec,
        cluster_spec: &spec,
        namespace: "a",
        bootstrap_secret: "a",
    };
    let recipe = (providers::adoptions()
        .find(|known| known.machine_kind == kind)
        .unwrap()
        .adopt)(&running);
    assert_eq!(
        recipe
            .as_ref()
            .map(|Recipe { name, doubt, .. }| (name.as_deref(), doubt.is_some()))
            .map_err(drop),
        expected
    );
}
