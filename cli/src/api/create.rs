//! Creates objects, for real or as a dry run.

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use kube::api::PostParams;

use super::CONCURRENCY;
use super::client::status_of;
use super::management::{FIELD_MANAGER, Management};
use crate::graph::Resource;

impl Management {
    /// A dry run, in which the schemas, the webhooks and RBAC judge the object and nothing is
    /// stored.
    pub async fn try_creating(&self, resources: impl Iterator<Item = &Resource>) -> Result<()> {
        let try_one = async |resource: &Resource| {
            self.create(resource, true)
                .await
                .with_context(|| format!("cannot create {}", resource.key))
        };
        stream::iter(resources)
            .map(try_one)
            .buffered(CONCURRENCY)
            .try_collect()
            .await
    }

    pub(super) async fn create(&self, resource: &Resource, dry_run: bool) -> Result<()> {
        let requests = self
            .requests_for(&resource.key)?
            .0
            .in_version(&resource.api_version())
            .requests(&resource.key.namespace);
        let parameters = PostParams {
            dry_run,
            field_manager: Some(FIELD_MANAGER.to_owned()),
        };
        match self
            .client
            .send(requests.create(
                &parameters,
                serde_json::to_vec(&resource.object().peek(&[]))?,
            )?)
            .await
        {
            // A request whose answer was lost is sent again. The checks before a release see
            // whatever is there.
            Err(error) if status_of(&error) == Some(409) && !dry_run => Ok(()),
            answer => answer.map(drop),
        }
    }
}
