//! Watches what Cluster API's controllers make of a release.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use capi_guard::internal::contract::conditions;
use capi_guard::internal::contract::kinds::{HEALTH_CHECK, MACHINE};
use capi_guard::internal::contract::status::{has_node, is_paused};
use capi_guard::internal::names::CORE_GROUP;

use super::controllers::Controllers;
use super::followed::{Followed, State};
use super::wave::Wave;
use crate::checks::confirmation::{Gate, Verdict};
use crate::checks::problem::{Level, Problem, TIMEOUT};
use crate::commands::wait::{SIGN_OF_LIFE, rest_after};
use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::{Graph, Key, Resource};
use crate::steps::Stage;
use crate::words::listed;

/// How long all has to stay in order, since a controller may look twice before it acts.
pub const QUIET: Duration = Duration::from_secs(3);

/// A health check that is about to be released, and the Machines that it would find without a Node.
struct EarlyCheck<'a> {
    cluster: &'a Key,
    check: &'a Key,
    machines: Vec<&'a Key>,
}

impl<'a> Wave<'_, 'a> {
    /// Lists the clusters once, and holds again any that has done something that nothing explains.
    pub(super) async fn look(&mut self) -> Result<Graph> {
        let is_telling = |resource: &&Resource| {
            resource.key.group == CORE_GROUP || resource.kind().is_control_plane()
        };
        let mut keys: Vec<&Key> = Vec::new();
        for one in self.going() {
            let telling = one.cluster.all().filter(is_telling);
            keys.extend(
                telling
                    .chain(one.confirmation.reporters())
                    .map(|resource| &resource.key),
            );
        }
        let asked = Instant::now();
        let graph = self
            .run
            .session
            .management
            .load_like(keys.into_iter())
            .await?;
        self.last_look = asked.elapsed();
        self.note_signs_of_life(&graph);

        let clusters = Clusters::find(&graph);
        let by_key: HashMap<&Key, &Cluster<'_>> = clusters
            .all
            .iter()
            .map(|cluster| (cluster.key(), cluster))
            .collect();
        let observe = |one: &mut Followed<'a>| {
            one.confirmation.observe(&graph);
            let unconfirmed = one
                .confirmation
                .with_verdict(Gate::Servers, Verdict::Pending);
            one.aftermath.unconfirmed = unconfirmed.into_iter().collect();
            match by_key.get(one.cluster.key()) {
                Some(now) => one.aftermath.observe(&graph, now),
                None => Vec::new(),
            }
        };
        self.hold_where(&graph, observe).await?;
        Ok(graph)
    }

    pub(super) async fn rest(&self) {
        rest_after(self.last_look).await;
    }

    /// A health check would replace a Machine that has not found its Node again. Returns those that
    /// must stay held.
    pub(super) async fn wait_for_nodes(&mut self) -> Result<HashSet<Key>> {
        let timeout = self.run.options.timeout;
        let mut early = self.early_checks();
        if early.is_empty()
            || !self
                .run
                .session
                .announce_wait("Machines to find their Nodes", timeout)
        {
            return Ok(HashSet::new());
        }
        let started = Instant::now();
        let graph = loop {
            let graph = self.look().await?;
            self.hold_where(&graph, |one| one.confirmation.refutations(&graph))
                .await?;
            let going: HashSet<&Key> = self.going().map(|one| one.cluster.key()).collect();
            for check in &mut early {
                check
                    .machines
                    .retain(|key| graph.get(key).is_some_and(|now| !has_node(now.object())));
            }
            early.retain(|check| !check.machines.is_empty() && going.contains(check.cluster));
            if early.is_empty() || started.elapsed() >= timeout {
                break graph;
            }
            self.rest().await;
        };
        let problem = |early: &EarlyCheck<'_>| {
            let names: Vec<&str> = early.machines.iter().map(|key| key.name.as_str()).collect();
            let text = format!(
                "Machine {} has no Node yet, so this check could replace it; resume again later{}",
                listed(&names),
                first_complaint(&graph, early.machines.iter().copied())
            );
            Level::Blocker.problem(TIMEOUT, early.check, text)
        };
        let problems = self.run.options.waivers().apply(early.iter().map(problem));
        self.run.session.report.problems(&problems);
        Ok(problems
            .into_iter()
            .filter(Problem::blocks)
            .map(|problem| problem.subject)
            .collect())
    }

    fn early_checks(&self) -> Vec<EarlyCheck<'a>> {
        let planned: HashSet<&Key> = self
            .run
            .plan
            .steps(Stage::HealthChecks)
            .map(|step| &step.resource.key)
            .collect();
        let mut early = Vec::new();
        for Followed { cluster, .. } in self.going() {
            for check in cluster
                .of_kind(HEALTH_CHECK)
                .filter(|check| planned.contains(&check.key))
            {
                let is_awaited = |machine: &&Resource| {
                    !has_node(machine.object())
                        && !machine.provider_ids().is_empty()
                        && check.selects(machine)
                };
                let machines = cluster.of_kind(MACHINE).filter(is_awaited);
                early.push(EarlyCheck {
                    cluster: cluster.key(),
                    check: &check.key,
                    machines: machines.map(|machine| &machine.key).collect(),
                });
            }
        }
        early.retain(|check| !check.machines.is_empty());
        early
    }

    /// Watches until the Machines have their servers, owners and Nodes. Returns whether there was
    /// any controller to watch.
    pub(super) async fn watch(&mut self) -> Result<bool> {
        let run = self.run;
        if self.watched().next().is_none() || !self.has_had_a_controller().await? {
            return Ok(false);
        }
        if run.controllers.get() == Controllers::Stopped
            && !self.may_have_controllers(Duration::ZERO).await?
        {
            return Ok(false);
        }
        run.session.announce_wait(
            "Machines to have their owners and Nodes",
            run.options.timeout,
        );
        let started = Instant::now();
        let mut disturbed = started;
        loop {
            let graph = self.look().await?;
            if self.watched().any(|one| !one.aftermath.awaited.is_empty()) {
                disturbed = Instant::now();
            }
            if disturbed.elapsed() >= QUIET || self.watched().next().is_none() {
                return Ok(true);
            }
            let is_alive = |one: &Followed<'_>| {
                graph
                    .get(one.cluster.key())
                    .is_some_and(|root| is_paused(root.object()) != Some(true))
            };
            if started.elapsed() >= SIGN_OF_LIFE && !self.watched().any(is_alive) {
                return Ok(false);
            }
            if started.elapsed() >= run.options.timeout {
                self.report_unsettled(&graph);
                return Ok(true);
            }
            self.rest().await;
        }
    }

    fn watched(&self) -> impl Iterator<Item = &Followed<'a>> {
        self.going().filter(|one| self.run.is_watched(one))
    }

    fn report_unsettled(&mut self, graph: &Graph) {
        let run = self.run;
        for one in &mut self.clusters {
            let awaited = &one.aftermath.awaited;
            if !one.is_going() || !run.is_watched(one) || awaited.is_empty() {
                continue;
            }
            let names: Vec<String> = awaited.iter().map(Key::short).collect();
            let text = format!(
                "{} has not settled yet, and is no longer watched{}",
                listed(&names),
                first_complaint(graph, awaited.iter())
            );
            let problems = run.options.waivers().apply([Level::Risk.problem(
                TIMEOUT,
                one.cluster.key(),
                text,
            )]);
            run.session.report.problems(&problems);
            if problems.iter().any(Problem::blocks) {
                one.state = State::Unsettled;
            }
        }
    }
}

/// What the controller of the first of these objects says is wrong, to end a sentence.
fn first_complaint<'k>(graph: &Graph, keys: impl Iterator<Item = &'k Key>) -> String {
    for key in keys {
        if let Some(condition) = graph
            .get(key)
            .and_then(|now| conditions::complaint(now.object()))
        {
            return format!(". {} says {}", key.short(), condition.describe());
        }
    }
    String::new()
}
