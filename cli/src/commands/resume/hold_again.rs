//! Stops a cluster in the middle of its release, and says what has been touched by then.

use anyhow::{Result, bail};

use super::followed::{Followed, State};
use super::wave::Wave;
use crate::checks::held_again;
use crate::checks::problem::{self, Problem};
use crate::commands::hold::MAX_ROUNDS;
use crate::graph::cluster::Clusters;
use crate::graph::{Graph, Key};
use crate::steps::change::Change;
use crate::steps::{self, Plan, Stage};

impl<'a> Wave<'_, 'a> {
    /// Holds again each cluster in which `find` sees a problem that the user has not accepted.
    pub(super) async fn hold_where(
        &mut self,
        graph: &Graph,
        mut find: impl FnMut(&mut Followed<'a>) -> Vec<Problem>,
    ) -> Result<()> {
        let waivers = self.run.options.waivers();
        let mut problems = Vec::new();
        let mut stopped = Vec::new();
        for one in self.clusters.iter_mut().filter(|one| one.is_going()) {
            let mut found = waivers.apply(find(one));
            found.retain(Problem::blocks);
            if !found.is_empty() {
                one.state = State::HeldAgain;
                stopped.push(one.cluster.key());
                problems.extend(found);
            }
        }
        if stopped.is_empty() {
            return Ok(());
        }
        self.run.session.report.problems(&problem::sorted(problems));
        self.hold_roots(graph, &stopped).await?;
        let after = self.hold_members(&stopped).await?;
        let held = self
            .clusters
            .iter()
            .filter(|one| stopped.contains(&one.cluster.key()));
        let accounts: Vec<Problem> = held
            .map(|one| held_again::account(one.cluster, one.reached, &after))
            .collect();
        self.run.session.report.problems(&accounts);
        Ok(())
    }

    /// The Clusters go first, with no time lost on listing.
    async fn hold_roots(&self, graph: &Graph, keys: &[&Key]) -> Result<()> {
        let mut plan = Plan::default();
        for root in keys.iter().filter_map(|key| graph.get(key)) {
            plan.add(Stage::HoldClusters, root, Change::Hold);
        }
        self.run.session.follow(&plan).await
    }

    /// Returns the graph in which nothing of these clusters is left to hold.
    async fn hold_members(&self, keys: &[&Key]) -> Result<Graph> {
        for _ in 0..MAX_ROUNDS {
            let graph = self.run.session.management.load().await?;
            let is_held = {
                let all = Clusters::find(&graph);
                let targets: Vec<_> = all
                    .all
                    .iter()
                    .filter(|cluster| keys.contains(&cluster.key()))
                    .collect();
                let plan = steps::hold::plan_for_members(&targets);
                self.run.session.follow(&plan).await?;
                plan.is_empty()
            };
            if is_held {
                return Ok(graph);
            }
        }
        bail!("new objects keep appearing: some controller ignores the pause")
    }
}
