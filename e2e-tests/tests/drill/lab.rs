//! A management cluster under Cluster API's own controllers, Kubernetes' garbage collector and
//! namespace controller, and the policy.

use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use capi_guard_e2e::cluster::policies::{self, Installation};
use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::cluster::{Cluster, crds};
use capi_guard_e2e::daemon::Daemon;
use capi_guard_e2e::port::ReservedPort;
use capi_guard_e2e::project::{find_program, module_source, path, program, scratch};
use serde_json::Value;

use crate::manager::{Manager, Running, install_crds};

pub const CORE: &str = "cluster.x-k8s.io/v1beta2";
pub const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io/v1beta2";
pub const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io/v1beta2";
pub const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io/v1beta2";

/// Every lab sees the same servers and networks, as management clusters see one cloud.
pub static CLOUD: LazyLock<PathBuf> = LazyLock::new(|| scratch("drill-cloud").unwrap());

const DRILL_KINDS: &[&str] = &[
    "DrillCluster",
    "DrillClusterTemplate",
    "DrillMachine",
    "DrillMachineTemplate",
];

/// Some kinds, after their API version.
pub type Kinds = (&'static str, &'static [&'static str]);

/// What a backup of a cluster holds, besides its provider's kinds.
const KINDS: [Kinds; 5] = [
    ("v1", &["Secret"]),
    (
        CORE,
        &[
            "ClusterClass",
            "Cluster",
            "MachineDeployment",
            "MachineSet",
            "Machine",
            "MachineHealthCheck",
        ],
    ),
    (
        CONTROL_PLANE,
        &["KubeadmControlPlane", "KubeadmControlPlaneTemplate"],
    ),
    (BOOTSTRAP, &["KubeadmConfig", "KubeadmConfigTemplate"]),
    (
        "addons.cluster.x-k8s.io/v1beta2",
        &["ClusterResourceSet", "ClusterResourceSetBinding"],
    ),
];

/// A running management cluster.
pub struct Lab {
    _controllers: Vec<Daemon>,
    managers: Vec<Running>,
    _webhook_port: Option<ReservedPort>,
    provider_kinds: Kinds,
    pub policy: Installation,
    pub cluster: Arc<Cluster>,
}

/// One of the programs that `e2e-tests/controllers` builds.
pub fn built(name: &str) -> Command {
    Command::new(path("target/drill").join(name))
}

/// Runs `sync` or `prune` with Flux's library.
pub fn flux(
    cluster: &Cluster,
    action: &str,
    manifests: impl IntoIterator<Item = Value>,
) -> Printed {
    let lines = manifests
        .into_iter()
        .map(|manifest| format!("{manifest}\n"));
    let mut flux = built("clients");
    flux.arg(action).arg(cluster.folder.join("kubeconfig"));
    Printed::run(&mut flux, lines.collect::<String>().as_bytes()).unwrap()
}

impl Lab {
    /// `manifests` is a folder of the project.
    pub fn start(name: &str, manifests: &str) -> Self {
        let cluster = Arc::new(Cluster::start(name, true).unwrap());
        crds::install(
            &cluster.api,
            &["v1beta2"],
            &[("infrastructure.cluster.x-k8s.io", DRILL_KINDS)],
        )
        .unwrap();

        let source = module_source("e2e-tests/controllers", "sigs.k8s.io/cluster-api").unwrap();
        let port = ReservedPort::new().unwrap();
        let mut command = own_controllers(&cluster);
        command
            .arg("--source")
            .arg(source)
            .args(["--webhook-port", &port.number().to_string()]);
        let mut controllers =
            Daemon::start(&command, &cluster.folder.join("controllers.log")).unwrap();
        controllers
            .wait_until_ready(|| Ok(TcpStream::connect(port.address).is_ok()))
            .unwrap();
        Lab {
            _controllers: vec![controllers, start_collector(&cluster)],
            managers: Vec::new(),
            _webhook_port: Some(port),
            provider_kinds: (INFRASTRUCTURE, DRILL_KINDS),
            policy: policies::install(&cluster, &policies::build(manifests).unwrap()).unwrap(),
            cluster,
        }
    }

    /// Under upstream's own programs, a real provider's among them.
    pub fn start_with(name: &str, managers: &[Manager], provider_kinds: Kinds) -> Self {
        let cluster = Arc::new(Cluster::start(name, true).unwrap());
        for manager in managers {
            install_crds(&cluster, &manager.crds, manager.contract);
        }
        let running = managers
            .iter()
            .map(|manager| manager.start(&cluster))
            .collect();
        let mut command = own_controllers(&cluster);
        let guests =
            Daemon::start(command.arg("--guests"), &cluster.folder.join("guests.log")).unwrap();
        Lab {
            _controllers: vec![guests, start_collector(&cluster)],
            managers: running,
            _webhook_port: None,
            provider_kinds,
            policy: policies::install(&cluster, &policies::build("policies").unwrap()).unwrap(),
            cluster,
        }
    }

    /// The real provider, which is the last of the managers, forgets all that it has cached.
    pub fn restart_provider(&self) {
        self.managers.last().unwrap().start_afresh();
    }

    pub fn list(&self, api_version: &str, kind: &str, namespace: &str) -> Vec<Value> {
        self.cluster.api.list(api_version, kind, namespace).unwrap()
    }

    pub fn everything(&self, namespace: &str) -> Vec<Value> {
        let kinds = KINDS
            .iter()
            .chain([&self.provider_kinds])
            .flat_map(|(api_version, kinds)| kinds.iter().map(move |kind| (api_version, kind)));
        kinds
            .flat_map(|(api_version, kind)| self.list(api_version, kind, namespace))
            .collect()
    }
}

fn own_controllers(cluster: &Cluster) -> Command {
    let mut command = built("controllers");
    command
        .arg("--etcd")
        .arg(find_program("etcd").unwrap())
        .arg("--cloud-dir")
        .arg(&*CLOUD)
        .arg("--cert-dir")
        .arg(&cluster.folder)
        .arg("--kubeconfig")
        .arg(cluster.folder.join("controllers.kubeconfig"));
    command
}

pub fn start_collector(cluster: &Cluster) -> Daemon {
    let mut command = program("kube-controller-manager").unwrap();
    command
        .arg("--controllers=garbage-collector-controller,namespace-controller")
        .args(["--leader-elect=false", "--secure-port=0", "--kubeconfig"])
        .arg(cluster.folder.join("controller-manager.kubeconfig"));
    Daemon::start(
        &command,
        &cluster.folder.join("kube-controller-manager.log"),
    )
    .unwrap()
}
