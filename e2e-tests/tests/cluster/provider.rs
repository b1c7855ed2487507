//! How `resume` listens to a provider. No controller runs, so each test writes the status that one
//! would. The drill has real ones.

use std::sync::atomic::{AtomicBool, Ordering};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard_e2e::cluster::ADMIN;
use capi_guard_e2e::cluster::api::object_path;
use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::request::text;

use crate::restored::Backup;
use crate::*;

fn set_status(backup: &Backup<'_>, object: &Value, status: Value) {
    let path = format!("{}/status", object_path(object));
    let api = &backup.terminal.cluster.api;
    api.call("PATCH", &path, Some(&json!({"status": status})))
        .unwrap();
}

fn paused(status: &str) -> Value {
    json!({"conditions": [{"type": "Paused", "status": status}]})
}

/// As controllers that run would have left it.
fn restore_under_controllers(backup: &Backup<'_>) {
    backup.restore();
    for cluster in backup
        .objects
        .iter()
        .filter(|object| object["kind"] == "Cluster")
    {
        set_status(backup, cluster, paused("True"));
    }
}

/// Runs the command, and gives each object the status that `answer` has for it once it is released.
fn with_answers(
    backup: &Backup<'_>,
    arguments: &str,
    answer: impl Fn(&Value) -> Option<Value> + Sync,
) -> Printed {
    let is_over = AtomicBool::new(false);
    let mut waiting: Vec<(&Value, Value)> = Vec::new();
    for object in &backup.objects {
        let status = if object["kind"] == "Cluster" {
            Some(paused("False"))
        } else {
            answer(object)
        };
        waiting.extend(status.map(|status| (object, status)));
    }
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) && !waiting.is_empty() {
                waiting.retain(|(object, status)| {
                    let is_held = is_held(&backup.terminal, object);
                    if !is_held {
                        set_status(backup, object, status.clone());
                    }
                    is_held
                });
                std::thread::sleep(std::time::Duration::from_millis(50));
            }
        });
        let printed = backup.terminal.cli(arguments);
        is_over.store(true, Ordering::Relaxed);
        printed.unwrap()
    })
}

fn load_balancer(name: &str) -> Value {
    json!({
        "ready": true,
        "conditions": [{"type": "Ready", "status": "True"}],
        "networkStatus": {"apiServerElb": {"dnsName": name}},
    })
}

#[test]
fn wrong_credentials_cost_one_cluster_and_none_of_its_machines() {
    let Some(mut backup) = terminal("provider-all").map(Backup::take) else {
        return;
    };
    backup.add_cluster("mail", "v1beta2", 0);
    restore_under_controllers(&backup);
    let held = backup.held();
    let elsewhere =
        |object: &Value| (object["kind"] == "AWSCluster").then(|| load_balancer("other.example"));
    let printed = with_answers(&backup, "resume --all --timeout 4m", elsewhere);
    printed.assert(
        1,
        &[
            "First, one cluster for each set of credentials: mail",
            "reports the load balancer other.example",
            "Cluster mail is held again. 1 cluster with the same credentials stayed held.",
        ],
    );
    assert!(
        !printed.stdout.contains("release Machines"),
        "{}",
        printed.stdout
    );
    assert_eq!(backup.held(), held);
    backup.assert_refused("resume mail", &["[other-infrastructure]"]);
}

#[test]
fn a_status_from_before_the_release_confirms_nothing() {
    let Some(backup) = terminal("provider-stale").map(Backup::take) else {
        return;
    };
    restore_under_controllers(&backup);
    let infrastructure = named(INFRA, "AWSCluster", "provider-stale", "shop");
    set_status(&backup, &infrastructure, load_balancer("127.0.0.1"));
    let held = backup.held();
    backup
        .cli("resume shop --timeout 1s")
        .assert(1, &["has not confirmed its network", "is held again"]);
    assert_eq!(backup.held(), held);
    backup
        .cli("resume shop --timeout 0s --accept timeout")
        .assert(0, &["0 Machines adopted"]);
    backup.assert_as_backed_up();
}

#[test]
fn strict_fails_a_release_that_the_controllers_leave_unfinished() {
    let Some(backup) = terminal("provider-strict").map(Backup::take) else {
        return;
    };
    backup.restore();
    for object in &backup.objects {
        let status = match text(object, "/kind") {
            "Cluster" => paused("False"),
            "Machine" => {
                json!({"conditions": [{"type": "NodeReady", "status": "Unknown", "message": "no Node"}]})
            }
            _ => continue,
        };
        set_status(&backup, object, status);
    }
    backup
        .cli("resume shop --strict --accept unreachable --timeout 1s")
        .assert(
            1,
            &[
                r#"Machine shop-0 says NodeReady=Unknown: "no Node""#,
                "the controllers have not confirmed Cluster shop",
            ],
        );
}

#[test]
fn a_hold_waits_for_no_template() {
    let Some(mut backup) = terminal("provider-template").map(Backup::take) else {
        return;
    };
    backup.create_as("operator");
    let template = backup.find("AWSMachineTemplate", "shop").clone();
    set_status(&backup, &template, paused("False"));
    assert!(
        !backup
            .cli("hold shop")
            .assert(0, &[])
            .stdout
            .contains("waiting")
    );
}

/// One API server is both the management and the workload cluster.
#[test]
fn credentials_are_looked_up_in_both_clusters() {
    let Some((cluster, _installation)) = own_guarded_cluster("provider-token") else {
        return;
    };
    crds::install(
        &cluster.api,
        &["v1beta2"],
        &[("infrastructure.cluster.x-k8s.io", &["HetznerCluster"])],
    )
    .unwrap();
    let secret = |namespace: &str, name: &str, values: Value| {
        let mut secret = named("v1", "Secret", namespace, name);
        secret["stringData"] = values;
        cluster.api.create(&secret).unwrap()
    };
    let mut backup = Backup::take(Terminal::open(&cluster, "prod").unwrap());
    backup.add_cluster("mail", "v1beta2", 0);
    backup.find("AWSCluster", "mail")["spec"]["identityRef"] =
        json!({"kind": "AWSClusterStaticIdentity", "name": "a"});
    backup.add(
        INFRA,
        "AWSClusterStaticIdentity",
        "a",
        json!({"secretRef": "aws"}),
    )["metadata"]["namespace"] = json!("");
    let infrastructure = backup.find("AWSCluster", "shop");
    infrastructure["kind"] = json!("HetznerCluster");
    infrastructure["spec"] =
        json!({"hetznerSecretRef": {"name": "hetzner", "key": {"hcloudToken": "hcloud"}}});
    backup.find("Cluster", "shop")["spec"]["infrastructureRef"]["kind"] = json!("HetznerCluster");
    backup.find("Secret", "shop-ca")["data"] = cluster.pki.secret_data();
    backup.find("Secret", "shop-kubeconfig")["data"]["value"] =
        json!(BASE64_STANDARD.encode(cluster.kubeconfig(ADMIN).to_string()));
    backup.restore();

    backup
        .cli("status mail")
        .assert(1, &["Secret capa-system/aws: missing"]);
    secret("default", "aws", json!({"AccessKeyID": "a"}));
    backup
        .cli("status mail")
        .assert(0, &["namespace default has one of that name"]);

    backup.assert_refused("resume shop", &["Secret prod/hetzner: missing"]);
    let own = secret("prod", "hetzner", json!({"hcloud": "of another project"}));
    secret("kube-system", "hcloud", json!({"token": "in use"}));
    backup.assert_refused("resume shop", &["[other-credentials]"]);
    cluster
        .api
        .patch(&own, &json!({"stringData": {"hcloud": "in use"}}))
        .unwrap();
    backup.cli("resume shop").assert(0, &["Resumed 1 cluster."]);
}
