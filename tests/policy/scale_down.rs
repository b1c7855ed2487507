//! The `scale-down` rule.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

const APPROVED: &str = "capi-guard/approved";
const ENTRY: &str = "spec.topology.workers.machineDeployments.0";

fn sized(api_version: &str, kind: &str, replicas: Option<u32>) -> Value {
    protected(object(api_version, kind, json!({"replicas": replicas})))
}

fn deployment(replicas: u32) -> Value {
    sized(CORE, "MachineDeployment", Some(replicas))
}

fn autoscaled(group: Value, min: &str, max: &str) -> Value {
    let key = |bound| format!("cluster.x-k8s.io/cluster-api-autoscaler-node-group-{bound}-size");
    annotated(annotated(group, &key("min"), min), &key("max"), max)
}

fn classy() -> Value {
    let workers = json!({
        "machineDeployments": [{"name": "web", "replicas": 6}, {"name": "idle", "replicas": 0}],
        "machinePools": [{"name": "web"}],
    });
    protected(object(
        CORE,
        "Cluster",
        json!({"topology": {"controlPlane": {"replicas": 3}, "workers": workers}}),
    ))
}

#[rstest]
#[case(6, Some(3), true)]
#[case(6, Some(2), false)]
#[case(2, Some(1), true)]
#[case(3, Some(1), false)]
#[case(1, Some(0), false)]
#[case(0, Some(0), true)]
#[case(3, Some(300), true)]
#[case(12, None, false)]
#[case(2, None, true)]
#[case(u32::MAX, Some(u32::MAX - 7), true)]
#[crate::test]
fn workers_may_lose_half_or_one(
    #[values("MachineDeployment", "MachinePool")] kind: &str,
    #[case] from: u32,
    #[case] to: Option<u32>,
    #[case] passes: bool,
) {
    let verdict = update(&sized(CORE, kind, Some(from)), &sized(CORE, kind, to)).send();
    if passes {
        verdict.assert_silent()
    } else {
        verdict.assert_denied(
            "spec.replicas",
            &format!("from {from} to {}", to.unwrap_or(1)),
        )
    }
}

#[rstest]
#[crate::test]
fn a_control_plane_may_not_go_to_one(
    #[values(
        "KubeadmControlPlane",
        "RKE2ControlPlane",
        "KThreesControlPlane",
        "K0sControlPlane"
    )]
    kind: &str,
) {
    let change = |from, to| {
        update(
            &sized(CONTROL_PLANE, kind, Some(from)),
            &sized(CONTROL_PLANE, kind, to),
        )
        .send()
    };
    change(5, Some(3)).assert_silent();
    change(1, None).assert_silent();
    change(2, Some(1)).assert_denied("spec.replicas", "no spare");
    change(3, None).assert_denied("spec.replicas", "is left out");
}

/// Kamaji's default is two.
#[crate::test]
fn a_control_plane_with_another_default_may_leave_its_size_out() {
    let kamaji = |replicas| sized(CONTROL_PLANE, "KamajiControlPlane", replicas);
    update(&kamaji(Some(2)), &kamaji(None))
        .send()
        .assert_silent();
}

#[rstest]
#[case(0, 8, false)]
#[case(0, 9, true)]
#[case(100, 1, true)]
#[case(100, 0, false)]
#[crate::test]
fn the_share_is_a_setting(#[case] percent: u8, #[case] to: u32, #[case] passes: bool) {
    let request = update(&deployment(10), &deployment(to))
        .settings(json!({"protect": {"maxScaleDown": percent}}));
    assert_eq!(request.send().accepted, passes);
}

#[crate::test]
fn a_dropped_size_is_what_cluster_api_defaults_it_to() {
    let dropped = sized(CORE, "MachineDeployment", None);
    update(&deployment(12), &autoscaled(dropped.clone(), "2", "20"))
        .send()
        .assert_silent();
    update(&deployment(12), &autoscaled(dropped.clone(), "0", "4"))
        .send()
        .assert_denied("spec.replicas", "from 12 to 4");
    update(&deployment(12), &autoscaled(dropped, "2", "many"))
        .send()
        .assert_denied("spec.replicas", "from 12 to 1");
}

#[crate::test]
fn a_pool_that_follows_its_cloud_is_not_judged() {
    let pool = |replicas| {
        annotated(
            sized(CORE, "MachinePool", Some(replicas)),
            "cluster.x-k8s.io/replicas-managed-by",
            "external-autoscaler",
        )
    };
    update(&pool(9), &pool(0)).send().assert_silent();
}

#[crate::test]
fn the_old_object_says_whether_it_is_protected() {
    let open = |replicas| without(deployment(replicas), "/metadata/labels");
    update(&deployment(3), &open(0))
        .send()
        .assert_denied("spec.replicas", "[scale-down]");
    update(&deployment(3), &open(3)).send().assert_silent();
    update(&open(3), &deployment(0)).send().assert_silent();
    update(&open(3), &open(0))
        .settings(json!({"protect": {"all": true}}))
        .send()
        .assert_denied("spec.replicas", "[scale-down]");
}

#[rstest]
#[case(None, Some("OPS-1"), true)]
#[case(Some("OPS-1"), Some("OPS-2"), true)]
#[case(Some("OPS-1"), Some("OPS-1"), false)]
#[case(Some("OPS-1"), Some(""), false)]
#[case(Some("OPS-1"), None, false)]
#[crate::test]
fn only_a_new_value_approves(
    #[case] before: Option<&str>,
    #[case] after: Option<&str>,
    #[case] passes: bool,
) {
    let marked = |replicas, value| {
        with(
            deployment(replicas),
            "metadata.annotations",
            json!({APPROVED: value}),
        )
    };
    assert_eq!(
        update(&marked(3, before), &marked(0, after))
            .send()
            .accepted,
        passes
    );
}

#[crate::test]
fn controllers_pass_and_a_restore_tool_is_only_warned() {
    update(&deployment(3), &deployment(0))
        .by(CAPI)
        .send()
        .assert_silent();
    let verdict = update(&deployment(3), &deployment(0)).by_velero().send();
    assert!(
        verdict.accepted
            && verdict
                .warnings
                .iter()
                .any(|warning| warning.ends_with("[scale-down]")),
        "{verdict:?}"
    );
}

#[rstest]
#[case(
    "spec.topology.controlPlane.replicas",
    json!(1),
    "spec.topology.controlPlane.replicas",
    "no spare",
)]
#[case(
    &format!("{ENTRY}.replicas"),
    json!(2),
    "spec.topology.workers.machineDeployments[0].replicas",
    "from 6 to 2",
)]
#[case(
    &format!("{ENTRY}.replicas"),
    Value::Null,
    "spec.topology.workers.machineDeployments[0].replicas",
    "from 6 to 1",
)]
#[case(
    &format!("{ENTRY}.name"),
    json!("www"),
    "spec.topology.workers.machineDeployments",
    "\"web\" is removed or renamed",
)]
#[case(
    "spec.topology.workers.machinePools",
    Value::Null,
    "spec.topology.workers.machinePools",
    "\"web\" is removed"
)]
#[case(
    "spec.topology.workers.machinePools.0.replicas",
    json!(0),
    "spec.topology.workers.machinePools[0].replicas",
    "goes to 0",
)]
#[crate::test]
fn a_topology_is_judged_entry_by_entry(
    #[case] path: &str,
    #[case] value: Value,
    #[case] field: &str,
    #[case] reason: &str,
) {
    update(&classy(), &with(classy(), path, value))
        .send()
        .assert_denied(field, reason);
}

#[rstest]
#[case::reordered(json!([{"name": "idle", "replicas": 0}, {"name": "web", "replicas": 6}]))]
#[case::empty_entry_removed(json!([{"name": "web", "replicas": 6}]))]
#[case::handed_to_the_autoscaler(json!([autoscaled(json!({"name": "web"}), "1", "9")]))]
#[crate::test]
fn a_topology_that_keeps_its_machines_passes(#[case] entries: Value) {
    update(
        &classy(),
        &with(
            classy(),
            "spec.topology.workers.machineDeployments",
            entries,
        ),
    )
    .send()
    .assert_silent();
}

#[rstest]
#[case("controlplane.cluster.x-k8s.io", true, Some(1), false)]
#[case("controlplane.cluster.x-k8s.io", true, None, false)]
#[case("controlplane.cluster.x-k8s.io", true, Some(3), true)]
#[case("controlplane.cluster.x-k8s.io", false, Some(1), true)]
#[case("cluster.x-k8s.io", true, None, true)]
#[crate::test]
fn a_scale_is_judged_for_control_planes_under_protect_all(
    #[case] group: &str,
    #[case] all: bool,
    #[case] to: Option<u32>,
    #[case] passes: bool,
) {
    let scale = |replicas| object("autoscaling/v1", "Scale", json!({"replicas": replicas}));
    let mut request =
        update(&scale(Some(5)), &scale(to)).settings(json!({"protect": {"all": all}}));
    request.0["request"]["subResource"] = json!("scale");
    request.0["request"]["resource"] = json!({"group": group});
    if passes {
        request.send().assert_silent()
    } else {
        request
            .send()
            .assert_denied("spec.replicas", "patch the control plane itself")
    }
    request.by(CAPI).send().assert_silent();
}

#[rstest]
#[case(1, false)]
#[case(4, false)]
#[case(5, true)]
#[case(40, true)]
#[crate::test]
fn an_autoscaled_entry_has_at_least_its_minimum(#[case] replicas: u32, #[case] passes: bool) {
    let old = with(
        classy(),
        ENTRY,
        autoscaled(json!({"name": "web"}), "10", "30"),
    );
    let fixed = with(
        classy(),
        ENTRY,
        json!({"name": "web", "replicas": replicas}),
    );
    let verdict = update(&old, &fixed).send();
    if passes {
        verdict.assert_silent();
    } else {
        assert!(
            verdict.message.contains("from the autoscaler's 10 or more"),
            "{verdict:?}"
        );
    }
}

#[rstest]
#[case("MachinePool", true)]
#[case("MachineDeployment", false)]
#[crate::test]
fn only_a_pool_can_be_left_to_the_cloud(#[case] kind: &str, #[case] passes: bool) {
    let at = |size| {
        annotated(
            sized(CORE, kind, Some(size)),
            "cluster.x-k8s.io/replicas-managed-by",
            "cloud",
        )
    };
    assert_eq!(update(&at(6), &at(0)).send().accepted, passes);
}

#[rstest]
#[case("KamajiControlPlane", true)]
#[case("K0smotronControlPlane", true)]
#[case("K0sControlPlane", false)]
#[crate::test]
fn the_replicas_of_a_hosted_control_plane_are_pods(#[case] kind: &str, #[case] passes: bool) {
    let at = |size| sized(CONTROL_PLANE, kind, Some(size));
    let cluster = with(classy(), "spec.controlPlaneRef.kind", json!(kind));
    let smaller = with(
        cluster.clone(),
        "spec.topology.controlPlane.replicas",
        json!(1),
    );
    let resource = kind.to_lowercase() + "s";
    for request in [
        update(&at(2), &at(1)),
        update(&cluster, &smaller),
        scale("controlplane.cluster.x-k8s.io", &resource, 2, 1),
    ] {
        let verdict = request.settings(json!({"protect": {"all": true}})).send();
        assert_eq!(verdict.accepted, passes, "{verdict:?}");
    }
}
