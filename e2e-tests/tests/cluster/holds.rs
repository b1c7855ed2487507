//! Triggers, stickiness, release and deletion, through kubectl.

use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::daemon::wait_until;
use rstest::rstest;
use serde_json::{Value, json};

use crate::*;

fn cluster(terminal: &Terminal<'_>, name: &str) -> Value {
    let mut cluster = object(
        terminal,
        CORE,
        "Cluster",
        name,
        json!({"clusterNetwork": {"apiServerPort": 6443}}),
    );
    cluster["metadata"]["finalizers"] = json!(["example.com/controller"]);
    cluster
}

fn held_cluster(terminal: &Terminal<'_>) -> Value {
    let manifest = with(cluster(terminal, "a"), "labels", RESTORE_MODE, "on-create");
    terminal
        .kubectl_with("apply --server-side -f -", &manifest)
        .unwrap()
        .assert(0, &["Warning: held"]);
    manifest
}

#[track_caller]
fn assert_held(terminal: &Terminal<'_>, cluster: &Value) {
    let stored = terminal.cluster.api.get(cluster).unwrap();
    let labels = &stored["metadata"]["labels"];
    let markers = [
        &labels["capi-guard/held"],
        &labels["capi-guard/paused-spec"],
        &stored["metadata"]["annotations"][PAUSED],
    ];
    assert_eq!(markers, ["true", "true", "capi-guard"]);
    assert_eq!(stored["spec"]["paused"], true);
}

#[rstest]
#[case::any_value("any", "yes", true, true)]
#[case::empty("empty", "", true, true)]
#[case::on_create("on-create", "on-create", true, false)]
#[case::switched_off("off", "False", false, false)]
fn the_label_holds(
    #[case] name: &str,
    #[case] value: &str,
    #[case] on_create: bool,
    #[case] on_update: bool,
) {
    let Some(terminal) = terminal(&format!("label-{name}")) else {
        return;
    };
    let created = with(cluster(&terminal, "a"), "labels", RESTORE_MODE, value);
    let updated = cluster(&terminal, "b");
    let printed = terminal.kubectl_with("create -f -", &created).unwrap();
    assert_eq!(
        printed.stderr.contains(&format!(
            "run: kubectl capi-guard resume a -n label-{name} [hold]"
        )),
        on_create
    );
    terminal
        .kubectl_with("create -f -", &updated)
        .unwrap()
        .assert_silent();
    terminal
        .kubectl(&format!("label cluster b {RESTORE_MODE}={value}"))
        .unwrap()
        .assert(0, &[]);
    assert_eq!(
        (is_held(&terminal, &created), is_held(&terminal, &updated)),
        (on_create, on_update)
    );
}

#[test]
fn a_restore_tool_holds_what_it_creates_or_updates_but_no_template() {
    let Some(terminal) = terminal("velero") else {
        return;
    };
    let created = cluster(&terminal, "a");
    let updated = cluster(&terminal, "b");
    let create = format!("create -f - {AS_VELERO}");
    terminal
        .kubectl_with(&create, &created)
        .unwrap()
        .assert(0, &["Warning: held (written by one of restore.users)"]);
    assert_held(&terminal, &created);

    terminal
        .kubectl_with("create -f -", &updated)
        .unwrap()
        .assert_silent();
    terminal
        .kubectl(&format!(
            "label cluster b velero.io/restore-name=r {AS_VELERO}"
        ))
        .unwrap()
        .assert(0, &["held"]);
    assert_held(&terminal, &updated);

    let template = object(&terminal, INFRA, "AWSMachineTemplate", "a", json!({}));
    terminal
        .kubectl_with(&create, &template)
        .unwrap()
        .assert_silent();
    assert!(!is_held(&terminal, &template));

    let host = object(
        &terminal,
        "metal3.io/v1beta1",
        "BareMetalHost",
        "a",
        json!({}),
    );
    terminal
        .kubectl_with(&create, &host)
        .unwrap()
        .assert(0, &["held"]);
    let annotations = &terminal.cluster.api.get(&host).unwrap()["metadata"]["annotations"];
    assert_eq!(
        *annotations,
        json!({"baremetalhost.metal3.io/paused": "capi-guard"})
    );
}

fn creates_are_held(terminal: &Terminal<'_>, manifest: &Value) -> bool {
    terminal
        .kubectl_with("create -f - --dry-run=server", manifest)
        .unwrap()
        .stderr
        .contains("Warning: held")
}

#[test]
fn a_labelled_namespace_holds_creates_and_both_policies_make_one_hold() {
    let Some(terminal) = terminal("labelled") else {
        return;
    };
    let label = |value: &str, holds: bool| {
        terminal
            .kubectl(&format!(
                "label namespace labelled {RESTORE_MODE}={value} --overwrite"
            ))
            .unwrap()
            .assert_silent();
        wait_until("the label to count", || {
            Ok(creates_are_held(&terminal, &cluster(&terminal, "probe")) == holds)
        })
        .unwrap();
    };
    label("true", true);
    let both = with(cluster(&terminal, "both"), "labels", RESTORE_MODE, "true");
    assert_eq!(
        terminal
            .kubectl_with("create -f -", &both)
            .unwrap()
            .stderr
            .matches("Warning")
            .count(),
        1
    );
    assert_held(&terminal, &both);
    let arrivals = guarded().unwrap().1.server.arrivals();
    let asked: Vec<&str> = arrivals
        .iter()
        .filter(|arrival| arrival.name == "both")
        .map(|arrival| &*arrival.policy)
        .collect();
    assert_eq!(
        asked,
        [
            "clusterwide-capi-guard",
            "clusterwide-capi-guard-namespaces"
        ]
    );

    let cluster_scoped = named(
        "runtime.cluster.x-k8s.io/v1beta2",
        "ExtensionConfig",
        "",
        "probe",
    );
    assert!(!creates_are_held(&terminal, &cluster_scoped));
    label("on-create", false);
    label("", true);
    label("false", false);
}

#[test]
fn a_hold_survives_a_replace_and_an_apply_of_paused_false() {
    let Some(terminal) = terminal("sticky") else {
        return;
    };
    let mut manifest = held_cluster(&terminal);
    let put_back = "Warning: still held: its pause and markers were put back";
    terminal
        .kubectl_with("replace -f -", &manifest)
        .unwrap()
        .assert(0, &[put_back]);
    assert_held(&terminal, &manifest);

    manifest["spec"]["paused"] = json!(false);
    terminal
        .kubectl_with("apply --server-side --force-conflicts -f -", &manifest)
        .unwrap()
        .assert(0, &[put_back]);
    assert_held(&terminal, &manifest);

    terminal
        .kubectl(&format!("label cluster a {RESTORE_MODE}-"))
        .unwrap()
        .assert(0, &["releases nothing"]);
    assert_held(&terminal, &manifest);
}

#[test]
fn a_release_gives_back_the_manifest_and_a_later_sync_does_not_hold() {
    let Some(terminal) = terminal("release") else {
        return;
    };
    let manifest = held_cluster(&terminal);
    terminal
        .kubectl("label cluster a capi-guard/held=false --overwrite --dry-run=server")
        .unwrap()
        .assert_silent();
    assert_held(&terminal, &manifest);

    terminal
        .kubectl("label cluster a capi-guard/held=false --overwrite")
        .unwrap()
        .assert_silent();
    terminal
        .kubectl_with("apply --server-side -f -", &manifest)
        .unwrap()
        .assert_silent();
    let stored = terminal.cluster.api.get(&manifest).unwrap();
    for field in ["/spec", "/metadata/labels", "/metadata/annotations"] {
        assert_eq!(stored.pointer(field), manifest.pointer(field));
    }
}

#[test]
fn a_release_needs_the_label_taken_off_with_it() {
    let Some(terminal) = terminal("release-labelled") else {
        return;
    };
    let manifest = with(cluster(&terminal, "a"), "labels", RESTORE_MODE, "true");
    terminal
        .kubectl_with("create -f - --dry-run=server -o yaml", &manifest)
        .unwrap()
        .assert(0, &["paused: true"]);
    terminal
        .kubectl_with("create -f -", &manifest)
        .unwrap()
        .assert(0, &["created"]);
    terminal
        .kubectl("label cluster a capi-guard/held=false --overwrite")
        .unwrap()
        .assert(0, &["holds it again"]);
    assert_held(&terminal, &manifest);
    terminal
        .kubectl("label cluster a capi-guard/restore-mode- capi-guard/held=false --overwrite")
        .unwrap()
        .assert_silent();
    assert!(!is_held(&terminal, &manifest));
}

#[test]
fn nobody_may_delete_a_held_object() {
    let Some(terminal) = terminal("delete") else {
        return;
    };
    let manifest = held_cluster(&terminal);
    for delete in [
        "delete cluster a",
        "delete cluster --all",
        &format!("delete cluster a {AS_VELERO}"),
    ] {
        terminal.kubectl(delete).unwrap().assert(
            1,
            &[
                "this object is held",
                "drop the record alone",
                "[held-deletion]",
            ],
        );
    }
    assert_eq!(
        terminal.cluster.api.get(&manifest).unwrap()["metadata"]["deletionTimestamp"],
        Value::Null
    );
}

#[rstest]
#[case::running("move-running", false)]
#[case::held("move-held", true)]
fn clusterctl_move_can_take_each_of_its_steps_on_the_source(
    #[case] namespace: &str,
    #[case] held: bool,
) {
    let Some(terminal) = terminal(namespace) else {
        return;
    };
    let manifest = with(
        cluster(&terminal, "a"),
        "labels",
        "capi-guard/held",
        &held.to_string(),
    );
    let patch = |patch: Value| {
        terminal
            .kubectl(&format!("patch cluster a --type merge -p {patch}"))
            .unwrap()
    };
    terminal
        .kubectl_with("create -f -", &manifest)
        .unwrap()
        .assert(0, &[]);
    patch(json!({"spec": {"paused": true}})).assert_silent();
    let annotations = json!([{
        "op": "add",
        "path": "/metadata/annotations",
        "value": {"clusterctl.cluster.x-k8s.io/delete-for-move": ""},
    }]);
    terminal
        .kubectl(&format!("patch cluster a --type json -p {annotations}"))
        .unwrap()
        .assert(0, &[]);
    terminal
        .kubectl("delete cluster a --wait=false")
        .unwrap()
        .assert_silent();
    patch(json!({"metadata": {"finalizers": []}})).assert(0, &[]);
    terminal
        .kubectl("get cluster a")
        .unwrap()
        .assert(1, &["not found"]);
}

#[rstest]
#[case::into_a_plain_cluster("move-plain", "false", false)]
#[case::under_a_trigger("move-trigger", "on-create", true)]
fn clusterctl_move_unpauses_on_the_target_only_what_is_not_held(
    #[case] namespace: &str,
    #[case] mode: &str,
    #[case] held: bool,
) {
    let Some(terminal) = terminal(namespace) else {
        return;
    };
    let mut manifest = with(cluster(&terminal, "a"), "labels", RESTORE_MODE, mode);
    manifest["spec"]["paused"] = json!(true);
    terminal
        .kubectl_with("create -f -", &manifest)
        .unwrap()
        .assert(0, &[]);
    terminal
        .kubectl(r#"patch cluster a --type merge -p {"spec":{"paused":null}}"#)
        .unwrap()
        .assert(0, &[]);
    assert_eq!(
        terminal.cluster.api.get(&manifest).unwrap()["spec"]["paused"] == true,
        held
    );

    // The pause that was put back is ours, so a release lifts it.
    terminal
        .kubectl("label cluster a capi-guard/held=false --overwrite")
        .unwrap()
        .assert_silent();
    assert_eq!(
        terminal.cluster.api.get(&manifest).unwrap()["spec"]["paused"],
        Value::Null
    );
}
