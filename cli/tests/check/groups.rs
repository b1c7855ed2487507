//! The checks of a group against its control plane, its image and its health check.

use rstest::rstest;
use serde_json::{Value, json};

use crate::across::{BOOTSTRAP, CONTROL_PLANE, CORE, INFRA, check_all, object, reference};

const MIN: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
const MAX: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";

fn workers(name: &str, replicas: Value) -> Value {
    let machine = json!({
        "version": "v1.34.1",
        "infrastructureRef": reference(INFRA, "NutanixMachineTemplate", "a"),
        "bootstrap": {"configRef": reference(BOOTSTRAP, "KubeadmConfigTemplate", "a")},
    });
    let template = json!({"metadata": {"labels": {"pool": name}}, "spec": machine});
    let spec = json!({"clusterName": "shop", "replicas": replicas, "template": template});
    object(CORE, "MachineDeployment", name, spec)
}

#[track_caller]
fn assert_finds(objects: &[Value], expected: Option<&str>) {
    let found = check_all(objects, &[]).summary();
    assert_eq!(found, Vec::from_iter(expected));
}

#[rstest]
#[case("v1.33.4", true)]
#[case("v1.34.0", false)]
#[case("v1.35.0", false)]
#[case("${VERSION}", false)]
fn workers_must_not_be_ahead_of_their_control_plane(#[case] version: &str, #[case] is_found: bool) {
    let named = reference(CONTROL_PLANE, "RKE2ControlPlane", "shop");
    let objects = [
        object(CORE, "Cluster", "shop", json!({"controlPlaneRef": named})),
        object(
            CONTROL_PLANE,
            "RKE2ControlPlane",
            "shop",
            json!({"version": version}),
        ),
        workers("web", json!(1)),
    ];
    let finding = "warn version-fit MachineDeployment web spec.template.spec.version";
    assert_finds(&objects, is_found.then_some(finding));
}

#[rstest]
#[case("ubuntu-2404-kube-v1.33.4", "true", true)]
#[case("UBUNTU_24.04_K8S_1-33-4.qcow2", "true", true)]
#[case("ubuntu-2404-kube-v1.34.0", "true", false)]
#[case("some-os-v1.11.2", "true", false)]
#[case("kube-${VERSION}", "true", false)]
#[case("ubuntu-2404-kube-v1.33.4", "apt-get install kubelet", false)]
fn an_image_must_be_of_the_same_kubernetes(
    #[case] image: &str,
    #[case] command: &str,
    #[case] is_found: bool,
) {
    let template = |spec: Value| json!({"template": {"spec": spec}});
    let objects = [
        workers("web", json!(1)),
        object(
            INFRA,
            "NutanixMachineTemplate",
            "a",
            template(json!({"image": {"name": image}})),
        ),
        object(
            BOOTSTRAP,
            "KubeadmConfigTemplate",
            "a",
            template(json!({"preKubeadmCommands": [command]})),
        ),
    ];
    let finding = "warn version-fit MachineDeployment web spec.template.spec.version";
    assert_finds(&objects, is_found.then_some(finding));
}

#[rstest]
#[case::rounds_down(json!({"maxUnhealthy": "40%"}), json!({"pool": "web"}), true)]
#[case::over_both(json!({"maxUnhealthy": "40%"}), json!({}), false)]
#[case::exactly_one(json!({"maxUnhealthy": "50%"}), json!({"pool": "web"}), false)]
#[case::on_purpose(json!({"maxUnhealthy": "0%"}), json!({"pool": "web"}), false)]
#[case::a_count(json!({"maxUnhealthy": 0}), json!({"pool": "web"}), false)]
#[case::range_wins(json!({"maxUnhealthy": "9%", "unhealthyRange": "[1-2]"}), json!({}), false)]
#[case::groups_elsewhere(json!({"maxUnhealthy": "9%"}), json!({"pool": "other"}), false)]
fn a_health_check_must_allow_one_repair(
    #[case] mut spec: Value,
    #[case] labels: Value,
    #[case] is_found: bool,
) {
    spec["clusterName"] = json!("shop");
    spec["selector"]["matchLabels"] = labels;
    let mut objects = [
        workers("web", json!(2)),
        workers("batch", json!(2)),
        object(CORE, "MachineHealthCheck", "a", spec),
    ];
    assert_finds(
        &objects,
        is_found.then_some("warn remediation MachineHealthCheck a spec.maxUnhealthy"),
    );

    objects[0]["metadata"]["annotations"] = json!({MIN: "1", MAX: "20"});
    assert_finds(&objects, None);
    objects[0] = workers("web", json!("${WORKERS}"));
    assert_finds(&objects, None);
}

#[rstest]
#[case::of_its_class(json!(null), Some(""))]
#[case::enabled(json!({"enabled": true}), Some(""))]
#[case::disabled(json!({"enabled": false}), None)]
#[case::its_own_default(json!({"checks": {"nodeStartupTimeoutSeconds": 60}}), None)]
#[case::its_own_limit(json!({"maxUnhealthy": "20%"}), Some(".healthCheck.maxUnhealthy"))]
fn an_entry_has_its_own_limit_or_that_of_its_class(
    #[case] own: Value,
    #[case] field: Option<&str>,
) {
    let limit = json!({"remediation": {"triggerIf": {"unhealthyLessThanOrEqualTo": "10%"}}});
    let workers = |entry: Value| json!({"machineDeployments": [entry]});
    let class = json!({"workers": workers(json!({"class": "a", "healthCheck": limit}))});
    let entry = json!({"class": "a", "name": "web", "replicas": 3, "healthCheck": own});
    let topology = json!({"classRef": {"name": "standard"}, "workers": workers(entry)});
    let objects = [
        object(CORE, "ClusterClass", "standard", class),
        object(CORE, "Cluster", "shop", json!({"topology": topology})),
    ];
    let entry = "warn remediation Cluster shop spec.topology.workers.machineDeployments[0]";
    assert_finds(
        &objects,
        field.map(|field| format!("{entry}{field}")).as_deref(),
    );
}
