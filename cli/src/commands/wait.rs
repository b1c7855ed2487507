//! Waits for controllers.

use std::time::Duration;

use anyhow::Result;
use tokio::time::{Instant, sleep};

use super::writing::Session;
use crate::graph::{Graph, Key};

const POLL: Duration = Duration::from_millis(500);
/// A controller that runs notes a change of pause within moments. A status that stays as it was for
/// this long was left by one that has stopped.
pub const SIGN_OF_LIFE: Duration = Duration::from_secs(10);

impl Session {
    /// Says what the command waits for. Returns false in a dry run, which does not wait.
    pub fn announce_wait(&self, what: &str, timeout: Duration) -> bool {
        let verb = if self.is_dry_run {
            "would wait"
        } else {
            "waiting"
        };
        self.report.say(&format!(
            "   {verb} up to {} for {what}",
            humantime::format_duration(timeout)
        ));
        !self.is_dry_run
    }

    /// Lists these objects and their like, at least once, until `is_over` says so or the time is
    /// up. `is_over` also gets the time since the start.
    pub async fn poll(
        &self,
        keys: &[&Key],
        timeout: Duration,
        mut is_over: impl FnMut(&Graph, Duration) -> bool,
    ) -> Result<()> {
        let started = Instant::now();
        loop {
            let asked = Instant::now();
            let graph = self.management.load_like(keys.iter().copied()).await?;
            if is_over(&graph, started.elapsed()) || started.elapsed() >= timeout {
                return Ok(());
            }
            rest_after(asked.elapsed()).await;
        }
    }
}

/// Large lists get as long a rest as they took, so that controllers can work too.
pub async fn rest_after(listing: Duration) {
    sleep(POLL.max(listing)).await;
}
