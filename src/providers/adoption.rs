//! What a provider needs in order to find a server that runs already.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::kubernetes::View;

/// How a kind of infrastructure machine is made for a server that runs already.
pub struct Adoption {
    pub machine_kind: &'static str,
    /// An error says why no record can be made that leaves the server alone.
    pub adopt: fn(&Running<'_>) -> Result<Recipe, &'static str>,
    /// `None` where the provider finds nothing by the name of its infrastructure cluster.
    pub cluster_name: Option<ClusterName>,
    /// The field of a machine's spec that its Node repeats in the instance-type label.
    pub instance_type: Option<&'static str>,
}

/// How a kind of control plane is given Machines for Nodes that run already.
pub struct ControlPlaneAdoption {
    /// Where a host has the keys of each certificate Secret, given the control plane.
    pub pki_files: fn(View<'_>) -> Vec<PkiFiles>,
    /// The kind of its Machines' bootstrap configs.
    pub config_kind: &'static str,
    /// The spec of a config that it takes to be up to date, given its own spec and its minor
    /// version.
    pub joined_config: fn(&Value, Option<u64>) -> Value,
}

/// The files in which a control plane host has the two halves of a certificate Secret.
pub struct PkiFiles {
    /// The end of the Secret's name.
    pub purpose: &'static str,
    pub certificate: &'static str,
    pub key: Option<&'static str>,
}

/// How to find the name that an infrastructure cluster had.
pub struct ClusterName {
    /// Where a person can look it up.
    pub seen_in: &'static str,
    /// What comes before the name there, and is easily copied along with it.
    pub prefix: Option<&'static str>,
    /// Given the infrastructure cluster's spec and a Node's ID.
    pub infer: fn(&Value, &str) -> Option<String>,
}

/// A running server, and the manifests that describe it.
pub struct Running<'a> {
    pub provider_id: &'a str,
    /// The Node's name without its domain.
    pub host_name: &'a str,
    pub node_labels: &'a BTreeMap<String, String>,
    /// `None` if the Node does not tell.
    pub old_machine_name: Option<&'a str>,
    /// What its group asks for.
    pub failure_domain: Option<&'a str>,
    /// The API version of its machine template.
    pub api_version: &'a str,
    pub spec: &'a Value,
    pub cluster_spec: &'a Value,
    pub namespace: &'a str,
    pub bootstrap_secret: &'a str,
}

/// What differs from a copy of the template that has the ID and its Machine's name.
#[derive(Debug, Default, PartialEq)]
pub struct Recipe {
    pub name: Option<String>,
    pub failure_domain: Option<String>,
    /// The provider reads the Secret even for a server that exists. Elsewhere it is safer to have
    /// none.
    pub needs_bootstrap_secret: bool,
    /// The kind and spec of a second object of the same group, which has the Machine's name.
    pub companion: Option<(&'static str, Value)>,
    /// Why the provider may not find the server.
    pub doubt: Option<String>,
}

pub const REGION_LABEL: &str = "topology.kubernetes.io/region";
pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

impl Adoption {
    pub const fn new(
        machine_kind: &'static str,
        adopt: fn(&Running<'_>) -> Result<Recipe, &'static str>,
    ) -> Self {
        Adoption {
            machine_kind,
            adopt,
            cluster_name: None,
            instance_type: None,
        }
    }

    pub const fn with_cluster_name(self, name: ClusterName) -> Self {
        Adoption {
            cluster_name: Some(name),
            ..self
        }
    }

    pub const fn with_instance_type(self, field: &'static str) -> Self {
        Adoption {
            instance_type: Some(field),
            ..self
        }
    }
}

impl Running<'_> {
    /// The name that its infrastructure machine had, which the provider gave to the server and the
    /// server to its host. Before Cluster API v1.7 that name was generated from the template's, and
    /// was not the Machine's. `None` if the host's name looks like neither.
    pub fn server_name(&self) -> Option<String> {
        let is_servers_name = self.old_machine_name == Some(self.host_name)
            || without_random_suffix(self.host_name).is_some();
        is_servers_name.then(|| self.host_name.to_owned())
    }

    /// The name that an infrastructure machine gets where `server_name` cannot tell.
    pub fn assumed_name(&self) -> &str {
        self.old_machine_name.unwrap_or(self.host_name)
    }

    pub fn label(&self, key: &str) -> Option<String> {
        self.node_labels
            .get(key)
            .filter(|value| !value.is_empty())
            .cloned()
    }
}

/// A name without the five random characters with which Kubernetes ends a generated one.
pub fn without_random_suffix(name: &str) -> Option<&str> {
    const ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";
    let (stem, suffix) = name.rsplit_once('-')?;
    (suffix.len() == 5 && suffix.chars().all(|character| ALPHABET.contains(character)))
        .then_some(stem)
}
