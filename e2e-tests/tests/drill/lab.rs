//! A management cluster under Cluster API's own controllers and Kubernetes' garbage collector.
//! Its API server is also every workload cluster's, so Nodes are real objects too.

use std::net::TcpStream;
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::cluster::{Cluster, crds};
use capi_guard_e2e::daemon::{Daemon, free_port, wait_until};
use capi_guard_e2e::project::{output_of, path, program, read_objects};
use serde_json::{Value, json};

pub const CORE: &str = "cluster.x-k8s.io/v1beta2";

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    Classy,
}

pub struct Lab {
    _controllers: [Daemon; 2],
    pub cluster: Cluster,
}

impl Lab {
    pub fn start() -> Self {
        let cluster = Cluster::start("drill", true).unwrap();
        let kinds = ["DrillCluster", "DrillClusterTemplate", "DrillMachine", "DrillMachineTemplate"];
        crds::install(&cluster.api, &["v1beta2"], &[("infrastructure.cluster.x-k8s.io", &kinds)]).unwrap();
        // The control plane controller takes this as the sign that kubeadm has run.
        cluster.api.create(&named("v1", "ConfigMap", "kube-system", "kubeadm-config")).unwrap();

        let mut go = program("go").unwrap();
        let source = output_of(
            go.args(["list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api"])
                .current_dir(path("e2e-tests/controllers")),
        );
        let port = free_port().unwrap();
        let mut controllers = Command::new(path("target/controllers"));
        controllers.args(["--source", source.unwrap().trim(), "--webhook-port", &port.to_string()]);
        controllers
            .arg("--cert-dir")
            .arg(&cluster.folder)
            .arg("--kubeconfig")
            .arg(cluster.folder.join("controllers.kubeconfig"));
        let mut controllers = Daemon::start(&controllers, &cluster.folder.join("controllers.log")).unwrap();
        controllers.wait_until_ready(|| Ok(TcpStream::connect(("127.0.0.1", port)).is_ok())).unwrap();

        let mut collector = program("kube-controller-manager").unwrap();
        collector.args(["--controllers=garbage-collector-controller", "--leader-elect=false", "--secure-port=0"]);
        collector.arg("--kubeconfig").arg(cluster.folder.join("kubeconfig"));
        let collector = Daemon::start(&collector, &cluster.folder.join("kube-controller-manager.log")).unwrap();
        Lab { _controllers: [controllers, collector], cluster }
    }

    pub fn namespace(&self, name: &str) -> Terminal<'_> {
        Terminal::open(&self.cluster, name).unwrap()
    }

    pub fn git(&self, style: Style, namespace: &str) -> Vec<Value> {
        let file = if style == Style::Plain { "plain.yaml" } else { "classy.yaml" };
        let mut manifests = read_objects(&path("e2e-tests/tests/drill").join(file)).unwrap();
        for manifest in &mut manifests {
            manifest["metadata"]["namespace"] = json!(namespace);
            if manifest["kind"] == "Cluster" {
                manifest["spec"]["controlPlaneEndpoint"] = json!({"host": "127.0.0.1", "port": self.cluster.port});
            }
        }
        manifests
    }

    /// Has the controllers build a cluster, with the API server's CA as its own.
    pub fn build(&self, style: Style, namespace: &str) -> Terminal<'_> {
        let (terminal, pki) = (self.namespace(namespace), &self.cluster.pki);
        let mut ca = named("v1", "Secret", namespace, "shop-ca");
        ca["metadata"]["labels"] = json!({"cluster.x-k8s.io/cluster-name": "shop"});
        ca["data"] =
            json!({"tls.crt": BASE64_STANDARD.encode(&pki.ca), "tls.key": BASE64_STANDARD.encode(&pki.ca_key)});
        for manifest in [ca].into_iter().chain(self.git(style, namespace)) {
            self.cluster.api.create(&manifest).unwrap();
        }
        self.wait_for_machines(namespace, 3);
        terminal
    }

    pub fn list(&self, kind: &str, namespace: &str) -> Vec<Value> {
        self.cluster.api.list(CORE, kind, namespace).unwrap()
    }

    /// Until there are this many, each with its Node, and each Machine and set with a live controller.
    pub fn wait_for_machines(&self, namespace: &str, count: usize) {
        let is_settled = || {
            let (machines, sets) = (self.list("Machine", namespace), self.list("MachineSet", namespace));
            let mut parents = [self.list("MachineDeployment", namespace), sets.clone()].concat();
            parents.extend(self.cluster.api.list(
                "controlplane.cluster.x-k8s.io/v1beta2",
                "KubeadmControlPlane",
                namespace,
            )?);
            let is_live = |owner: &Value| {
                owner["controller"] == true && parents.iter().any(|parent| parent["metadata"]["uid"] == owner["uid"])
            };
            let is_adopted = |child: &Value| {
                child["metadata"]["ownerReferences"].as_array().is_some_and(|owners| owners.iter().any(is_live))
            };
            let have_nodes = machines.iter().all(|machine| !machine["status"]["nodeRef"].is_null());
            Ok(machines.len() == count && sets.len() == 1 && have_nodes && machines.iter().chain(&sets).all(is_adopted))
        };
        wait_until(&format!("{count} adopted Machines in {namespace}"), is_settled).unwrap();
    }

    pub fn scale_workers_to_three(&self, style: Style, namespace: &str) {
        let workers = json!({"machineDeployments": [{"class": "worker", "name": "workers", "replicas": 3}]});
        let (target, patch) = match style {
            Style::Plain => (named(CORE, "MachineDeployment", namespace, "shop-workers"), json!({"replicas": 3})),
            Style::Classy => (named(CORE, "Cluster", namespace, "shop"), json!({"topology": {"workers": workers}})),
        };
        self.cluster.api.patch(&target, &json!({"spec": patch})).unwrap();
    }

    /// Lets the controllers rest from a cluster whose scenario is over.
    pub fn pause(&self, namespace: &str) {
        self.cluster.api.patch(&named(CORE, "Cluster", namespace, "shop"), &json!({"spec": {"paused": true}})).unwrap();
    }
}
