//! Carries out the steps of a plan. Each can be repeated, so an interrupted run is finished by the next.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::{Instant, sleep};

use super::CONCURRENCY;
use super::client::status_of;
use super::management::Management;
use crate::graph::{Key, Listing, Resource};
use crate::steps::Step;

const MAX_CONFLICTS: u32 = 20;
const POLL: Duration = Duration::from_secs(1);

impl Management {
    pub async fn apply(&self, steps: &[&Step<'_>]) -> Result<()> {
        let apply_one = async |step: &Step<'_>| {
            self.converge(step).await.with_context(|| format!("cannot change {}", step.resource.key))
        };
        stream::iter(steps.iter().copied()).map(apply_one).buffer_unordered(CONCURRENCY).try_collect().await
    }

    /// Patches until there is nothing left to patch.
    async fn converge(&self, Step { resource, change }: &Step<'_>) -> Result<()> {
        let mut next = change.patch(resource);
        let (mut patches, mut conflicts) = (0, 0);
        while let Some(patch) = next {
            // Without the policy a release takes two. Any more, and something is undoing them.
            if patches == 3 {
                bail!(
                    "admission undoes the change; are you one of the policy's restore.users, or is its restore.label another?"
                );
            }
            let stored = match self.patch(&resource.key, &patch).await {
                Err(error) if status_of(&error) == Some(409) && conflicts < MAX_CONFLICTS => {
                    sleep(Duration::from_millis(10) * conflicts).await;
                    conflicts += 1;
                    self.get(&resource.key).await?
                }
                stored => {
                    patches += 1;
                    stored?
                }
            };
            next = stored.and_then(|stored| change.patch(&stored));
        }
        Ok(())
    }

    /// Waits until each object is ready or gone, and returns those that still are neither.
    pub async fn wait_for<'k>(
        &self,
        mut waiting: Vec<&'k Key>,
        is_ready: fn(&Resource) -> bool,
        timeout: Duration,
    ) -> Result<Vec<&'k Key>> {
        let started = Instant::now();
        loop {
            let listings: BTreeSet<Listing> = waiting.iter().map(|key| self.listing_of(key)).collect();
            let mut unready = BTreeSet::new();
            for listing in listings {
                unready.extend(
                    self.list(&listing)
                        .await?
                        .into_iter()
                        .filter(|resource| !is_ready(resource))
                        .map(|resource| resource.key),
                );
            }
            waiting.retain(|key| unready.contains(*key));
            if waiting.is_empty() || started.elapsed() >= timeout {
                return Ok(waiting);
            }
            sleep(POLL).await;
        }
    }
}
