//! Visits a workload cluster: its Nodes, and the CAs that it trusts.
//!
//! A kubeconfig in a Secret is someone else's data, and secret. Only its inline credentials
//! are used, and no error quotes any of it.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard::internal::providers::Content;

use futures::future::join_all;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::config::{AuthInfo, Kubeconfig};
use kube::{Api, Config};
use serde_json::json;

use super::client::{Client, NotAList, path_segment, status_of};
use super::management::Management;
use super::{config, credentials, tls};
use crate::graph::cluster::Cluster;
use crate::graph::workload::{Node, Unreachable, Workload};
use crate::graph::{Graph, Key, Resource};
use crate::pki::{Flaw, KeyPair};

const TIMEOUT: Duration = Duration::from_secs(3);
/// Ten times the Nodes that Kubernetes supports.
pub(super) const MAX_PAGES: usize = 100;
/// The ConfigMap in which the API server publishes the CAs of its clients and of its front proxy,
/// and its keys.
pub(super) const AUTHENTICATION: &str = "extension-apiserver-authentication";
pub(super) const CLIENT_CA: &str = "client-ca-file";
pub(super) const FRONT_PROXY_CA: &str = "requestheader-client-ca-file";

/// The user's own kubeconfig for one workload cluster, plugins and proxies included.
pub struct WorkloadKubeconfig(pub(super) Config);

impl WorkloadKubeconfig {
    pub async fn read(file: &Path) -> Result<Self> {
        let read = async { config::resolve(config::read(file)?, None).await };
        read.await
            .map(WorkloadKubeconfig)
            .with_context(|| format!("cannot use {}", file.display()))
    }
}

impl Management {
    pub async fn visit(
        &self,
        graph: &Graph,
        cluster: &Cluster<'_>,
        given_kubeconfig: Option<&WorkloadKubeconfig>,
    ) -> Workload {
        let mut workload = Workload::default();
        workload.access.secrets = self.credentials(graph, cluster).await;
        if cluster.has_stopped_control_plane() {
            workload.key_pairs = self.key_pairs(graph, cluster).await;
        }
        if let Some(WorkloadKubeconfig(config)) = given_kubeconfig {
            self.look(cluster, Ok(config.clone()), &mut workload).await;
            return workload;
        }
        self.find_a_way_in(graph, cluster, &mut workload).await;
        workload
    }

    /// A way in that the cluster's own Secrets give.
    pub async fn own_kubeconfig(
        &self,
        graph: &Graph,
        cluster: &Cluster<'_>,
    ) -> Result<WorkloadKubeconfig, Unreachable> {
        let mut workload = Workload {
            key_pairs: self.key_pairs(graph, cluster).await,
            ..Workload::default()
        };
        let found = self.find_a_way_in(graph, cluster, &mut workload).await;
        let cause = workload.nodes.and_then(Result::err);
        found
            .map(WorkloadKubeconfig)
            .ok_or(cause.unwrap_or(Unreachable::NoWayIn))
    }

    /// Tries the stored kubeconfig, and one that the CA issues, in case the stored one has expired.
    async fn find_a_way_in(
        &self,
        graph: &Graph,
        cluster: &Cluster<'_>,
        workload: &mut Workload,
    ) -> Option<Config> {
        let stored = match graph.get(&cluster.secret("kubeconfig")) {
            Some(secret) => Some(self.stored_kubeconfig(&secret.key).await),
            None => None,
        };
        // A kubeconfig that leads elsewhere may be another cluster's, so then the endpoint comes
        // first.
        let endpoint = endpoint_url(cluster);
        let leads_there = |stored: &Result<Config, Unreachable>| {
            stored
                .as_ref()
                .is_ok_and(|config| is_same_server(config, endpoint.as_deref()))
        };
        let (first, last) = if stored.as_ref().is_some_and(leads_there) {
            (stored, None)
        } else {
            (None, stored)
        };
        if let Some(stored) = first
            && let Some(config) = self.look(cluster, stored, workload).await
        {
            return Some(config);
        }
        if let Some(issued) = issued_kubeconfig(cluster, endpoint, workload) {
            let reached = self.look(cluster, resolved(issued).await, workload).await;
            workload.has_another_authority =
                matches!(workload.nodes, Some(Err(Unreachable::AnotherAuthority)));
            if reached.is_some() || workload.has_another_authority {
                return reached;
            }
        }
        self.look(cluster, last?, workload).await
    }

    /// The data of each certificate Secret that is there.
    async fn key_pairs(
        &self,
        graph: &Graph,
        cluster: &Cluster<'_>,
    ) -> BTreeMap<Key, Result<KeyPair, Flaw>> {
        let fetch = async |(secret, content): (&Resource, Content)| {
            let pair = match self.secret(&secret.key).await {
                Ok(data) => KeyPair::from_secret(&data, content),
                Err(_) => Err(Flaw::NotFetched),
            };
            (secret.key.clone(), pair)
        };
        join_all(cluster.certificate_secrets(graph).into_iter().map(fetch))
            .await
            .into_iter()
            .collect()
    }

    /// Tries one kubeconfig, and returns it if the Nodes could be listed with it.
    async fn look(
        &self,
        cluster: &Cluster<'_>,
        config: Result<Config, Unreachable>,
        workload: &mut Workload,
    ) -> Option<Config> {
        let look = async {
            let timeout = self.request_timeout.unwrap_or(TIMEOUT);
            let client = Client::new(config.clone()?, timeout, MAX_PAGES)
                .map_err(|_| Unreachable::UnusableCredentials)?;
            let nodes = list_nodes(&client).await?;
            if !workload.key_pairs.is_empty() {
                workload.trusted = trusted_authorities(&client, cluster)
                    .await
                    .into_iter()
                    .collect();
            }
            workload.access.workload_copy = credentials::workload_copy(&client, cluster).await;
            if !cluster.is_running() {
                workload.own_cluster = own_cluster(&client, cluster.key()).await;
            }
            Ok(nodes)
        };
        let nodes = look.await;
        workload.nodes.insert(nodes).as_ref().ok()?;
        config.ok()
    }

    async fn stored_kubeconfig(&self, secret: &Key) -> Result<Config, Unreachable> {
        let secret = self
            .secret(secret)
            .await
            .map_err(|_| Unreachable::SecretNotFetched)?;
        let value = secret.get("value").map_err(|_| Unreachable::NoKubeconfig)?;
        let text = capi_guard_manifests::decode(value).map_err(|_| Unreachable::NoKubeconfig)?;
        let kubeconfig = Kubeconfig::from_yaml(&text)
            .ok()
            .and_then(|parsed| config::without_empty_strings(parsed).ok());
        resolved(inline_parts(kubeconfig.ok_or(Unreachable::NoKubeconfig)?)?).await
    }
}

async fn resolved(kubeconfig: Kubeconfig) -> Result<Config, Unreachable> {
    config::resolve(kubeconfig, None)
        .await
        .map_err(|_| Unreachable::NoKubeconfig)
}

fn endpoint_url(cluster: &Cluster<'_>) -> Option<String> {
    let (host, port) = cluster.endpoint()?;
    let is_host = host
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte));
    let host = if host.contains(':') {
        format!("[{host}]")
    } else {
        host
    };
    is_host.then(|| format!("https://{host}:{}", port.unwrap_or(6443)))
}

fn is_same_server(config: &Config, endpoint: Option<&str>) -> bool {
    let server = &config.cluster_url;
    endpoint
        == Some(&format!(
            "https://{}:{}",
            server.host().unwrap_or_default(),
            server.port_u16().unwrap_or(443)
        ))
}

/// A kubeconfig for the cluster's endpoint, with a short-lived certificate that exists only in
/// memory.
fn issued_kubeconfig(
    cluster: &Cluster<'_>,
    endpoint: Option<String>,
    workload: &Workload,
) -> Option<Kubeconfig> {
    let pair = |key: &Key| workload.key_pairs.get(key)?.as_ref().ok();
    let server = endpoint?;
    let authority = pair(&cluster.secret("ca"))?;
    let client = pair(&cluster.client_authority())?.issue_client()?;
    let encoded = |pem: &[u8]| BASE64_STANDARD.encode(pem);
    let kubeconfig = json!({
        "clusters": [{
            "name": "a",
            "cluster": {
                "server": server,
                "certificate-authority-data": encoded(&authority.certificate),
            },
        }],
        "users": [{
            "name": "a",
            "user": {
                "client-certificate-data": encoded(&client.certificate),
                "client-key-data": encoded(&client.key?),
            },
        }],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "current-context": "a",
    });
    serde_json::from_value(kubeconfig).ok()
}

/// Rebuilds a kubeconfig from the fields that can neither run a program nor read a file.
fn inline_parts(mut kubeconfig: Kubeconfig) -> Result<Kubeconfig, Unreachable> {
    let mut needs_more = false;
    for cluster in kubeconfig
        .clusters
        .iter_mut()
        .filter_map(|named| named.cluster.as_mut())
    {
        needs_more |= cluster.certificate_authority.take().is_some()
            && cluster.certificate_authority_data.is_none();
        cluster.proxy_url = None;
    }
    for user in kubeconfig
        .auth_infos
        .iter_mut()
        .filter_map(|named| named.auth_info.as_mut())
    {
        let AuthInfo {
            token,
            client_certificate_data,
            client_key_data,
            ..
        } = std::mem::take(user);
        needs_more |= token.is_none() && client_key_data.is_none();
        *user = AuthInfo {
            token,
            client_certificate_data,
            client_key_data,
            ..AuthInfo::default()
        };
    }
    if needs_more {
        return Err(Unreachable::NeedsPluginOrFile);
    }
    Ok(kubeconfig)
}

pub(super) async fn list_nodes(client: &Client) -> Result<Vec<Node>, Unreachable> {
    let request = |parameters| kube::core::Request::new("/api/v1/nodes").list(&parameters);
    let nodes = client
        .list(request, |node| {
            Ok(serde_json::from_str(node).map_err(|_| NotAList)?)
        })
        .await;
    nodes.map_err(|error| match status_of(&error) {
        Some(401 | 403) => Unreachable::CredentialsRefused,
        _ if tls::is_unknown_authority(&error) => Unreachable::AnotherAuthority,
        _ if error.is::<NotAList>() => Unreachable::NoListOfNodes,
        _ => Unreachable::NoAnswer,
    })
}

/// Cluster API's version there need not be the one here.
async fn own_cluster(client: &Client, key: &Key) -> Option<Resource> {
    for version in ["v1beta2", "v1beta1"] {
        let path = format!(
            "/apis/{}/{version}/namespaces/{}/clusters/{}",
            key.group,
            path_segment(&key.namespace),
            path_segment(&key.name)
        );
        let request = http::Request::get(path).body(Vec::new()).ok()?;
        if let Ok(text) = client.send(request).await {
            return Resource::parse(text).ok();
        }
    }
    None
}

/// A ConfigMap's data, which is empty if that cannot be read.
pub(super) async fn config_map(
    client: &Client,
    namespace: &str,
    name: &str,
) -> BTreeMap<String, String> {
    let get = async |kube| {
        Api::<ConfigMap>::namespaced(kube, namespace)
            .get(name)
            .await
    };
    client
        .call(get)
        .await
        .ok()
        .and_then(|found| found.data)
        .unwrap_or_default()
}

async fn trusted_authorities(client: &Client, cluster: &Cluster<'_>) -> Vec<(Key, Vec<u8>)> {
    let mut published = config_map(client, "kube-system", AUTHENTICATION).await;
    let bundles = [
        (cluster.client_authority(), CLIENT_CA),
        (cluster.secret("proxy"), FRONT_PROXY_CA),
    ];
    bundles
        .into_iter()
        .filter_map(|(secret, key)| Some((secret, published.remove(key)?.into_bytes())))
        .collect()
}
