//! `protect`, `unprotect` and `manifests`, and the rules that act on what is protected.

use capi_guard_e2e::cluster::policies::{self, Installation};
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::cluster::{ADMIN, CONTROLLERS};
use serde_json::{Value, json};

use crate::restored::Backup;
use crate::*;

const REFUSED: &str = "[protected-deletion]";
const PARTS: [&str; 4] = [
    "cluster",
    "awscluster",
    "kubeadmcontrolplane",
    "machinedeployment",
];

fn running(terminal: Terminal<'_>) -> Backup<'_> {
    let mut backup = Backup::take(terminal);
    backup.add_class();
    backup.add_cluster("mail", "v1beta1", 4);
    backup.create_as(ADMIN);
    backup
}

#[track_caller]
fn assert_deletion(terminal: &Terminal<'_>, target: &str, is_allowed: bool) {
    let printed = terminal
        .kubectl(&format!("delete {target} --dry-run=server"))
        .unwrap();
    let _ = if is_allowed {
        printed.assert(0, &[])
    } else {
        printed.assert(1, &[REFUSED])
    };
}

#[test]
fn protect_guards_a_clusters_parts_until_unprotect() {
    let Some(backup) = terminal("kept").map(running) else {
        return;
    };
    let terminal = &backup.terminal;
    let before = backup.stored();
    backup
        .cli("protect shop --dry-run")
        .assert(0, &["MachineDeployment"]);
    assert_eq!(backup.stored(), before);
    backup.cli("protect absent").assert(2, &["absent"]);

    backup
        .cli("protect shop")
        .assert(0, &["Protected 1 cluster."]);
    for part in PARTS {
        assert_deletion(terminal, &format!("{part} shop"), false);
        assert_deletion(terminal, &format!("{part} mail"), true);
    }
    for (target, is_allowed) in [
        ("clusterclass standard", false),
        ("namespace kept", false),
        ("machine shop-1", true),
    ] {
        assert_deletion(terminal, target, is_allowed);
    }
    let collection = terminal.cluster.api.send(
        "DELETE",
        &format!("/apis/{CORE}/namespaces/kept/clusters?dryRun=All"),
        None,
    );
    assert!(
        collection.unwrap().body["message"]
            .as_str()
            .unwrap()
            .contains(REFUSED)
    );
    let status: Value = serde_json::from_str(&backup.cli("status -o json").stdout).unwrap();
    assert_eq!(
        [0, 1].map(|index| status["clusters"][index]["protected"].clone()),
        [false, true]
    );

    terminal
        .kubectl("label awscluster shop capi-guard/protect-")
        .unwrap()
        .assert_silent();
    assert_deletion(terminal, "awscluster shop", false);
    assert!(
        !backup
            .cli("status shop")
            .stdout
            .contains("[partly-protected]")
    );
    terminal
        .kubectl("label clusterclass standard capi-guard/protect-")
        .unwrap()
        .assert_silent();
    backup.cli("status shop").assert(
        0,
        &["ClusterClass standard can be deleted", "[partly-protected]"],
    );
    backup
        .cli("protect --all")
        .assert(0, &["Protected 2 clusters."]);
    backup
        .cli("unprotect shop")
        .assert(0, &["Unprotected 1 cluster."]);
    assert_deletion(terminal, "cluster shop", true);
    assert_deletion(terminal, "namespace kept", false);
    backup
        .cli("unprotect mail -o json")
        .assert(0, &["\"ok\": true"]);
    assert_deletion(terminal, "namespace kept", true);
    backup.assert_as_backed_up();
}

#[test]
fn a_protected_group_shrinks_or_rolls_only_when_that_is_approved() {
    let Some(backup) = terminal("shrunk").map(running) else {
        return;
    };
    backup.cli("protect mail").assert(0, &[]);
    let patch = |patch: Value| {
        backup
            .terminal
            .kubectl(&format!(
                "patch machinedeployment mail --type merge -p {patch}"
            ))
            .unwrap()
    };
    let approved = |replicas: usize| {
        json!({
            "metadata": {"annotations": {"capi-guard/approved": "OPS-1"}},
            "spec": {"replicas": replicas},
        })
    };
    patch(json!({"spec": {"replicas": null}})).assert(1, &["from 4 to 1", "[scale-down]"]);
    patch(json!({"metadata": {"labels": {"capi-guard/protect": null}}, "spec": {"replicas": 0}}))
        .assert(1, &["[scale-down]"]);
    patch(json!({"spec": {"template": {"spec": {"version": "v1.35.0"}}}}))
        .assert(0, &["up to 4 machines", "[rollout]"]);
    patch(approved(1)).assert_silent();
    patch(approved(0)).assert(1, &["[scale-down]"]);
    let deployment = object(
        &backup.terminal,
        CORE,
        "MachineDeployment",
        "mail",
        Value::Null,
    );
    backup
        .terminal
        .cluster
        .api
        .impersonating(CONTROLLERS)
        .patch(&deployment, &approved(0))
        .unwrap();
}

#[test]
fn a_held_clusters_namespace_is_warned_of_until_it_is_protected() {
    let Some(backup) = terminal("erasable").map(running) else {
        return;
    };
    for command in ["hold shop", "status shop"] {
        backup.cli(command).assert(
            0,
            &[
                "kubectl label namespace erasable capi-guard/protect=true",
                "[namespace-deletable]",
            ],
        );
    }
    backup.cli("protect shop").assert(0, &[]);
    assert!(
        !backup
            .cli("status shop")
            .assert(0, &[])
            .stdout
            .contains("deletable")
    );
}

/// One after the other, since CRDs and webhooks belong to the whole cluster.
#[test]
fn what_reaches_beyond_a_namespace_does_what_it_says() {
    let Some(cluster) = bare_cluster("protection") else {
        return;
    };
    let backup = running(Terminal::open(&cluster, "prod").unwrap());
    for check in [protect_all, other_settings, definitions_and_an_outage] {
        check(&backup);
    }
}

fn protect_all(backup @ Backup { terminal, .. }: &Backup<'_>) {
    let manifests = policies::build("policies/overlays/protect-all").unwrap();
    let installation = policies::install(terminal.cluster, &manifests).unwrap();
    for part in PARTS.iter() {
        assert_deletion(terminal, &format!("{part} shop"), false);
    }
    assert_deletion(terminal, "namespace prod", true);
    let scale = |replicas: usize| {
        terminal
            .kubectl(&format!(
                "scale kubeadmcontrolplane shop --replicas={replicas}"
            ))
            .unwrap()
    };
    scale(3).assert_silent();
    scale(1).assert(1, &["from 3 to 1", "[scale-down]"]);
    scale(0).assert(1, &["[scale-down]"]);

    backup.cli("unprotect shop").assert(0, &[]);
    for part in PARTS.iter() {
        assert_deletion(terminal, &format!("{part} shop"), true);
    }
    assert_deletion(terminal, "cluster mail", false);
    installation.registration.remove().unwrap();
}

fn other_settings(backup @ Backup { terminal, .. }: &Backup<'_>) {
    let tool = "o'neil\\$MODULE";
    let janitor = "janitor's \"own\"";
    let settings = json!({
        "restore": {"label": "example.io/dr", "users": [tool]},
        "protect": {"all": true, "controllers": [janitor]},
    });
    let flag = backup.save_file("--settings", &settings);
    let printed = backup.cli(&format!(
        "manifests --module registry://registry.example/guard:1 {flag}"
    ));
    let manifests =
        capi_guard_manifests::read_values(printed.assert(0, &[]).stdout.as_bytes()).unwrap();
    let installation = policies::install(terminal.cluster, &manifests).unwrap();

    let deployment = object(terminal, CORE, "MachineDeployment", "mail", Value::Null);
    let to_zero = |user: &str| {
        terminal
            .cluster
            .api
            .impersonating(user)
            .patch(&deployment, &json!({"spec": {"replicas": 0}}))
    };
    assert!(to_zero(CONTROLLERS).is_err() && to_zero(janitor).is_ok());
    let [one, other] =
        ["mail-1", "mail-2"].map(|name| object(terminal, CORE, "Machine", name, Value::Null));
    terminal
        .cluster
        .api
        .impersonating(tool)
        .patch(&one, &json!({}))
        .unwrap();
    terminal
        .kubectl("label machine mail-2 example.io/dr=true")
        .unwrap()
        .assert(0, &["held"]);
    assert!(is_held(terminal, &one) && is_held(terminal, &other));
    installation.registration.remove().unwrap();
}

fn definitions_and_an_outage(backup @ Backup { terminal, .. }: &Backup<'_>) {
    const CLUSTERS: &str = "crd clusters.cluster.x-k8s.io";
    let Installation { server, .. } =
        policies::install(terminal.cluster, &policies::build("policies").unwrap()).unwrap();
    backup
        .cli("protect shop --crds")
        .assert(0, &["Protected 1 cluster and 22 CRDs."]);
    assert_deletion(terminal, CLUSTERS, false);
    backup.cli("unprotect mail --crds").assert(0, &[]);
    assert_deletion(terminal, CLUSTERS, true);

    drop(server);
    terminal.cluster.create_namespace("other").unwrap();
    for unlabelled in [
        "namespace other",
        "crd extensionconfigs.runtime.cluster.x-k8s.io",
    ] {
        terminal
            .kubectl(&format!("delete {unlabelled} --wait=false"))
            .unwrap()
            .assert(0, &["deleted"]);
    }
    terminal
        .kubectl("delete namespace prod")
        .unwrap()
        .assert(1, &["failed calling webhook"]);
}
