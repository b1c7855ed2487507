//! Forecasts for clusters whose groups are written by hand.

use rstest::rstest;
use serde_json::{Value, json};

use super::{PLAIN, autoscaled, offline};
use crate::tests::support::{Backup, Bend, CORE, INFRA};

const WORKERS: &str = "MachineDeployment shop-workers";
const KUBEADM: &str = "KubeadmControlPlane";
const VERSION: &str = "spec/template/spec/version";
const CONFIG: &str = "spec/kubeadmConfigSpec";

fn flags(section: &str, flags: Value) -> Value {
    json!({section: {"nodeRegistration": {"kubeletExtraArgs": flags}}})
}

#[rstest]
#[case::nothing(|_: &mut Backup| {}, &[])]
#[case::up(
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/replicas", 5);
    },
    &["Create 3 MachineDeployment shop-workers spec.replicas"],
)]
#[case::dropped(
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/replicas", Value::Null);
    },
    &["Delete 1 MachineDeployment shop-workers spec.replicas"],
)]
#[case::handed_over(
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/replicas", Value::Null).set(
            WORKERS,
            "metadata/annotations",
            autoscaled(1, 9),
        );
    },
    &[],
)]
#[case::variable(
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/replicas", "${COUNT}");
    },
    &["Unknown ? MachineDeployment shop-workers spec.replicas"],
)]
#[case::version(
    |objects: &mut Backup| {
        objects.set(WORKERS, VERSION, "v1.34.1");
    },
    &["Replace 2 MachineDeployment shop-workers spec.template.spec.version"],
)]
#[case::without_the_v(|objects: &mut Backup| { objects.set(WORKERS, VERSION, "1.34.0"); }, &[])]
#[case::fewer_and_other(
    |objects: &mut Backup| {
        objects
            .set(WORKERS, VERSION, "v1.34.1")
            .set(WORKERS, "spec/replicas", 1);
    },
    &[
        "Replace 1 MachineDeployment shop-workers spec.template.spec.version",
        "Delete 1 MachineDeployment shop-workers spec.replicas",
    ],
)]
#[case::on_delete(
    |objects: &mut Backup| {
        objects.set(WORKERS, VERSION, "v1.35.0").set(
            WORKERS,
            "spec/rollout/strategy/type",
            "OnDelete",
        );
    },
    &["reaches-no-machine MachineDeployment shop-workers"],
)]
#[case::deadline(
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/rollout/after", "2027-01-01T00:00:00Z");
    },
    &["Replace 2 MachineDeployment shop-workers spec.rollout.after"],
)]
#[case::label(
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/template/metadata/labels/a", "b");
    },
    &["InPlace 2 MachineDeployment shop-workers spec.template.metadata.labels.a"],
)]
#[case::selector(
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/selector/matchLabels/a", "b");
    },
    &["Unknown ? MachineDeployment shop-workers spec.selector"],
)]
#[case::renamed(
    |objects: &mut Backup| {
        objects.set(WORKERS, "metadata/name", "b");
    },
    &[
        "Create 2 MachineDeployment b",
        "Delete 2 MachineDeployment shop-workers",
    ],
)]
#[case::template_content(
    |objects: &mut Backup| {
        objects.set("DrillMachineTemplate", "spec/template/spec/size", "large");
    },
    &["reaches-no-machine DrillMachineTemplate shop"],
)]
#[case::infrastructure(
    |objects: &mut Backup| {
        objects.set("DrillCluster", "spec/region", "b");
    },
    &["Unknown ? DrillCluster shop spec.region"],
)]
#[case::infrastructure_pruned(
    |objects: &mut Backup| {
        objects.remove("DrillCluster");
    },
    &["Unknown ? DrillCluster shop"],
)]
#[case::cluster_pruned(
    |objects: &mut Backup| {
        objects.remove("Cluster");
    },
    &[
        "Delete 2 MachineDeployment shop-workers",
        "Delete 1 KubeadmControlPlane shop",
    ],
)]
#[case::control_plane_version(
    |objects: &mut Backup| {
        objects
            .set(KUBEADM, "spec/version", "v1.35.0")
            .set(KUBEADM, "spec/replicas", 3);
    },
    &[
        "Create 2 KubeadmControlPlane shop spec.replicas",
        "Replace 1 KubeadmControlPlane shop spec.version",
    ],
)]
#[case::config(
    |objects: &mut Backup| {
        objects.set(KUBEADM, CONFIG, json!({"files": [{"path": "/a"}]}));
    },
    &["Replace 1 KubeadmControlPlane shop spec.kubeadmConfigSpec.files"],
)]
#[case::dns(
    |objects: &mut Backup| {
        objects.set(
            KUBEADM,
            CONFIG,
            json!({"clusterConfiguration": {"dns": {"imageTag": "b"}}}),
        );
    },
    &[
        "InPlace 1 KubeadmControlPlane shop \
         spec.kubeadmConfigSpec.clusterConfiguration.dns.imageTag",
    ],
)]
#[case::defaults(
    |objects: &mut Backup| {
        objects.set(
            KUBEADM,
            CONFIG,
            json!({"format": "cloud-config", "files": []}),
        );
    },
    &[],
)]
#[case::certificates(
    |objects: &mut Backup| {
        objects.set(KUBEADM, "spec/rollout/before/certificatesExpiryDays", 30);
    },
    &["Unknown ? KubeadmControlPlane shop spec.rollout.before.certificatesExpiryDays"],
)]
#[case::standalone_machine(
    |objects: &mut Backup| {
        objects.add(CORE, "Machine", "a", json!({}));
    },
    &["Create 1 Machine a"],
)]
fn one_edit(#[case] change: Bend, #[case] expected: &[&str]) {
    assert_eq!(offline(PLAIN, |_| {}, change), expected);
}

fn as_kind(objects: &mut Backup, kind: &str) {
    objects
        .set("Cluster", "spec/controlPlaneRef/kind", kind)
        .set(KUBEADM, "kind", kind);
}

fn in_a_namespace(objects: &mut Backup) {
    for object in objects.objects.iter_mut() {
        object["metadata"]["namespace"] = json!("prod");
    }
    objects.add("v1", "Namespace", "prod", Value::Null)["metadata"]["namespace"].take();
}

fn with_a_pool(objects: &mut Backup) {
    objects.set(WORKERS, "kind", "MachinePool").set(
        "MachinePool shop-workers",
        "spec/template/spec/infrastructureRef/kind",
        "DrillPool",
    );
    objects.add(INFRA, "DrillPool", "shop", json!({}))["metadata"]["namespace"].take();
}

#[rstest]
#[case::of_the_default_size(
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/replicas", Value::Null);
    },
    |objects: &mut Backup| {
        objects.set(WORKERS, VERSION, "v2");
    },
    &["Replace 1 MachineDeployment shop-workers spec.template.spec.version"],
)]
#[case::perhaps_scaled_by_hand(
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/replicas", Value::Null);
    },
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/replicas", 1);
    },
    &["Unknown ? MachineDeployment shop-workers spec.replicas"],
)]
#[case::autoscaled(
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/replicas", Value::Null).set(
            WORKERS,
            "metadata/annotations",
            autoscaled(1, 9),
        );
    },
    |objects: &mut Backup| {
        objects.set(WORKERS, VERSION, "v2");
    },
    &["Replace ? MachineDeployment shop-workers spec.template.spec.version"],
)]
#[case::taken_from_the_autoscaler(
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/replicas", Value::Null).set(
            WORKERS,
            "metadata/annotations",
            autoscaled(1, 9),
        );
    },
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/replicas", 2);
    },
    &["Unknown ? MachineDeployment shop-workers spec.replicas"],
)]
#[case::namespace_pruned(
    in_a_namespace,
    |objects: &mut Backup| {
        objects.remove("Namespace prod");
    },
    &[
        "Delete 2 MachineDeployment shop-workers",
        "Delete 1 KubeadmControlPlane shop",
    ],
)]
#[case::definition_pruned(
    |b: &mut Backup| {
        _ = b.add(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "machines.cluster.x-k8s.io",
            json!({}),
        )["metadata"]["namespace"]
            .take()
    },
    |objects: &mut Backup| {
        objects.objects.pop();
    },
    &["Unknown ? CustomResourceDefinition machines.cluster.x-k8s.io"],
)]
#[case::backlog(
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/paused", true);
    },
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/paused", false);
    },
    &["Unknown ? MachineDeployment shop-workers spec"],
)]
#[case::paused(
    |objects: &mut Backup| {
        objects.set("Cluster", "spec/paused", true);
    },
    |objects: &mut Backup| {
        objects.set(WORKERS, "spec/replicas", 3);
    },
    &[
        "Create 1 MachineDeployment shop-workers spec.replicas",
        "paused Cluster shop",
    ],
)]
#[case::unpaused(
    |objects: &mut Backup| {
        objects.set("Cluster", "spec/paused", true);
    },
    |objects: &mut Backup| {
        objects.set("Cluster", "spec/paused", false);
    },
    &["Unknown ? Cluster shop spec.paused"],
)]
#[case::no_cluster_in_the_input(
    |objects: &mut Backup| {
        objects.remove("Cluster");
    },
    |objects: &mut Backup| {
        objects.set(KUBEADM, "spec/version", "v2");
    },
    &["Replace 1 KubeadmControlPlane shop spec.version"],
)]
#[case::set(
    |objects: &mut Backup| {
        objects.set(WORKERS, "kind", "MachineSet");
    },
    |objects: &mut Backup| {
        objects.set("MachineSet shop-workers", VERSION, "v2");
    },
    &["reaches-no-machine MachineSet shop-workers"],
)]
#[case::pool(
    with_a_pool,
    |objects: &mut Backup| {
        objects.set("MachinePool shop-workers", VERSION, "v2").set(
            "MachinePool shop-workers",
            "spec/replicas",
            3,
        );
    },
    &["Create 1 MachinePool shop-workers spec.replicas", "Unknown ? MachinePool shop-workers spec.template.spec.version"],
)]
#[case::pools_infrastructure(
    with_a_pool,
    |objects: &mut Backup| {
        objects.set("DrillPool", "spec/size", "a");
    },
    &["Unknown ? DrillPool shop spec.size"],
)]
#[case::init_alone(
    |objects: &mut Backup| {
        objects.set(KUBEADM, "spec/replicas", 3);
    },
    |objects: &mut Backup| {
        objects.set(
            KUBEADM,
            CONFIG,
            flags("initConfiguration", json!({"v": "2"})),
        );
    },
    &["reaches-no-machine KubeadmControlPlane shop"],
)]
#[case::join_alone(
    |objects: &mut Backup| {
        objects.set(KUBEADM, "spec/replicas", 3);
    },
    |objects: &mut Backup| {
        objects.set(
            KUBEADM,
            CONFIG,
            flags("joinConfiguration", json!({"v": "2"})),
        );
    },
    &[
        "Unknown ? KubeadmControlPlane shop \
         spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs",
        "Replace 2 KubeadmControlPlane shop \
         spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs",
    ],
)]
#[case::rke2(
    |b: &mut Backup| as_kind(b, "RKE2ControlPlane"),
    |objects: &mut Backup| {
        objects.set("RKE2ControlPlane", "spec/serverConfig/cni", "cilium");
    },
    &["Replace 1 RKE2ControlPlane shop spec.serverConfig.cni"],
)]
#[case::k0s_version(
    |b: &mut Backup| as_kind(b, "K0sControlPlane"),
    |objects: &mut Backup| {
        objects.set("K0sControlPlane", "spec/version", "v2");
    },
    &["InPlace 1 K0sControlPlane shop spec.version"],
)]
#[case::k0s_recreated(
    |b: &mut Backup| as_kind(b, "K0sControlPlane"),
    |objects: &mut Backup| {
        objects.set("K0sControlPlane", "spec/version", "v2").set(
            "K0sControlPlane",
            "spec/updateStrategy",
            "Recreate",
        );
    },
    &["Replace 1 K0sControlPlane shop spec.version"],
)]
#[case::k0s_arguments(
    |b: &mut Backup| as_kind(b, "K0sControlPlane"),
    |objects: &mut Backup| {
        objects.set("K0sControlPlane", "spec/k0sConfigSpec/args", json!(["a"]));
    },
    &["Replace 1 K0sControlPlane shop spec.k0sConfigSpec.args"],
)]
#[case::k0s_respelled(
    |b: &mut Backup| {
        as_kind(
            b.set(KUBEADM, "spec/k0sConfigSpec/preStartCommands", json!(["a"])),
            "K0sControlPlane",
        )
    },
    |objects: &mut Backup| {
        objects.set(
            "K0sControlPlane",
            "spec/k0sConfigSpec",
            json!({"preK0sCommands": ["a"]}),
        );
    },
    &[],
)]
#[case::unknown_kind(
    |b: &mut Backup| as_kind(b, "OtherControlPlane"),
    |objects: &mut Backup| {
        objects.set("OtherControlPlane", "spec/version", "v2");
    },
    &["Unknown ? OtherControlPlane shop spec.version"],
)]
fn from_another_start(#[case] both: Bend, #[case] change: Bend, #[case] expected: &[&str]) {
    assert_eq!(offline(PLAIN, both, change), expected);
}

#[test]
fn respelling_is_no_change_but_another_order_of_flags_is() {
    let reference = json!({
        "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1",
        "kind": "DrillMachineTemplate",
        "name": "shop",
        "namespace": "prod",
    });
    let v1beta1 = |objects: &mut Backup| {
        let config = json!({
            "clusterConfiguration": {
                "apiServer": {"extraArgs": {"b": "1", "a": "2"}, "timeoutForControlPlane": "20m"},
                "networking": {"dnsDomain": "a"},
                "dns": {},
            },
            "initConfiguration": {"bootstrapTokens": [{"ttl": "1h0m0s"}], "localAPIEndpoint": {}},
            "joinConfiguration": {"discovery": {"timeout": "5m"}},
        });
        objects.set(KUBEADM, CONFIG, config).set(
            KUBEADM,
            "spec/machineTemplate",
            json!({"infrastructureRef": reference, "nodeDrainTimeout": "1m"}),
        );
        objects
            .set(
                WORKERS,
                "spec/template/spec/infrastructureRef",
                reference.clone(),
            )
            .set(WORKERS, "spec/rolloutAfter", "2026-01-01T00:00:00Z");
        objects.set(WORKERS, "spec/minReadySeconds", 5);
        objects.set(
            KUBEADM,
            "apiVersion",
            "controlplane.cluster.x-k8s.io/v1beta1",
        );
    };
    let v1beta2 = |objects: &mut Backup, names: [&str; 2]| {
        let arguments =
            names.map(|name| json!({"name": name, "value": if name == "a" { "2" } else { "1" }}));
        let config = json!({
            "clusterConfiguration": {"apiServer": {"extraArgs": arguments}},
            "initConfiguration": {
                "bootstrapTokens": [{"ttlSeconds": 3600}],
                "timeouts": {"controlPlaneComponentHealthCheckSeconds": 1200},
            },
            "joinConfiguration": {
                "timeouts": {
                    "tlsBootstrapSeconds": 300,
                    "controlPlaneComponentHealthCheckSeconds": 1200,
                },
            },
        });
        *objects = super::manifests(PLAIN);
        objects.set(KUBEADM, CONFIG, config).set(
            KUBEADM,
            "spec/machineTemplate/spec/deletion/nodeDrainTimeoutSeconds",
            60,
        );
        objects
            .set(WORKERS, "spec/rollout/after", "2026-01-01T00:00:00Z")
            .set(WORKERS, "spec/template/spec/minReadySeconds", 5);
    };
    assert_eq!(
        offline(PLAIN, v1beta1, |objects| v1beta2(objects, ["a", "b"])),
        [""; 0]
    );
    assert_eq!(
        offline(PLAIN, v1beta1, |objects| v1beta2(objects, ["b", "a"])),
        ["Replace 1 KubeadmControlPlane shop \
             spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraArgs[0].name"]
    );
}

#[rstest]
#[case::of_a_control_plane(json!({"cluster.x-k8s.io/control-plane": ""}), Value::Null)]
#[case::of_a_known_server(json!({}), json!("drill://one"))]
fn a_machine_in_git_leaves_the_groups_their_sizes(#[case] labels: Value, #[case] id: Value) {
    let with_a_machine = |objects: &mut Backup| {
        objects.objects.push(json!({
            "apiVersion": CORE, "kind": "Machine",
            "metadata": {"name": "first", "labels": labels},
            "spec": {"clusterName": "shop", "providerID": id},
        }));
    };
    let lines = offline(PLAIN, with_a_machine, |objects| {
        objects.set(WORKERS, "spec/replicas", 0);
    });
    assert_eq!(
        lines,
        ["Delete 2 MachineDeployment shop-workers spec.replicas"]
    );
}
