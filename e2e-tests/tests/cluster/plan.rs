//! `plan` against live objects. The drill compares it with what controllers do.

use capi_guard_e2e::cluster::ADMIN;
use capi_guard_e2e::daemon::wait_until;
use serde_json::{Value, json};

use crate::restored::Backup;
use crate::*;

/// A running cluster, with its deployment as a manifest that `kubectl` has applied with these
/// flags.
fn applied<'a>(namespace: &str, flags: &str) -> Option<(Backup<'a>, Value)> {
    let mut backup = Backup::take(terminal(namespace)?);
    let deployment = backup.find("MachineDeployment", "shop").clone();
    backup
        .terminal
        .kubectl_with(&format!("apply -f -{flags}"), &deployment)
        .unwrap()
        .assert_silent();
    backup.remove("MachineDeployment", "shop");
    backup.create_as(ADMIN);
    backup.objects.push(deployment.clone());
    Some((backup, deployment))
}

fn plan(backup: &Backup<'_>, manifest: &Value, flags: &str) -> Value {
    let before = backup.stored();
    let file = backup.save_file("plan", manifest);
    let printed = backup.cli(&format!("{file} -o json{flags}"));
    assert_eq!(backup.stored(), before);
    serde_json::from_str(&printed.assert(0, &[]).stdout).unwrap()
}

#[test]
fn a_dropped_field_counts_only_if_the_tool_that_applies_had_set_it() {
    for (namespace, flags) in [
        ("plan-client", ""),
        ("plan-server", " --server-side --field-manager flux"),
    ] {
        let Some((backup, mut deployment)) = applied(namespace, flags) else {
            return;
        };
        assert_eq!(plan(&backup, &deployment, "")["clusters"], json!([]));
        deployment["spec"]
            .as_object_mut()
            .unwrap()
            .remove("replicas");
        assert_eq!(plan(&backup, &deployment, "")["delete"], 1, "{namespace}");
        assert_eq!(
            plan(&backup, &deployment, " --field-manager another")["delete"],
            0,
            "{namespace}"
        );
    }
}

#[test]
fn a_denial_is_part_of_the_plan_and_no_write_has_to_succeed() {
    let Some((backup, mut deployment)) = applied("plan-denied", "") else {
        return;
    };
    backup.cli("protect shop").assert(0, &[]);
    deployment["spec"]["replicas"] = json!(0);
    let note = |plan: &Value| {
        (
            plan["delete"].clone(),
            plan["clusters"][0]["notes"][0]["check"].clone(),
        )
    };
    let denied = plan(&backup, &deployment, "");
    assert_eq!(note(&denied), (json!(2), json!("denied")));
    assert!(
        denied["clusters"][0]["notes"][0]["message"]
            .as_str()
            .unwrap()
            .ends_with("[scale-down]")
    );

    let kubectl = |arguments: &str| backup.terminal.kubectl(arguments).unwrap();
    kubectl("apply -f policies/rbac.yaml").assert(0, &[]);
    kubectl("create rolebinding read --clusterrole capi-guard-read --user planner").assert(0, &[]);
    wait_until("the role", || {
        Ok(kubectl("auth can-i list secrets --as planner").code == Some(0))
    })
    .unwrap();
    assert_eq!(
        note(&plan(&backup, &deployment, " --as planner")),
        (json!(2), json!("not-tried"))
    );
    deployment["spec"]
        .as_object_mut()
        .unwrap()
        .remove("replicas");
    assert_eq!(plan(&backup, &deployment, " --as planner")["delete"], 1);
}

#[test]
fn plan_status_and_resume_give_one_forecast_of_a_release() {
    let Some(mut backup) = terminal("plan-held").map(Backup::take) else {
        return;
    };
    backup.find("MachineDeployment", "shop")["spec"]["template"]["spec"]["version"] =
        json!("v1.35.0");
    backup.restore();
    let json = |command: &str| {
        serde_json::from_str::<Value>(
            &backup
                .cli(&format!("{command} -o json"))
                .assert(0, &[])
                .stdout,
        )
        .unwrap()
    };
    let effects = json("plan")["clusters"][0]["effects"].take();
    assert_eq!(
        (
            &effects[0]["action"],
            &effects[0]["machines"],
            &effects[0]["new"]
        ),
        (&json!("replace"), &json!(2), &json!("v1.35.0"))
    );
    assert_eq!(
        json("status")["clusters"][0]["forecast"]["effects"],
        effects
    );
    assert_eq!(
        json("resume shop --dry-run")["forecast"]["clusters"][0]["effects"],
        effects
    );
    for command in ["status", "resume shop --dry-run"] {
        backup.cli(command).assert(
            0,
            &[
                "0 to create, 2 to replace",
                "MachineDeployment shop: replace 2 machines",
                "[rollout]",
            ],
        );
    }
}

#[test]
fn what_a_controller_has_filled_in_hides_no_other_field() {
    let Some(mut backup) = terminal("plan-filled").map(Backup::take) else {
        return;
    };
    let mut manifest = backup.find("AWSCluster", "shop").clone();
    manifest["spec"] = json!({"controlPlaneEndpoint": {"host": "", "port": 443}, "partition": "a"});
    backup
        .terminal
        .kubectl_with("apply -f -", &manifest)
        .unwrap()
        .assert_silent();
    backup.remove("AWSCluster", "shop");
    backup.create_as(ADMIN);
    let filled_in = json!({"spec": {"controlPlaneEndpoint": {"host": "192.0.2.1"}}});
    backup
        .terminal
        .cluster
        .api
        .patch(&manifest, &filled_in)
        .unwrap();
    assert_eq!(plan(&backup, &manifest, "")["clusters"], json!([]));

    manifest["spec"]["controlPlaneEndpoint"]["port"] = json!(6443);
    manifest["spec"]["partition"] = json!("b");
    let effects = plan(&backup, &manifest, "")["clusters"][0]["effects"].take();
    let fields: Vec<&Value> = effects
        .as_array()
        .unwrap()
        .iter()
        .map(|effect| &effect["field"])
        .collect();
    assert_eq!(fields, ["spec.controlPlaneEndpoint.port", "spec.partition"]);
}

#[test]
fn a_secret_that_the_cluster_needs_is_compared_and_not_shown() {
    let Some((mut backup, _)) = applied("plan-secret", "") else {
        return;
    };
    let mut secret = backup.find("Secret", "shop-ca").clone();
    assert_eq!(plan(&backup, &secret, "")["clusters"], json!([]));
    secret["data"]["tls.key"] = json!("aHVudGVyMg==");
    let changed = plan(&backup, &secret, "");
    assert_eq!(changed["unknown"], 1, "{changed}");
    assert!(!changed.to_string().contains("aHVudGVyMg"), "{changed}");
    secret["data"]["tls.key"] = json!("ENC[AES256_GCM,data:a]");
    assert_eq!(
        plan(&backup, &secret, "")["clusters"][0]["notes"][0]["check"],
        "not-tried"
    );
}
