//! A workload cluster's Node, and what Cluster API has noted on it.

use std::collections::BTreeMap;

use capi_guard::internal::contract::kinds::{MACHINE_POOL, MACHINE_SET};
use capi_guard::internal::names::{
    ANNOTATIONS_FROM_MACHINE_ANNOTATION, CLUSTER_NAME_ANNOTATION, CLUSTER_NAMESPACE_ANNOTATION,
    LABELS_FROM_MACHINE_ANNOTATION, MACHINE_ANNOTATION, OWNER_KIND_ANNOTATION,
    OWNER_NAME_ANNOTATION, TAINTS_FROM_MACHINE_ANNOTATION,
};
use k8s_openapi::api::core::v1::Taint;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

/// The parts of a Node that the checks read.
#[derive(Debug, Clone, Deserialize)]
pub struct Node {
    metadata: ObjectMeta,
    #[serde(default)]
    spec: Spec,
    #[serde(default)]
    status: Status,
}

static NONE: BTreeMap<String, String> = BTreeMap::new();

/// A Node's spec.
#[derive(Debug, Clone, Default, Deserialize)]
struct Spec {
    #[serde(rename = "providerID")]
    provider_id: Option<String>,
    taints: Option<Vec<Taint>>,
}

/// A Node's status.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    node_info: NodeInfo,
}

/// What a kubelet reports of itself.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct NodeInfo {
    kubelet_version: String,
}

impl Node {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    /// Its name without a domain. An address stays whole.
    pub fn host_name(&self) -> &str {
        let is_address = self.name().parse::<std::net::IpAddr>().is_ok();
        match self.name().split_once('.') {
            Some((host, _)) if !is_address => host,
            _ => self.name(),
        }
    }

    pub fn labels(&self) -> &BTreeMap<String, String> {
        self.metadata.labels.as_ref().unwrap_or(&NONE)
    }

    fn annotations(&self) -> &BTreeMap<String, String> {
        self.metadata.annotations.as_ref().unwrap_or(&NONE)
    }

    pub fn provider_id(&self) -> Option<&str> {
        self.spec.provider_id.as_deref().filter(|id| !id.is_empty())
    }

    pub fn version(&self) -> Option<&str> {
        Some(self.status.node_info.kubelet_version.as_str()).filter(|version| !version.is_empty())
    }

    pub fn is_control_plane(&self) -> bool {
        self.labels()
            .contains_key("node-role.kubernetes.io/control-plane")
    }

    /// The Machine that Cluster API paired it with.
    pub fn machine(&self) -> Option<&str> {
        self.annotation(MACHINE_ANNOTATION)
    }

    /// What a Machine for it is to be called.
    pub fn machine_name(&self) -> &str {
        self.machine().unwrap_or(self.host_name())
    }

    /// The namespace and the name of its Cluster.
    pub fn cluster(&self) -> Option<(&str, &str)> {
        self.annotation(CLUSTER_NAMESPACE_ANNOTATION)
            .zip(self.annotation(CLUSTER_NAME_ANNOTATION))
    }

    /// The kind and the name of its Machine's owner, or of its pool.
    pub fn owner(&self) -> Option<(&str, &str)> {
        self.annotation(OWNER_KIND_ANNOTATION)
            .zip(self.annotation(OWNER_NAME_ANNOTATION))
    }

    pub fn pool(&self) -> Option<&str> {
        self.owner()
            .filter(|(kind, _)| *kind == MACHINE_POOL.kind)
            .map(|(_, name)| name)
    }

    pub fn set(&self) -> Option<&str> {
        self.owner()
            .filter(|(kind, _)| *kind == MACHINE_SET.kind)
            .map(|(_, name)| name)
    }

    /// The labels, annotations and taints that it has from its Machine, as fields of a Machine.
    /// Cluster API takes off the Node whichever of these its Machine lacks.
    pub fn given_by_its_machine(&self) -> Value {
        let labels = self
            .annotation(LABELS_FROM_MACHINE_ANNOTATION)
            .unwrap_or_default();
        let annotations = self
            .annotation(ANNOTATIONS_FROM_MACHINE_ANNOTATION)
            .unwrap_or_default();
        let taints = self
            .annotation(TAINTS_FROM_MACHINE_ANNOTATION)
            .unwrap_or_default();
        let listed = |all: &BTreeMap<String, String>, keys: &str| -> BTreeMap<String, String> {
            keys.split(',')
                .filter_map(|key| Some((key.to_owned(), all.get(key)?.clone())))
                .collect()
        };
        let is_listed = |taint: &&Taint| {
            taints
                .split(',')
                .any(|listed| listed == format!("{}:{}", taint.key, taint.effect))
        };
        let on_a_machine = |Taint {
                                key, value, effect, ..
                            }: &Taint| {
            let mut taint = json!({"key": key, "effect": effect, "propagation": "Always"});
            if let Some(value) = value {
                taint["value"] = json!(value);
            }
            taint
        };
        let taints: Vec<Value> = self
            .spec
            .taints
            .iter()
            .flatten()
            .filter(is_listed)
            .map(on_a_machine)
            .collect();
        json!({
            "metadata": {
                "labels": listed(self.labels(), labels),
                "annotations": listed(self.annotations(), annotations),
            },
            "spec": {"taints": Some(taints).filter(|taints| !taints.is_empty())},
        })
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations()
            .get(key)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }
}
