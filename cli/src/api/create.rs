//! Creates objects, for real or as a dry run.

use anyhow::{Context, Result};
use capi_guard::internal::kubernetes::Edit;
use futures::{StreamExt, TryStreamExt, stream};
use kube::api::PostParams;

use super::CONCURRENCY;
use super::client::status_of;
use super::management::{FIELD_MANAGER, Management};
use crate::checks::import::Lack;
use crate::graph::Resource;
use crate::graph::fields::IMPORT_MANAGER;

impl Management {
    /// A dry run, in which the schemas, the webhooks and RBAC judge the object and nothing is
    /// stored.
    pub async fn try_creating(&self, resources: impl Iterator<Item = &Resource>) -> Result<()> {
        let try_one = async |resource: &Resource| {
            self.create(resource, FIELD_MANAGER, true)
                .await
                .with_context(|| format!("cannot create {}", resource.key))
        };
        stream::iter(resources)
            .map(try_one)
            .buffered(CONCURRENCY)
            .try_collect()
            .await
    }

    /// Finds out by a dry run whether the kind is served and its webhooks answer. Any other refusal
    /// may only mean that the objects before this one are not there yet.
    pub async fn try_kind(&self, example: &Resource, has_a_place: bool) -> Result<Option<Lack>> {
        let undefined = Lack::Definition {
            api_version: example.api_version(),
        };
        if self.served.get(example.kind()).is_none() {
            return Ok(Some(undefined));
        }
        // Even a dry run needs a namespace that is there.
        let stand_in = example.edited(&[Edit::set_text(&["metadata", "namespace"], "default")])?;
        let tried = if has_a_place { example } else { &stand_in };
        let Err(error) = self.create(tried, IMPORT_MANAGER, true).await else {
            return Ok(None);
        };
        match status_of(&error) {
            Some(404) => Ok(Some(undefined)),
            Some(500..) => Ok(Some(Lack::Webhook(error.to_string()))),
            Some(_) => Ok(None),
            None => Err(error),
        }
    }

    pub(super) async fn create(
        &self,
        resource: &Resource,
        manager: &str,
        dry_run: bool,
    ) -> Result<()> {
        let requests = self
            .requests_for(&resource.key)?
            .0
            .in_version(&resource.api_version())
            .requests(&resource.key.namespace);
        let parameters = PostParams {
            dry_run,
            field_manager: Some(manager.to_owned()),
        };
        match self
            .client
            .send(requests.create(&parameters, resource.to_json()?.into_bytes())?)
            .await
        {
            // A request whose answer was lost is sent again. The checks before a release see
            // whatever is there.
            Err(error) if status_of(&error) == Some(409) && !dry_run => Ok(()),
            answer => answer.map(drop),
        }
    }
}
