//! Kubeconfigs and flags that have to mean what they do to kubectl.

use std::collections::HashMap;
use std::net::TcpListener;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard_e2e::cluster::ADMIN;
use capi_guard_e2e::cluster::pki::Pki;
use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::cluster::webhook::WebhookServer;
use serde_json::{Value, json};

use crate::restored::Backup;
use crate::*;

#[test]
fn empty_strings_are_unset_and_loopback_is_never_proxied() {
    let Some(backup) = terminal("kubectl-empty").map(Backup::take) else {
        return;
    };
    backup.restore();
    let mut kubeconfig = backup.terminal.cluster.kubeconfig(ADMIN);
    let token = backup
        .terminal
        .cluster
        .folder
        .join("token-of-kubectl-empty");
    std::fs::write(
        &token,
        kubeconfig["users"][0]["user"]["token"].as_str().unwrap(),
    )
    .unwrap();
    kubeconfig["users"][0]["user"] = json!({
        "token": "",
        "tokenFile": token,
        "client-certificate": "",
        "client-key-data": "",
        "username": "",
    });
    let blanks = json!({
        "certificate-authority": "ca.crt",
        "certificate-authority-data": "",
        "tls-server-name": "",
        "proxy-url": "",
    });
    json_patch::merge(&mut kubeconfig["clusters"][0]["cluster"], &blanks);
    kubeconfig["contexts"][0]["context"]["namespace"] = json!("");
    let flag = backup.save_file("--kubeconfig", &kubeconfig);
    backup
        .terminal
        .kubectl(&format!("get clusters {flag}"))
        .unwrap()
        .assert(0, &["shop"]);

    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut status = backup
        .terminal
        .cli_command(&format!("status {flag} --request-timeout 20"))
        .unwrap();
    Printed::run(
        status.env(
            "HTTPS_PROXY",
            format!("http://{}", proxy.local_addr().unwrap()),
        ),
        b"",
    )
    .unwrap()
    .assert(0, &["ready to resume"]);
}

fn serving_authority(host: &str) -> Pki {
    let mut request = rcgen::CertificateParams::new([host.to_owned()]).unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    request.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let certificate = request.self_signed(&key).unwrap().pem();
    let key = key.serialize_pem();
    Pki {
        ca: certificate.clone(),
        ca_key: key.clone(),
        certificate,
        key,
    }
}

#[test]
fn a_ca_may_be_its_own_serving_certificate() {
    let Some(backup) = terminal("kubectl-ca").map(Backup::take) else {
        return;
    };
    let [own, other, elsewhere] =
        ["127.0.0.1", "127.0.0.1", "elsewhere.test"].map(serving_authority);
    let status = |port: u16, trusted: &str| {
        let mut kubeconfig = backup.terminal.cluster.kubeconfig(ADMIN);
        kubeconfig["clusters"][0]["cluster"] = json!({
            "server": format!("https://127.0.0.1:{port}"),
            "certificate-authority-data": BASE64_STANDARD.encode(trusted),
        });
        backup.cli(&format!(
            "status {}",
            backup.save_file("--kubeconfig", &kubeconfig)
        ))
    };
    // These servers answer 404 to everything, which they can do only after a handshake.
    for (served, trusted, is_accepted) in [
        (&own, &own, true),
        (&other, &own, false),
        (&elsewhere, &elsewhere, false),
    ] {
        let server = WebhookServer::start(served, HashMap::new()).unwrap();
        let printed = status(server.port, &trusted.ca);
        assert_eq!(
            printed
                .assert(2, &[])
                .stderr
                .contains("invalid peer certificate"),
            !is_accepted,
            "{printed:?}"
        );
    }
    status(
        backup.terminal.cluster.port,
        &format!("{}{}", own.ca, backup.terminal.cluster.pki.ca),
    )
    .assert(0, &[]);
}

#[test]
fn selectors_dry_runs_users_and_timeouts() {
    let Some(mut backup) = terminal("kubectl-flags").map(Backup::take) else {
        return;
    };
    backup.add_cluster("mail", "v1beta2", 1);
    backup.find("Cluster", "mail")["metadata"]["labels"]["tier"] = json!("test");
    backup.restore();
    let held = backup.held();
    backup
        .cli("resume --all --dry-run=client")
        .assert(0, &["Dry run: nothing was changed."]);
    backup
        .cli("resume --dry-run shop")
        .assert(0, &["Dry run: nothing was changed."]);
    backup
        .cli("resume --all --as someone")
        .assert(1, &["[forbidden]"]);
    backup
        .cli("resume -l tier=none")
        .assert(2, &["no Cluster matches"]);
    backup
        .cli("resume -l a=b=c=(")
        .assert(2, &["cannot select Clusters"]);
    assert_eq!(backup.held(), held);
    assert!(
        !backup
            .cli("status -l tier")
            .assert(0, &["/mail: held"])
            .stdout
            .contains("shop")
    );
    backup
        .cli("resume -l tier!=test --as someone --as-group system:masters --dry-run=none")
        .assert(0, &["Resumed 1 cluster."]);
    assert!(
        backup.held().iter().all(|object| object.contains("mail")) && backup.held().len() == 11
    );

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut kubeconfig = backup.terminal.cluster.kubeconfig(ADMIN);
    kubeconfig["clusters"][0]["cluster"]["server"] =
        json!(format!("https://{}", silent.local_addr().unwrap()));
    let flag = backup.save_file("--kubeconfig", &kubeconfig);
    backup
        .cli(&format!("status {flag} --request-timeout 50ms"))
        .assert(2, &["no answer within 50ms"]);
}

#[test]
fn a_namespace_that_is_not_there_is_an_error() {
    let Some((cluster, _)) = guarded() else {
        return;
    };
    Terminal {
        cluster,
        namespace: "typo".to_owned(),
    }
    .cli("hold --all")
    .unwrap()
    .assert(2, &["there is no namespace typo"]);
}

#[test]
fn json_has_no_character_that_a_terminal_would_obey() {
    let Some(mut backup) = terminal("kubectl-json").map(Backup::take) else {
        return;
    };
    let name = "a\u{9b}2J\u{202e}\u{7f}";
    backup.find("Machine", "shop-1")["spec"]["bootstrap"]["configRef"]["name"] = json!(name);
    backup.restore();
    let printed = backup.cli("status -o json");
    assert!(
        printed.stdout.is_ascii() && !printed.stdout.contains('\u{7f}'),
        "{}",
        printed.stdout
    );
    assert_eq!(
        serde_json::from_str::<Value>(&printed.stdout).unwrap()["clusters"][0]["problems"][0]["object"]
            ["name"],
        name
    );
}
