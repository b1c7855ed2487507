//! Risks, and the flags and questions that decide what becomes of problems.

use capi_guard_e2e::cluster::api::object_path;
use serde_json::{Value, json};

use crate::restored::Backup;
use crate::*;

#[test]
fn a_risk_is_a_warning_unless_strict() {
    let Some(backup) = terminal("risk-strict").map(Backup::take) else {
        return;
    };
    backup.restore();
    let problem = |arguments: &str, code| {
        let mut status: Value =
            serde_json::from_str(&backup.cli(arguments).assert(code, &[]).stdout).unwrap();
        ["check", "severity", "risk"].map(|key| status["clusters"][0]["problems"][0][key].take())
    };
    assert_eq!(
        problem("status -o json", 0),
        [json!("unreachable"), json!("warning"), json!(true)]
    );
    assert_eq!(
        problem("status --strict -o json", 1),
        [json!("unreachable"), json!("blocker"), json!(true)]
    );
    backup.assert_refused("resume shop --strict --yes", &["--accept unreachable"]);
    backup.assert_refused(
        "resume shop --strict --accept rollout,replicas",
        &["[unreachable]"],
    );
    backup
        .cli("resume shop --strict --accept unreachabel")
        .assert(2, &["a similar value exists: 'unreachable'"]);
    backup
        .cli("resume shop --strict --accept unreachable")
        .assert(0, &["Resumed 1 cluster. No controller has seen it yet"]);
}

#[test]
fn on_a_terminal_a_risk_is_a_question() {
    let Some(backup) = terminal("risk-asked").map(Backup::take) else {
        return;
    };
    backup.restore();
    backup.on_a_terminal("resume shop", "\n").assert(
        1,
        &[
            "[unreachable]",
            "Resume despite 1 risk? [y/N]",
            "Nothing was changed.",
        ],
    );
    assert_eq!(backup.held().len(), 14);
    backup
        .on_a_terminal("resume shop", "y\n")
        .assert(0, &["Resumed 1 cluster."]);
    backup.cli("hold shop").assert(0, &[]);
    assert!(
        !backup
            .on_a_terminal("resume shop --yes", "n\n")
            .assert(0, &["Resumed 1 cluster."])
            .stdout
            .contains("[y/N]")
    );
}

#[test]
fn keep_going_releases_the_clusters_that_have_no_blocker() {
    let Some(mut backup) = terminal("keep-going").map(Backup::take) else {
        return;
    };
    backup.add_cluster("mail", "v1beta2", 1);
    backup.remove("Secret", "mail-ca");
    backup.restore();
    backup
        .terminal
        .kubectl(&format!("label namespace keep-going {RESTORE_MODE}=true"))
        .unwrap()
        .assert_silent();
    backup.assert_refused("resume --all", &["mail-ca: missing"]);
    backup.cli("resume --all --keep-going").assert(
        1,
        &[
            "Resumed 1 cluster.",
            "Blockers keep 1 cluster held.",
            "keeps the label",
        ],
    );
    assert!(
        backup.held().iter().all(|object| object.contains("mail")) && backup.held().len() == 11
    );
    backup
        .cli("resume --all --accept missing-secret")
        .assert(0, &["take the restore-mode label off"]);
    backup.assert_as_backed_up();
}

#[test]
fn running_out_of_time_for_controllers_is_only_a_warning() {
    let Some(mut backup) = terminal("slow-controllers").map(Backup::take) else {
        return;
    };
    backup.create_as("operator");
    let path = format!("{}/status", object_path(backup.find("Cluster", "shop")));
    let running = json!({"status": {"conditions": [{"type": "Paused", "status": "False"}]}});
    backup
        .terminal
        .cluster
        .api
        .call("PATCH", &path, Some(&running))
        .unwrap();
    backup
        .cli("hold shop --timeout 1s")
        .assert(0, &["has not noted the pause", "Held 1 cluster."]);
    backup.cli("resume shop --timeout 1s").assert(
        0,
        &[
            "has not settled yet",
            "0 Machines adopted, none created, none deleted.",
        ],
    );
}
