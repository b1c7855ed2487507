//! The management cluster's objects.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use capi_guard::internal::contract::kinds::CLUSTER;
use capi_guard::internal::kubernetes::{Edit, Json, NAMESPACE};
use k8s_openapi::api::core::v1::Secret;
use kube::Discovery;
use kube::api::{GetParams, Patch, PatchParams};
use serde_json::Value;
use tokio::sync::Semaphore;

use super::client::{Client, Request, path_segment, status_of};
use super::discovery::{Served, ServedKinds};
use super::{CONCURRENCY, config};
use crate::arguments::Connection;
use crate::graph::{Key, Listing, Resource};

/// Flux removes the fields of any manager whose name starts with `kubectl`.
const FIELD_MANAGER: &str = "capi-guard";

pub struct Management {
    client: Client,
    /// `None` for all namespaces.
    pub(super) scope: Option<String>,
    pub(super) served: ServedKinds,
    /// Workload clusters are visited all at once, but their Secrets need not each cost a new connection.
    secret_readers: Semaphore,
}

impl Management {
    pub async fn connect(connection: &Connection) -> Result<Self> {
        let mut config = config::load(connection).await.context("cannot load a kubeconfig")?;
        config.connect_timeout = Some(Duration::from_secs(10));
        let namespace = connection.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        let is_name =
            !namespace.is_empty() && namespace.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        ensure!(is_name, "{namespace:?} is not a namespace's name");
        let server = config.cluster_url.to_string();
        let client = Client { kube: config.try_into()?, timeout: Duration::from_secs(60), max_pages: usize::MAX };
        let discovery = client.call(async |kube| Discovery::new(kube).run_aggregated().await).await;
        let served = ServedKinds::of(&discovery.with_context(|| format!("cannot use {server}"))?);
        ensure!(
            served.get(CLUSTER).is_some(),
            "cannot use {server}: it does not serve Cluster API; is this the management cluster?"
        );
        let scope = (!connection.all_namespaces).then_some(namespace);
        Ok(Management { client, scope, served, secret_readers: Semaphore::new(CONCURRENCY) })
    }

    fn requests_for(&self, key: &Key) -> Result<(&Served, kube::core::Request)> {
        let served = self.served.get(key.kind()).with_context(|| format!("{} is not served", key.kind))?;
        Ok((served, served.requests(&key.namespace)))
    }

    /// The list to find an object in: of its own namespace, unless all were asked for.
    pub fn listing_of(&self, key: &Key) -> Listing {
        let is_namespaced = self.served.get(key.kind()).is_none_or(|served| served.is_namespaced);
        Key::new(key.kind(), if is_namespaced && self.scope.is_some() { &key.namespace } else { "" }, "")
    }

    /// Of kinds that are not Cluster API's, Secrets among them, only the metadata is asked for.
    pub async fn list(&self, listing: &Listing) -> Result<Vec<Resource>> {
        let (served, requests) = self.requests_for(listing)?;
        let request = |mut parameters: kube::api::ListParams| {
            if let Some(name) = self.scope.as_ref().filter(|_| listing.kind() == NAMESPACE) {
                parameters = parameters.fields(&format!("metadata.name={name}"));
            }
            if listing.kind().is_guarded() { requests.list(&parameters) } else { requests.list_metadata(&parameters) }
        };
        self.client.list(request, |item| read(item, served)).await
    }

    /// `None` if it is gone.
    pub async fn get(&self, key: &Key) -> Result<Option<Resource>> {
        let (served, requests) = self.requests_for(key)?;
        let (name, parameters) = (path_segment(&key.name), GetParams::default());
        let request = if key.kind().is_guarded() {
            requests.get(&name, &parameters)
        } else {
            requests.get_metadata(&name, &parameters)
        };
        self.resource_from(request?, served).await
    }

    /// The object as it was stored, or `None` if it is gone.
    pub async fn patch(&self, key: &Key, patch: &Value) -> Result<Option<Resource>> {
        let (served, requests) = self.requests_for(key)?;
        let parameters = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
        self.resource_from(requests.patch(&path_segment(&key.name), &parameters, &Patch::Merge(patch))?, served).await
    }

    /// With its data.
    pub(super) async fn secret(&self, key: &Key) -> Result<Secret> {
        let _turn = self.secret_readers.acquire().await?;
        let request = self.requests_for(key)?.1.get(&path_segment(&key.name), &GetParams::default())?;
        // serde's own error could quote the data.
        serde_json::from_str(&self.client.send(request).await?).ok().context("the answer is not a Secret")
    }

    async fn resource_from(&self, request: Request, served: &Served) -> Result<Option<Resource>> {
        match self.client.send(request).await {
            Ok(body) => read(&body, served).map(Some),
            Err(error) if status_of(&error) == Some(404) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// A list of metadata does not say each item's kind. Managed fields are most of an object, and nothing reads them.
fn read(text: &str, Served { resource, .. }: &Served) -> Result<Resource> {
    let mut json = Json::parse(text.as_bytes())?;
    json.apply(&Edit::set_text(&["apiVersion"], &resource.api_version));
    json.apply(&Edit::set_text(&["kind"], &resource.kind));
    json.apply(&Edit::remove(&["metadata", "managedFields"]));
    Ok(Resource::parse(serde_json::to_string(&json.view())?)?)
}
