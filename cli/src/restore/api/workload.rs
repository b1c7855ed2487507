//! A workload cluster's Nodes, through its kubeconfig Secret.
//!
//! That kubeconfig is someone else's data, and secret. Only its inline credentials are used,
//! and no error quotes any of it.

use std::time::Duration;

use k8s_openapi::api::core::v1::Secret;
use kube::api::{GetParams, ListParams};
use kube::config::{AuthInfo, KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde::Deserialize;

use super::{Management, PAGE_SIZE, Page, is_refusal, path_segment, send};
use crate::key::Key;
use crate::restore::checks::pairing::Node;
use crate::restore::record::Labels;

const TIMEOUT: Duration = Duration::from_secs(3);
/// Ten times the Nodes that Kubernetes supports, so that no server can page for ever.
const MAX_PAGES: usize = 100;

/// Completes "Nodes were not compared: …".
pub type Unreachable = &'static str;

const NO_KUBECONFIG: Unreachable = "its kubeconfig Secret holds no kubeconfig that can be read";

impl Management {
    pub async fn nodes(&self, secret: &Key) -> Result<Vec<Node>, Unreachable> {
        let text = self.kubeconfig(secret).await?;
        let kubeconfig = inline_parts(Kubeconfig::from_yaml(&text).map_err(|_| NO_KUBECONFIG)?)?;
        let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default())
            .await
            .map_err(|_| NO_KUBECONFIG)?;
        config.default_retry = false;
        list_nodes(&Client::try_from(config).map_err(|_| NO_KUBECONFIG)?).await
    }

    async fn kubeconfig(&self, secret: &Key) -> Result<String, Unreachable> {
        let fetch = async {
            let _turn = self.secret_readers.acquire().await?;
            let request = self.requests_for(secret)?.1.get(&path_segment(&secret.name), &GetParams::default())?;
            anyhow::Ok(serde_json::from_str::<Secret>(&send(&self.client, request).await?)?)
        };
        let secret = fetch.await.map_err(|_| "its kubeconfig Secret could not be fetched")?;
        let value = secret.data.and_then(|mut data| data.remove("value")).ok_or(NO_KUBECONFIG)?;
        capi_guard_manifests::decode(&value.0).map_err(|_| NO_KUBECONFIG)
    }
}

/// Rebuilds it from the fields that can neither run a program nor read a file.
fn inline_parts(mut kubeconfig: Kubeconfig) -> Result<Kubeconfig, Unreachable> {
    let mut needs_more = false;
    for cluster in kubeconfig.clusters.iter_mut().filter_map(|named| named.cluster.as_mut()) {
        needs_more |= cluster.certificate_authority.take().is_some() && cluster.certificate_authority_data.is_none();
        cluster.proxy_url = None;
    }
    for user in kubeconfig.auth_infos.iter_mut().filter_map(|named| named.auth_info.as_mut()) {
        let AuthInfo { token, client_certificate_data, client_key_data, .. } = std::mem::take(user);
        needs_more |= token.is_none() && client_key_data.is_none();
        *user = AuthInfo { token, client_certificate_data, client_key_data, ..AuthInfo::default() };
    }
    if needs_more {
        return Err("its kubeconfig needs a plugin or a local file, which is never used from a Secret");
    }
    Ok(kubeconfig)
}

#[derive(Deserialize)]
struct ListedNode {
    metadata: NodeMetadata,
    #[serde(default)]
    spec: NodeSpec,
}

#[derive(Deserialize)]
struct NodeMetadata {
    name: String,
    #[serde(default)]
    labels: Labels,
}

#[derive(Default, Deserialize)]
struct NodeSpec {
    #[serde(rename = "providerID")]
    provider_id: Option<String>,
}

async fn list_nodes(client: &Client) -> Result<Vec<Node>, Unreachable> {
    const NO_LIST: Unreachable = "the workload cluster did not answer with a list of Nodes";
    let (mut nodes, mut parameters) = (Vec::new(), ListParams::default().limit(PAGE_SIZE));
    for _ in 0..MAX_PAGES {
        let request = kube::core::Request::new("/api/v1/nodes").list(&parameters).map_err(|_| NO_LIST)?;
        let body = match tokio::time::timeout(TIMEOUT, send(client, request)).await {
            Ok(Ok(body)) => body,
            Ok(Err(error)) if is_refusal(&error, 401) || is_refusal(&error, 403) => {
                return Err("the workload cluster refused its kubeconfig");
            }
            _ => return Err("the workload cluster is unreachable"),
        };
        let page: Page<ListedNode> = serde_json::from_str(&body).map_err(|_| NO_LIST)?;
        nodes.extend(page.items.unwrap_or_default().into_iter().map(|ListedNode { metadata, spec }| Node {
            is_control_plane: metadata.labels.contains_key("node-role.kubernetes.io/control-plane"),
            name: metadata.name,
            provider_id: spec.provider_id.filter(|id| !id.is_empty()),
        }));
        parameters.continue_token = page.metadata.next();
        if parameters.continue_token.is_none() {
            return Ok(nodes);
        }
    }
    Err(NO_LIST)
}
