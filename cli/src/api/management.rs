//! The management cluster's objects.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use capi_guard::internal::contract::kinds::CLUSTER;
use capi_guard::internal::kubernetes::{Edit, NAMESPACE};
use k8s_openapi::api::core::v1::Secret;
use kube::Discovery;
use kube::api::{DeleteParams, GetParams, ListParams, Patch, PatchParams, Preconditions};
use serde_json::Value;
use tokio::sync::Semaphore;

use super::client::{Client, path_segment, status_of};
use super::discovery::{Served, ServedKinds};
use super::{CONCURRENCY, config};
use crate::arguments::Connection;
use crate::graph::fields::{Writer, is_half_imported, owned_by_topology};
use crate::graph::selection::Wanted;
use crate::graph::{Key, Listing, Resource};
use crate::secret_data::SecretData;
use crate::steps::change::Write;

/// Flux removes the fields of any manager whose name starts with `kubectl`.
pub(super) const FIELD_MANAGER: &str = "capi-guard";

/// A connection to the management cluster, with the kinds that it serves.
pub struct Management {
    pub(super) client: Client,
    /// The timeout that the user has asked for, which then counts for workload clusters too.
    pub(super) request_timeout: Option<Duration>,
    /// The namespace that was asked for, or the context's.
    pub(super) namespace: String,
    /// `None` for all namespaces.
    pub scope: Option<String>,
    pub(super) served: ServedKinds,
    /// Workload clusters are visited all at once, but their Secrets need not each cost a new
    /// connection.
    secret_readers: Semaphore,
}

impl Management {
    pub async fn connect(connection: &Connection) -> Result<Self> {
        let config = config::for_management_cluster(connection)
            .await
            .context("cannot load a kubeconfig")?;
        let namespace = connection
            .namespace
            .clone()
            .unwrap_or_else(|| config.default_namespace.clone());
        let is_name = !namespace.is_empty()
            && namespace
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        ensure!(is_name, "{namespace:?} is not a namespace's name");
        let server = config.cluster_url.to_string();
        let request_timeout = connection.request_timeout;
        let client = Client::new(
            config,
            request_timeout.unwrap_or(Duration::from_secs(60)),
            usize::MAX,
        )?;
        let discovery = client
            .call(async |kube| Discovery::new(kube).run_aggregated().await)
            .await;
        let served = ServedKinds::from_discovery(
            &discovery.with_context(|| format!("cannot use {server}"))?,
        );
        ensure!(
            served.get(CLUSTER).is_some(),
            "cannot use {server}: it does not serve Cluster API; is this the management cluster?"
        );
        let scope = (!connection.all_namespaces).then(|| namespace.clone());
        Ok(Management {
            client,
            request_timeout,
            namespace,
            scope,
            served,
            secret_readers: Semaphore::new(CONCURRENCY),
        })
    }

    pub(super) fn requests_for(&self, key: &Key) -> Result<(&Served, kube::core::Request)> {
        let served = self
            .served
            .get(key.kind())
            .with_context(|| format!("{} is not served", key.kind))?;
        Ok((served, served.requests(&key.namespace)))
    }

    /// The list to find an object in: of its own namespace, unless all were asked for.
    pub fn listing_of(&self, key: &Key) -> Listing {
        let is_namespaced = self
            .served
            .get(key.kind())
            .is_none_or(|served| served.is_namespaced);
        Key::new(
            key.kind(),
            if is_namespaced && self.scope.is_some() {
                &key.namespace
            } else {
                ""
            },
            "",
        )
    }

    /// The API server itself reads a label selector, so that it means what it does to kubectl.
    pub async fn wanted(&self, names: &[String], selector: Option<&str>) -> Result<Wanted> {
        let Some(selector) = selector else {
            return Ok(if names.is_empty() {
                Wanted::Everything
            } else {
                Wanted::Named(names.to_vec())
            });
        };
        let clusters = Key::new(CLUSTER, self.scope.as_deref().unwrap_or(""), "");
        let keys = self
            .keys_with_labels(&clusters, selector)
            .await
            .context("cannot select Clusters")?;
        Ok(Wanted::Exactly(keys.into_iter().collect()))
    }

    pub(super) async fn keys_with_labels(
        &self,
        listing: &Listing,
        selector: &str,
    ) -> Result<Vec<Key>> {
        let (served, requests) = self.requests_for(listing)?;
        self.client
            .list(
                |parameters| requests.list_metadata(&parameters.labels(selector)),
                |item| Ok(read(item, served)?.key),
            )
            .await
    }

    /// Of kinds that are not Cluster API's, Secrets among them, only the metadata is asked for.
    pub async fn list(&self, listing: &Listing) -> Result<Vec<Resource>> {
        let (served, requests) = self.requests_for(listing)?;
        let own_namespace = if listing.kind() == NAMESPACE {
            self.scope.as_ref()
        } else {
            None
        };
        let request = |parameters: ListParams| match own_namespace {
            Some(name) => {
                requests.list_metadata(&parameters.fields(&format!("metadata.name={name}")))
            }
            None if listing.kind().is_guarded() => requests.list(&parameters),
            None => requests.list_metadata(&parameters),
        };
        match (
            self.client.list(request, |item| read(item, served)).await,
            own_namespace,
        ) {
            // A role that is bound in a namespace may get that Namespace, but not list it.
            (Err(error), Some(name)) if status_of(&error) == Some(403) => Ok(Vec::from_iter(
                self.get(&Key::new(NAMESPACE, "", name)).await?,
            )),
            (listed, _) => listed,
        }
    }

    /// `None` if it is gone.
    pub async fn get(&self, key: &Key) -> Result<Option<Resource>> {
        self.get_in_version(key, None).await
    }

    pub(super) async fn get_in_version(
        &self,
        key: &Key,
        api_version: Option<&str>,
    ) -> Result<Option<Resource>> {
        let usual = self.requests_for(key)?.0;
        let served = &usual.in_version(api_version.unwrap_or(&usual.resource.api_version));
        let requests = served.requests(&key.namespace);
        let name = path_segment(&key.name);
        let parameters = GetParams::default();
        let request = if key.kind().is_guarded() {
            requests.get(&name, &parameters)
        } else {
            requests.get_metadata(&name, &parameters)
        };
        match self.client.send(request?).await {
            Err(error) if status_of(&error) == Some(404) => Ok(None),
            answer => read(&answer?, served).map(Some),
        }
    }

    /// The object as it is afterwards, or `None` if it is gone.
    pub(super) async fn write(
        &self,
        resource: &Resource,
        write: &Write,
    ) -> Result<Option<Resource>> {
        let (served, requests) = self.requests_for(&resource.key)?;
        let name = path_segment(&resource.key.name);
        let parameters = PatchParams {
            field_manager: Some(FIELD_MANAGER.to_owned()),
            ..PatchParams::default()
        };
        let request = match write {
            Write::Patch(patch) if resource.kind().is_guarded() => {
                requests.patch(&name, &parameters, &Patch::Merge(patch))
            }
            Write::Patch(patch) => {
                requests.patch_metadata(&name, &parameters, &Patch::Merge(patch))
            }
            Write::PatchStatus(patch) => {
                requests.patch_subresource("status", &name, &parameters, &Patch::Merge(patch))
            }
            Write::Delete => {
                let version = Preconditions {
                    uid: None,
                    resource_version: resource.metadata().resource_version.clone(),
                };
                self.client
                    .send(
                        requests
                            .delete(&name, &DeleteParams::background().preconditions(version))?,
                    )
                    .await?;
                return self.get(&resource.key).await;
            }
        };
        read(&self.client.send(request?).await?, served).map(Some)
    }

    /// The data of a Secret.
    pub async fn secret(&self, key: &Key) -> Result<SecretData> {
        let _turn = self.secret_readers.acquire().await?;
        let request = self
            .requests_for(key)?
            .1
            .get(&path_segment(&key.name), &GetParams::default())?;
        // serde's own error could quote the data.
        serde_json::from_str::<Secret>(&self.client.send(request).await?)
            .ok()
            .map(SecretData::from_secret)
            .context("the answer is not a Secret")
    }
}

/// Reads an object that the API server has sent. The items of a list do not always say their kind.
pub(super) fn read(text: &str, served: &Served) -> Result<Resource> {
    without_managed_fields(&read_whole(text, served)?)
}

pub(super) fn read_whole(text: &str, Served { resource, .. }: &Served) -> Result<Resource> {
    let kind = [
        Edit::set_text(&["apiVersion"], &resource.api_version),
        Edit::set_text(&["kind"], &resource.kind),
    ];
    let mut whole = Resource::parse_and_edit(text, &kind)?;
    whole.is_half_imported = is_half_imported(whole.object().peek(&["metadata"]));
    Ok(whole)
}

pub(super) fn read_value(object: Value) -> Result<Resource> {
    without_managed_fields(&Resource::from_value(object)?)
}

/// Managed fields are most of an object, so what is needed of them is read once.
fn without_managed_fields(stored: &Resource) -> Result<Resource> {
    let metadata = stored.object().peek(&["metadata"]);
    let mut resource = stored.edited_to_keep(&[Edit::remove(&["metadata", "managedFields"])])?;
    resource.owned_by_topology = owned_by_topology(metadata);
    if stored.replicas().is_some() {
        resource.replicas_writer = Writer::from_managed_fields(metadata);
    }
    Ok(resource)
}
