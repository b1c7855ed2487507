//! A management cluster under vSphere's own provider, and vcsim in place of a vCenter.

use std::net::TcpStream;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::daemon::Daemon;
use capi_guard_e2e::project::{module_source, path, scratch};
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::manager::{self, Manager, SKIP_MIGRATION};
use crate::real_providers::ask_simulator;
use crate::site::{Site, Style};
use crate::velero::Velero;

const MODULE: &str = "e2e-tests/vsphere";
const BUILT: &str = "target/drill/vsphere";
/// `cluster.yaml` has this too. The port is free, because the drill has a network of its own.
const ADDRESS: &str = "127.0.0.1:8989";
pub const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io/v1beta1";

static VCENTER: LazyLock<Daemon> = LazyLock::new(start_vcenter);
pub static LAB: LazyLock<Lab> = LazyLock::new(start_lab);
pub static VELERO: LazyLock<Velero> = LazyLock::new(|| Velero::start(&LAB));

/// A user of the vCenter, who finds only the virtual machines that were cloned in its name.
pub struct User(String);

fn start_vcenter() -> Daemon {
    let mut command = Command::new("env");
    command
        .arg("-i")
        .arg(path(BUILT).join("vcenter"))
        .arg(ADDRESS);
    let log = scratch("drill-vcenter").unwrap().join("vcenter.log");
    let mut server = Daemon::start(&command, &log).unwrap();
    server
        .wait_until_ready(|| Ok(TcpStream::connect(ADDRESS).is_ok()))
        .unwrap();
    server
}

fn start_lab() -> Lab {
    LazyLock::force(&VCENTER);
    let built = path(BUILT);
    let mut managers = manager::cluster_api(MODULE, &built);
    let source = module_source(MODULE, "sigs.k8s.io/cluster-api-provider-vsphere").unwrap();
    managers.push(Manager {
        program: built.join("provider"),
        crds: source.join("config/default/crd/bases"),
        webhooks: source.join("config/govmomi/webhook/manifests.yaml"),
        contract: "v1beta1",
        arguments: vec![
            "--leader-elect=false".to_owned(),
            // It has no credentials but those that a cluster names.
            "--credentials-file=/dev/null".to_owned(),
            SKIP_MIGRATION.to_owned(),
        ],
        environment: Vec::new(),
    });
    let kinds = &[
        "VSphereCluster",
        "VSphereMachine",
        "VSphereMachineTemplate",
        "VSphereVM",
    ];
    Lab::start_with("drill-vsphere", &managers, (INFRASTRUCTURE, kinds))
}

impl User {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        User(format!("user-{}", NEXT.fetch_add(1, Ordering::Relaxed)))
    }

    /// The name and the UUID of each virtual machine.
    pub fn servers(&self) -> Vec<String> {
        ask_simulator(&format!("http://{ADDRESS}/inventory/{}", self.0))
    }
}

/// A site that has no credentials yet.
pub fn empty_site(name: &str) -> Site<'static> {
    let site = Site::empty(&LAB, Style::VSphere, name);
    site.supply_signing_key();
    site
}

pub fn credentials_of(site: &Site<'_>) -> Value {
    named("v1", "Secret", site.name(), "vcenter")
}

/// Gives the site this user's name and a password.
pub fn log_in(site: &Site<'_>, user: &User) {
    site.store_secret(
        credentials_of(site),
        json!({"username": user.0, "password": "simulated"}),
    );
}
