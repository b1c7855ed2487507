//! The backup of the cluster `shop` that the in-memory tests start from.

use std::collections::BTreeSet;

use capi_guard::internal::kubernetes::View;
use capi_guard::internal::policy::markers::Markers;
use capi_guard::settings::DEFAULT_RESTORE_LABEL;
use capi_guard_fixtures::fleet::Fleet;
use serde_json::{Value, json};

use crate::checks::clusters::{self, Context};
use crate::checks::problem::Problem;
use crate::forecast::Forecaster;
use crate::graph::cluster::Clusters;
use crate::graph::credentials::Access;
use crate::graph::owners::ServerOwners;
use crate::graph::workload::{Node, Workload};
use crate::graph::{Coverage, Graph, Key, Resource};
use crate::secret_data::SecretData;

pub const CORE: &str = "cluster.x-k8s.io/v1beta2";
pub const INFRA: &str = "infrastructure.cluster.x-k8s.io/v1beta2";
pub const ADD_ONS: &str = "addons.cluster.x-k8s.io/v1beta2";

pub const PROTECT: &str = "metadata/labels/capi-guard~1protect";

/// The change to a sound backup that one case makes.
pub type Bend = fn(&mut Backup);

/// A cluster's objects and Nodes, for a test to change.
#[derive(Clone, Default)]
pub struct Backup {
    pub objects: Vec<Value>,
    /// "Kind name" of the objects that are not held. `*` stands for all.
    pub running: BTreeSet<String>,
    pub nodes: Vec<Value>,
    /// The values in the Secret that the provider keeps in the workload cluster.
    pub workload_copy: Option<Value>,
    pub builds_new_clusters: bool,
}

impl Backup {
    /// With two workers, as a restore under the policy leaves it, and with a Node for each Machine.
    pub fn shop_in(version: &str) -> Self {
        let mut backup = Backup::default();
        backup.add_cluster("prod", "shop", version);
        for number in 0..3 {
            backup.add_node(number);
        }
        backup.add("v1", "Namespace", "prod", Value::Null)["metadata"]["namespace"].take();
        backup
    }

    pub fn bent(bend: impl FnOnce(&mut Backup)) -> Self {
        let mut backup = Backup::shop_in("v1beta2");
        bend(&mut backup);
        backup
    }

    pub fn add_cluster(&mut self, namespace: &str, name: &str, version: &str) {
        self.objects.extend(
            Fleet {
                namespace,
                name,
                version,
                workers: 2,
                kubeconfig: "",
            }
            .objects(),
        );
    }

    pub fn add(&mut self, api_version: &str, kind: &str, name: &str, spec: Value) -> &mut Value {
        self.objects.push(json!({
            "apiVersion": api_version,
            "kind": kind,
            "metadata": {"namespace": "prod", "name": name},
            "spec": spec,
        }));
        self.objects.last_mut().unwrap()
    }

    /// With the label of `shop`.
    pub fn add_member(
        &mut self,
        api_version: &str,
        kind: &str,
        name: &str,
        spec: Value,
    ) -> &mut Value {
        let added = self.add(api_version, kind, name, spec);
        added["metadata"]["labels"]["cluster.x-k8s.io/cluster-name"] = json!("shop");
        added
    }

    /// The Node of Machine `shop-<number>`, whether or not that is there.
    pub fn add_node(&mut self, number: usize) -> &mut Value {
        let name = format!("shop-{number}");
        let labels = if number == 0 {
            json!({"node-role.kubernetes.io/control-plane": ""})
        } else {
            json!({})
        };
        self.nodes.push(json!({
            "metadata": {
                "name": name,
                "labels": labels,
                "annotations": {"cluster.x-k8s.io/machine": name},
            },
            "spec": {"providerID": format!("aws:///prod.shop/i-{number:04x}")},
        }));
        self.nodes.last_mut().unwrap()
    }

    /// A copy of a Machine and its parts as number `number`, with its Node.
    pub fn copy_machine(&mut self, from: usize, number: usize) -> &mut Value {
        let [old, new] = [from, number].map(|number| format!("shop-{number}"));
        let renamed = |object: &Value| {
            let text = object
                .to_string()
                .replace(&old, &new)
                .replace(&format!("i-{from:04x}"), &format!("i-{number:04x}"));
            serde_json::from_str::<Value>(&text).unwrap()
        };
        let is_original = |object: &&Value| object["metadata"]["name"] == old;
        self.nodes.extend(
            self.nodes
                .iter()
                .filter(is_original)
                .map(renamed)
                .collect::<Vec<_>>(),
        );
        self.objects.extend(
            self.objects
                .iter()
                .filter(is_original)
                .map(renamed)
                .collect::<Vec<_>>(),
        );
        self.find("Machine", &new)
    }

    pub fn find(&mut self, kind: &str, name: &str) -> &mut Value {
        self.objects
            .iter_mut()
            .find(|object| object["kind"] == kind && object["metadata"]["name"] == name)
            .unwrap()
    }

    /// Sets the field at a path such as `spec/replicas`, of an object such as `Machine shop-1`.
    pub fn set(&mut self, object: &str, path: &str, value: impl Into<Value>) -> &mut Self {
        let (kind, name) = object.split_once(' ').unwrap_or((object, "shop"));
        *path.split('/').fold(self.find(kind, name), |parent, key| {
            match key.parse::<usize>() {
                Ok(index) => &mut parent[index],
                Err(_) => &mut parent[key.replace("~1", "/")],
            }
        }) = value.into();
        self
    }

    pub fn remove(&mut self, object: &str) -> &mut Self {
        let (kind, name) = object.split_once(' ').unwrap_or((object, "shop"));
        let found = self.find(kind, name).clone();
        self.objects.retain(|object| *object != found);
        self
    }

    pub fn keep_kinds(&mut self, kinds: &[&str]) -> &mut Self {
        self.objects.retain(|object| {
            object["kind"] == "Namespace" || kinds.iter().any(|kind| object["kind"] == *kind)
        });
        self
    }

    pub fn release(&mut self, object: &str) -> &mut Self {
        self.running.insert(object.to_owned());
        self
    }

    /// Labels everything so far, as a kustomization would.
    pub fn protect_shop(&mut self) -> &mut Self {
        for object in self.objects.iter_mut() {
            object["metadata"]["labels"]["capi-guard/protect"] = json!("true");
        }
        self
    }

    /// Gives a child its controller. Every object's UID is its kind and name.
    pub fn own(&mut self, child: &str, kind: &str, name: &str) -> &mut Self {
        let version = self.find(kind, name)["apiVersion"].clone();
        let owner = json!({
            "apiVersion": version,
            "kind": kind,
            "name": name,
            "uid": format!("{kind} {name}"),
            "controller": true,
        });
        self.set(child, "metadata/ownerReferences", json!([owner]))
    }

    /// Makes `shop` a cluster of the class `standard`, with its deployment as the entry `main`.
    pub fn use_class(&mut self) -> &mut Self {
        self.add(CORE, "ClusterClass", "standard", json!({}));
        let workers = json!({"machineDeployments": [{"name": "main", "replicas": 2}]});
        self.set(
            "Cluster",
            "spec/topology",
            json!({
                "classRef": {"name": "standard"},
                "controlPlane": {"replicas": 1},
                "workers": workers,
            }),
        )
        .set(
            "MachineDeployment",
            "metadata/labels/topology.cluster.x-k8s.io~1deployment-name",
            "main",
        )
        .set(
            "MachineDeployment",
            "metadata/labels/topology.cluster.x-k8s.io~1owned",
            "",
        )
    }

    /// Renames the control plane's kind, and gives the cluster exactly these Secrets and its
    /// kubeconfig.
    pub fn use_control_plane(&mut self, kind: &str, secrets: &[&str]) -> &mut Self {
        self.set("Cluster", "spec/controlPlaneRef/kind", kind).set(
            "KubeadmControlPlane",
            "kind",
            kind,
        );
        self.objects.retain(|object| {
            object["kind"] != "Secret" || object["metadata"]["name"] == "shop-kubeconfig"
        });
        for purpose in secrets.iter() {
            self.add_member("v1", "Secret", &format!("shop-{purpose}"), Value::Null);
        }
        self
    }

    pub fn graph(&self) -> Graph {
        let mut graph = Graph::new(Coverage::default());
        for object in &self.objects {
            let mut object = object.clone();
            let short = format!(
                "{} {}",
                object["kind"].as_str().unwrap(),
                object["metadata"]["name"].as_str().unwrap()
            );
            object["metadata"]["uid"] = json!(short);
            let mut resource = Resource::from_value(object).unwrap();
            let runs = self.running.contains(&short) || self.running.contains("*");
            if resource.kind().is_holdable() && !runs {
                resource = resource
                    .edited(&Markers::of(resource.object()).hold(false))
                    .unwrap();
            }
            graph
                .coverage
                .listed
                .insert(Key::new(resource.kind(), "", ""));
            graph.add(resource);
        }
        graph
    }

    pub fn workload(&self) -> Workload {
        let nodes = self
            .nodes
            .iter()
            .map(|node| serde_json::from_value::<Node>(node.clone()).unwrap());
        Workload {
            nodes: Some(Ok(nodes.collect())),
            ..Workload::default()
        }
    }

    pub fn problems(&self) -> Vec<Problem> {
        let graph = self.graph();
        let mut workload = self.workload();
        if let Some(shop) = Clusters::find(&graph)
            .all
            .iter()
            .find(|cluster| cluster.key().name == "shop")
        {
            workload.access = Access::in_graph(&graph, shop);
        }
        workload.access.workload_copy = self.workload_copy.as_ref().map(secret_data);
        self.problems_in(&graph, &workload)
    }

    /// Those of `prod/shop`, and of whatever belongs to no cluster.
    pub fn problems_in(&self, graph: &Graph, workload: &Workload) -> Vec<Problem> {
        let context = Context {
            graph,
            original: None,
            owners: ServerOwners::find(graph),
            restore_label: DEFAULT_RESTORE_LABEL,
            builds_new_clusters: self.builds_new_clusters,
            now: "2026-06-01T00:00:00Z".parse().unwrap(),
        };
        let all = Clusters::find(graph);
        let shop = all
            .all
            .iter()
            .filter(|cluster| cluster.key().to_string() == "Cluster prod/shop");
        let held: Vec<&Resource> = all
            .unattached
            .iter()
            .copied()
            .filter(|resource| resource.is_held())
            .collect();
        let forecaster = Forecaster::for_release(graph, context.now);
        shop.flat_map(|cluster| {
            clusters::check_cluster(&context, cluster, workload, &forecaster.cluster(cluster))
        })
        .chain(clusters::check_unattached(graph, &held))
        .collect()
    }
}

/// Each expected line is "Level check Kind name", and after ": " a part of the message.
#[track_caller]
pub fn assert_problems(problems: &[Problem], expected: &[&str]) {
    let head = |problem: &Problem| {
        format!(
            "{:?} {} {}",
            problem.level,
            problem.check,
            problem.subject.short().trim_end()
        )
    };
    let expected: Vec<(&str, &str)> = expected
        .iter()
        .map(|line| line.split_once(": ").unwrap_or((line, "")))
        .collect();
    assert_eq!(
        problems.iter().map(head).collect::<Vec<_>>(),
        expected.iter().map(|(head, _)| *head).collect::<Vec<_>>(),
        "{problems:#?}"
    );
    for (problem, (_, part)) in problems.iter().zip(expected) {
        assert!(
            problem.text.contains(part),
            "{part:?} is not in {:?}",
            problem.text
        );
    }
}

pub fn secret_data(values: &Value) -> SecretData {
    SecretData::from_manifest(View::from_value(&json!({"stringData": values})))
}
