//! Each command keeps the exit codes and the JSON of the released one.

use capi_guard_e2e::cluster::policies;
use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::project::{path, read_objects, recorded};
use serde_json::{Map, Value, json};

use crate::restored::Backup;
use crate::*;

/// JSON may gain keys and lists may gain entries. Messages are for people, and may be reworded.
fn keeps(released: &Value, now: &Value) -> bool {
    match (released, now) {
        (Value::Object(released), Value::Object(now)) => released.iter().all(|(key, released)| {
            now.get(key).is_some_and(|now| (key == "message" && now.is_string()) || keeps(released, now))
        }),
        (Value::Array(released), Value::Array(now)) => {
            let mut now = now.iter();
            released.iter().all(|released| now.any(|now| keeps(released, now)))
        }
        // It printed nothing.
        (Value::Null, Value::Object(_)) => true,
        _ => released == now,
    }
}

fn answer(printed: &Printed) -> Value {
    json!({"code": printed.code, "output": serde_json::from_str::<Value>(&printed.stdout).ok()})
}

#[track_caller]
fn assert_kept(file: &str, now: &Map<String, Value>) {
    let lines: String = now.iter().map(|entry| format!("{}\n", json!(entry))).collect();
    for line in recorded(file, &lines).unwrap().lines() {
        let (command, released): (String, Value) = serde_json::from_str(line).unwrap();
        assert!(keeps(&released, &now[&command]), "{command}\nreleased: {released}\nnow: {}", now[&command]);
    }
}

#[test]
fn hold_status_and_resume_answer_as_released() {
    let Some((cluster, _installation)) = own_guarded_cluster("released") else { return };
    let mut backup = Backup::of(Terminal::open(&cluster, "released").unwrap());
    backup.add_class();
    backup.add_cluster("mail", "v1beta1", 2);
    backup.remove("Machine", "mail-2");
    backup.remove("Secret", "mail-sa");
    backup.find("Machine", "shop-1")["metadata"]["annotations"] = json!({PAUSED: "maintenance"});
    backup.add("metal3.io/v1beta1", "BareMetalHost", "spare", json!({}));
    backup.restore();
    let commands = [
        "status",
        "status absent",
        "resume --all",
        "resume shop --dry-run",
        "resume shop --timeout 0s",
        "resume mail --force",
        "status shop",
        "hold shop --dry-run",
        "hold --all",
        "resume shop --unpause --timeout 0s",
    ];
    let run = |(turn, command)| (format!("{turn}: {command}"), answer(&backup.cli(&format!("{command} -o json"))));
    assert_kept("cluster-commands.jsonl", &commands.into_iter().enumerate().map(run).collect());
}

#[test]
fn check_answers_as_released() {
    let Some(terminal) = terminal("released-check") else { return };
    let commands = [
        "check tests/manifests -o json",
        "check tests/manifests/stored.yaml --restore -o json",
        "check examples/duplicate-refs.yaml examples/provider-id.yaml -o json",
        "check examples/provider-id.yaml -o sarif",
        "check examples/openstack-stall.yaml --settings examples/settings.yaml -o json",
        "check examples/openstack-stall.yaml --deny-warnings -o json",
        "check absent.yaml -o json",
    ];
    let run = |command: &str| (command.to_owned(), answer(&terminal.cli(command).unwrap()));
    let mut now: Map<String, Value> = commands.into_iter().map(run).collect();
    now[commands[3]]["output"]["runs"][0]["tool"]["driver"]["version"].take();
    assert_kept("check.jsonl", &now);
}

#[test]
fn the_released_manifests_work_with_this_module() {
    let Some(cluster) = bare_cluster("released-manifests") else { return };
    let _installation =
        policies::install(&cluster, &read_objects(&path("tests/released/policies.yaml")).unwrap()).unwrap();
    let backup = Backup::of(Terminal::open(&cluster, "prod").unwrap());
    let kubectl = |arguments: &str| backup.terminal.kubectl(arguments).unwrap();
    kubectl("apply -f examples/duplicate-refs.yaml").assert(1, &["[duplicate-refs]"]);
    backup.restore();
    kubectl("delete machine shop-1").assert(1, &["[held-deletion]"]);
    backup.cli("resume shop").assert(0, &["Resumed 1 cluster."]);
    backup.assert_as_backed_up();

    kubectl("label namespace prod capi-guard/restore-mode=true").assert_silent();
    let set = object(&backup.terminal, CORE, "MachineSet", "late", json!({}));
    let is_held = || Ok(backup.terminal.kubectl_with("create -f - --dry-run=server", &set)?.stderr.contains("held"));
    capi_guard_e2e::daemon::wait_until("the Namespace's label to hold", is_held).unwrap();
}

/// The markers are written out here, as they stand in backups made under the released policy.
#[test]
fn a_backup_with_markers_of_version_1_is_released_whole() {
    let Some(mut backup) = terminal("markers-v1").map(Backup::of) else { return };
    backup.add("metal3.io/v1beta1", "BareMetalHost", "spare", json!({}));
    let unmarked = backup.objects.clone();
    for object in &mut backup.objects {
        let pause = match object["kind"].as_str().unwrap() {
            "Secret" | "AWSMachineTemplate" | "KubeadmConfigTemplate" => continue,
            "BareMetalHost" => "baremetalhost.metal3.io/paused",
            _ => "cluster.x-k8s.io/paused",
        };
        object["metadata"]["labels"]["capi-guard/held"] = json!("true");
        object["metadata"]["annotations"][pause] = json!("capi-guard");
    }
    let cluster = backup.find("Cluster", "shop");
    cluster["metadata"]["labels"]["capi-guard/paused-spec"] = json!("true");
    cluster["spec"]["paused"] = json!(true);
    backup.create_as("operator");
    backup.assert_as_backed_up();
    backup.cli("resume --all").assert(0, &["Resumed 1 cluster."]);
    backup.objects = unmarked;
    backup.assert_as_backed_up();
}
