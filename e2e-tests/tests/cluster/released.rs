//! Each command keeps the exit codes and the JSON of each release.

use capi_guard_e2e::cluster::policies;
use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::project::{path, read_objects, recorded};
use rstest::rstest;
use serde_json::{Map, Value, json};

use crate::restored::Backup;
use crate::*;

/// JSON may gain keys and lists may gain entries. Messages are for people, and may be reworded.
fn keeps(released: &Value, now: &Value) -> bool {
    match (released, now) {
        (Value::Object(released), Value::Object(now)) => released.iter().all(|(key, released)| {
            now.get(key)
                .is_some_and(|now| (key == "message" && now.is_string()) || keeps(released, now))
        }),
        (Value::Array(released), Value::Array(now)) => {
            let mut now = now.iter();
            released
                .iter()
                .all(|released| now.any(|now| keeps(released, now)))
        }
        // It printed nothing.
        (Value::Null, Value::Object(_)) => true,
        _ => released == now,
    }
}

/// A release may take more steps than it did, in a safer order. It still has each step that it had,
/// and writes to each object.
fn without_order(mut answer: Value) -> Value {
    let Some(steps) = answer.pointer_mut("/output/steps") else {
        return answer;
    };
    let mut actions = Vec::new();
    let mut objects = Vec::new();
    for step in steps.as_array().unwrap() {
        actions.push(step["action"].clone());
        objects.extend(step["objects"].as_array().unwrap().clone());
    }
    actions.sort_by_key(Value::to_string);
    objects.sort_by_key(Value::to_string);
    *steps = json!({"actions": actions, "objects": objects});
    answer
}

fn answer(printed: &Printed) -> Value {
    json!({"code": printed.code, "output": serde_json::from_str::<Value>(&printed.stdout).ok()})
}

#[track_caller]
fn assert_kept(file: &str, now: &Map<String, Value>) {
    let lines: String = now
        .iter()
        .map(|entry| format!("{}\n", json!(entry)))
        .collect();
    for line in recorded(file, &lines).unwrap().lines() {
        let (command, released): (String, Value) = serde_json::from_str(line).unwrap();
        let is_kept = if command.contains(": resume ") {
            keeps(
                &without_order(released.clone()),
                &without_order(now[&command].clone()),
            )
        } else {
            keeps(&released, &now[&command])
        };
        assert!(
            is_kept,
            "{command}\nreleased: {released}\nnow: {}",
            now[&command]
        );
    }
}

#[test]
fn hold_status_and_resume_answer_as_released() {
    let Some((cluster, _installation)) = own_guarded_cluster("released") else {
        return;
    };
    let mut backup = Backup::take(Terminal::open(&cluster, "released").unwrap());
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
    let run = |(turn, command)| {
        (
            format!("{turn}: {command}"),
            answer(&backup.cli(&format!("{command} -o json"))),
        )
    };
    assert_kept(
        "d0bef02/cluster-commands.jsonl",
        &commands.into_iter().enumerate().map(run).collect(),
    );
}

#[test]
fn the_commands_of_16fcbca_answer_as_released() {
    let Some((cluster, _installation)) = own_guarded_cluster("released-16fcbca") else {
        return;
    };
    let mut backup = Backup::take(Terminal::open(&cluster, "released").unwrap());
    backup.add_cluster("mail", "v1beta1", 2);
    backup.find("MachineDeployment", "mail")["spec"]["template"]["spec"]["version"] =
        json!("v1.35.0");
    backup.restore();
    let mut scaled = backup.find("MachineDeployment", "shop").clone();
    scaled["spec"]["replicas"] = json!(5);
    let manifest = "target/e2e/released-16fcbca/scaled.json";
    std::fs::write(path(manifest), scaled.to_string()).unwrap();
    let commands = [
        "status --strict",
        "plan --fail-on replace",
        "resume mail --strict",
        "resume shop --timeout 0s",
        &format!("plan {manifest}"),
        "protect shop --dry-run",
        "protect --all --crds",
        "status shop",
        "doctor --strict",
        "unprotect --all",
        "doctor --strict --accept unprotected",
        "adopt shop --workload-kubeconfig target/e2e/released-16fcbca/kubeconfig",
        "discard shop --yes",
        "discard mail --dry-run",
        "discard mail --yes",
    ];
    let run = |(turn, command)| {
        (
            format!("{turn}: {command}"),
            answer(&backup.cli(&format!("{command} -o json"))),
        )
    };
    assert_kept(
        "16fcbca/cluster-commands.jsonl",
        &commands.into_iter().enumerate().map(run).collect(),
    );
}

#[test]
fn the_offline_commands_of_16fcbca_answer_as_released() {
    let Some(backup) = terminal("released-offline").map(Backup::take) else {
        return;
    };
    let folder = capi_guard_e2e::project::scratch("released-offline").unwrap();
    std::fs::write(folder.join("dump.json"), json!(backup.objects).to_string()).unwrap();
    std::fs::write(
        folder.join("keyless.json"),
        json!(backup.objects[1..]).to_string(),
    )
    .unwrap();
    let old = std::fs::read_to_string(path("e2e-tests/tests/drill/patched.yaml")).unwrap();
    let new = old
        .replace("image: first", "image: second")
        .replace("replicas: 2}", "replicas: 3}");
    std::fs::write(folder.join("old.yaml"), old).unwrap();
    std::fs::write(folder.join("new.yaml"), new).unwrap();
    let commands = [
        "status --from HERE/dump.json --strict",
        "status --from HERE/keyless.json",
        "status --from HERE/absent.json",
        "plan --base HERE/old.yaml HERE/new.yaml --fail-on delete,unknown",
        "plan --base HERE/new.yaml HERE/old.yaml --fail-on delete",
        "plan --base e2e-tests/tests/drill/plain.yaml examples/provider-id.yaml",
        "check examples --exclude requests --list-skipped",
        "check tests/manifests --settings policies/settings.yaml",
    ];
    let run = |command: &str| {
        let arguments = format!("{command} -o json").replace("HERE", "target/e2e/released-offline");
        (
            command.to_owned(),
            answer(&backup.terminal.cli(&arguments).unwrap()),
        )
    };
    assert_kept(
        "16fcbca/offline-commands.jsonl",
        &commands.into_iter().map(run).collect(),
    );
}

#[test]
fn check_answers_as_released() {
    let Some(terminal) = terminal("released-check") else {
        return;
    };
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
    assert_kept("d0bef02/check.jsonl", &now);
}

#[rstest]
fn the_released_manifests_work_with_this_module(#[values("d0bef02", "16fcbca")] release: &str) {
    let Some(cluster) = bare_cluster(&format!("manifests-of-{release}")) else {
        return;
    };
    let manifests =
        read_objects(&path(&format!("tests/released/{release}/policies.yaml"))).unwrap();
    let _installation = policies::install(&cluster, &manifests).unwrap();
    let backup = Backup::take(Terminal::open(&cluster, "prod").unwrap());
    let kubectl = |arguments: &str| backup.terminal.kubectl(arguments).unwrap();
    kubectl("apply -f examples/duplicate-refs.yaml").assert(1, &["[duplicate-refs]"]);
    backup.restore();
    kubectl("delete machine shop-1").assert(1, &["[held-deletion]"]);
    backup.cli("resume shop").assert(0, &["Resumed 1 cluster."]);
    backup.assert_as_backed_up();

    kubectl("label namespace prod capi-guard/restore-mode=true").assert_silent();
    let set = object(&backup.terminal, CORE, "MachineSet", "late", json!({}));
    let is_held = || {
        Ok(backup
            .terminal
            .kubectl_with("create -f - --dry-run=server", &set)?
            .stderr
            .contains("held"))
    };
    capi_guard_e2e::daemon::wait_until("the Namespace's label to hold", is_held).unwrap();
}

/// The markers are written out here, as they stand in backups made under the released policy.
#[test]
fn a_backup_with_markers_of_version_1_is_released_whole() {
    let Some(mut backup) = terminal("markers-v1").map(Backup::take) else {
        return;
    };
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
    backup
        .cli("resume --all")
        .assert(0, &["Resumed 1 cluster."]);
    backup.objects = unmarked;
    backup.assert_as_backed_up();
}
