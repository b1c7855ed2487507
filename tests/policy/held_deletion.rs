//! The `held-deletion` rule.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

fn held(kind: &str, finalizers: Value) -> Value {
    let mut object = labelled(object(CORE, kind, json!({})), "capi-guard/held", "true");
    object["metadata"]["finalizers"] = finalizers;
    object
}

#[rstest]
#[case::machine(delete(&held("Machine", json!(null))))]
#[case::cluster_with_a_finalizer(delete(&held("Cluster", json!(["cluster.cluster.x-k8s.io"]))))]
#[case::restore_tool(delete(&held("Machine", json!(null))).by_velero())]
#[crate::test]
fn deleting_a_held_object_is_denied_with_both_ways_out(#[case] request: Request) {
    let verdict = request.send();
    verdict.assert_denied(
        "metadata.labels[capi-guard/held]",
        "release it (label capi-guard/held=false) and delete it",
    );
    assert!(verdict.message.contains(
        "to drop the record alone, annotate it clusterctl.cluster.x-k8s.io/delete-for-move"
    ));
}

#[rstest]
#[case::not_held(labelled(held("Machine", json!(null)), "capi-guard/held", "false"))]
#[case::being_moved(annotated(
    held("Machine", json!(["f"])),
    "clusterctl.cluster.x-k8s.io/delete-for-move",
    "",
))]
#[case::cluster_without_a_finalizer(held("Cluster", json!([])))]
#[case::template_with_a_copied_label(held("MachineTemplate", json!(null)))]
#[crate::test]
fn other_deletions_pass(#[case] object: Value) {
    delete(&object).send().assert_silent();
}

#[crate::test]
fn as_a_warning_it_is_split_rather_than_cut() {
    let verdict = delete(&held("Machine", json!(null)))
        .settings(json!({"rules": {"held-deletion": "warn"}}))
        .send();
    assert!(verdict.accepted && verdict.warnings.iter().all(|warning| warning.len() <= 256));
    assert!(
        verdict.warnings[1].ends_with("clear its finalizers [held-deletion]"),
        "{verdict:?}"
    );
}

fn held_with_a_finalizer(kind: &str) -> Value {
    let mut held = create(&object(CORE, kind, json!({}))).by_velero().stored();
    held["metadata"]["finalizers"] = json!(["controller"]);
    held
}

#[rstest]
#[case::cluster("Cluster")]
#[case::machine("Machine")]
#[crate::test]
fn a_restore_tool_may_not_strip_a_held_object(#[case] kind: &str) {
    let held = held_with_a_finalizer(kind);
    let stripped = without(held.clone(), "/metadata/finalizers");
    update(&held, &stripped)
        .by_velero()
        .send()
        .assert_denied("metadata.finalizers", "prune: false");
    delete(&stripped)
        .by_velero()
        .send()
        .assert_denied("metadata.labels[capi-guard/held]", "this object is held");
    update(&held, &stripped).send().assert_silent();
}

#[crate::test]
fn a_restore_may_overwrite_a_held_object_with_one_that_has_no_finalizer() {
    let saved = labelled(
        object(CORE, "Cluster", json!({})),
        "velero.io/restore-name",
        "a",
    );
    assert!(
        update(&held_with_a_finalizer("Cluster"), &saved)
            .by_velero()
            .send()
            .accepted
    );

    // Rancher adds no label of its own, so only the markers and the finalizer differ.
    let saved = object(CORE, "Cluster", json!({}));
    let mut held = create(&saved).by_velero().stored();
    held["metadata"]["finalizers"] = json!(["controller"]);
    assert!(update(&held, &saved).by_velero().send().accepted);
}
