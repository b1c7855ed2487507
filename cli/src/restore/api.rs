//! The management cluster's API. Nothing here decides anything.

mod discovery;
mod load;
pub mod workload;

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use capi_guard::json::Json;
use capi_guard::kind::GroupKind;
use capi_guard::object::Object;
use kube::api::{GetParams, ListParams, Patch, PatchParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::Semaphore;

use super::inventory::{Listing, NAMESPACE};
use super::record::Record;
use crate::arguments::Connection;
use crate::key::Key;
use discovery::Resource;

/// Flux removes the fields of any manager whose name starts with `kubectl`.
const FIELD_MANAGER: &str = "capi-guard";
const PAGE_SIZE: u32 = 500;
/// Includes the client's own retries when it is throttled.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
pub const CONCURRENCY: usize = 16;

pub struct Management {
    client: Client,
    /// `None` for all namespaces.
    scope: Option<String>,
    resources: HashMap<(String, String), Resource>,
    /// Workload clusters are visited all at once, but their Secrets need not each cost a new connection.
    secret_readers: Semaphore,
}

/// The API server's answer to a request that it did not carry out.
#[derive(Debug)]
pub struct Refusal {
    pub code: u16,
    message: String,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

pub fn is_refusal(error: &anyhow::Error, code: u16) -> bool {
    error.downcast_ref::<Refusal>().is_some_and(|refusal| refusal.code == code)
}

impl Management {
    pub async fn connect(connection: &Connection) -> Result<Self> {
        let mut config = config(connection).await.context("cannot load a kubeconfig")?;
        config.connect_timeout = Some(Duration::from_secs(10));
        let namespace = connection.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        let is_name =
            !namespace.is_empty() && namespace.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        anyhow::ensure!(is_name, "{namespace:?} is not a namespace's name");
        let server = config.cluster_url.to_string();
        let scope = (!connection.all_namespaces).then_some(namespace);
        let mut management = Management {
            client: Client::try_from(config)?,
            scope,
            resources: HashMap::new(),
            secret_readers: Semaphore::new(CONCURRENCY),
        };
        management.discover_cluster_api().await.with_context(|| format!("cannot use {server}"))?;
        Ok(management)
    }

    fn resource(&self, kind: GroupKind<'_>) -> Option<&Resource> {
        self.resources.get(&(kind.group.to_owned(), kind.kind.to_owned()))
    }

    fn requests_for(&self, key: &Key) -> Result<(&Resource, kube::core::Request)> {
        let resource = self.resource(key.kind()).with_context(|| format!("{} is not served", key.kind))?;
        Ok((resource, kube::core::Request::new(resource.path(&key.namespace))))
    }

    /// The list to find an object in: of its own namespace, unless all were asked for.
    pub fn listing_of(&self, key: &Key) -> Listing {
        let is_namespaced = self.resource(key.kind()).is_none_or(|resource| resource.is_namespaced);
        Key::new(key.kind(), if is_namespaced && self.scope.is_some() { &key.namespace } else { "" }, "")
    }

    /// Of kinds that are not Cluster API's, Secrets among them, only the metadata is asked for.
    pub async fn list(&self, listing: &Listing) -> Result<Vec<Record>> {
        let (resource, requests) = self.requests_for(listing)?;
        let mut parameters = ListParams::default().limit(PAGE_SIZE);
        if let Some(name) = self.scope.as_ref().filter(|_| listing.kind() == NAMESPACE) {
            parameters = parameters.fields(&format!("metadata.name={name}"));
        }
        let mut records = Vec::new();
        loop {
            let request = if listing.kind().is_guarded() {
                requests.list(&parameters)
            } else {
                requests.list_metadata(&parameters)
            };
            let body = send(&self.client, request?).await?;
            let page: Page<&RawValue> = serde_json::from_str(&body).map_err(|_| anyhow!("the answer is not a list"))?;
            for item in page.items.unwrap_or_default() {
                records.push(read(item.get(), listing, resource)?);
            }
            parameters.continue_token = page.metadata.next();
            if parameters.continue_token.is_none() {
                return Ok(records);
            }
        }
    }

    /// `None` if it is gone.
    pub async fn get(&self, key: &Key) -> Result<Option<Record>> {
        let (resource, requests) = self.requests_for(key)?;
        let (name, parameters) = (path_segment(&key.name), GetParams::default());
        let request = if key.kind().is_guarded() {
            requests.get(&name, &parameters)
        } else {
            requests.get_metadata(&name, &parameters)
        };
        self.record_from(request?, key, resource).await
    }

    /// The object as it was stored; `None` if it is gone.
    pub async fn patch(&self, key: &Key, patch: &Value) -> Result<Option<Record>> {
        let (resource, requests) = self.requests_for(key)?;
        let parameters = PatchParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PatchParams::default() };
        self.record_from(requests.patch(&path_segment(&key.name), &parameters, &Patch::Merge(patch))?, key, resource)
            .await
    }

    async fn record_from(
        &self,
        request: http::Request<Vec<u8>>,
        key: &Key,
        resource: &Resource,
    ) -> Result<Option<Record>> {
        match send(&self.client, request).await {
            Ok(body) => read(&body, key, resource).map(Some),
            Err(error) if is_refusal(&error, 404) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

#[derive(Deserialize)]
struct Page<T> {
    metadata: PageMetadata,
    items: Option<Vec<T>>,
}

#[derive(Deserialize)]
struct PageMetadata {
    r#continue: Option<String>,
}

impl PageMetadata {
    fn next(self) -> Option<String> {
        self.r#continue.filter(|token| !token.is_empty())
    }
}

/// As kubectl: the flag, the files of `KUBECONFIG` that exist, the default file, a pod's own account.
async fn config(connection: &Connection) -> Result<Config> {
    let listed = std::env::var_os("KUBECONFIG").unwrap_or_default();
    let files: Vec<_> = std::env::split_paths(&listed).filter(|file| file.exists()).collect();
    let kubeconfig = match &connection.kubeconfig {
        Some(file) => Kubeconfig::read_from(file),
        None if files.is_empty() => match (Kubeconfig::read(), Config::incluster()) {
            (Err(_), Ok(in_a_pod)) if connection.context.is_none() => return Ok(in_a_pod),
            (read, _) => read,
        },
        None => files.iter().try_fold(Kubeconfig::default(), |merged, file| merged.merge(Kubeconfig::read_from(file)?)),
    };
    // The parser's own message would quote the file, credentials included.
    let kubeconfig = kubeconfig.map_err(|error| match error {
        kube::config::KubeconfigError::Parse(_) => anyhow!("the file is not a valid kubeconfig"),
        other => other.into(),
    })?;
    let options = KubeConfigOptions { context: connection.context.clone(), ..KubeConfigOptions::default() };
    Ok(Config::from_custom_kubeconfig(kubeconfig, &options).await?)
}

async fn send(client: &Client, request: http::Request<Vec<u8>>) -> Result<String> {
    match tokio::time::timeout(REQUEST_TIMEOUT, client.request_text(request)).await {
        Ok(Ok(body)) => Ok(body),
        Ok(Err(kube::Error::Api(status))) => Err(Refusal { code: status.code, message: status.message }.into()),
        Ok(Err(error)) => Err(error.into()),
        Err(_) => Err(anyhow!("no answer within {} s", REQUEST_TIMEOUT.as_secs())),
    }
}

fn read(json: &str, like: &Key, resource: &Resource) -> Result<Record> {
    Ok(Record::of(&Object::of_kind(like.kind(), Json::parse(json.as_bytes())?), &resource.api_version))
}

/// Names come from users' refs, and must not reach another path.
fn path_segment(name: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC.remove(b'-');
    percent_encoding::utf8_percent_encode(name, ESCAPED).to_string()
}
