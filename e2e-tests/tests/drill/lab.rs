//! A management cluster under Cluster API's own controllers, Kubernetes' garbage collector and
//! namespace controller, and the policy.

use std::net::TcpStream;
use std::process::Command;

use capi_guard_e2e::cluster::policies::{self, Installation};
use capi_guard_e2e::cluster::{Cluster, crds};
use capi_guard_e2e::daemon::{Daemon, free_port};
use capi_guard_e2e::project::{find_program, output_of, path, program};
use serde_json::Value;

pub const CORE: &str = "cluster.x-k8s.io/v1beta2";
pub const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io/v1beta2";
pub const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io/v1beta2";
pub const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io/v1beta2";

#[rustfmt::skip]
const KINDS: [(&str, &[&str]); 6] = [
    ("v1", &["Secret"]),
    (CORE, &["ClusterClass", "Cluster", "MachineDeployment", "MachineSet", "Machine", "MachineHealthCheck"]),
    (INFRASTRUCTURE, &["DrillCluster", "DrillClusterTemplate", "DrillMachine", "DrillMachineTemplate"]),
    (CONTROL_PLANE, &["KubeadmControlPlane", "KubeadmControlPlaneTemplate"]),
    (BOOTSTRAP, &["KubeadmConfig", "KubeadmConfigTemplate"]),
    ("addons.cluster.x-k8s.io/v1beta2", &["ClusterResourceSet", "ClusterResourceSetBinding"]),
];

pub struct Lab {
    _controllers: [Daemon; 2],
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
        crds::install(&cluster.api, &["v1beta2"], &[("infrastructure.cluster.x-k8s.io", KINDS[2].1)]).unwrap();

        let mut go = program("go").unwrap();
        go.args(["list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api"]).current_dir(path("e2e-tests/controllers"));
        let port = free_port().unwrap();
        let mut controllers = built("controllers");
        controllers.args(["--source", output_of(&mut go).unwrap().trim(), "--webhook-port", &port.to_string()]);
        controllers.arg("--etcd").arg(find_program("etcd").unwrap()).arg("--cert-dir").arg(&cluster.folder);
        controllers.arg("--kubeconfig").arg(cluster.folder.join("controllers.kubeconfig"));
        let mut controllers = Daemon::start(&controllers, &cluster.folder.join("controllers.log")).unwrap();
        controllers.wait_until_ready(|| Ok(TcpStream::connect(("127.0.0.1", port)).is_ok())).unwrap();

        let mut collector = program("kube-controller-manager").unwrap();
        collector.args([
            "--controllers=garbage-collector-controller,namespace-controller",
            "--leader-elect=false",
            "--secure-port=0",
        ]);
        collector.arg("--kubeconfig").arg(cluster.folder.join("controller-manager.kubeconfig"));
        let collector = Daemon::start(&collector, &cluster.folder.join("kube-controller-manager.log")).unwrap();
        let policy = policies::install(&cluster, &policies::build(manifests).unwrap()).unwrap();
        Lab { _controllers: [controllers, collector], policy, cluster }
    }

    pub fn list(&self, api_version: &str, kind: &str, namespace: &str) -> Vec<Value> {
        self.cluster.api.list(api_version, kind, namespace).unwrap()
    }

    pub fn everything(&self, namespace: &str) -> Vec<Value> {
        let kinds = KINDS.iter().flat_map(|(api_version, kinds)| kinds.iter().map(move |kind| (api_version, kind)));
        kinds.flat_map(|(api_version, kind)| self.list(api_version, kind, namespace)).collect()
    }
}
