//! A management cluster under AWS's own provider, and moto in place of AWS.

use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::daemon::Daemon;
use capi_guard_e2e::port::ReservedPort;
use capi_guard_e2e::project::{module_source, path, scratch};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::lab::{INFRASTRUCTURE, Lab};
use crate::manager::{self, Manager};
use crate::real_providers::ask_simulator;
use crate::site::{Site, Style};
use crate::velero::Velero;

const MODULE: &str = "e2e-tests/aws";
const PROVIDERS_NAMESPACE: &str = "capa-system";

static MOTO: LazyLock<Moto> = LazyLock::new(Moto::start);
pub static LAB: LazyLock<Lab> = LazyLock::new(|| start_lab("drill-aws"));
pub static VELERO: LazyLock<Velero> = LazyLock::new(|| Velero::start(&LAB));

/// The running simulator.
struct Moto {
    port: ReservedPort,
    _server: Daemon,
}

/// An account of its own at the simulator.
pub struct Account(u64);

/// The IDs of what an account has.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Inventory {
    pub servers: Vec<String>,
    pub networks: Vec<String>,
    pub load_balancers: Vec<String>,
}

impl Moto {
    fn start() -> Self {
        let port = ReservedPort::new().unwrap();
        let mut command = Command::new("env");
        command
            .arg("-i")
            .arg(format!(
                "MOTO_AMIS_PATH={}",
                path(MODULE).join("images.json").display()
            ))
            .arg(path(".tools/moto/bin/python"))
            .arg(path(MODULE).join("cloud.py"))
            .arg(port.number().to_string());
        let log = scratch("drill-moto").unwrap().join("moto.log");
        let mut server = Daemon::start(&command, &log).unwrap();
        server
            .wait_until_ready(|| Ok(std::net::TcpStream::connect(port.address).is_ok()))
            .unwrap();
        Moto {
            port,
            _server: server,
        }
    }
}

pub fn start_lab(name: &str) -> Lab {
    let built = path("target/drill/aws");
    let mut managers = manager::cluster_api(MODULE, &built);
    let source = module_source(MODULE, "sigs.k8s.io/cluster-api-provider-aws/v2").unwrap();
    managers.push(Manager {
        program: built.join("provider"),
        crds: source.join("config/crd/bases"),
        webhooks: source.join("config/webhook/manifests.yaml"),
        contract: "v1beta1",
        arguments: vec!["--feature-gates=EKS=false,MachinePool=false".to_owned()],
        environment: vec![
            // The controller of templates ignores --service-endpoints.
            format!("AWS_ENDPOINT_URL=http://{}", MOTO.port.address),
            "AWS_EC2_METADATA_DISABLED=true".to_owned(),
            format!("AWS_ACCESS_KEY_ID={}", Account::new().key()),
            "AWS_SECRET_ACCESS_KEY=simulated".to_owned(),
        ],
    });
    let kinds = (
        INFRASTRUCTURE,
        &["AWSCluster", "AWSMachine", "AWSMachineTemplate"][..],
    );
    let lab = Lab::start_with(name, &managers, kinds);
    lab.cluster.create_namespace(PROVIDERS_NAMESPACE).unwrap();
    lab
}

impl Account {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(100_000_000_000);
        Account(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    fn key(&self) -> String {
        format!("AKIA{}", self.0)
    }

    pub fn inventory(&self) -> Inventory {
        ask_simulator(&format!(
            "http://{}/inventory/{}",
            MOTO.port.address, self.0
        ))
    }
}

/// A site that has an identity of its own name, and no credentials yet.
pub fn empty_site<'a>(lab: &'a Lab, name: &str) -> Site<'a> {
    let site = Site::empty(lab, Style::Aws, name);
    site.supply_signing_key();
    let mut identity = named(INFRASTRUCTURE, "AWSClusterStaticIdentity", "", name);
    identity["spec"] = json!({"secretRef": name, "allowedNamespaces": {}});
    lab.cluster.api.create(&identity).unwrap();
    site
}

pub fn credentials_of(site: &Site<'_>) -> Value {
    named("v1", "Secret", PROVIDERS_NAMESPACE, site.name())
}

/// Gives the site's identity the key of this account.
pub fn log_in(site: &Site<'_>, account: &Account) {
    site.store_secret(
        credentials_of(site),
        json!({"AccessKeyID": account.key(), "SecretAccessKey": "simulated"}),
    );
}

/// For a site that has a lab to itself. Only the first of the provider's controllers to see a new
/// key uses it, and the others keep the old one until a restart.
pub fn change_account(site: &Site<'_>, account: &Account) {
    log_in(site, account);
    site.lab.restart_provider();
}
