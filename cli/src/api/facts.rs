//! Reads all that `adopt` needs of a workload cluster.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, anyhow};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard_manifests::read_values;
use serde_json::Value;

use super::client::Client;
use super::credentials::workload_copy;
use super::management::Management;
use super::workload::{
    AUTHENTICATION, CLIENT_CA, FRONT_PROXY_CA, MAX_PAGES, WorkloadKubeconfig, config_map,
    list_nodes,
};
use crate::graph::Graph;
use crate::graph::cluster::Cluster;
use crate::graph::credentials::Access;
use crate::graph::workload::WorkloadFacts;
use crate::pki::public_keys;

impl Management {
    fn workload_client(&self, WorkloadKubeconfig(config): &WorkloadKubeconfig) -> Result<Client> {
        let timeout = self.request_timeout.unwrap_or(Duration::from_secs(60));
        Client::new(config.clone(), timeout, MAX_PAGES)
    }

    pub async fn access(
        &self,
        graph: &Graph,
        cluster: &Cluster<'_>,
        kubeconfig: &WorkloadKubeconfig,
    ) -> Result<Access> {
        Ok(Access {
            secrets: self.credentials(graph, cluster).await,
            workload_copy: workload_copy(&self.workload_client(kubeconfig)?, cluster).await,
        })
    }

    /// Only the Nodes have to be readable. What else is missing stays empty.
    pub async fn workload_facts(&self, kubeconfig: &WorkloadKubeconfig) -> Result<WorkloadFacts> {
        let client = self.workload_client(kubeconfig)?;
        let nodes = list_nodes(&client)
            .await
            .map_err(|cause| anyhow!("cannot list the Nodes: {cause}"))?;
        let published = config_map(&client, "kube-system", AUTHENTICATION).await;
        let kubeadm = document(
            &config_map(&client, "kube-system", "kubeadm-config").await,
            "ClusterConfiguration",
        );
        let for_joining = document(
            &config_map(&client, "kube-public", "cluster-info").await,
            "kubeconfig",
        );
        let for_joining = &for_joining["clusters"][0]["cluster"];

        let keys_in = |key| {
            published
                .get(key)
                .map_or_else(Vec::new, |pem: &String| public_keys(pem.as_bytes()))
        };
        let signer = for_joining["certificate-authority-data"]
            .as_str()
            .and_then(|text| BASE64_STANDARD.decode(text).ok());
        // The API server may trust further CAs for its clients, so the one that Nodes are given
        // comes first.
        let authorities = signer
            .map(|pem| public_keys(&pem))
            .filter(|keys| !keys.is_empty())
            .unwrap_or_else(|| keys_in(CLIENT_CA));
        let addresses = [&kubeadm["controlPlaneEndpoint"], &for_joining["server"]];
        Ok(WorkloadFacts {
            nodes,
            endpoint: addresses
                .into_iter()
                .find_map(|address| host_and_port(address.as_str()?)),
            authorities,
            front_proxy_authorities: keys_in(FRONT_PROXY_CA),
            token_key_ids: token_key_ids(&client).await.unwrap_or_default(),
        })
    }
}

fn document(data: &BTreeMap<String, String>, key: &str) -> Value {
    data.get(key)
        .and_then(|text| read_values(text.as_bytes()).ok()?.pop())
        .unwrap_or_default()
}

fn host_and_port(address: &str) -> Option<(String, Option<u16>)> {
    let url: http::Uri = address.parse().ok()?;
    let port = url.port_u16().or(url.scheme().map(|_| 443));
    Some((url.host()?.trim_matches(['[', ']']).to_owned(), port))
}

async fn token_key_ids(client: &Client) -> Option<Vec<String>> {
    let answer = client
        .send(
            http::Request::get("/openid/v1/jwks")
                .body(Vec::new())
                .ok()?,
        )
        .await
        .ok()?;
    let set: Value = serde_json::from_str(&answer).ok()?;
    Some(
        set["keys"]
            .as_array()?
            .iter()
            .filter_map(|key| Some(key["kid"].as_str()?.to_owned()))
            .collect(),
    )
}
