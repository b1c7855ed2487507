//! A release from its first write to its last line.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use capi_guard::internal::contract::kinds::CLUSTER_CLASS;
use capi_guard::internal::contract::status::is_class_ready;

use super::controllers::Controllers;
use super::followed::{Followed, State};
use super::run::Run;
use super::wave::{Passed, Wave};
use crate::checks::problem::{self, Level, Problem, TIMEOUT};
use crate::commands::writing::Ending;
use crate::graph::credentials::Account;
use crate::graph::{Graph, Key, Resource};
use crate::steps::release::LEFT_HELD;
use crate::steps::{Stage, waves};
use crate::words::{counted, listed};

impl<'a> Run<'a> {
    /// `left_held` is what the plan leaves held on purpose.
    pub async fn carry_out(
        self,
        clusters: Vec<Followed<'a>>,
        left_held: Vec<Problem>,
    ) -> Result<Ending> {
        self.controllers
            .set(Controllers::before_the_release(&clusters));
        for (stage, steps) in self.plan.stages() {
            if stage <= Stage::Classes {
                self.session.carry_out(stage, &steps).await?;
            }
        }
        self.wait_for_classes().await?;
        let passed = self.release_in_waves(clusters).await?;
        if self.session.is_dry_run {
            return Ok(Ending::fine(""));
        }
        self.conclude(&passed, &left_held).await
    }

    /// One cluster of each account goes through to the end before the rest start.
    async fn release_in_waves(&self, clusters: Vec<Followed<'a>>) -> Result<Passed<'a>> {
        let candidates = clusters
            .iter()
            .enumerate()
            .filter(|(_, one)| self.is_watched(one));
        let positions = waves::first_of_each_account(
            candidates.map(|(position, one)| (position, one.cluster, one.account)),
        );
        if positions.is_empty() || positions.len() == clusters.len() {
            return self.wave(clusters, Some(&[])).carry_out().await;
        }
        let mut first = Vec::new();
        let mut rest = Vec::new();
        for (position, one) in clusters.into_iter().enumerate() {
            if positions.contains(&position) {
                first.push(one);
            } else {
                rest.push(one);
            }
        }
        let names: Vec<&str> = first
            .iter()
            .map(|one| one.cluster.key().name.as_str())
            .collect();
        let report = &self.session.report;
        report.say(&format!(
            "First, one cluster for each set of credentials: {}",
            listed(&names)
        ));
        let first = self.wave(first, None).carry_out().await?;

        self.spare_those_like_a_failure(&first, &mut rest);
        let going = rest.iter().filter(|one| one.is_going()).count();
        if going > 0 {
            report.say(&format!("Then {} more:", counted(going, "cluster")));
        }
        let mut all = self.wave(rest, Some(&first.clusters)).carry_out().await?;
        all.clusters.extend(first.clusters);
        all.early_checks.extend(first.early_checks);
        all.was_watched |= first.was_watched;
        Ok(all)
    }

    fn wave<'r>(
        &'r self,
        clusters: Vec<Followed<'a>>,
        earlier: Option<&'r [Followed<'a>]>,
    ) -> Wave<'r, 'a> {
        Wave {
            run: self,
            clusters,
            earlier,
            last_look: Duration::ZERO,
        }
    }

    fn spare_those_like_a_failure(&self, first: &Passed<'a>, rest: &mut [Followed<'a>]) {
        let failed = first
            .clusters
            .iter()
            .filter(|one| one.state == State::HeldAgain);
        let failures: BTreeMap<&Account, &Key> =
            failed.map(|one| (one.account, one.cluster.key())).collect();
        let mut notes = Vec::new();
        for one in rest {
            if let Some(failure) = failures.get(one.account) {
                one.state = State::LeftHeld;
                let text = format!(
                    "was not released, since it has the credentials of {failure}, which is held again"
                );
                notes.push(Level::Warning.problem(LEFT_HELD, one.cluster.key(), text));
            }
        }
        self.session.report.problems(&notes);
    }

    async fn conclude(&self, passed: &Passed<'a>, left_held: &[Problem]) -> Result<Ending> {
        let names = |state: State| -> Vec<&str> {
            let found = passed.clusters.iter().filter(|one| one.state == state);
            found.map(|one| one.cluster.key().name.as_str()).collect()
        };
        let held_again = names(State::HeldAgain);
        let watched: Vec<_> = passed
            .clusters
            .iter()
            .filter(|one| self.is_watched(one))
            .map(|one| &one.aftermath)
            .collect();
        let saw = if passed.was_watched || !held_again.is_empty() {
            self.session.report.machines(&watched)
        } else if watched.is_empty() {
            String::new()
        } else {
            " No controller has seen it yet, so there was nothing to watch.".to_owned()
        };
        if !held_again.is_empty() {
            let spared = match names(State::LeftHeld).len() {
                0 => String::new(),
                count => format!(
                    " {} with the same credentials stayed held.",
                    counted(count, "cluster")
                ),
            };
            return Ok(Ending::refused(format!(
                "Cluster {} is held again.{spared}{saw} Look at status before you resume.",
                listed(&held_again)
            )));
        }

        let early = passed.early_checks.len();
        let still_held = self.still_held(&passed.early_checks, left_held).await?;
        let unsettled = names(State::Unsettled);
        Ok(if still_held > 0 {
            Ending::refused(format!(
                "Resumed, but for {}.{saw}",
                counted(early + still_held, "object")
            ))
        } else if early > 0 {
            Ending::refused(format!(
                "Resumed, but for {}.{saw}",
                counted(early, "MachineHealthCheck")
            ))
        } else if !unsettled.is_empty() {
            Ending::refused(format!(
                "Resumed, but the controllers have not confirmed Cluster {}.{saw}",
                listed(&unsettled)
            ))
        } else {
            Ending::fine(format!(
                "Resumed {}.{saw}",
                counted(passed.clusters.len(), "cluster")
            ))
        })
    }

    /// Until a class is ready the topology controller fails and retries, which does no harm.
    async fn wait_for_classes(&self) -> Result<()> {
        let stopped = self
            .release
            .targets
            .iter()
            .filter(|cluster| !cluster.is_running());
        let is_awaited = |class: &&&Resource| {
            class.is(CLUSTER_CLASS)
                && !is_class_ready(class.object())
                && !self.release.stays_paused(class)
        };
        let classes: Vec<&Key> = stopped
            .flat_map(|cluster| &cluster.shared)
            .filter(is_awaited)
            .map(|class| &class.key)
            .collect();
        let timeout = self.options.timeout;
        if classes.is_empty()
            || !self
                .session
                .announce_wait("ClusterClasses to be ready", timeout)
        {
            return Ok(());
        }
        let mut late = classes.clone();
        let is_over = |graph: &Graph, _| {
            late.retain(|key| {
                graph
                    .get(key)
                    .is_some_and(|class| !is_class_ready(class.object()))
            });
            late.is_empty()
        };
        self.session.poll(&classes, timeout, is_over).await?;
        let text =
            "is not ready yet, so its clusters' topology will wait for it; see its conditions";
        let problems = late
            .into_iter()
            .map(|class| Level::Warning.problem(TIMEOUT, class, text));
        self.session.report.problems(&problem::sorted(problems));
        Ok(())
    }

    /// Reports and counts what should have been released and is held. It came late, so no check has
    /// seen it.
    async fn still_held(
        &self,
        early_checks: &HashSet<Key>,
        left_held: &[Problem],
    ) -> Result<usize> {
        // A class in another namespace is out of scope, and so only a load finds it.
        let coverage = &self.release.graph.coverage;
        let mut used = self
            .release
            .targets
            .iter()
            .flat_map(|cluster| &cluster.shared);
        let is_all_in_scope = used.all(|shared| coverage.is_in_scope(&shared.key.namespace));
        if is_all_in_scope && self.session.management.holds_nothing().await {
            return Ok(0);
        }
        let graph = self.session.management.load().await?;
        let excused: HashSet<&Key> = left_held
            .iter()
            .map(|note| &note.subject)
            .chain(early_checks)
            .collect();
        let problems = self.release.still_held(&graph, &excused);
        self.session.report.problems(&problems);
        Ok(problems.len())
    }
}
