//! A real etcd and kube-apiserver on loopback.

pub mod api;
pub mod audit;
pub mod crds;
pub mod lookups;
pub mod pki;
pub mod policies;
pub mod relay;
pub mod terminal;
pub mod webhook;

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::daemon::Daemon;
use crate::port::ReservedPort;
use crate::project::{self, program};
use api::Api;
use audit::AuditLog;
use pki::Pki;

pub const PROGRAMS: [&str; 3] = ["etcd", "kube-apiserver", "kubectl"];

pub const ADMIN: &str = "operator";
pub const CONTROLLERS: &str = "system:serviceaccount:capi-system:capi-manager";
pub const CONTROLLER_MANAGER: &str = "system:kube-controller-manager";
pub const VELERO: &str = "system:serviceaccount:velero:velero";

const KUBECONFIGS: [(&str, &str); 4] = [
    (ADMIN, "kubeconfig"),
    (CONTROLLERS, "controllers.kubeconfig"),
    (CONTROLLER_MANAGER, "controller-manager.kubeconfig"),
    (VELERO, "velero.kubeconfig"),
];

/// A running API server, with a kubeconfig for each user in its folder.
pub struct Cluster {
    pub folder: PathBuf,
    pub pki: Pki,
    /// As [`ADMIN`].
    pub api: Api,
    pub port: u16,
    /// Unguessable, since other users of the machine can reach loopback.
    token_prefix: String,
    /// It stays empty unless the cluster was started with `audit`.
    pub audit: AuditLog,
    _servers: Vec<Daemon>,
    _ports: Vec<ReservedPort>,
}

impl Cluster {
    /// With `audit`, every write is logged to `audit.log`.
    pub fn start(name: &str, audit: bool) -> Result<Self> {
        Cluster::start_with(name, audit, pki::Keys::Ecdsa)
    }

    pub fn start_with(name: &str, audit: bool, keys: pki::Keys) -> Result<Self> {
        let folder = project::scratch(name)?;
        let file = |name: &str| folder.join(name).display().to_string();
        let pki = Pki::create(&folder, keys)?;
        let token_prefix = pki::random_token()?;
        let tokens = KUBECONFIGS
            .map(|(user, _)| format!("{token_prefix}{user},{user},{user},system:masters\n"));
        fs::write(file("tokens.csv"), tokens.concat())?;

        let client_port = ReservedPort::new()?;
        let peer_port = ReservedPort::new()?;
        let clients = format!("http://{}", client_port.address);
        let peers = format!("http://{}", peer_port.address);
        let mut etcd = program("etcd")?;
        etcd.args([
            "--data-dir",
            &file("etcd"),
            "--listen-client-urls",
            &clients,
            "--advertise-client-urls",
            &clients,
        ]);
        etcd.args([
            "--listen-peer-urls",
            &peers,
            "--initial-advertise-peer-urls",
            &peers,
        ]);
        etcd.args(["--initial-cluster", &format!("default={peers}")]);
        etcd.arg("--unsafe-no-fsync");
        let etcd = Daemon::start(&etcd, &folder.join("etcd.log"))?;

        let audit_log = AuditLog::create(&folder.join("audit.log"))?;
        let server_port = ReservedPort::new()?;
        let port = server_port.number();
        let mut server = program("kube-apiserver")?;
        server.args([
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            &format!("--secure-port={port}"),
        ]);
        server.args([
            "--etcd-servers",
            &clients,
            "--endpoint-reconciler-type=none",
        ]);
        server.args([
            "--tls-cert-file",
            &file("tls.crt"),
            "--tls-private-key-file",
            &file("tls.key"),
        ]);
        server.args([
            "--client-ca-file",
            &file("ca.crt"),
            "--token-auth-file",
            &file("tokens.csv"),
        ]);
        server.args([
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.0.0.0/24",
        ]);
        server.args([
            "--service-account-issuer=https://127.0.0.1",
            "--service-account-key-file",
            &file("tls.pub"),
        ]);
        server.args(["--service-account-signing-key-file", &file("tls.key")]);
        if audit {
            let rules =
                json!([{"level": "Metadata", "verbs": ["create", "update", "patch", "delete"]}]);
            let policy = json!({
                "apiVersion": "audit.k8s.io/v1",
                "kind": "Policy",
                "omitStages": ["RequestReceived"],
                "rules": rules,
            });
            fs::write(file("audit.json"), policy.to_string())?;
            // A log that was rotated would lose Machines from the count.
            server.arg("--audit-log-maxsize=100000");
            server.args([
                "--audit-policy-file",
                &file("audit.json"),
                "--audit-log-path",
                &file("audit.log"),
            ]);
        }
        let mut server = Daemon::start(&server, &folder.join("kube-apiserver.log"))?;

        let api = Api::new(
            format!("https://127.0.0.1:{port}"),
            &pki,
            format!("{token_prefix}{ADMIN}"),
        )?;
        server.wait_until_ready(|| Ok(api.send("GET", "/readyz", None)?.status == 200))?;
        let cluster = Cluster {
            folder,
            pki,
            api,
            port,
            token_prefix,
            audit: audit_log,
            _servers: vec![server, etcd],
            _ports: vec![server_port, client_port, peer_port],
        };
        for (user, name) in KUBECONFIGS {
            fs::write(
                cluster.folder.join(name),
                cluster.kubeconfig(user).to_string(),
            )?;
        }
        Ok(cluster)
    }

    pub fn kubeconfig(&self, user: &str) -> Value {
        let server = format!("https://127.0.0.1:{}", self.port);
        json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{
                "name": "test",
                "cluster": {
                    "server": server,
                    "certificate-authority-data": BASE64_STANDARD.encode(&self.pki.ca),
                },
            }],
            "users": [{"name": "test", "user": {"token": format!("{}{user}", self.token_prefix)}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        })
    }

    /// Writes a kubeconfig with a real token of a service account, which has only its own roles.
    pub fn kubeconfig_of_account(&self, namespace: &str, name: &str) -> Result<PathBuf> {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token");
        let answer = self.api.call("POST", &path, Some(&json!({"spec": {}})))?;
        let mut kubeconfig = self.kubeconfig(name);
        kubeconfig["users"][0]["user"]["token"] = answer["status"]["token"].clone();
        let file = self.folder.join(format!("{name}.kubeconfig"));
        fs::write(&file, kubeconfig.to_string())?;
        Ok(file)
    }

    /// As `controlPlaneEndpoint` names it.
    pub fn endpoint(&self) -> Value {
        json!({"host": "127.0.0.1", "port": self.port})
    }

    pub fn create_namespace(&self, name: &str) -> Result<()> {
        self.api
            .create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}))
            .map(drop)
    }
}
