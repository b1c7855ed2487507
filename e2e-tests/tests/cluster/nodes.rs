//! Nodes against Machines, through a kubeconfig that is not to be trusted.

use std::net::TcpListener;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard_e2e::cluster::ADMIN;
use capi_guard_e2e::fleet::SECRET_DATA;
use rstest::rstest;
use serde_json::{Value, json};

use crate::restored::Backup;
use crate::*;

fn restore_with(backup: &mut Backup<'_>, kubeconfig: &Value) {
    backup.find("Secret", "shop-kubeconfig")["data"]["value"] = json!(BASE64_STANDARD.encode(kubeconfig.to_string()));
    backup.restore();
}

#[test]
fn each_way_of_not_pairing_is_named() {
    let Some(terminal) = terminal("nodes") else { return };
    let cluster = terminal.cluster;
    let mut backup = Backup { terminal, objects: Vec::new() };
    backup.add_cluster("shop", "v1beta2", 3);
    restore_with(&mut backup, &cluster.kubeconfig(ADMIN));
    let add_node = |name: &str, id: &str, role: &str| {
        let mut node = with(named("v1", "Node", "", name), "labels", &format!("node-role.kubernetes.io/{role}"), "");
        node["spec"]["providerID"] = json!(id);
        cluster.api.create(&node).unwrap();
    };
    add_node("paired", "aws:///nodes.shop/i-0000", "control-plane");
    add_node("misspelled", "aws:////i-0001", "worker");
    add_node("uninitialised", "", "worker");
    add_node("newer", "aws:///z/i-00ff", "worker");
    add_node("paired-too", "aws:///nodes.shop/i-0003", "worker");
    let printed = backup.cli("status");
    printed.assert(
        0,
        &[
            "Machine nodes/shop-1: has \"aws:///nodes.shop/i-0001\" and Node misspelled has \"aws:////i-0001\"",
            "Machine nodes/shop-2: no Node has",
            "Node uninitialised: no providerID",
            "Node newer: no Machine",
        ],
    );
    assert_eq!(printed.stdout.matches("warning").count(), 4);

    add_node("third", "aws:///z/i-00fe", "control-plane");
    backup.assert_refused("resume shop", &["Node third: no Machine, so its etcd member would be removed"]);
}

#[rstest]
#[case::exec("exec", "/users/0/user", |file: &str| json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "touch", "args": [file]}}))]
#[case::auth_provider("provider", "/users/0/user", |file: &str| json!({"auth-provider": {"name": "gcp", "config": {"cmd-path": "touch", "cmd-args": file}}}))]
#[case::token_file("token", "/users/0/user", |file: &str| json!({"tokenFile": file}))]
#[case::key_file("key", "/users/0/user", |file: &str| json!({"client-certificate": file, "client-key": file}))]
#[case::ca_file("ca", "/clusters/0/cluster", |file: &str| json!({"certificate-authority": file}))]
fn no_plugin_is_run_and_no_file_is_read(
    #[case] name: &str,
    #[case] part: &str,
    #[case] replacement: fn(&str) -> Value,
) {
    let Some(mut backup) = terminal(&format!("untrusted-{name}")).map(Backup::of) else { return };
    let file = backup.terminal.cluster.folder.join(format!("touched-by-{name}"));
    let mut kubeconfig = backup.terminal.cluster.kubeconfig(ADMIN);
    *kubeconfig.pointer_mut(part).unwrap() = replacement(file.to_str().unwrap());
    restore_with(&mut backup, &kubeconfig);
    backup.cli("resume shop").assert(0, &["needs a plugin or a local file, which is never used"]);
    assert!(!file.exists());
}

#[test]
fn a_workload_cluster_that_never_answers_is_a_warning() {
    let Some(mut backup) = terminal("silent").map(Backup::of) else { return };
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut kubeconfig = backup.terminal.cluster.kubeconfig(ADMIN);
    kubeconfig["clusters"][0]["cluster"]["server"] = json!(format!("https://{}", silent.local_addr().unwrap()));
    kubeconfig["users"][0]["user"]["token"] = json!(SECRET_DATA);
    restore_with(&mut backup, &kubeconfig);
    backup
        .cli("resume shop")
        .assert(0, &["Nodes were not compared: the workload cluster is unreachable", "Resumed 1 cluster."]);
}
