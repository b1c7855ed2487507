//! Backs a namespace up and restores it, as Velero does.

use std::time::Duration;

use capi_guard_e2e::cluster::VELERO;
use capi_guard_e2e::cluster::api::{collection_path, named};
use capi_guard_e2e::request::{plural, text};
use serde_json::{Value, json};

use crate::lab::{CORE, Lab, Style};

/// Between two objects, so that controllers get to act on what is there.
const PACE: Duration = Duration::from_millis(250);

#[rustfmt::skip]
const KINDS: [(&str, &[&str]); 5] = [
    ("v1", &["Secret"]),
    (CORE, &["ClusterClass", "Cluster", "MachineDeployment", "MachineSet", "Machine", "MachineHealthCheck"]),
    ("infrastructure.cluster.x-k8s.io/v1beta2", &["DrillCluster", "DrillClusterTemplate", "DrillMachine", "DrillMachineTemplate"]),
    ("controlplane.cluster.x-k8s.io/v1beta2", &["KubeadmControlPlane", "KubeadmControlPlaneTemplate"]),
    ("bootstrap.cluster.x-k8s.io/v1beta2", &["KubeadmConfig", "KubeadmConfigTemplate"]),
];

#[derive(Clone)]
pub struct Backup {
    pub style: Style,
    /// In the order in which they are restored.
    pub objects: Vec<Value>,
    /// As a dump made with kubectl does, and Velero does not.
    pub keeps_owners: bool,
    /// How long each Machine keeps the restore waiting.
    pub machine_delay: Duration,
}

pub fn everything(lab: &Lab, namespace: &str) -> Vec<Value> {
    let kinds = KINDS.iter().flat_map(|(api_version, kinds)| kinds.iter().map(move |kind| (api_version, kind)));
    kinds.flat_map(|(api_version, kind)| lab.cluster.api.list(api_version, kind, namespace).unwrap()).collect()
}

impl Backup {
    /// In Velero's order: Secrets, classes, the rest by resource name, and Clusters last.
    pub fn take(lab: &Lab, style: Style, namespace: &str) -> Self {
        let mut objects = everything(lab, namespace);
        objects.sort_by_key(|object| match text(object, "/kind") {
            "Secret" => (0, String::new()),
            "ClusterClass" => (1, String::new()),
            "Cluster" => (3, String::new()),
            kind => (2, plural(kind)),
        });
        Backup { style, objects, keeps_owners: false, machine_delay: Duration::ZERO }
    }

    pub fn shuffled(&self, seed: u64) -> Self {
        let mut backup = self.clone();
        fastrand::Rng::with_seed(seed).shuffle(&mut backup.objects);
        backup
    }

    /// The worst order, at a pace that gives even a busy machine's controllers time to act.
    pub fn with_machines_late(&self) -> Self {
        let mut backup = Backup { machine_delay: Duration::from_secs(3), ..self.clone() };
        backup.objects.sort_by_key(|object| object["kind"] == "Machine");
        backup
    }

    pub fn without(&self, kind: &str, name: &str) -> Self {
        let mut backup = self.clone();
        backup.objects.retain(|object| object["kind"] != kind || object["metadata"]["name"] != name);
        assert_eq!(backup.objects.len() + 1, self.objects.len());
        backup
    }

    /// Each copy of the cluster gets servers of its own, which have outlived the old management cluster.
    pub fn restore(&self, lab: &Lab, namespace: &str) {
        let own_id =
            |object: &Value| Some(object["spec"]["providerID"].as_str()?.replace("://", &format!("://{namespace}-")));
        for id in self.objects.iter().filter(|object| object["kind"] == "DrillMachine").filter_map(own_id) {
            let mut node = named("v1", "Node", "", id.trim_start_matches("drill://"));
            node["spec"]["providerID"] = json!(id);
            lab.cluster.api.create(&node).unwrap();
        }
        let velero = lab.cluster.api.impersonating(VELERO);
        for saved in &self.objects {
            let mut object = self.as_restored(saved, namespace);
            if let Some(id) = own_id(saved) {
                object["spec"]["providerID"] = json!(id);
            }
            if object["kind"] == "Machine" {
                std::thread::sleep(self.machine_delay);
            }
            let reply = velero.send("POST", &collection_path(&object), Some(&object)).unwrap();
            match reply.status {
                // Velero only logs it if this fails, as it does for a Cluster that precedes its class.
                201 => drop(
                    velero.patch(&object, &json!({"metadata": {"managedFields": saved["metadata"]["managedFields"]}})),
                ),
                // Velero leaves alone what is there already.
                409 => {}
                _ => panic!("{namespace}: {}", reply.body),
            }
            std::thread::sleep(PACE);
        }
    }

    fn as_restored(&self, saved: &Value, namespace: &str) -> Value {
        let mut object = saved.clone();
        object.as_object_mut().unwrap().remove("status");
        // No policy can protect a Secret or a template from the garbage collector; `check --restore` is for those.
        let keeps_owners =
            self.keeps_owners && saved["kind"] != "Secret" && !text(saved, "/kind").ends_with("Template");
        object["metadata"].as_object_mut().unwrap().retain(|key, _| {
            ["name", "labels", "annotations", "finalizers"].contains(&key.as_str())
                || (keeps_owners && key == "ownerReferences")
        });
        object["metadata"]["namespace"] = json!(namespace);
        object["metadata"]["labels"]["velero.io/restore-name"] = json!("drill");
        object
    }
}
