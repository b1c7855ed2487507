//! One of upstream's own manager programs, installed as its kustomization would.

use std::ffi::OsString;
use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard_e2e::cluster::Cluster;
use capi_guard_e2e::daemon::{Daemon, wait_until};
use capi_guard_e2e::port::ReservedPort;
use capi_guard_e2e::project::{module_source, read_objects};
use capi_guard_e2e::request::text;
use serde_json::json;

/// The CRDs are installed with one version, so there is nothing to migrate.
pub const SKIP_MIGRATION: &str =
    "--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields";

/// How to run one manager.
pub struct Manager {
    pub program: PathBuf,
    /// The folder of its source that has its CRDs.
    pub crds: PathBuf,
    /// The file of its source that has its webhook configurations.
    pub webhooks: PathBuf,
    /// The version of Cluster API's contract that its kinds keep.
    pub contract: &'static str,
    pub arguments: Vec<String>,
    /// All of its environment, so that no credentials of whoever runs the tests can reach it.
    pub environment: Vec<String>,
}

/// A running manager.
pub struct Running {
    daemon: Mutex<Option<Daemon>>,
    command: Command,
    log: PathBuf,
    webhook_port: ReservedPort,
}

impl Running {
    /// Stops the process if there is one, and starts a new one.
    pub fn start_afresh(&self) {
        let mut running = self.daemon.lock().unwrap();
        // The old process has to give up the port first.
        drop(running.take());
        let mut daemon = Daemon::start(&self.command, &self.log).unwrap();
        daemon
            .wait_until_ready(|| Ok(TcpStream::connect(self.webhook_port.address).is_ok()))
            .unwrap();
        *running = Some(daemon);
    }
}

/// These programs listen on every address, and a provider knows the way to its real cloud.
pub fn assert_only_loopback() {
    let devices = fs::read_to_string("/proc/self/net/dev").unwrap();
    let routes = fs::read_to_string("/proc/self/net/route").unwrap();
    let carries_traffic = |line: &&str| {
        line.split_once(':').is_some_and(|(name, counts)| {
            name.trim() != "lo" && counts.split_whitespace().any(|count| count != "0")
        })
    };
    assert!(
        routes.lines().count() <= 1 && !devices.lines().any(|line| carries_traffic(&line)),
        "real providers run only under scripts/on-loopback.sh, as make drill does it"
    );
}

/// With the stored version alone, no conversion webhook is needed.
pub fn install_crds(cluster: &Cluster, folder: &Path, contract: &str) {
    let mut installed = Vec::new();
    for file in fs::read_dir(folder).unwrap() {
        let file = file.unwrap().path();
        let is_yaml = file
            .extension()
            .is_some_and(|extension| extension == "yaml");
        if !is_yaml || file.ends_with("kustomization.yaml") {
            continue;
        }
        let mut crd = read_objects(&file).unwrap().remove(0);
        // vSphere's provider watches an older version of these, and no scenario makes one.
        if crd["spec"]["group"] != "ipam.cluster.x-k8s.io" {
            let versions = crd["spec"]["versions"].as_array_mut().unwrap();
            versions.retain(|version| version["storage"] == true);
        }
        let versions = crd["spec"]["versions"].as_array().unwrap();
        let stored = versions.iter().find(|version| version["storage"] == true);
        let version = text(stored.unwrap(), "/name").to_owned();
        crd["metadata"]["labels"] = json!({
            format!("cluster.x-k8s.io/{contract}"): version,
            "clusterctl.cluster.x-k8s.io": "",
        });
        cluster.api.create(&crd).unwrap();
        installed.push(format!(
            "/apis/{}/{version}/{}",
            text(&crd, "/spec/group"),
            text(&crd, "/spec/names/plural")
        ));
    }
    for list in installed {
        wait_until(&list, || Ok(cluster.api.call("GET", &list, None).is_ok())).unwrap();
    }
}

impl Manager {
    pub fn start(&self, cluster: &Cluster) -> Running {
        assert_only_loopback();
        let port = ReservedPort::new().unwrap();
        let with_path = |flag: &str, value: &Path| [OsString::from(flag), value.into()];
        let mut command = Command::new("env");
        command
            .arg("-i")
            .args(&self.environment)
            .arg(&self.program)
            .args(&self.arguments)
            .args(["--diagnostics-address=0", "--health-addr=0"])
            .arg(format!("--webhook-port={}", port.number()))
            .args(with_path("--webhook-cert-dir", &cluster.folder))
            .args(with_path(
                "--kubeconfig",
                &cluster.folder.join("controllers.kubeconfig"),
            ));
        let name = self.program.file_name().unwrap().to_str().unwrap();
        let running = Running {
            daemon: Mutex::new(None),
            command,
            log: cluster.folder.join(format!("{name}.log")),
            webhook_port: port,
        };
        running.start_afresh();

        for mut configuration in read_objects(&self.webhooks).unwrap() {
            configuration["metadata"] = json!({"name": name});
            for webhook in configuration["webhooks"].as_array_mut().unwrap() {
                let url = format!(
                    "https://{}{}",
                    running.webhook_port.address,
                    text(webhook, "/clientConfig/service/path")
                );
                webhook["clientConfig"] =
                    json!({"url": url, "caBundle": BASE64_STANDARD.encode(&cluster.pki.ca)});
            }
            cluster.api.create(&configuration).unwrap();
        }
        running
    }
}

/// Cluster API's three managers, in the version that the Go module in `folder` depends on.
pub fn cluster_api(folder: &str, built: &Path) -> Vec<Manager> {
    let source = module_source(folder, "sigs.k8s.io/cluster-api").unwrap();
    let manager = |name: &str, config: &str| Manager {
        program: built.join(name),
        crds: source.join(config).join("crd/bases"),
        webhooks: source.join(config).join("webhook/manifests.yaml"),
        contract: "v1beta2",
        arguments: vec![
            SKIP_MIGRATION.to_owned(),
            // A controller that has missed an event catches up within a scenario.
            "--sync-period=1m".to_owned(),
        ],
        environment: Vec::new(),
    };
    vec![
        manager("core", "config"),
        manager("bootstrap", "bootstrap/kubeadm/config"),
        manager("control-plane", "controlplane/kubeadm/config"),
    ]
}
