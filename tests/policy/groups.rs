//! `runaway` and `template-ref`.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

const DEPLOYMENT_NAME: &str = "cluster.x-k8s.io/deployment-name";
const SET_NAME: &str = "cluster.x-k8s.io/set-name";

fn group(kind: &str, labels: Value) -> Value {
    object(
        CORE,
        kind,
        json!({
            "replicas": 3,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}},
        }),
    )
}

#[rstest]
#[case(group("MachineDeployment", json!({DEPLOYMENT_NAME: "b"})), "use \"a\"")]
#[case(group("MachineDeployment", json!({SET_NAME: "a"})), "take it out")]
#[case(
    labelled(
        group("MachineSet", json!({DEPLOYMENT_NAME: "b"})),
        DEPLOYMENT_NAME,
        "c",
    ),
    "use \"c\"",
)]
#[case(
    object(
        CORE,
        "MachineDeployment",
        json!({
            "selector": {
                "matchExpressions": [{"key": DEPLOYMENT_NAME, "operator": "In", "values": ["b"]}],
            },
        }),
    ),
    "matchExpressions[0].values[0]",
)]
#[crate::test]
fn a_selector_that_misses_its_own_machines_is_found_once(
    #[case] group: Value,
    #[case] reason: &str,
) {
    create(&group).send().assert_warned("spec.selector", reason);
    update(&group, &with(group.clone(), "spec.replicas", json!(0)))
        .send()
        .assert_silent();
}

#[rstest]
#[case(group("MachineDeployment", json!({DEPLOYMENT_NAME: "a"})))]
#[case(group("MachineDeployment", json!({"topology.cluster.x-k8s.io/deployment-name": "b"})))]
#[case(group("MachineSet", json!({DEPLOYMENT_NAME: "b"})))]
#[case(labelled(
    group("MachineSet", json!({DEPLOYMENT_NAME: "b", SET_NAME: "a"})),
    DEPLOYMENT_NAME,
    "b",
))]
#[case(with(
    group("MachineSet", json!({SET_NAME: "hash_x_z"})),
    "metadata.name",
    json!("a".repeat(64)),
))]
#[case(without(group("MachineDeployment", json!({DEPLOYMENT_NAME: "b"})), "/metadata/name"))]
#[crate::test]
fn a_selector_that_may_match_passes(#[case] group: Value) {
    create(&group).send().assert_silent();
}

#[crate::test]
fn a_wrong_set_name_goes_to_the_more_severe_rule_or_else_the_older() {
    let set = group("MachineSet", json!({SET_NAME: "b"}));
    create(&set)
        .send()
        .assert_warned("spec.selector", "[machine-selector]");
    let verdict = create(&set)
        .settings(json!({"rules": {"runaway": "deny"}}))
        .send();
    assert!(
        verdict.message.ends_with("[runaway]") && verdict.warnings.is_empty(),
        "{verdict:?}"
    );
}

#[rstest]
#[crate::test]
fn a_selector_may_only_gain_labels_that_its_machines_have(
    #[values("MachineDeployment", "MachineSet")] kind: &str,
) {
    let old = group(kind, json!({"pool": "a"}));
    let new = group(kind, json!({"pool": "a", "tier": "web"}));
    update(&old, &new)
        .send()
        .assert_warned("spec.selector: ", "do not have the label tier=web");
    update(&new, &old).send().assert_silent();
    update(&old, &new).by(CAPI).send().assert_silent();
    update(&with(old.clone(), "spec.replicas", json!(0)), &new)
        .send()
        .assert_silent();
    update(
        &with(old, "spec.template.metadata.labels.tier", json!("web")),
        &new,
    )
    .send()
    .assert_silent();
}

#[rstest]
#[case(CORE, "MachineDeployment", "spec.template.spec.infrastructureRef")]
#[case(CORE, "MachineSet", "spec.template.spec.bootstrap.configRef")]
#[case(
    CONTROL_PLANE,
    "KubeadmControlPlane",
    "spec.machineTemplate.infrastructureRef"
)]
#[case(
    CONTROL_PLANE,
    "K0sControlPlane",
    "spec.machineTemplate.spec.infrastructureRef"
)]
#[case(CONTROL_PLANE, "RKE2ControlPlane", "spec.infrastructureRef")]
#[case(CONTROL_PLANE, "TalosControlPlane", "spec.infrastructureTemplate")]
#[crate::test]
fn a_ref_must_name_a_template(#[case] api_version: &str, #[case] kind: &str, #[case] place: &str) {
    let naming = |target| {
        with(
            object(api_version, kind, json!({})),
            place,
            json!({"kind": target, "name": "a"}),
        )
    };
    create(&naming("RackMachine"))
        .send()
        .assert_warned(&format!("{place}.kind"), "such as a RackMachineTemplate");
    create(&naming("RackMachineTemplate"))
        .send()
        .assert_silent();
}

#[rstest]
#[case(CORE, "MachinePool", "spec.template.spec.infrastructureRef")]
#[case(CORE, "Machine", "spec.infrastructureRef")]
#[case(CONTROL_PLANE, "HostedControlPlane", "spec.infrastructureRef")]
#[crate::test]
fn other_refs_name_plain_kinds(#[case] api_version: &str, #[case] kind: &str, #[case] place: &str) {
    create(&with(
        object(api_version, kind, json!({})),
        place,
        json!({"kind": "Rack", "name": "a"}),
    ))
    .send()
    .assert_silent();
}

#[rstest]
#[case(json!({"key": "pool", "operator": "Exists"}))]
#[case(json!({"key": "pool", "operator": "DoesNotExist"}))]
#[case(json!({"key": "pool", "operator": "NotIn", "values": ["b"]}))]
#[case(json!({"key": "pool", "operator": "In", "values": ["a", "b"]}))]
#[crate::test]
fn a_selector_must_not_gain_an_expression_that_stops_its_controller(
    #[values("MachineDeployment", "MachineSet")] kind: &str,
    #[case] expression: Value,
) {
    let deny = json!({"rules": {"runaway": "deny"}});
    let old = group(kind, json!({"pool": "a"}));
    let new = with(
        old.clone(),
        "spec.selector.matchExpressions",
        json!([expression]),
    );
    let field = "spec.selector.matchExpressions[0]";
    let send = |request: Request| request.settings(deny.clone()).send();
    send(update(&old, &new)).assert_denied(field, "only an In with one value");
    send(create(&new)).assert_warned(field, "[runaway]");
    send(update(&new, &new)).assert_silent();
    send(update(&new, &old)).assert_silent();
}
