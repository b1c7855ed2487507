//! Fetches the Secrets through which a cluster's provider gets into its cloud.

use std::collections::BTreeMap;

use capi_guard::internal::kubernetes::SECRET;
use futures::future::join_all;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;

use super::client::{Client, path_segment, status_of};
use super::management::{Management, read};
use crate::graph::cluster::Cluster;
use crate::graph::credentials::{self, Lookup, Needed};
use crate::graph::{Graph, Key};
use crate::secret_data::SecretData;

impl Management {
    pub async fn credentials(&self, graph: &Graph, cluster: &Cluster<'_>) -> BTreeMap<Key, Lookup> {
        let mut needed = credentials::needed(graph, cluster);
        needed.retain(|needed| needed.key.kind() == SECRET);
        let look_up = async |needed: &Needed<'_>| (needed.key.clone(), self.look_up(needed).await);
        join_all(needed.iter().map(look_up))
            .await
            .into_iter()
            .collect()
    }

    /// The Secrets that belong with a provider's controller and are not in its usual namespace, each
    /// with where it is.
    pub async fn relocated_credentials(&self, graph: &Graph) -> BTreeMap<Key, Key> {
        let mut usual = BTreeMap::new();
        for resource in graph.guarded() {
            for needed in credentials::named_in(resource, resource) {
                if needed.is_with_the_controller {
                    usual.insert(needed.key.clone(), needed);
                }
            }
        }
        let mut relocated = BTreeMap::new();
        for (key, needed) in usual {
            if let Lookup::Elsewhere(namespace) = self.look_up(&needed).await {
                let actual = Key::new(SECRET, &namespace, &key.name);
                relocated.insert(key, actual);
            }
        }
        relocated
    }

    async fn look_up(&self, needed: &Needed<'_>) -> Lookup {
        match self.secret(&needed.key).await {
            Ok(data) => Lookup::Found(data),
            Err(error) if status_of(&error) != Some(404) => Lookup::Unreadable,
            Err(_) if needed.is_with_the_controller => self.search(&needed.key.name).await,
            Err(_) => Lookup::Missing,
        }
    }

    /// Looks for a Secret of this name in every namespace.
    async fn search(&self, name: &str) -> Lookup {
        let Ok((served, requests)) = self.requests_for(&Key::new(SECRET, "", "")) else {
            return Lookup::Unreadable;
        };
        let selector = format!("metadata.name={name}");
        let namesakes = self.client.list(
            |parameters| requests.list_metadata(&parameters.fields(&selector)),
            |item| Ok(read(item, served)?.key.namespace),
        );
        match namesakes.await {
            Ok(mut namespaces) => namespaces.pop().map_or(Lookup::Missing, Lookup::Elsewhere),
            Err(_) => Lookup::Unreadable,
        }
    }
}

/// The record that the provider keeps in the workload cluster, if it keeps one and it can be read.
pub(super) async fn workload_copy(client: &Client, cluster: &Cluster<'_>) -> Option<SecretData> {
    for name in credentials::workload_copy(cluster)?.names {
        let name = path_segment(&name);
        let get = async |kube| {
            Api::<Secret>::namespaced(kube, "kube-system")
                .get(&name)
                .await
        };
        if let Ok(secret) = client.call(get).await {
            return Some(SecretData::from_secret(secret));
        }
    }
    None
}
