//! The waits for the provider, between the stages of a release.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::controllers::{Controllers, FIRST_REACTION};
use super::watch::QUIET;
use super::wave::Wave;
use crate::checks::confirmation::{Gate, Verdict};
use crate::checks::problem::Problem;
use crate::commands::wait::SIGN_OF_LIFE;
use crate::graph::Graph;

/// For so long a provider may fail to find a server because its cloud is busy.
const PASSING_FAULT: Duration = Duration::from_secs(10);

impl Wave<'_, '_> {
    /// Waits until the provider has confirmed what is behind the gate, and holds again each cluster
    /// for which it does not.
    pub(super) async fn pass(&mut self, gate: Gate) -> Result<()> {
        let awaited = self.count(gate, Verdict::Pending) + self.count(gate, Verdict::Unchanged);
        if awaited == 0 || !self.announce(gate).await? {
            return Ok(());
        }
        let started = Instant::now();
        // The time runs from the last progress, since a provider takes a fleet a few at a time.
        let mut last_progress = started;
        let mut fewest_pending = usize::MAX;
        let mut lost_since = None;
        loop {
            let graph = self.look().await?;
            self.hold_where(&graph, |one| one.confirmation.refutations(&graph))
                .await?;

            let pending = self.count(gate, Verdict::Pending);
            if pending < fewest_pending {
                fewest_pending = pending;
                last_progress = Instant::now();
            }
            let is_late = last_progress.elapsed() >= self.run.options.timeout;
            // A provider that has nothing new to say gets a moment in which to object.
            let is_settled =
                self.count(gate, Verdict::Unchanged) == 0 || started.elapsed() >= QUIET || is_late;
            if pending == 0 && is_settled {
                break;
            }
            if self.run.controllers.get() == Controllers::Presumed
                && started.elapsed() >= SIGN_OF_LIFE
            {
                self.run.controllers.set(Controllers::Stopped);
                return Ok(());
            }

            let has_lost_servers = gate == Gate::Servers
                && self
                    .going()
                    .any(|one| !one.confirmation.not_found(&graph).is_empty());
            lost_since = has_lost_servers.then(|| lost_since.unwrap_or_else(Instant::now));
            if has_lost_servers
                && (is_late || lost_since.is_some_and(|since| since.elapsed() >= PASSING_FAULT))
            {
                self.hold_where(&graph, |one| one.confirmation.not_found(&graph))
                    .await?;
            }
            if is_late {
                self.give_up(gate, &graph).await?;
                break;
            }
            self.rest().await;
        }
        if gate == Gate::Servers {
            let doubts: Vec<Problem> = self
                .going()
                .filter_map(|one| one.confirmation.old_status())
                .collect();
            self.run.session.report.problems(&doubts);
        }
        Ok(())
    }

    /// Says what is waited for. Returns false if there is no wait.
    async fn announce(&self, gate: Gate) -> Result<bool> {
        let session = self.run.session;
        let is_first_look = !self.run.has_looked_for_controllers.replace(true);
        let patience = if is_first_look {
            FIRST_REACTION.min(self.run.options.timeout)
        } else {
            Duration::ZERO
        };
        if !session.is_dry_run && !self.may_have_controllers(patience).await? {
            return Ok(false);
        }
        let what = match gate {
            Gate::Infrastructure => "the provider to find the network and the load balancer",
            Gate::Servers => "the provider to find each server",
        };
        Ok(session.announce_wait(what, self.run.options.timeout))
    }

    async fn give_up(&mut self, gate: Gate, graph: &Graph) -> Result<()> {
        let overdue = self
            .going()
            .flat_map(|one| one.confirmation.overdue(gate, graph));
        let mut accepted = self.run.options.waivers().apply(overdue);
        accepted.retain(|problem| !problem.blocks());
        self.run.session.report.problems(&accepted);
        self.hold_where(graph, |one| one.confirmation.overdue(gate, graph))
            .await
    }

    fn count(&self, gate: Gate, verdict: Verdict) -> usize {
        self.going()
            .map(|one| one.confirmation.with_verdict(gate, verdict).len())
            .sum()
    }
}
