//! Against the sets and Machines that exist.

use rstest::rstest;
use serde_json::{Value, json};

use super::lines;
use crate::forecast::applying::Applier;
use crate::graph::Graph;
use crate::tests::support::{Backup, Bend, CORE, INFRA};

const KUBEADM: &str = "KubeadmControlPlane";
const VERSION: &str = "spec/template/spec/version";
const INIT_FLAGS: &str =
    "spec/kubeadmConfigSpec/initConfiguration/nodeRegistration/kubeletExtraArgs";

fn as_rke2(backup: &mut Backup) -> &mut Backup {
    backup.use_control_plane("RKE2ControlPlane", &[]).set(
        "KubeadmConfig shop-0",
        "spec",
        json!({}),
    );
    backup.set(
        "RKE2ControlPlane",
        "spec/serverConfig",
        json!({"cni": "calico", "disableComponents": {}, "pauseImage": ""}),
    );
    backup.set(
        "Machine shop-0",
        "metadata/annotations/controlplane.cluster.x-k8s.io~1rke2-server-configuration",
        r#"{"cni":"calico"}"#,
    )
}

fn with_turtles(backup: &mut Backup) {
    as_rke2(backup).set(
        "KubeadmConfig shop-0",
        "spec/files",
        json!([{"path": "/opt/system-agent-install.sh"}]),
    );
    backup.set(
        "KubeadmConfig shop-0",
        "metadata/annotations/cluster-api.cattle.io~1turtles-system-agent",
        "true",
    );
}

fn as_k0s(backup: &mut Backup) -> &mut Backup {
    backup.use_control_plane("K0sControlPlane", &[]).set(
        "K0sControlPlane",
        "spec/k0sConfigSpec",
        json!({"args": ["a"], "k0sInstallDir": "/usr/local/bin"}),
    );
    backup.set(
        "Machine shop-0",
        "metadata/annotations/k0s.controlplane.cluster.x-k8s.io~1k0s-config",
        r#"{"args":["a"],"k0s":{"a":1}}"#,
    )
}

#[rstest]
#[case::at_rest(|_: &mut Backup| {}, |_: &mut Backup| {}, &[])]
#[case::rollout_pending(
    |objects: &mut Backup| {
        objects.set("MachineDeployment", VERSION, "v2");
    },
    |_: &mut Backup| {},
    &["Replace 2 MachineDeployment shop spec.template.spec.version"],
)]
#[case::reverted(
    |objects: &mut Backup| {
        objects.set("MachineDeployment", VERSION, "v2");
    },
    |objects: &mut Backup| {
        objects.set("MachineDeployment", VERSION, Value::Null);
    },
    &["reaches-no-machine MachineDeployment shop"],
)]
#[case::hole(
    |objects: &mut Backup| {
        objects.remove("Machine shop-2");
    },
    |_: &mut Backup| {},
    &["Create 1 MachineDeployment shop spec.replicas"],
)]
#[case::leaving(
    |objects: &mut Backup| {
        objects.set(
            "Machine shop-2",
            "metadata/deletionTimestamp",
            "2026-01-01T00:00:00Z",
        );
    },
    |_: &mut Backup| {},
    &["Replace 1 MachineDeployment shop"],
)]
#[case::deadline_before_the_set(
    |objects: &mut Backup| {
        objects.set(
            "MachineSet",
            "metadata/creationTimestamp",
            "2026-02-01T00:00:00Z",
        );
    },
    |objects: &mut Backup| {
        objects.set(
            "MachineDeployment",
            "spec/rollout/after",
            "2026-01-01T00:00:00Z",
        );
    },
    &["reaches-no-machine MachineDeployment shop"],
)]
#[case::deadline_to_come(
    |objects: &mut Backup| {
        objects.set(
            "MachineSet",
            "metadata/creationTimestamp",
            "2026-02-01T00:00:00Z",
        );
    },
    |objects: &mut Backup| {
        objects.set(
            "MachineDeployment",
            "spec/rollout/after",
            "2027-01-01T00:00:00Z",
        );
    },
    &["Replace 2 MachineDeployment shop spec.rollout.after"],
)]
#[case::first_machine(
    |_: &mut Backup| {},
    |objects: &mut Backup| {
        objects.set(KUBEADM, INIT_FLAGS, json!({"cloud-provider": "a"}));
    },
    &[
        "Replace 1 KubeadmControlPlane shop \
         spec.kubeadmConfigSpec.initConfiguration.nodeRegistration.kubeletExtraArgs[0].value",
    ],
)]
#[case::first_machine_spared(
    |_: &mut Backup| {},
    |objects: &mut Backup| {
        objects.set(
            KUBEADM,
            "spec/kubeadmConfigSpec/joinConfiguration/skipPhases",
            json!(["a"]),
        );
    },
    &["reaches-no-machine KubeadmControlPlane shop"],
)]
#[case::joined_machine_spared(
    |objects: &mut Backup| {
        objects.set(
            "KubeadmConfig shop-0",
            "spec/joinConfiguration/controlPlane",
            json!({}),
        );
    },
    |objects: &mut Backup| {
        objects.set(KUBEADM, INIT_FLAGS, json!({"a": "b"}));
    },
    &["reaches-no-machine KubeadmControlPlane shop"],
)]
#[case::filled_in_by_controllers(
    |objects: &mut Backup| {
        objects.set(
            "KubeadmConfig shop-0",
            "spec/clusterConfiguration",
            json!({
                "controlPlaneEndpoint": "a",
                "featureGates": {"ControlPlaneKubeletLocalMode": true},
            }),
        );
    },
    |_: &mut Backup| {},
    &[],
)]
#[case::noted_by_v1_11(
    |objects: &mut Backup| {
        objects.set(
            "Machine shop-0",
            "metadata/annotations/controlplane.cluster.x-k8s.io~1kubeadm-cluster-configuration",
            r#"{"imageRepository":"a"}"#,
        );
    },
    |_: &mut Backup| {},
    &[
        "Replace 1 KubeadmControlPlane shop \
         spec.kubeadmConfigSpec.clusterConfiguration.imageRepository",
    ],
)]
#[case::noted_with_its_api_version(
    |objects: &mut Backup| {
        objects.set(
            "Machine shop-0",
            "metadata/annotations/controlplane.cluster.x-k8s.io~1kubeadm-cluster-configuration",
            r#"{"marshalVersion":"v1beta2"}"#,
        );
    },
    |_: &mut Backup| {},
    &[],
)]
#[case::certificates(
    |objects: &mut Backup| {
        objects.set(
            "KubeadmConfig shop-0",
            "metadata/annotations/machine.cluster.x-k8s.io~1certificates-expiry",
            "2026-06-20T00:00:00Z",
        );
    },
    |objects: &mut Backup| {
        objects.set(KUBEADM, "spec/rolloutBefore/certificatesExpiryDays", 21);
    },
    &["Replace 1 KubeadmControlPlane shop spec.rolloutBefore.certificatesExpiryDays"],
)]
#[case::rke2_at_rest(with_turtles, |_: &mut Backup| {}, &[])]
#[case::rke2(
    |b: &mut Backup| _ = as_rke2(b).set("RKE2ControlPlane", "spec/serverConfig/cni", "cilium"),
    |_: &mut Backup| {},
    &["Replace 1 RKE2ControlPlane shop spec.serverConfig.cni"],
)]
#[case::rke2_suffix(
    |b: &mut Backup| {
        _ = as_rke2(b)
            .set("RKE2ControlPlane", "spec/version", "v1+rke2r1")
            .set("Machine shop-0", "spec/version", "v1")
    },
    |_: &mut Backup| {},
    &[],
)]
#[case::k0s_at_rest(|b: &mut Backup| _ = as_k0s(b), |_: &mut Backup| {}, &[])]
#[case::k0s_without_its_origin(
    |b: &mut Backup| _ = as_k0s(b).set("AWSMachine shop-0", "metadata/annotations", Value::Null),
    |_: &mut Backup| {},
    &["Replace 1 K0sControlPlane shop spec.machineTemplate.infrastructureRef.name"],
)]
fn groups_are_compared_with_their_machines(
    #[case] both: Bend,
    #[case] change: Bend,
    #[case] expected: &[&str],
) {
    let mut old = Backup::bent(both);
    let mut new = old.release("*").clone();
    change(&mut new);
    assert_eq!(lines(&old.graph(), &new.graph()), expected);
}

/// A held cluster whose class gives its workers `wanted`, and whose clone has `live`.
fn with_a_clone(wanted: Value, live: Value, owned: Value) -> Graph {
    let mut backup = Backup::bent(|backup| _ = backup.use_class());
    let reference = json!({
        "templateRef": {"apiVersion": INFRA, "kind": "AWSMachineTemplate", "name": "class"},
    });
    backup.set(
        "ClusterClass standard",
        "spec/workers/machineDeployments",
        json!([{"class": "a", "infrastructure": reference}]),
    );
    backup
        .set(
            "Cluster",
            "spec/topology/workers/machineDeployments/0/class",
            "a",
        )
        .set("AWSMachineTemplate", "spec", live);
    backup.add(INFRA, "AWSMachineTemplate", "class", wanted);
    let source = backup.graph();
    let mut graph = Graph::default();
    for mut resource in source.all().iter().cloned() {
        if resource.key.short() == "AWSMachineTemplate shop" {
            resource.owned_by_topology = owned.clone();
        }
        graph.add(resource);
    }
    graph
}

#[rstest]
#[case::same(json!({"a": 1}), json!({"a": 1}), json!({"a": {}}), None)]
#[case::edited_while_held(json!({"a": 2}), json!({"a": 1}), json!({"a": {}}), Some("Replace 2"))]
#[case::default(json!({"a": 1}), json!({"a": 1, "b": 1}), json!({"a": {}}), None)]
#[case::dropped_while_held(
    json!({"a": 1}),
    json!({"a": 1, "b": 1}),
    json!({"a": {}, "b": {}}),
    Some("Replace 2"),
)]
#[case::zero_that_a_webhook_drops(
    json!({"a": 1, "b": false}),
    json!({"a": 1}),
    json!({"a": {}}),
    None,
)]
#[case::default_or_dropped(
    json!({"a": [{"b": 1}]}),
    json!({"a": [{"b": 1, "c": 1}]}),
    json!({"a": {}}),
    Some("may be defaults"),
)]
fn a_clone_is_compared_as_an_apply_would_leave_it(
    #[case] wanted: Value,
    #[case] live: Value,
    #[case] owned: Value,
    #[case] expected: Option<&str>,
) {
    let graph = with_a_clone(wanted, live, owned);
    let problems =
        Backup::shop_in("v1beta2").problems_in(&graph, &Backup::shop_in("v1beta2").workload());
    let expected = expected.map(|text| text.replace("Replace", "would replace"));
    assert_eq!(
        problems.len(),
        usize::from(expected.is_some()),
        "{problems:?}"
    );
    assert!(
        problems
            .iter()
            .zip(expected)
            .all(|(problem, text)| problem.check == "rollout" && problem.text.contains(&text)),
        "{problems:?}"
    );
}

#[test]
fn an_apply_removes_what_its_own_tool_had_set() {
    let entry = |manager: &str, operation: &str, field: &str| {
        json!({
            "manager": manager,
            "operation": operation,
            "fieldsV1": {"f:spec": {field: {}}},
        })
    };
    let patch = |metadata: Value| {
        let applier = Applier::detect(&json!({"apiVersion": CORE, "metadata": metadata}), None);
        (
            applier.merge_patch(&json!({"spec": {"a": 1}}))["spec"].take(),
            applier.server_side_manager,
        )
    };
    let dropped = json!({"a": 1, "replicas": null});
    let kept = json!({"a": 1});
    let by_flux = [
        entry("capi-topology", "Apply", "f:template"),
        entry("flux", "Apply", "f:replicas"),
    ];
    assert_eq!(
        patch(json!({"managedFields": by_flux})),
        (dropped.clone(), Some("flux".to_owned()))
    );
    assert_eq!(
        patch(json!({"managedFields": [entry("helm", "Update", "f:replicas")]})),
        (dropped.clone(), None)
    );
    assert_eq!(
        patch(json!({"managedFields": [entry("autoscaler", "Update", "f:replicas")]})),
        (kept, None)
    );
    let last =
        json!({"kubectl.kubernetes.io/last-applied-configuration": r#"{"spec":{"replicas":3}}"#});
    assert_eq!(patch(json!({"annotations": last})), (dropped, None));
}
