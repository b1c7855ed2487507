//! Carries out the steps of a plan. Each can be repeated, so an interrupted run is finished by the
//! next.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::sleep;

use super::CONCURRENCY;
use super::client::status_of;
use super::management::{FIELD_MANAGER, Management};
use crate::graph::fields::IMPORT_MANAGER;
use crate::steps::Step;
use crate::steps::change::Change;

const MAX_CONFLICTS: u32 = 20;
/// The most writes to one object. A discard needs three, and many more mean that something is
/// undoing them.
const MAX_WRITES: u32 = 4;

impl Management {
    pub async fn apply(&self, steps: &[&Step<'_>]) -> Result<()> {
        let apply_one = async |step: &Step<'_>| {
            self.converge(step)
                .await
                .with_context(|| format!("cannot change {}", step.resource.key))
        };
        stream::iter(steps.iter().copied())
            .map(apply_one)
            .buffer_unordered(CONCURRENCY)
            .try_collect()
            .await
    }

    /// Writes until the object is as it should be, or gone.
    async fn converge(
        &self,
        Step {
            resource,
            change,
            follows_a_hold,
        }: &Step<'_>,
    ) -> Result<()> {
        match change {
            Change::Create => return self.create(resource, FIELD_MANAGER, false).await,
            Change::Import => return self.create(resource, IMPORT_MANAGER, false).await,
            _ => {}
        }
        let mut latest = None;
        if *follows_a_hold {
            let stored = self.get(&resource.key).await?;
            latest = stored.filter(|stored| stored.uid() == resource.uid());
        }
        let mut writes = 0;
        let mut conflicts = 0;
        loop {
            let current = latest.as_ref().unwrap_or(*resource);
            let Some(write) = change.next(current) else {
                return Ok(());
            };
            if writes == MAX_WRITES {
                bail!(
                    "admission undoes the change; are you one of the policy's restore.users, or \
                     is its restore.label another?"
                );
            }
            let stored = match self.write(current, &write).await {
                // A 404 may come from an API server that has yet to serve the kind, so only a read
                // can confirm it.
                Err(error)
                    if matches!(status_of(&error), Some(404 | 409))
                        && conflicts < MAX_CONFLICTS =>
                {
                    sleep(Duration::from_millis(10) * conflicts).await;
                    conflicts += 1;
                    self.get(&resource.key).await?
                }
                stored => {
                    writes += 1;
                    stored?
                }
            };
            // Another object of the same name has not been checked.
            latest = stored.filter(|stored| stored.uid() == resource.uid());
            // A provider's schema may have no place for a field that the contract leaves optional.
            let is_written_once = matches!(change, Change::Set(_) | Change::RestoreStatus(_));
            if latest.is_none() || (writes > 0 && is_written_once) {
                return Ok(());
            }
        }
    }
}
