//! Carries out the steps of a plan. Each can be repeated, so an interrupted run is finished by the next.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::{Instant, sleep};

use super::api::{CONCURRENCY, Management, is_refusal};
use super::inventory::Listing;
use super::plan::Step;
use super::record::Record;
use crate::key::Key;

const MAX_CONFLICTS: u32 = 20;
const POLL: Duration = Duration::from_secs(1);

pub async fn apply(management: &Management, steps: &[&Step<'_>]) -> Result<()> {
    let apply_one = async |step: &Step<'_>| {
        converge(management, step).await.with_context(|| format!("cannot change {}", step.record.key))
    };
    stream::iter(steps.iter().copied()).map(apply_one).buffer_unordered(CONCURRENCY).try_collect().await
}

/// Patches until there is nothing left to patch.
async fn converge(management: &Management, step: &Step<'_>) -> Result<()> {
    let key = &step.record.key;
    let mut current = Some(step.record.clone());
    let (mut patches, mut conflicts) = (0, 0);
    while let Some(patch) = current.as_ref().and_then(|record| step.change.patch(record)) {
        // Without the policy a release takes two. Any more, and something is undoing them.
        if patches == 3 {
            bail!(
                "admission undoes the change; are you one of the policy's restore.users, or is its restore.label another?"
            );
        }
        current = match management.patch(key, &patch).await {
            Err(error) if is_refusal(&error, 409) && conflicts < MAX_CONFLICTS => {
                sleep(Duration::from_millis(10) * conflicts).await;
                conflicts += 1;
                management.get(key).await?
            }
            stored => {
                patches += 1;
                stored?
            }
        };
    }
    Ok(())
}

/// Waits until each object is ready or gone, and returns those that still are neither.
pub async fn wait_for<'k>(
    management: &Management,
    mut waiting: Vec<&'k Key>,
    is_ready: fn(&Record) -> bool,
    timeout: Duration,
) -> Result<Vec<&'k Key>> {
    let started = Instant::now();
    loop {
        let listings: BTreeSet<Listing> = waiting.iter().map(|key| management.listing_of(key)).collect();
        let mut unready = BTreeSet::new();
        for listing in listings {
            unready.extend(
                management
                    .list(&listing)
                    .await?
                    .into_iter()
                    .filter(|record| !is_ready(record))
                    .map(|record| record.key),
            );
        }
        waiting.retain(|key| unready.contains(*key));
        if waiting.is_empty() || started.elapsed() >= timeout {
            return Ok(waiting);
        }
        sleep(POLL).await;
    }
}
