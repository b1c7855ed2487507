//! `doctor` on a management cluster that is set up wrongly in one way after another.

use capi_guard_e2e::cluster::policies::{self, Installation};
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::cluster::{ADMIN, crds};
use capi_guard_e2e::daemon::wait_until;
use capi_guard_e2e::project::{path, read_objects};
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::restored::Backup;
use crate::*;

#[track_caller]
fn assert_found(backup: &Backup<'_>, flags: &str, code: i32, checks: &[&str]) {
    let printed = backup.cli(&format!("doctor -o json{flags}"));
    let report: Value = serde_json::from_str(&printed.assert(code, &[]).stdout).unwrap();
    let found: Vec<&str> = report["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|found| text(found, "/check"))
        .collect();
    assert_eq!(found, checks, "{}", printed.stdout);
}

/// Stores the policies too, which is where `doctor` reads the settings.
fn install(terminal: &Terminal<'_>, manifests: &[Value]) -> Installation {
    terminal
        .kubectl("delete clusteradmissionpolicies --all")
        .unwrap()
        .assert(0, &[]);
    for manifest in manifests {
        if manifest["kind"] == "ClusterAdmissionPolicy" {
            terminal.cluster.api.create(manifest).unwrap();
        }
    }
    policies::install(terminal.cluster, manifests).unwrap()
}

fn deployment(namespace: &str, name: &str, account: &str) -> Value {
    let mut deployment = named("apps/v1", "Deployment", namespace, name);
    let pod = json!({"serviceAccountName": account, "containers": [{"name": "a", "image": "a"}]});
    let labels = json!({"app": name});
    deployment["spec"] = json!({
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    });
    deployment
}

#[test]
fn doctor_finds_each_gap_and_writes_nothing() {
    let Some(cluster) = bare_cluster("doctor") else {
        return;
    };
    capi_guard_e2e::helm::install_kinds(&cluster).unwrap();
    let backup = Backup::take(Terminal::open(&cluster, "prod").unwrap());
    let terminal = &backup.terminal;
    backup.create_as(ADMIN);
    backup
        .cli("doctor")
        .assert(1, &["nothing is guarded", "[policy-answers]"]);
    backup.cli("protect shop").assert(0, &[]);

    let released = read_objects(&path("tests/released/d0bef02/policies.yaml")).unwrap();
    for (manifests, checks) in [
        (
            released,
            &[
                "stale-manifests",
                "stale-manifests",
                "unguarded-write",
                "no-lookups",
                "weak-rule",
            ][..],
        ),
        (
            policies::build("policies/overlays/validating-only").unwrap(),
            &["policy-holds"],
        ),
        (
            policies::build("policies/overlays/warn-only").unwrap(),
            &["policy-denies", "policy-holds", "fails-open", "fails-open"],
        ),
    ] {
        let installation = install(terminal, &manifests);
        assert_found(&backup, "", 1, checks);
        installation.registration.remove().unwrap();
    }
    for overlay in ["protect-all", "hetzner-hrobot", "hold-all"] {
        let installation = install(
            terminal,
            &policies::build(&format!("policies/overlays/{overlay}")).unwrap(),
        );
        assert_found(&backup, "", 0, &[]);
        installation.registration.remove().unwrap();
    }

    finds_weak_rules(&backup);

    let Installation { server, .. } = install(terminal, &policies::build("policies").unwrap());
    let before = backup.stored();
    backup.cli("doctor --strict").assert(
        0,
        &[
            "Guarded: the policy answers, holds and denies",
            "Refused in a dry run: deleting a Cluster, deleting its Namespace, deleting a control \
             plane Machine, deleting an infrastructure machine, deleting the CA, setting replicas \
             to 0, kubectl scale to 0.",
            "Not guarded against: deleting a CRD.",
        ],
    );
    assert_eq!(
        (
            backup.stored(),
            cluster.api.list(CORE, "Machine", "prod").unwrap().len()
        ),
        (before, 3)
    );
    its_roles_are_enough(&backup);

    backup.cli("unprotect shop").assert(0, &[]);
    assert_found(&backup, "", 0, &["unprotected"]);
    assert_found(&backup, " --strict", 1, &["unprotected"]);
    backup.cli("protect shop").assert(0, &[]);
    backup.cli("hold shop").assert(0, &[]);
    assert_found(&backup, "", 0, &[]);
    assert_found(&backup, " --max-hold 0s", 1, &["long-hold"]);

    cluster
        .api
        .create(&deployment("prod", "velero", "velero"))
        .unwrap();
    cluster
        .api
        .create(&deployment(
            "prod",
            "capi-controller-manager",
            "capi-manager",
        ))
        .unwrap();
    backup.cli("doctor").assert(
        1,
        &[
            "runs as system:serviceaccount:prod:velero",
            "add that to restore.users",
        ],
    );
    crds::install(
        &cluster.api,
        &["v1"],
        &[("machines.example.io", &["RackMachine"])],
    )
    .unwrap();
    assert_found(
        &backup,
        " --accept restore-user",
        1,
        &["uncovered-group", "restore-user"],
    );

    drop(server);
    backup
        .cli("doctor")
        .assert(1, &["bring policy-server back"]);
}

/// Here the dry runs are let through, so this also shows that they store nothing.
fn finds_weak_rules(backup: &Backup<'_>) {
    let mut manifests = policies::build("policies").unwrap();
    for manifest in &mut manifests {
        if manifest["kind"] == "ClusterAdmissionPolicy" {
            let weaker = json!({"rules": {"protected-deletion": "warn", "scale-down": "ignore"}});
            json_patch::merge(&mut manifest["spec"]["settings"], &weaker);
        }
    }
    let installation = install(&backup.terminal, &manifests);
    let before = backup.stored();
    assert_found(backup, "", 1, &["weak-rule", "weak-rule"]);
    backup
        .cli("doctor")
        .assert(1, &["Not guarded against: deleting a Cluster,"]);
    assert_eq!(backup.stored(), before);
    installation.registration.remove().unwrap();
}

fn its_roles_are_enough(backup @ Backup { terminal, .. }: &Backup<'_>) {
    terminal
        .kubectl("apply -f policies/rbac.yaml")
        .unwrap()
        .assert(0, &[]);
    terminal
        .kubectl("create clusterrolebinding read --clusterrole capi-guard-read --user cron")
        .unwrap()
        .assert(0, &[]);
    wait_until("the role", || {
        Ok(terminal.kubectl("auth can-i list secrets --as cron")?.code == Some(0))
    })
    .unwrap();
    for (binding, role, access) in [
        ("clusterrolebinding", "doctor", "list deployments"),
        ("rolebinding", "probe", "create machines"),
    ] {
        backup
            .cli("doctor --as cron")
            .assert(1, &[&format!("ask for the role capi-guard-{role}")]);
        terminal
            .kubectl(&format!(
                "create {binding} {role} --clusterrole capi-guard-{role} --user cron"
            ))
            .unwrap()
            .assert(0, &[]);
        wait_until("the role", || {
            Ok(terminal
                .kubectl(&format!("auth can-i {access} --as cron"))?
                .code
                == Some(0))
        })
        .unwrap();
    }
    backup.cli("doctor --strict --as cron").assert(
        0,
        &["every cluster is protected. Not tried, but refused by the settings: deleting a Cluster"],
    );
}
