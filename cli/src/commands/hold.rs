//! `hold`: puts the policy's markers on live clusters, the Cluster first.

use std::time::Duration;

use anyhow::Result;
use capi_guard::internal::contract::status::is_paused;

use super::outcome::Outcome;
use super::wait::SIGN_OF_LIFE;
use super::writing::{Ending, Session};
use crate::arguments::{Connection, Hold};
use crate::checks::clusters::unpausable;
use crate::checks::problem::{self, Level, Problem, TIMEOUT};
use crate::checks::{coverage, protection};
use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::selection::{Selection, Wanted};
use crate::graph::{Graph, Key};
use crate::steps;
use crate::words::counted;

/// A controller that was at work as the Cluster paused may still create an object or two.
pub(super) const MAX_ROUNDS: usize = 6;

/// What a hold takes in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// The clusters, and what only they use.
    Whole,
    /// Only the clusters' own objects, which are about to be discarded.
    ForAMove,
}

pub async fn run(connection: &Connection, options: &Hold) -> Result<Outcome> {
    Session::run(connection, &options.targets.writing, async |session| {
        let wanted = session
            .management
            .wanted(
                &options.targets.clusters,
                options.targets.selector.as_deref(),
            )
            .await?;
        session.hold(&wanted, Extent::Whole, options.timeout).await
    })
    .await
}

impl Session {
    /// Lists again until nothing new appears, and waits once until controllers have noted the pause.
    pub(super) async fn hold(
        &self,
        wanted: &Wanted,
        extent: Extent,
        timeout: Duration,
    ) -> Result<Ending> {
        let mut timeout = Some(timeout);
        for _ in 0..MAX_ROUNDS {
            let graph = self.management.load().await?;
            let all = Clusters::find(&graph);
            let clusters = Selection::select_existing(&graph, &all, wanted)?;
            let plan = match extent {
                Extent::Whole => steps::hold::plan(&graph, &all, &clusters),
                Extent::ForAMove => steps::hold::plan_for_a_move(&clusters),
            };
            self.follow(&plan).await?;
            if !plan.is_empty() && !self.is_dry_run {
                continue;
            }
            // What a controller made before it noted the pause shows only in the next round.
            if let Some(timeout) = timeout.take()
                && self.wait_for_pauses(&clusters, timeout).await?
            {
                continue;
            }
            return Ok(match extent {
                Extent::Whole => self.conclude_hold(&graph, &clusters),
                // A move runs these checks itself, where the user can accept them.
                Extent::ForAMove => Ending::fine(""),
            });
        }
        Ok(Ending::refused(
            "New objects keep appearing: some controller ignores the pause.",
        ))
    }

    /// A controller notes a pause only once it has finished what it was doing. Returns whether
    /// there was any to wait for.
    async fn wait_for_pauses(&self, clusters: &[&Cluster<'_>], timeout: Duration) -> Result<bool> {
        // A template is not held, and its controller may have stopped looking at it for good.
        let members = clusters
            .iter()
            .flat_map(|cluster| &cluster.members)
            .filter(|member| member.kind().is_holdable());
        let (noted, busy): (Vec<_>, Vec<_>) = members
            .filter_map(|member| Some((&member.key, is_paused(member.object())?)))
            .partition(|(_, is_paused)| *is_paused);
        let all: Vec<&Key> = busy.into_iter().map(|(key, _)| key).collect();
        if all.is_empty() || !self.announce_wait("controllers to note the pause", timeout) {
            return Ok(false);
        }
        let mut busy = all.clone();
        self.poll(&all, timeout, |graph, waited| {
            busy.retain(|key| {
                graph
                    .get(key)
                    .is_some_and(|found| is_paused(found.object()) == Some(false))
            });
            busy.is_empty()
                || (noted.is_empty() && busy.len() == all.len() && waited >= SIGN_OF_LIFE)
        })
        .await?;
        let text = "its controller has not noted the pause, so a backup may catch it halfway; is \
            that controller running?";
        self.report.problems(
            &busy
                .into_iter()
                .map(|key| Level::Warning.problem(TIMEOUT, key, text))
                .collect::<Vec<_>>(),
        );
        Ok(true)
    }

    fn conclude_hold(&self, graph: &Graph, clusters: &[&Cluster<'_>]) -> Ending {
        let of_cluster = |cluster: &&Cluster<'_>| {
            let deletable = Vec::from_iter(protection::deletable_namespace(graph, cluster));
            [
                coverage::check_cluster(graph, cluster),
                unpausable::risks_among(cluster, cluster.members.iter().copied()),
                deletable,
            ]
            .concat()
        };
        let problems = problem::sorted(
            coverage::general(graph)
                .into_iter()
                .chain(clusters.iter().flat_map(of_cluster)),
        );
        self.report.problems(&problems);
        if problems.iter().any(Problem::blocks) {
            Ending::refused("Some objects may not be held.")
        } else {
            Ending::fine(format!("Held {}.", counted(clusters.len(), "cluster")))
        }
    }
}
