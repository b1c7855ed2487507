//! A management cluster under Cluster API's own controllers, Kubernetes' garbage collector and
//! namespace controller, and the policy.

use std::net::TcpStream;
use std::process::Command;

use capi_guard_e2e::cluster::policies::{self, Installation};
use capi_guard_e2e::cluster::{Cluster, crds};
use capi_guard_e2e::daemon::Daemon;
use capi_guard_e2e::port::ReservedPort;
use capi_guard_e2e::project::{find_program, output_of, path, program};
use serde_json::Value;

pub const CORE: &str = "cluster.x-k8s.io/v1beta2";
pub const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io/v1beta2";
pub const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io/v1beta2";
pub const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io/v1beta2";

const DRILL_KINDS: &[&str] = &[
    "DrillCluster",
    "DrillClusterTemplate",
    "DrillMachine",
    "DrillMachineTemplate",
];

/// What a backup of a cluster holds, by API version.
const KINDS: [(&str, &[&str]); 6] = [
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
    (INFRASTRUCTURE, DRILL_KINDS),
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
    _webhook_port: ReservedPort,
    pub policy: Installation,
    pub cluster: Cluster,
}

/// One of the programs that `e2e-tests/controllers` builds.
pub fn built(name: &str) -> Command {
    Command::new(path("target/drill").join(name))
}

impl Lab {
    /// `manifests` is a folder of the project.
    pub fn start(name: &str, manifests: &str) -> Self {
        let cluster = Cluster::start(name, true).unwrap();
        crds::install(
            &cluster.api,
            &["v1beta2"],
            &[("infrastructure.cluster.x-k8s.io", DRILL_KINDS)],
        )
        .unwrap();

        let mut go = program("go").unwrap();
        go.args(["list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api"])
            .current_dir(path("e2e-tests/controllers"));
        let port = ReservedPort::new().unwrap();
        let mut controllers = built("controllers");
        controllers.args([
            "--source",
            output_of(&mut go).unwrap().trim(),
            "--webhook-port",
            &port.number().to_string(),
        ]);
        controllers
            .arg("--etcd")
            .arg(find_program("etcd").unwrap())
            .arg("--cert-dir")
            .arg(&cluster.folder);
        controllers
            .arg("--kubeconfig")
            .arg(cluster.folder.join("controllers.kubeconfig"));
        let mut controllers =
            Daemon::start(&controllers, &cluster.folder.join("controllers.log")).unwrap();
        controllers
            .wait_until_ready(|| Ok(TcpStream::connect(port.address).is_ok()))
            .unwrap();

        let mut collector = program("kube-controller-manager").unwrap();
        collector.args([
            "--controllers=garbage-collector-controller,namespace-controller",
            "--leader-elect=false",
            "--secure-port=0",
        ]);
        collector
            .arg("--kubeconfig")
            .arg(cluster.folder.join("controller-manager.kubeconfig"));
        let collector = Daemon::start(
            &collector,
            &cluster.folder.join("kube-controller-manager.log"),
        )
        .unwrap();
        let policy = policies::install(&cluster, &policies::build(manifests).unwrap()).unwrap();
        Lab {
            _controllers: vec![controllers, collector],
            _webhook_port: port,
            policy,
            cluster,
        }
    }

    pub fn list(&self, api_version: &str, kind: &str, namespace: &str) -> Vec<Value> {
        self.cluster.api.list(api_version, kind, namespace).unwrap()
    }

    pub fn everything(&self, namespace: &str) -> Vec<Value> {
        let kinds = KINDS
            .iter()
            .flat_map(|(api_version, kinds)| kinds.iter().map(move |kind| (api_version, kind)));
        kinds
            .flat_map(|(api_version, kind)| self.list(api_version, kind, namespace))
            .collect()
    }
}
