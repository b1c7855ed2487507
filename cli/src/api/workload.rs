//! A workload cluster's Nodes, through its kubeconfig Secret.
//!
//! That kubeconfig is someone else's data, and secret. Only its inline credentials are used,
//! and no error quotes any of it.

use std::time::Duration;

use kube::Config;
use kube::config::{AuthInfo, KubeConfigOptions, Kubeconfig};

use super::client::{Client, NotAList, status_of};
use super::management::Management;
use crate::graph::Key;
use crate::graph::workload::{Node, Unreachable};

const TIMEOUT: Duration = Duration::from_secs(3);
/// Ten times the Nodes that Kubernetes supports, so that no server can page for ever.
const MAX_PAGES: usize = 100;

const NO_KUBECONFIG: Unreachable = "its kubeconfig Secret holds no kubeconfig that can be read";

impl Management {
    pub async fn nodes(&self, secret: &Key) -> Result<Vec<Node>, Unreachable> {
        let text = self.kubeconfig(secret).await?;
        let kubeconfig = inline_parts(Kubeconfig::from_yaml(&text).map_err(|_| NO_KUBECONFIG)?)?;
        let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default())
            .await
            .map_err(|_| NO_KUBECONFIG)?;
        config.default_retry = false;
        list_nodes(&Client {
            kube: config.try_into().map_err(|_| NO_KUBECONFIG)?,
            timeout: TIMEOUT,
            max_pages: MAX_PAGES,
        })
        .await
    }

    async fn kubeconfig(&self, secret: &Key) -> Result<String, Unreachable> {
        let secret = self.secret(secret).await.map_err(|_| "its kubeconfig Secret could not be fetched")?;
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

async fn list_nodes(client: &Client) -> Result<Vec<Node>, Unreachable> {
    let request = |parameters| kube::core::Request::new("/api/v1/nodes").list(&parameters);
    let nodes = client.list(request, |node| Ok(serde_json::from_str(node).map_err(|_| NotAList)?)).await;
    nodes.map_err(|error| match status_of(&error) {
        Some(401 | 403) => "the workload cluster refused its kubeconfig",
        _ if error.is::<NotAList>() => "the workload cluster did not answer with a list of Nodes",
        _ => "the workload cluster is unreachable",
    })
}
