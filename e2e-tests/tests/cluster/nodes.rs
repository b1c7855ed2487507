//! Nodes against Machines, through a kubeconfig that is not to be trusted.

use std::net::TcpListener;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard_e2e::cluster::ADMIN;
use capi_guard_e2e::daemon::wait_until;
use capi_guard_e2e::fleet::SECRET_DATA;
use capi_guard_e2e::project::{output_of, program};
use rstest::rstest;
use serde_json::{Value, json};

use crate::restored::Backup;
use crate::*;

fn restore_with(backup: &mut Backup<'_>, kubeconfig: &Value) {
    backup.find("Secret", "shop-kubeconfig")["data"]["value"] =
        json!(BASE64_STANDARD.encode(kubeconfig.to_string()));
    backup.restore();
}

#[test]
fn each_way_of_not_pairing_is_named() {
    let Some((cluster, _installation)) = own_guarded_cluster("nodes") else {
        return;
    };
    let mut backup = Backup {
        terminal: Terminal::open(&cluster, "nodes").unwrap(),
        objects: Vec::new(),
    };
    backup.add_cluster("shop", "v1beta2", 3);
    backup.find("Secret", "shop-ca")["data"] = cluster.pki.secret_data();
    backup.find("Cluster", "shop")["spec"]["controlPlaneEndpoint"] = cluster.endpoint();
    restore_with(&mut backup, &cluster.kubeconfig(ADMIN));
    let add_node = |name: &str, id: &str, role: &str| {
        let mut node = with(
            named("v1", "Node", "", name),
            "labels",
            &format!("node-role.kubernetes.io/{role}"),
            "",
        );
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
            "Machine nodes/shop-1: has \"aws:///nodes.shop/i-0001\" and Node misspelled has \
             \"aws:////i-0001\"",
            "Machine nodes/shop-2: no Node has",
            "Node uninitialised: no providerID",
            "Node newer: no Machine",
        ],
    );
    let is_of_pairing =
        |line: &&str| line.starts_with("warning") && !line.ends_with("[namespace-deletable]");
    assert_eq!(printed.stdout.lines().filter(is_of_pairing).count(), 4);

    add_node("third", "aws:///z/i-00fe", "control-plane");
    backup.assert_refused(
        "resume shop",
        &["Node third: no Machine, so its etcd member would be removed"],
    );
}

#[rstest]
#[case::exec(
    "exec",
    "/users/0/user",
    |file: &str| json!({
        "exec": {
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": "touch",
            "args": [file],
        },
    }),
)]
#[case::auth_provider(
    "provider",
    "/users/0/user",
    |file: &str| json!({
        "auth-provider": {"name": "gcp", "config": {"cmd-path": "touch", "cmd-args": file}},
    }),
)]
#[case::token_file("token", "/users/0/user", |file: &str| json!({"tokenFile": file}))]
#[case::key_file(
    "key",
    "/users/0/user",
    |file: &str| json!({"client-certificate": file, "client-key": file}),
)]
#[case::ca_file("ca", "/clusters/0/cluster", |file: &str| json!({"certificate-authority": file}))]
fn no_plugin_is_run_and_no_file_is_read(
    #[case] name: &str,
    #[case] part: &str,
    #[case] replacement: fn(&str) -> Value,
) {
    let Some(mut backup) = terminal(&format!("untrusted-{name}")).map(Backup::take) else {
        return;
    };
    let file = backup
        .terminal
        .cluster
        .folder
        .join(format!("touched-by-{name}"));
    let mut kubeconfig = backup.terminal.cluster.kubeconfig(ADMIN);
    *kubeconfig.pointer_mut(part).unwrap() = replacement(file.to_str().unwrap());
    restore_with(&mut backup, &kubeconfig);
    backup
        .cli("resume shop")
        .assert(0, &["needs a plugin or a local file, which is never used"]);
    assert!(!file.exists());
}

#[test]
fn a_workload_cluster_that_never_answers_is_a_warning() {
    let Some(mut backup) = terminal("silent").map(Backup::take) else {
        return;
    };
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut kubeconfig = backup.terminal.cluster.kubeconfig(ADMIN);
    kubeconfig["clusters"][0]["cluster"]["server"] =
        json!(format!("https://{}", silent.local_addr().unwrap()));
    kubeconfig["users"][0]["user"]["token"] = json!(SECRET_DATA);
    restore_with(&mut backup, &kubeconfig);
    backup.cli("resume shop").assert(
        0,
        &[
            "Nodes were not compared: the workload cluster is unreachable",
            "Resumed 1 cluster.",
        ],
    );
}

#[test]
fn the_users_own_kubeconfig_may_run_a_plugin() {
    let Some(mut backup) = terminal("own-way").map(Backup::take) else {
        return;
    };
    let mut kubeconfig = backup.terminal.cluster.kubeconfig(ADMIN);
    let version = "client.authentication.k8s.io/v1";
    let credential = json!({
        "apiVersion": version,
        "kind": "ExecCredential",
        "status": kubeconfig["users"][0]["user"],
    });
    kubeconfig["users"][0]["user"] = json!({
        "exec": {"apiVersion": version, "command": "echo", "args": [credential.to_string()]},
    });
    backup.find("Secret", "shop-ca")["data"] = backup.terminal.cluster.pki.secret_data();
    backup.add_cluster("mail", "v1beta2", 0);
    backup.restore();
    let flag = backup.save_file("--workload-kubeconfig", &kubeconfig);
    backup
        .cli(&format!("resume --all {flag}"))
        .assert(2, &["leads to one cluster, but 2 clusters are selected"]);
    backup
        .cli("resume shop --workload-kubeconfig absent")
        .assert(2, &["cannot use absent"]);
    backup.cli(&format!("resume shop --strict {flag}")).assert(
        0,
        &["Machine own-way/shop-1: no Node has", "Resumed 1 cluster."],
    );
}

/// kubeadm writes the first kind of key, and RKE2 the second. RKE2 also has a CA for clients alone.
#[rstest]
#[case::pkcs1("rsa", "genrsa -traditional -out client.key 2048")]
#[case::sec1("ec", "ecparam -name prime256v1 -genkey -noout -out client.key")]
fn with_no_kubeconfig_the_ca_leads_to_the_nodes_and_repairs_are_made(
    #[case] name: &str,
    #[case] make_key: &str,
) {
    if !has_programs(&["openssl"]) {
        return;
    }
    let Some((cluster, _installation)) = own_guarded_cluster(&format!("issued-{name}")) else {
        return;
    };
    for arguments in [
        make_key,
        "req -x509 -new -key client.key -subj /CN=client-ca -days 1 -out client.crt",
    ] {
        output_of(
            program("openssl")
                .unwrap()
                .args(arguments.split(' '))
                .current_dir(&cluster.folder),
        )
        .unwrap();
    }
    let [certificate, key] =
        ["client.crt", "client.key"].map(|file| std::fs::read(cluster.folder.join(file)).unwrap());
    let mut backup = Backup::take(Terminal::open(&cluster, "prod").unwrap());
    backup.remove("Secret", "shop-kubeconfig");
    backup.find("KubeadmControlPlane", "shop")["kind"] = json!("RKE2ControlPlane");
    backup.find("KubeadmConfig", "shop-0")["spec"] = json!({});
    let spec = &mut backup.find("Cluster", "shop")["spec"];
    spec["controlPlaneRef"]["kind"] = json!("RKE2ControlPlane");
    spec["controlPlaneEndpoint"] = cluster.endpoint();
    for (purpose, was) in [("peer-etcd", "sa"), ("token", "proxy")] {
        backup.find("Secret", &format!("shop-{was}"))["metadata"]["name"] =
            json!(format!("shop-{purpose}"));
    }
    backup.find("Secret", "shop-ca")["data"] = cluster.pki.secret_data();
    backup.add("v1", "Secret", "shop-cca", Value::Null)["data"] = json!({
        "tls.crt": BASE64_STANDARD.encode(&certificate),
        "tls.key": BASE64_STANDARD.encode(key),
    });
    backup.find("Machine", "shop-1")["spec"]["infrastructureRef"]["kind"] = json!("HCloudMachine");
    let imaged = backup.find("AWSMachine", "shop-1");
    imaged["kind"] = json!("HCloudMachine");
    imaged["spec"] = json!({"imageURL": "oci://image", "providerID": "hcloud://1"});
    let imaged = imaged.clone();
    backup.restore();
    backup.assert_refused("resume shop --strict", &["refused the credentials"]);

    // The API server reads this file again when it changes.
    std::fs::write(cluster.folder.join("ca.crt"), certificate).unwrap();
    wait_until("the new client CA", || {
        Ok(backup.cli("status --strict").code == Some(0))
    })
    .unwrap();
    backup.cli("resume shop --strict").assert(
        0,
        &[
            "no Node has",
            "1. give control planes their Machines",
            "2. write back lost status",
        ],
    );
    assert_eq!(
        cluster.api.get(&imaged).unwrap()["status"]["bootState"],
        "OperatingSystemRunning"
    );
    let uid = cluster
        .api
        .get(backup.find("RKE2ControlPlane", "shop"))
        .unwrap()["metadata"]["uid"]
        .take();
    assert_eq!(
        cluster.api.get(backup.find("Machine", "shop-0")).unwrap()["metadata"]["ownerReferences"]
            [0]["uid"],
        uid
    );
}
