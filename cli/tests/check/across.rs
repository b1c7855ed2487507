//! The checks that need more than one object.

use rstest::rstest;
use serde_json::{Value, json};

use crate::{Run, check, example};

pub const INFRA: &str = "infrastructure.cluster.x-k8s.io";
pub const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io";
pub const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io";
pub const CORE: &str = "cluster.x-k8s.io";

pub fn object(group: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({
        "apiVersion": format!("{group}/v1beta2"),
        "kind": kind,
        "metadata": {"name": name, "namespace": "prod"},
        "spec": spec,
    })
}

pub fn reference(group: &str, kind: &str, name: &str) -> Value {
    json!({"apiGroup": group, "kind": kind, "name": name})
}

pub fn check_all(objects: &[Value], flags: &[&str]) -> Run {
    check(
        objects
            .iter()
            .map(Value::to_string)
            .collect::<Vec<_>>()
            .join("\n"),
        flags,
    )
}

fn with_settings(objects: &[Value], settings: Value) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, settings.to_string()).unwrap();
    check_all(objects, &["--settings", file.path().to_str().unwrap()])
}

#[test]
fn both_causes_of_the_openstack_stall_are_named_and_can_be_mended() {
    let stalled = example("openstack-stall.yaml");
    let run = check(&stalled, &[]);
    assert_eq!(
        run.summary(),
        [
            "warn externally-managed OpenStackCluster lab \
             metadata.annotations[cluster.x-k8s.io/managed-by]",
            "warn cloud-provider K0sWorkerConfigTemplate lab-workers spec.template.spec.args",
        ]
    );
    assert!(run.findings().iter().all(|finding| {
        finding["message"]
            .as_str()
            .unwrap()
            .contains("recent k0smotron")
    }));
    assert_eq!(
        (run.code, check(&stalled, &["--deny-warnings"]).code),
        (0, 1)
    );

    let mended = stalled.replace("    cluster.x-k8s.io/managed-by: k0smotron\n", "")
        + "      args: [--enable-cloud-provider]\n";
    check(mended, &["--deny-warnings"]).assert_silent();
}

#[rstest]
#[case::machines(CORE, "Machine", "x://1", "x://1", true)]
#[case::infrastructure(INFRA, "AWSMachine", "aws:///z/i-1", "aws:///z/i-1", true)]
#[case::hetzner_in_two_spellings(
    INFRA,
    "HetznerBareMetalMachine",
    "hrobot://7",
    "hcloud://bm-7",
    true
)]
#[case::different(CORE, "Machine", "x://1", "x://2", false)]
#[case::unset(CORE, "Machine", "", "", false)]
#[case::variable(CORE, "Machine", "${ID}", "${ID}", false)]
#[case::placeholder(INFRA, "NutanixMachine", "nutanix://a-m1", "nutanix://a-m1", false)]
fn one_server_for_two(
    #[case] group: &str,
    #[case] kind: &str,
    #[case] a: &str,
    #[case] b: &str,
    #[case] is_denied: bool,
) {
    let objects = [
        object(group, kind, "a", json!({"providerID": a})),
        object(group, kind, "b", json!({"providerID": b})),
    ];
    match check_all(&objects, &[]) {
        run if is_denied => run.assert_one(
            &format!("deny provider-id {kind} b spec.providerID"),
            &format!("{kind} a (<stdin>:1)"),
        ),
        run => run.assert_silent(),
    }
    with_settings(&objects, json!({"rules": {"provider-id": "ignore"}})).assert_silent();
}

#[test]
fn a_machine_shares_its_id_with_its_own_infrastructure() {
    let spec = json!({"providerID": "hcloud://1"});
    check_all(
        &[
            object(CORE, "Machine", "a", spec.clone()),
            object(INFRA, "HCloudMachine", "a", spec),
        ],
        &[],
    )
    .assert_silent();
}

#[test]
fn two_definitions_count_only_where_they_differ() {
    let one = object(
        CORE,
        "Machine",
        "a",
        json!({"providerID": "x://1", "version": "v1"}),
    );
    let mut other = one.clone();
    check_all(&[one.clone(), other.clone()], &[]).assert_silent();
    other["spec"]["version"] = json!("v2");
    check_all(&[one.clone(), other], &[]).assert_one(
        "warn duplicate-object Machine a metadata.name",
        "defined at <stdin>:1",
    );
}

fn deployment(machines: &str, config: Value) -> Value {
    let template = json!({
        "infrastructureRef": reference(INFRA, machines, "workers"),
        "bootstrap": {"configRef": config},
    });
    object(
        CORE,
        "MachineDeployment",
        "a",
        json!({"clusterName": "c", "template": {"spec": template}}),
    )
}

#[rstest]
#[case::resolves(Some((INFRA, "workers")), &[], None)]
#[case::kept_elsewhere(None, &[], None)]
#[case::a_dump_must_be_whole(None, &["--restore"], Some("add it to the dump"))]
#[case::renamed(Some((INFRA, "small")), &[], Some("the input has \"small\""))]
#[case::wrong_group(Some((BOOTSTRAP, "workers")), &[], Some("in bootstrap.cluster.x-k8s.io"))]
#[case::name_to_be_filled_in(Some((INFRA, "${NAME}")), &[], None)]
fn a_ref_counts_where_the_input_means_to_hold_it(
    #[case] template: Option<(&str, &str)>,
    #[case] flags: &[&str],
    #[case] reason: Option<&str>,
) {
    let mut objects = vec![deployment("DevMachineTemplate", Value::Null)];
    objects
        .extend(template.map(|(group, name)| object(group, "DevMachineTemplate", name, json!({}))));
    match (check_all(&objects, flags), reason) {
        (run, Some(reason)) => run.assert_one(
            "warn unresolved-ref MachineDeployment a spec.template.spec.infrastructureRef",
            reason,
        ),
        (run, None) => run.assert_silent(),
    }
}

#[test]
fn a_misspelled_class_is_found_though_another_cluster_uses_the_right_one() {
    let cluster = |name, topology| object(CORE, "Cluster", name, json!({"topology": topology}));
    let mut objects = vec![
        object(CORE, "ClusterClass", "standard", json!({})),
        cluster("a", json!({"classRef": {"name": "standard"}})),
        cluster(
            "b",
            json!({"class": "standard-2", "classNamespace": "classes"}),
        ),
    ];
    check_all(&objects, &[]).assert_silent();
    objects.push(cluster("c", json!({"class": "standrad"})));
    check_all(&objects, &[]).assert_one(
        "warn unresolved-ref Cluster c spec.topology.class",
        "the input has \"standard\"",
    );
}

const KUBELET: &str = "joinConfiguration.nodeRegistration.kubeletExtraArgs";

#[rstest]
#[case::kubeadm("KubeadmConfig", json!({}), Some(KUBELET))]
#[case::kubeadm_external(
    "KubeadmConfig",
    json!({
        "joinConfiguration": {
            "nodeRegistration": {"kubeletExtraArgs": {"cloud-provider": "external"}},
        },
    }),
    None,
)]
#[case::kubeadm_variable(
    "KubeadmConfig",
    json!({
        "joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": {"cloud-provider": "${P}"}}},
    }),
    None,
)]
#[case::k0s("K0sWorkerConfig", json!({"args": ["--debug"]}), Some("args"))]
#[case::k0s_switched_off(
    "K0sWorkerConfig",
    json!({"args": ["--enable-cloud-provider=false"]}),
    Some("args"),
)]
#[case::k0s_kubelet_flag(
    "K0sWorkerConfig",
    json!({"args": ["--kubelet-extra-args=--cloud-provider=external"]}),
    None,
)]
#[case::rke2("RKE2Config", json!({}), Some("agentConfig.kubelet.extraArgs"))]
#[case::rke2_kubelet_flag(
    "RKE2Config",
    json!({"agentConfig": {"kubelet": {"extraArgs": ["--cloud-provider=external"]}}}),
    None,
)]
#[case::unknown_bootstrap("TalosConfig", json!({}), None)]
fn workers_need_a_cloud_provider(
    #[case] kind: &str,
    #[case] spec: Value,
    #[case] field: Option<&str>,
) {
    let kind = format!("{kind}Template");
    let objects = |machines, server_config| {
        [
            deployment(machines, reference(BOOTSTRAP, &kind, "w")),
            object(BOOTSTRAP, &kind, "w", json!({"template": {"spec": spec}})),
            object(
                CORE,
                "Cluster",
                "c",
                json!({"controlPlaneRef": reference(CONTROL_PLANE, "RKE2ControlPlane", "c")}),
            ),
            object(
                CONTROL_PLANE,
                "RKE2ControlPlane",
                "c",
                json!({"serverConfig": server_config}),
            ),
        ]
    };
    match (
        check_all(&objects("AWSMachineTemplate", json!({})), &[]),
        field,
    ) {
        (run, Some(field)) => run.assert_one(
            &format!("warn cloud-provider {kind} w spec.template.spec.{field}"),
            "for AWSMachine",
        ),
        (run, None) => run.assert_silent(),
    }
    check_all(&objects("DevMachineTemplate", json!({})), &[]).assert_silent();
    if kind.starts_with("RKE2") {
        check_all(
            &objects(
                "AWSMachineTemplate",
                json!({"cloudProviderName": "external"}),
            ),
            &[],
        )
        .assert_silent();
    }
}

#[rstest]
#[case::k0s_with_a_kubelet(
    "K0sControlPlane",
    json!({"k0sConfigSpec": {"args": ["--enable-worker"]}}),
    Some("k0sConfigSpec.args"),
)]
#[case::k0s_without_one("K0sControlPlane", json!({}), None)]
#[case::rke2("RKE2ControlPlane", json!({}), Some("serverConfig.cloudProviderName"))]
#[case::rke2_external(
    "RKE2ControlPlane",
    json!({"serverConfig": {"cloudProviderName": "external"}}),
    None,
)]
fn control_planes_need_a_cloud_provider(
    #[case] kind: &str,
    #[case] mut spec: Value,
    #[case] field: Option<&str>,
) {
    spec["machineTemplate"]["infrastructureRef"] = reference(INFRA, "HCloudMachineTemplate", "a");
    match (
        check_all(
            &[
                object(CONTROL_PLANE, kind, "a", spec),
                object(CORE, "Cluster", "a", json!({})),
            ],
            &[],
        ),
        field,
    ) {
        (run, Some(field)) => run.assert_one(
            &format!("warn cloud-provider {kind} a spec.{field}"),
            "for HCloudMachine",
        ),
        (run, None) => run.assert_silent(),
    }
}

#[test]
fn a_pool_is_followed_to_its_config() {
    let mut pool = deployment("AWSMachinePool", reference(BOOTSTRAP, "KubeadmConfig", "w"));
    pool["kind"] = json!("MachinePool");
    let run = check_all(
        &[pool, object(BOOTSTRAP, "KubeadmConfig", "w", json!({}))],
        &[],
    );
    run.assert_one(
        &format!("warn cloud-provider KubeadmConfig w spec.{KUBELET}"),
        "for AWSMachinePool",
    );
}

#[rstest]
#[case::nothing_to_compare("", "keep", "", None)]
#[case::all_agree(" True ", "hrobot", "hcloud-cloud-controller-manager", None)]
#[case::setting_disagrees("true", "hcloud-bm", "", Some("remove this annotation"))]
#[case::hetzners_controller(
    "",
    "keep",
    "hcloud-cloud-controller-manager",
    Some("writes hrobot://N")
)]
#[case::syselfs_controller("true", "keep", "ccm-hetzner", Some("writes hcloud://bm-N"))]
#[case::only_the_rewrite_pairs_them(
    "",
    "hrobot",
    "hcloud-cloud-controller-manager",
    Some("as long as the policy rewrites")
)]
#[case::the_rewrite_breaks_them(
    "",
    "hrobot",
    "ccm-hetzner",
    Some("correct providerID.hetznerBareMetal")
)]
fn hetzner_forms_must_agree(
    #[case] annotation: &str,
    #[case] setting: &str,
    #[case] chart: &str,
    #[case] reason: Option<&str>,
) {
    const ANNOTATION: &str = "capi.syself.com/use-hrobot-provider-id-for-baremetal";
    let mut cluster = object(INFRA, "HetznerCluster", "a", json!({}));
    if !annotation.is_empty() {
        cluster["metadata"]["annotations"] = json!({ANNOTATION: annotation});
    }
    let objects = [
        cluster,
        object(
            "addons.cluster.x-k8s.io",
            "HelmChartProxy",
            "ccm",
            json!({"chartName": chart}),
        ),
        object(INFRA, "HetznerBareMetalMachineTemplate", "a", json!({})),
    ];
    let settings = json!({"providerID": {"hetznerBareMetal": setting}});
    match (with_settings(&objects, settings.clone()), reason) {
        (run, Some(reason)) => run.assert_one(
            &format!("warn provider-id HetznerCluster a metadata.annotations[{ANNOTATION}]"),
            reason,
        ),
        (run, None) => run.assert_silent(),
    }
    if annotation.is_empty() {
        with_settings(&objects[..2], settings).assert_silent();
    }
}

#[test]
fn owners_in_a_dump_are_denied_on_any_kind() {
    let secret = [json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "a-ca", "ownerReferences": [{"uid": "1"}]},
    })];
    check_all(&secret, &[]).assert_silent();
    check_all(&secret, &["--restore"]).assert_one(
        "deny stale-owner Secret a-ca metadata.ownerReferences",
        "garbage collector",
    );
}

/// A Cluster and its infrastructure cluster.
fn cluster_on(kind: &str, namespace: &str, name: &str, spec: Value) -> [Value; 2] {
    let network = json!({"pods": {"cidrBlocks": ["192.168.0.0/16"]}});
    let cluster =
        json!({"infrastructureRef": reference(INFRA, kind, name), "clusterNetwork": network});
    [
        object(CORE, "Cluster", name, cluster),
        object(INFRA, kind, name, spec),
    ]
    .map(|mut object| {
        object["metadata"]["namespace"] = json!(namespace);
        object
    })
}

#[rstest]
#[case::one_region("AWSCluster", "shop", [json!({"region": "a"}), json!({"region": "a"})], true)]
#[case::default_identity(
    "AWSCluster",
    "shop",
    [
        json!({}),
        json!({"identityRef": {"kind": "AWSClusterControllerIdentity", "name": "default"}}),
    ],
    true,
)]
#[case::two_regions("AWSCluster", "shop", [json!({"region": "a"}), json!({"region": "b"})], false)]
#[case::two_identities(
    "AWSCluster",
    "shop",
    [
        json!({}),
        json!({"identityRef": {"kind": "AWSClusterRoleIdentity", "name": "b"}}),
    ],
    false,
)]
#[case::two_names("AWSCluster", "mail", [json!({}), json!({})], false)]
#[case::unknown_region(
    "AWSCluster",
    "shop",
    [
        json!({"region": "${REGION}"}),
        json!({"region": "${REGION}"}),
    ],
    false,
)]
#[case::one_resource_group(
    "AzureCluster",
    "shop",
    [json!({}), json!({"resourceGroup": "shop"})],
    true,
)]
#[case::two_resource_groups(
    "AzureCluster",
    "shop",
    [json!({}), json!({"resourceGroup": "b"})],
    false,
)]
#[case::one_load_balancer(
    "OscCluster",
    "mail",
    [0, 1].map(|_| json!({"network": {"loadBalancer": {"loadbalancername": "a"}}})),
    true,
)]
#[case::another_provider("HetznerCluster", "shop", [json!({}), json!({})], false)]
fn clusters_that_claim_the_same_resources(
    #[case] kind: &str,
    #[case] name: &str,
    #[case] specs: [Value; 2],
    #[case] is_found: bool,
) {
    let [one, other] = specs;
    let run = check_all(
        &[
            cluster_on(kind, "a", "shop", one),
            cluster_on(kind, "b", name, other),
        ]
        .concat(),
        &[],
    );
    assert_eq!(
        run.findings()
            .iter()
            .map(|found| &found["rule"])
            .collect::<Vec<_>>(),
        ["shared-name"][..usize::from(is_found)]
    );
    assert_eq!(run.code, 0);
}

#[test]
fn machines_may_not_lie_within_the_pod_range() {
    let with_subnet = |range: &str| {
        check_all(
            &cluster_on(
                "OpenStackCluster",
                "a",
                "shop",
                json!({"managedSubnets": [{"cidr": range}]}),
            ),
            &[],
        )
    };
    with_subnet("192.168.4.0/24").assert_one(
        "warn cluster-network OpenStackCluster shop spec.managedSubnets[0].cidr",
        "192.168.0.0/16",
    );
    for range in ["10.0.0.0/24", "192.0.0.0/8", "${RANGE}"] {
        with_subnet(range).assert_silent();
    }
}
