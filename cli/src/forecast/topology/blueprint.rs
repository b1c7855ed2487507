//! A Cluster's topology together with its class: its entries, and the variables that each one's patches see.

use capi_guard::internal::contract::cluster::WORKER_LISTS;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::names::{CLUSTER_NAME_LABEL, TOPOLOGY_OWNED_LABEL};
use serde_json::{Value, json};

use super::class::{Class, items, text};
use super::go_template::Scope;
use super::variables::defaulted;
use crate::graph::difference::{Path, path, set};
use crate::graph::{Graph, Resource};

const DEFER: &str = "topology.cluster.x-k8s.io/defer-upgrade";
const HOLD_SEQUENCE: &str = "topology.cluster.x-k8s.io/hold-upgrade-sequence";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    ControlPlane,
    Deployment,
    Pool,
    InfrastructureCluster,
}

pub struct Entry {
    pub role: Role,
    /// Empty but for workers.
    pub name: String,
    /// Its place in the Cluster, and what stands there.
    pub path: Path,
    pub written: Value,
    /// The same in the class.
    pub class_path: Path,
    pub of_class: Value,
    /// It stays as it is while its version is behind.
    pub defers_upgrade: bool,
}

pub struct Blueprint<'a> {
    pub graph: &'a Graph,
    pub cluster: &'a Resource,
    pub class: Option<&'a Class<'a>>,
    pub topology: Value,
    /// In the order in which their defaults were given.
    defaulting: Vec<&'a Class<'a>>,
    /// With `builtin.cluster`.
    variables: Value,
}

impl Entry {
    /// The entry's own value, or else its class's.
    pub fn either(&self, key: &str) -> &Value {
        [&self.written[key], &self.of_class[key]]
            .into_iter()
            .find(|value| !value.is_null() && **value != "")
            .unwrap_or(&Value::Null)
    }

    pub fn metadata(&self) -> Value {
        let mut metadata = json!({});
        for layer in [&self.of_class["template"]["metadata"], &self.of_class["metadata"], &self.written["metadata"]] {
            json_patch::merge(&mut metadata, if layer.is_object() { layer } else { continue });
        }
        if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
            annotations.retain(|key, _| key != DEFER && key != HOLD_SEQUENCE);
        }
        metadata
    }
}

impl<'a> Blueprint<'a> {
    /// `earlier` is the class whose defaults the Cluster already has.
    pub fn new(
        graph: &'a Graph,
        cluster: &'a Resource,
        class: Option<&'a Class<'a>>,
        earlier: Option<&'a Class<'a>>,
    ) -> Self {
        let topology = cluster.value(&["spec", "topology"]);
        let defaulting: Vec<_> = earlier.into_iter().chain(class).collect();
        let mut variables = Value::Object(defaulted(&topology["variables"], &defaulting, true));
        variables["builtin"] = json!({"cluster": cluster_builtins(cluster, &topology)});
        Blueprint { graph, cluster, class, topology, defaulting, variables }
    }

    pub fn version(&self) -> Value {
        self.topology["version"].as_str().map(|version| format!("v{}", version.trim_start_matches('v'))).into()
    }

    pub fn entries(&self) -> Vec<Entry> {
        let class = self.class.map_or(&Value::Null, |class| &class.spec);
        let single = |role, key: &str| Entry {
            role,
            name: String::new(),
            path: path(&["spec", "topology", key]),
            written: self.topology[key].clone(),
            class_path: path(&["spec", key]),
            of_class: class[key].clone(),
            defers_upgrade: false,
        };
        let mut entries =
            vec![single(Role::ControlPlane, "controlPlane"), single(Role::InfrastructureCluster, "infrastructure")];
        for (list, role) in WORKER_LISTS.iter().zip([Role::Deployment, Role::Pool]) {
            let (classes, mut is_sequence_held) = (&class["workers"][list.field], false);
            for (index, written) in items(&self.topology["workers"][list.field]).enumerate() {
                let has = |annotation: &str| !written["metadata"]["annotations"][annotation].is_null();
                is_sequence_held |= has(HOLD_SEQUENCE);
                let position =
                    items(classes).position(|found| found["class"] == written["class"]).unwrap_or(usize::MAX);
                entries.push(Entry {
                    role,
                    name: text(&written["name"]).to_owned(),
                    path: path(&["spec", "topology", "workers", list.field, &index.to_string()]),
                    written: written.clone(),
                    class_path: path(&["spec", "workers", list.field, &position.to_string()]),
                    of_class: classes[position].clone(),
                    defers_upgrade: is_sequence_held || has(DEFER),
                });
            }
        }
        entries
    }

    /// The names of generated objects come from `existing`, or else are stand-ins that never change.
    pub fn scope(&self, entry: &Entry, existing: Option<&Resource>) -> Scope {
        let mut variables = self.variables.clone();
        for (name, value) in defaulted(&entry.written["variables"]["overrides"], &self.defaulting, false) {
            if name != "builtin" {
                variables[name] = value;
            }
        }
        let stand_in = self.stand_in(entry);
        let named = |purpose| json!({"name": existing.and_then(|group| group.link(purpose)).map_or(&stand_in, |key| &key.name)});
        let mut own = json!({
            "name": existing.map_or(&stand_in, |group| &group.key.name),
            "version": self.version(),
            "replicas": entry.written["replicas"],
            "metadata": entry.metadata(),
        });
        set(&mut own, &["metadata", "labels", CLUSTER_NAME_LABEL], json!(self.cluster.key.name));
        set(&mut own, &["metadata", "labels", TOPOLOGY_OWNED_LABEL], json!(""));
        let (key, list) = match entry.role {
            Role::InfrastructureCluster => return Scope::new(variables),
            Role::ControlPlane => ("controlPlane", None),
            Role::Deployment => ("machineDeployment", WORKER_LISTS.first()),
            Role::Pool => ("machinePool", WORKER_LISTS.last()),
        };
        match list {
            None => own["machineTemplate"]["infrastructureRef"] = named(Purpose::Infrastructure),
            Some(list) => {
                set(&mut own, &["metadata", "labels", list.label], json!(entry.name));
                (own["class"], own["topologyName"]) = (entry.written["class"].clone(), json!(entry.name));
                (own["infrastructureRef"], own["bootstrap"]["configRef"]) =
                    (named(Purpose::Infrastructure), named(Purpose::Bootstrap));
            }
        }
        variables["builtin"][key] = without_nulls(own);
        Scope::new(variables)
    }

    /// The real name has a random ending.
    pub fn stand_in(&self, entry: &Entry) -> String {
        format!("{}-{}", self.cluster.key.name, entry.name).trim_end_matches('-').to_owned()
    }
}

fn cluster_builtins(cluster: &Resource, topology: &Value) -> Value {
    let class = cluster.link(Purpose::Class).unwrap_or(&cluster.key);
    let network = cluster.value(&["spec", "clusterNetwork"]);
    // Patches see the Cluster only once it has been released.
    let released = |section: &str| {
        let mut members = cluster.value(&["metadata", section]);
        let is_passing = |key: &str, value: &Value| {
            ["capi-guard/held", "capi-guard/paused-spec", "kubectl.kubernetes.io/last-applied-configuration"]
                .contains(&key)
                || *value == "capi-guard"
        };
        members.as_object_mut().into_iter().for_each(|members| members.retain(|key, value| !is_passing(key, value)));
        members
    };
    let mut builtins = json!({
        "name": cluster.key.name,
        "namespace": cluster.key.namespace,
        "uid": cluster.metadata().uid.as_deref().unwrap_or("uid"),
        "metadata": {"labels": released("labels"), "annotations": released("annotations")},
        "topology": {
            "version": topology["version"],
            "class": class.name,
            "classNamespace": class.namespace,
            "classRef": {"name": class.name, "namespace": class.namespace},
        },
    });
    if !network.is_null() {
        builtins["network"] = json!({"serviceDomain": network["serviceDomain"], "services": network["services"]["cidrBlocks"], "pods": network["pods"]["cidrBlocks"]});
    }
    set(&mut builtins, &["metadata", "labels", CLUSTER_NAME_LABEL], json!(cluster.key.name));
    set(&mut builtins, &["metadata", "labels", TOPOLOGY_OWNED_LABEL], json!(""));
    without_nulls(builtins)
}

fn without_nulls(value: Value) -> Value {
    let mut merged = json!({});
    json_patch::merge(&mut merged, &value);
    merged
}
