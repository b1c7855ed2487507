//! What was seen of a workload cluster, and of the keys to it.

use std::collections::BTreeMap;

use capi_guard::internal::names::{MACHINE_ANNOTATION, OWNER_ANNOTATIONS};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;

use super::key::Key;
use crate::pki::KeyPair;

/// Completes "Nodes were not compared: …".
pub type Unreachable = &'static str;

#[derive(Default)]
pub struct Workload {
    /// `None` if there was no way to try.
    pub nodes: Option<Result<Vec<Node>, Unreachable>>,
    /// The data of each certificate Secret that is there, or `None` if it could not be fetched.
    pub key_pairs: BTreeMap<Key, Option<KeyPair>>,
    /// For a certificate Secret, the bundle in which the API server says that it has that CA.
    pub trusted: BTreeMap<Key, Vec<u8>>,
    /// The server at the cluster's endpoint has a certificate that the CA in the Secret did not sign.
    pub has_another_authority: bool,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Node {
    metadata: ObjectMeta,
    #[serde(default)]
    spec: NodeSpec,
}

#[derive(Debug, Clone, Default, Deserialize)]
struct NodeSpec {
    #[serde(rename = "providerID")]
    provider_id: Option<String>,
}

impl Node {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn provider_id(&self) -> Option<&str> {
        self.spec.provider_id.as_deref().filter(|id| !id.is_empty())
    }

    pub fn is_control_plane(&self) -> bool {
        self.metadata.labels.as_ref().is_some_and(|labels| labels.contains_key("node-role.kubernetes.io/control-plane"))
    }

    /// The Machine that Cluster API paired it with.
    pub fn machine(&self) -> Option<&str> {
        self.annotation(MACHINE_ANNOTATION)
    }

    /// The MachinePool that it belongs to.
    pub fn pool(&self) -> Option<&str> {
        let [kind, name] = OWNER_ANNOTATIONS.map(|key| self.annotation(key));
        name.filter(|_| kind == Some("MachinePool"))
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotations.as_ref()?.get(key).map(String::as_str)
    }
}
