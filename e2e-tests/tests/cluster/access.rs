//! The CLI against an API server that refuses, throttles, pages, or is not there.

use std::sync::atomic::{AtomicBool, Ordering};

use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::cluster::{ADMIN, VELERO};
use capi_guard_e2e::daemon::wait_until;
use capi_guard_e2e::port::ReservedPort;
use capi_guard_e2e::project::{path, read_objects};
use serde_json::json;

use crate::restored::Backup;
use crate::*;

/// Flags to act as a user who has the roles of `policies/rbac.yaml`, less one API group.
pub fn as_user(terminal: &Terminal<'_>, user: &str, roles: usize, without_group: &str) -> String {
    let api = &terminal.cluster.api;
    for (number, mut role) in read_objects(&path("policies/rbac.yaml"))
        .unwrap()
        .into_iter()
        .take(roles)
        .enumerate()
    {
        let name = format!("{}-{number}", terminal.namespace);
        role["metadata"]["name"] = json!(name);
        role["rules"][0]["apiGroups"]
            .as_array_mut()
            .unwrap()
            .retain(|group| group != without_group);
        let mut binding = named(
            "rbac.authorization.k8s.io/v1",
            "ClusterRoleBinding",
            "",
            &name,
        );
        binding["roleRef"] =
            json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name});
        binding["subjects"] = json!([{"kind": "User", "name": user}]);
        api.create(&role)
            .and_then(|_| api.create(&binding))
            .unwrap();
        let access = [
            "list secrets",
            "patch secrets",
            "delete machines.cluster.x-k8s.io",
        ][number];
        wait_until("the role", || {
            Ok(terminal
                .kubectl(&format!("auth can-i {access} --as {user}"))?
                .code
                == Some(0))
        })
        .unwrap();
    }
    let mut kubeconfig = terminal.cluster.kubeconfig(ADMIN);
    kubeconfig["users"][0]["user"]["as"] = json!(user);
    kubeconfig["current-context"] = json!("absent");
    let file = terminal.cluster.folder.join(&terminal.namespace);
    std::fs::write(&file, kubeconfig.to_string()).unwrap();
    format!(
        "--kubeconfig {} --context test",
        file.strip_prefix(path("")).unwrap().display()
    )
}

#[test]
fn the_read_role_is_enough_for_status_and_not_for_resume() {
    let Some(backup) = terminal("reader").map(Backup::take) else {
        return;
    };
    backup.restore();
    let reader = as_user(&backup.terminal, "reader", 1, "");
    backup
        .cli(&format!("status {reader}"))
        .assert(0, &["ready to resume"]);
    backup
        .cli(&format!("resume shop {reader}"))
        .assert(2, &["run it again", "cannot patch resource"]);
}

#[test]
fn a_kind_that_may_not_be_listed_is_a_blocker_and_not_empty() {
    let Some(backup) = terminal("blind").map(Backup::take) else {
        return;
    };
    backup.restore();
    let blind = as_user(&backup.terminal, "blind", 2, "bootstrap.cluster.x-k8s.io");
    backup.assert_refused(
        &format!("resume shop {blind}"),
        &[
            "KubeadmConfig blind: you may not list this kind",
            "2 blockers",
        ],
    );
    backup
        .cli(&format!("status {blind}"))
        .assert(1, &["not ready to resume"]);
}

#[test]
fn a_user_who_is_bound_in_one_namespace_needs_no_flag() {
    let Some(backup) = terminal("tenant").map(Backup::take) else {
        return;
    };
    backup.restore();
    backup
        .terminal
        .kubectl("apply -f policies/rbac.yaml")
        .unwrap()
        .assert(0, &[]);
    for role in ["capi-guard-read", "capi-guard-write"] {
        backup
            .terminal
            .kubectl(&format!(
                "create rolebinding {role} --clusterrole {role} --user tenant"
            ))
            .unwrap()
            .assert(0, &[]);
    }
    wait_until("the roles", || {
        Ok(backup
            .terminal
            .kubectl("auth can-i patch secrets --as tenant")?
            .code
            == Some(0))
    })
    .unwrap();
    backup
        .terminal
        .kubectl(&format!("label namespace tenant {RESTORE_MODE}=true"))
        .unwrap()
        .assert_silent();
    backup.cli("resume shop --as tenant").assert(
        0,
        &[
            "may not list this cluster-wide kind",
            "other namespaces could not be listed",
            "Resumed 1 cluster.",
        ],
    );
    backup.assert_as_backed_up();
}

#[test]
fn a_restore_tools_user_is_told_why_it_cannot_release() {
    let Some(backup) = terminal("as-velero").map(Backup::take) else {
        return;
    };
    backup.restore();
    let velero = as_user(&backup.terminal, VELERO, 2, "");
    backup
        .cli(&format!("resume shop {velero}"))
        .assert(2, &["are you one of the policy's restore.users"]);
}

#[test]
fn lists_are_paged() {
    let Some(terminal) = terminal("paged") else {
        return;
    };
    let mut backup = Backup {
        terminal,
        objects: Vec::new(),
    };
    backup.add_cluster("shop", "v1beta2", 510);
    backup.keep_kinds(&["Cluster", "MachineSet", "Machine"]);
    backup.create_as("operator");
    backup.cli("status").assert(0, &["510/510 Machines"]);
}

#[test]
fn throttling_and_conflicts_are_waited_out_with_the_shipped_roles() {
    const FLOW_CONTROL: &str = "flowcontrol.apiserver.k8s.io/v1";
    let Some(mut backup) = terminal("throttled").map(Backup::take) else {
        return;
    };
    backup.add_cluster("mail", "v1beta2", 10);
    backup.create_as("operator");
    let api = backup.terminal.cluster.api.clone();
    let user = as_user(&backup.terminal, "throttled", 2, "");
    let mut level = named(FLOW_CONTROL, "PriorityLevelConfiguration", "", "throttled");
    let limited = json!({
        "nominalConcurrencyShares": 2,
        "borrowingLimitPercent": 0,
        "limitResponse": {"type": "Reject"},
    });
    level["spec"] = json!({"type": "Limited", "limited": limited});
    let mut schema = named(FLOW_CONTROL, "FlowSchema", "", "throttled");
    let writes =
        json!([{"verbs": ["patch"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"]}]);
    let rule = json!({
        "subjects": [{"kind": "User", "user": {"name": "throttled"}}],
        "resourceRules": writes,
    });
    schema["spec"] = json!({
        "priorityLevelConfiguration": {"name": "throttled"},
        "matchingPrecedence": 50,
        "rules": [rule],
    });
    api.create(&level)
        .and_then(|_| api.create(&schema))
        .unwrap();
    wait_until("the limit to apply", || {
        Ok(api.get(&schema)?["status"]["conditions"][0]["status"] == "False")
    })
    .unwrap();

    // Someone who keeps annotating the Cluster makes each listed version of it stale.
    let is_done = AtomicBool::new(false);
    let annotate = |tick: Option<String>| {
        let shop = named(CORE, "Cluster", "throttled", "shop");
        api.patch(&shop, &json!({"metadata": {"annotations": {"tick": tick}}}))
            .unwrap();
    };
    let printed = std::thread::scope(|scope| {
        scope.spawn(|| {
            for tick in (0..2000).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                annotate(Some(tick.to_string()));
                std::thread::sleep(std::time::Duration::from_millis(200));
            }
        });
        let printed = ["hold", "resume"].map(|command| {
            backup
                .terminal
                .cli(&format!("{command} --all {user}"))
                .unwrap()
        });
        is_done.store(true, Ordering::Relaxed);
        printed
    });
    annotate(None);
    printed[0].assert(0, &["Held 2 clusters."]);
    printed[1].assert(0, &["Resumed 2 clusters."]);
    backup.assert_as_backed_up();
    let metrics = backup
        .terminal
        .kubectl("get --raw /metrics")
        .unwrap()
        .stdout;
    assert!(
        metrics.contains("apiserver_flowcontrol_rejected_requests_total{flow_schema=\"throttled\"")
    );
    assert!(metrics.lines().any(
        |line| line.starts_with("apiserver_request_total{code=\"409\"")
            && line.contains("\"clusters\"")
    ));
}

#[test]
fn a_management_cluster_that_cannot_be_reached_is_exit_2() {
    let Some(terminal) = terminal("unreachable") else {
        return;
    };
    let mut kubeconfig = terminal.cluster.kubeconfig(ADMIN);
    let closed = ReservedPort::new().unwrap();
    kubeconfig["clusters"][0]["cluster"]["server"] = json!(format!("https://{}", closed.address));
    for (content, said) in [
        (kubeconfig.to_string(), "Connection refused"),
        ("users: hunter2".to_owned(), "not a valid kubeconfig"),
    ] {
        std::fs::write(terminal.cluster.folder.join("broken"), content).unwrap();
        let printed = terminal
            .cli("status --kubeconfig target/e2e/guarded/broken")
            .unwrap();
        assert!(!printed.assert(2, &[said]).stderr.contains("hunter2"));
    }
}
