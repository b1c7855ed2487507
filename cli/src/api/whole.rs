//! Reads objects whole, with their managed fields and with Secrets' data.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use futures::{StreamExt, stream};
use kube::api::GetParams;

use super::CONCURRENCY;
use super::client::{path_segment, status_of};
use super::discovery::Served;
use super::management::{Management, read_whole};
use crate::graph::{Key, Listing, Resource};

/// Up to this many objects of one list are asked for by name, which reads nobody else's Secrets.
const MOST_BY_NAME: usize = 32;

/// The outcome for some objects. Those that are in neither part are not there.
#[derive(Default)]
pub struct Fetched {
    pub found: BTreeMap<Key, Resource>,
    pub forbidden: BTreeSet<Key>,
}

/// `None` for the most stable version that is served.
type ApiVersion = Option<String>;

/// The objects that one request, or one paged list, is for.
struct Batch<'a> {
    served: Served,
    namespace: String,
    keys: BTreeSet<&'a Key>,
}

impl Management {
    pub async fn fetch(&self, keys: &BTreeSet<Key>) -> Result<Fetched> {
        self.fetch_in(keys.iter().map(|key| (key, None))).await
    }

    /// The objects that have these ones' names, each in the same API version.
    pub async fn fetch_namesakes<'a>(
        &self,
        resources: impl Iterator<Item = &'a Resource>,
    ) -> Result<Fetched> {
        let wanted = resources.map(|resource| (&resource.key, Some(resource.api_version())));
        self.fetch_in(wanted).await
    }

    async fn fetch_in<'a>(
        &self,
        wanted: impl Iterator<Item = (&'a Key, ApiVersion)>,
    ) -> Result<Fetched> {
        let mut answers = stream::iter(self.batches(wanted))
            .map(async |batch| (self.fetch_batch(&batch).await, batch))
            .buffer_unordered(CONCURRENCY);
        let mut fetched = Fetched::default();
        while let Some((answer, batch)) = answers.next().await {
            match answer {
                Ok(resources) => {
                    for resource in resources {
                        fetched.found.insert(resource.key.clone(), resource);
                    }
                }
                Err(error) if status_of(&error) == Some(404) => {}
                Err(error) if status_of(&error) == Some(403) => {
                    fetched.forbidden.extend(batch.keys.into_iter().cloned());
                }
                Err(error) => {
                    let kind = &batch.served.resource.kind;
                    return Err(error).with_context(|| format!("cannot read the kind {kind}"));
                }
            }
        }
        Ok(fetched)
    }

    fn batches<'a>(&self, wanted: impl Iterator<Item = (&'a Key, ApiVersion)>) -> Vec<Batch<'a>> {
        let mut lists: BTreeMap<(Listing, ApiVersion), BTreeSet<&Key>> = BTreeMap::new();
        for (key, api_version) in wanted {
            let listing = key.beside(key.kind(), "");
            lists.entry((listing, api_version)).or_default().insert(key);
        }
        let mut batches = Vec::new();
        for ((listing, api_version), keys) in lists {
            let Some(usual) = self.served.get(listing.kind()) else {
                continue;
            };
            let api_version = api_version.as_ref().unwrap_or(&usual.resource.api_version);
            let batch = |keys| Batch {
                served: usual.in_version(api_version),
                namespace: listing.namespace.clone(),
                keys,
            };
            if keys.len() > MOST_BY_NAME {
                batches.push(batch(keys));
            } else {
                batches.extend(keys.into_iter().map(|key| batch([key].into())));
            }
        }
        batches
    }

    async fn fetch_batch(&self, batch: &Batch<'_>) -> Result<Vec<Resource>> {
        let requests = batch.served.requests(&batch.namespace);
        if let (1, Some(key)) = (batch.keys.len(), batch.keys.first()) {
            let request = requests.get(&path_segment(&key.name), &GetParams::default())?;
            let answer = self.client.send(request).await?;
            return Ok(vec![read_whole(&answer, &batch.served)?]);
        }
        let if_wanted = |item: &str| {
            let resource = read_whole(item, &batch.served)?;
            Ok(batch.keys.contains(&resource.key).then_some(resource))
        };
        let items = self
            .client
            .list(|parameters| requests.list(&parameters), if_wanted)
            .await?;
        Ok(items.into_iter().flatten().collect())
    }
}
