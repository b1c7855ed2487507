//! A running cluster's objects as a backup holds them, for where no controller has to build one.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::cluster::api::named;

const CORE: &str = "cluster.x-k8s.io";
const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";
const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io";
const BOOTSTRAP: &str = "bootstrap.cluster.x-k8s.io";

/// Stands in for every key and token, so that tests can look for it in output.
pub const SECRET_DATA: &str = "hunter2-do-not-print";

pub struct Fleet<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    /// `v1beta1` or `v1beta2`.
    pub version: &'a str,
    pub workers: usize,
    pub kubeconfig: &'a str,
}

fn external() -> Value {
    json!({"nodeRegistration": {"kubeletExtraArgs": {"cloud-provider": "external"}}})
}

fn files() -> Value {
    json!([{"path": "/etc/token", "content": SECRET_DATA}])
}

impl Fleet<'_> {
    /// Five Secrets, ten objects, and three more for each worker. Machine 0 is the control plane.
    pub fn objects(&self) -> Vec<Value> {
        let name = self.name;
        let selector = json!({"matchLabels": {"pool": name}});
        let template = json!({"metadata": {"labels": {"pool": name}}, "spec": self.machine_refs("Template", name)});
        let workers =
            json!({"clusterName": name, "replicas": self.workers, "selector": selector, "template": template});
        let mut set = self.object(CORE, "MachineSet", name, workers.clone());
        set["metadata"]["labels"]["pool"] = json!(name);
        let control_plane = json!({
            "replicas": 1,
            "machineTemplate": {"infrastructureRef": self.reference(INFRASTRUCTURE, "AWSMachineTemplate", name)},
            "kubeadmConfigSpec": {"initConfiguration": external(), "files": files()},
        });
        let cluster = json!({
            "controlPlaneEndpoint": {"host": "127.0.0.1", "port": 6443},
            "controlPlaneRef": self.reference(CONTROL_PLANE, "KubeadmControlPlane", name),
            "infrastructureRef": self.reference(INFRASTRUCTURE, "AWSCluster", name),
        });
        let mut objects: Vec<Value> = ["ca", "etcd", "sa", "proxy"].map(|purpose| self.certificate(purpose)).into();
        objects.push(self.secret("kubeconfig", self.kubeconfig));
        objects.extend((0..=self.workers).flat_map(|number| self.machine(number)));
        objects.extend([
            self.object(INFRASTRUCTURE, "AWSCluster", name, json!({"region": "eu-west-1"})),
            self.object(INFRASTRUCTURE, "AWSMachineTemplate", name, json!({"template": {"spec": {}}})),
            self.object(
                BOOTSTRAP,
                "KubeadmConfigTemplate",
                name,
                json!({"template": {"spec": {"joinConfiguration": external()}}}),
            ),
            self.object(CONTROL_PLANE, "KubeadmControlPlane", name, control_plane),
            self.object(CORE, "MachineDeployment", name, workers),
            set,
            self.object(CORE, "Cluster", name, cluster),
        ]);
        objects
    }

    fn machine(&self, number: usize) -> [Value; 3] {
        let name = format!("{}-{number}", self.name);
        let id = format!("aws:///{}.{}/i-{number:04x}", self.namespace, self.name);
        let mut machine = self.object(CORE, "Machine", &name, self.machine_refs("", &name));
        (machine["spec"]["clusterName"], machine["spec"]["providerID"]) = (json!(self.name), json!(id));
        let (label, value) = if number == 0 { ("cluster.x-k8s.io/control-plane", "") } else { ("pool", self.name) };
        machine["metadata"]["labels"][label] = json!(value);
        let mut server =
            self.object(INFRASTRUCTURE, "AWSMachine", &name, json!({"providerID": id, "instanceType": "m6i.large"}));
        let mut config = self.object(BOOTSTRAP, "KubeadmConfig", &name, json!({"files": files()}));
        if number == 0 {
            config["spec"]["initConfiguration"] = external();
            server["metadata"]["annotations"] = json!({
                "cluster.x-k8s.io/cloned-from-name": self.name,
                "cluster.x-k8s.io/cloned-from-groupkind": format!("AWSMachineTemplate.{INFRASTRUCTURE}"),
            });
        }
        [server, config, machine]
    }

    fn machine_refs(&self, suffix: &str, name: &str) -> Value {
        json!({
            "infrastructureRef": self.reference(INFRASTRUCTURE, &format!("AWSMachine{suffix}"), name),
            "bootstrap": {"configRef": self.reference(BOOTSTRAP, &format!("KubeadmConfig{suffix}"), name)},
        })
    }

    fn reference(&self, group: &str, kind: &str, name: &str) -> Value {
        match self.version {
            "v1beta1" => json!({"apiVersion": format!("{group}/v1beta1"), "kind": kind, "name": name}),
            _ => json!({"apiGroup": group, "kind": kind, "name": name}),
        }
    }

    fn object(&self, group: &str, kind: &str, name: &str, spec: Value) -> Value {
        let mut object = self.labelled(named(&format!("{group}/{}", self.version), kind, self.namespace, name));
        object["spec"] = spec;
        object
    }

    fn secret(&self, purpose: &str, value: &str) -> Value {
        let mut secret = self.labelled(named("v1", "Secret", self.namespace, &format!("{}-{purpose}", self.name)));
        secret["data"] = json!({"value": BASE64_STANDARD.encode(value)});
        secret
    }

    /// With no key, as from an external CA, so that the CLI tries no other way to the endpoint.
    fn certificate(&self, purpose: &str) -> Value {
        static ANY: LazyLock<String> =
            LazyLock::new(|| rcgen::generate_simple_self_signed([]).map(|made| made.cert.pem()).unwrap_or_default());
        let mut secret = self.secret(purpose, SECRET_DATA);
        secret["data"]["tls.crt"] = json!(BASE64_STANDARD.encode(&*ANY));
        secret
    }

    fn labelled(&self, mut object: Value) -> Value {
        object["metadata"]["labels"] = json!({"cluster.x-k8s.io/cluster-name": self.name});
        object
    }
}
