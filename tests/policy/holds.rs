//! Holding an object, keeping it held, and releasing it.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

const MODE: &str = "capi-guard/restore-mode";
const HELD: &str = "capi-guard/held";
const PAUSED: &str = "cluster.x-k8s.io/paused";

fn machine() -> Value {
    object(CORE, "Machine", json!({"clusterName": "c"}))
}

fn cluster() -> Value {
    object(CORE, "Cluster", json!({"clusterNetwork": {}}))
}

fn held(object: &Value) -> Value {
    create(object).by_velero().stored()
}

fn release(held: &Value) -> Request {
    update(held, &labelled(held.clone(), HELD, "false"))
}

/// The stored format, spelled out.
#[rstest]
#[case::machine(machine(), json!({HELD: "true"}), json!({PAUSED: "capi-guard"}), json!(null))]
#[case::cluster(
    cluster(),
    json!({HELD: "true", "capi-guard/paused-spec": "true"}),
    json!({PAUSED: "capi-guard"}),
    json!(true),
)]
#[case::paused_cluster(
    object(CORE, "Cluster", json!({"paused": true})),
    json!({HELD: "true"}),
    json!({PAUSED: "capi-guard"}),
    json!(true),
)]
#[case::foreign_pause(
    annotated(machine(), PAUSED, ""),
    json!({HELD: "true"}),
    json!({PAUSED: ""}),
    json!(null),
)]
#[case::deployment(
    object(CORE, "MachineDeployment", json!({})),
    json!({HELD: "true"}),
    json!({PAUSED: "capi-guard"}),
    json!(null),
)]
#[case::rancher(
    object("rke-machine.cattle.io/v1", "Amazonec2Machine", json!({})),
    json!({HELD: "true"}),
    json!({PAUSED: "capi-guard"}),
    json!(null),
)]
#[case::host(
    object("metal3.io/v1alpha1", "BareMetalHost", json!({})),
    json!({HELD: "true"}),
    json!({"baremetalhost.metal3.io/paused": "capi-guard"}),
    json!(null),
)]
#[crate::test]
fn holding_sets_the_markers_and_release_undoes_it(
    #[case] object: Value,
    #[case] labels: Value,
    #[case] annotations: Value,
    #[case] paused: Value,
) {
    let held = held(&object);
    assert_eq!(
        (
            &held["metadata"]["labels"],
            &held["metadata"]["annotations"]
        ),
        (&labels, &annotations)
    );
    assert_eq!(held["spec"]["paused"], paused);
    create(&held).by_velero().send().assert_silent();
    update(&held, &held).send().assert_silent();
    assert_eq!(release(&held).stored(), object);
}

#[rstest]
#[case::label(labelled(machine(), MODE, "true"), json!({}), true, true)]
#[case::empty_label(labelled(machine(), MODE, ""), json!({}), true, true)]
#[case::on_create(labelled(machine(), MODE, "on-create"), json!({}), true, false)]
#[case::label_false(labelled(machine(), MODE, "FALSE"), json!({}), false, false)]
#[case::false_cancels_no_other(
    labelled(machine(), MODE, "false"),
    json!({"holdAll": true}),
    true,
    false,
)]
#[case::own_label(labelled(machine(), "dr/on", "1"), json!({"label": "dr/on"}), true, true)]
#[case::default_label_replaced(
    labelled(machine(), MODE, "1"),
    json!({"label": "dr/on"}),
    false,
    false,
)]
#[case::restore_user(machine(), json!({"users": ["alice"]}), true, true)]
#[case::another_user(machine(), json!({"users": ["alic"]}), false, false)]
#[case::hold_all(machine(), json!({"holdAll": true}), true, false)]
#[case::held_label(labelled(machine(), HELD, "true"), json!({}), true, true)]
#[case::held_label_of_another_value(labelled(machine(), HELD, "True"), json!({}), false, false)]
#[case::velero_label(labelled(machine(), "velero.io/restore-name", "r"), json!({}), false, false)]
#[case::disabled(
    labelled(machine(), MODE, "true"),
    json!({"enabled": false, "holdAll": true}),
    false,
    false,
)]
#[crate::test]
fn triggers(
    #[case] object: Value,
    #[case] restore: Value,
    #[case] on_create: bool,
    #[case] on_update: bool,
) {
    for (request, holds) in [
        (create(&object), on_create),
        (update(&machine(), &object), on_update),
    ] {
        let verdict = request.settings(json!({"restore": restore})).send();
        if holds {
            verdict.assert_warned("held (", "run: kubectl capi-guard resume c -n prod");
            assert_eq!(
                verdict.mutated_object.unwrap()["metadata"]["annotations"][PAUSED],
                "capi-guard"
            );
        } else {
            verdict.assert_silent();
        }
    }
}

#[rstest]
#[case::template(INFRA, "AWSMachineTemplate")]
#[case::pooled_machine(INFRA, "PooledRemoteMachine")]
#[case::secret("v1", "Secret")]
#[case::look_alike_group("notcluster.x-k8s.io/v1", "Cluster")]
#[case::other_metal3_kind("metal3.io/v1alpha1", "HardwareData")]
#[crate::test]
fn some_kinds_are_never_held(#[case] api_version: &str, #[case] kind: &str) {
    create(&labelled(
        object(api_version, kind, json!({})),
        MODE,
        "true",
    ))
    .by_velero()
    .send()
    .assert_silent();
}

#[rstest]
#[case::annotation("/metadata/annotations")]
#[case::held_label("/metadata/labels/capi-guard~1held")]
#[case::spec_label("/metadata/labels/capi-guard~1paused-spec")]
#[case::all_labels("/metadata/labels")]
#[case::spec_paused("/spec/paused")]
#[crate::test]
fn a_hold_sticks(#[case] dropped: &str) {
    let held = held(&cluster());
    let request = update(&held, &without(held.clone(), dropped));
    request.send().assert_warned("still held", "put back");
    assert_eq!(request.stored(), held);
}

#[crate::test]
fn a_pause_that_we_put_back_is_ours() {
    let before = held(&annotated(
        object(CORE, "Cluster", json!({"paused": true, "x": 1})),
        PAUSED,
        "theirs",
    ));
    let unpaused = object(CORE, "Cluster", json!({"paused": false, "x": 1}));
    let after = update(&before, &unpaused).stored();
    assert_eq!(release(&after).stored(), without(unpaused, "/spec/paused"));
}

#[crate::test]
fn taking_the_label_off_releases_nothing() {
    let held = create(&labelled(machine(), MODE, "true")).stored();
    let verdict = update(
        &held,
        &without(held.clone(), "/metadata/labels/capi-guard~1restore-mode"),
    )
    .send();
    verdict.assert_warned("still held", "kubectl capi-guard resume c -n prod");
    assert_eq!(verdict.mutated_object, None);
}

#[crate::test]
fn a_release_fails_while_a_trigger_applies() {
    let by_label = create(&labelled(cluster(), MODE, "true")).stored();
    release(&by_label).send().assert_warned(
        "still held",
        "the label capi-guard/restore-mode holds it again",
    );
    assert_eq!(release(&by_label).stored(), by_label);
    release(&held(&cluster()))
        .by_velero()
        .send()
        .assert_warned("still held", "restore.users");

    let in_git = labelled(cluster(), MODE, "on-create");
    assert_eq!(
        release(&create(&in_git).stored())
            .settings(json!({"restore": {"holdAll": true}}))
            .stored(),
        in_git
    );
}

#[crate::test]
fn no_rule_stands_in_the_way_of_a_hold_or_a_release() {
    let strict = json!({"rules": {"ineffective-pause": "deny"}});
    let ours = held(&cluster());
    assert_eq!(
        update(&ours, &without(ours.clone(), "/spec/paused"))
            .settings(strict.clone())
            .stored(),
        ours
    );
    let theirs = annotated(cluster(), PAUSED, "theirs");
    assert_eq!(release(&held(&theirs)).settings(strict).stored(), theirs);
}

#[rstest]
#[case::no_metadata(json!({"apiVersion": CORE, "kind": "Cluster"}))]
#[case::nulls(json!({"apiVersion": CORE, "kind": "Cluster", "metadata": null, "spec": null}))]
#[case::null_labels(
    json!({
        "apiVersion": CORE,
        "kind": "Cluster",
        "metadata": {"labels": null, "annotations": null},
    }),
)]
#[crate::test]
fn missing_parts_are_ordinary(#[case] object: Value) {
    create(&object).send().assert_silent();
    let held = held(&object);
    assert_eq!(
        (&held["metadata"]["labels"][HELD], &held["spec"]["paused"]),
        (&json!("true"), &json!(true))
    );
}

#[rstest]
#[case::labels(json!({"labels": "x"}), json!({}), "metadata.labels")]
#[case::unquoted_trigger(json!({"labels": {MODE: true}}), json!({}), "metadata.labels")]
#[case::annotations(
    json!({"labels": {MODE: "1"}, "annotations": []}),
    json!({}),
    "metadata.annotations",
)]
#[case::spec(json!({"labels": {MODE: "1"}}), json!(1), "spec")]
#[crate::test]
fn what_cannot_be_held_is_not_let_in_unheld(
    #[case] metadata: Value,
    #[case] spec: Value,
    #[case] path: &str,
) {
    let cluster =
        json!({"apiVersion": CORE, "kind": "Cluster", "metadata": metadata, "spec": spec});
    create(&cluster)
        .send()
        .assert_denied(path, "cannot be read");
}

#[crate::test]
fn numbers_survive_a_hold_exactly() {
    let numbers = "[18446744073709551616123,1.10,-0.0,1E400]";
    let payload = create(&object(CORE, "Cluster", json!({"x": "NUMBERS"})))
        .by_velero()
        .0
        .to_string();
    let response = capi_guard::validate(payload.replace("\"NUMBERS\"", numbers).as_bytes());
    assert!(
        String::from_utf8(response)
            .unwrap()
            .contains(&format!("\"x\":{numbers},\"paused\":true"))
    );
}

#[crate::test]
fn a_name_never_becomes_part_of_a_command() {
    let machine = object(CORE, "Machine", json!({"clusterName": "a; reboot"}));
    create(&machine)
        .by_velero()
        .send()
        .assert_warned("held (", "resume CLUSTER -n prod");
}
