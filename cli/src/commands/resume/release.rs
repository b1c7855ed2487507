//! Takes a release through its stages, watches what the controllers do, and stops them if that is a
//! surprise.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use capi_guard::internal::contract::kinds::{CLUSTER, CLUSTER_CLASS, HEALTH_CHECK, MACHINE};
use capi_guard::internal::contract::status::{has_conditions, has_node, is_class_ready, is_paused};
use capi_guard::internal::names::CORE_GROUP;

use crate::arguments::Resume;
use crate::checks::aftermath::Aftermath;
use crate::checks::problem::{self, Level, Problem, TIMEOUT};
use crate::commands::wait::SIGN_OF_LIFE;
use crate::commands::writing::{Ending, Session};
use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::selection::Wanted;
use crate::graph::{Graph, Key, Resource};
use crate::steps::change::Change;
use crate::steps::release::Release;
use crate::steps::{Plan, Stage, Step};
use crate::words::{counted, listed};

/// How long all has to stay in order, since a controller may look twice before it acts.
const QUIET: Duration = Duration::from_secs(3);

/// One release in progress.
pub struct Run<'a> {
    pub session: &'a Session,
    pub options: &'a Resume,
    pub release: &'a Release<'a>,
    pub watched: Vec<Aftermath<'a>>,
    /// What stays held on purpose.
    pub left_held: Vec<Problem>,
}

impl<'a> Run<'a> {
    pub async fn carry_out(mut self, plan: &Plan<'_>) -> Result<Ending> {
        let mut has_waited_for_classes = false;
        let mut health_checks = Vec::new();
        for (stage, steps) in plan.stages() {
            if stage > Stage::Classes && !std::mem::replace(&mut has_waited_for_classes, true) {
                self.wait_for_classes().await?;
            }
            match stage {
                Stage::HealthChecks => health_checks = steps,
                _ => self.session.carry_out(stage, &steps).await?,
            }
        }
        let too_early = self.wait_for_nodes(&health_checks).await?;
        health_checks.retain(|step| {
            !too_early.contains(&step.resource.key) && !self.is_held_again(step.resource)
        });
        self.session
            .carry_out(Stage::HealthChecks, &health_checks)
            .await?;
        if self.session.is_dry_run {
            return Ok(Ending::fine(""));
        }
        let saw = self.watch().await?;
        let still_held = self.still_held(&too_early).await?;

        let resumed = format!(
            "Resumed {}.{saw}",
            counted(self.release.targets.len(), "cluster")
        );
        let stopped: Vec<&str> = self
            .surprising()
            .map(|cluster| cluster.key().name.as_str())
            .collect();
        Ok(match (too_early.len(), still_held) {
            _ if !stopped.is_empty() => Ending::refused(format!(
                "Cluster {} is held again.{saw} Look at status before you resume.",
                listed(&stopped)
            )),
            (0, 0) => Ending::fine(resumed),
            (checks, 0) => Ending::refused(format!(
                "Resumed, but for {}.{saw}",
                counted(checks, "MachineHealthCheck")
            )),
            (checks, others) => Ending::refused(format!(
                "Resumed, but for {}.{saw}",
                counted(checks + others, "object")
            )),
        })
    }

    /// Until a class is ready the topology controller fails and retries, which does no harm.
    async fn wait_for_classes(&self) -> Result<()> {
        let used = self
            .release
            .targets
            .iter()
            .filter(|cluster| !cluster.is_running())
            .flat_map(|cluster| &cluster.shared);
        let is_awaited = |class: &&&Resource| {
            class.is(CLUSTER_CLASS)
                && !is_class_ready(class.object())
                && (self.options.unpause || !class.markers.has_foreign_pause())
        };
        let classes: Vec<&Key> = used.filter(is_awaited).map(|class| &class.key).collect();
        if classes.is_empty()
            || !self
                .session
                .announce_wait("ClusterClasses to be ready", self.options.timeout)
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
        self.session
            .poll(&classes, self.options.timeout, is_over)
            .await?;
        let text =
            "is not ready yet, so its clusters' topology will wait for it; see its conditions";
        self.session.report.problems(&problem::sorted(
            late.into_iter()
                .map(|class| Level::Warning.problem(TIMEOUT, class, text)),
        ));
        Ok(())
    }

    /// A health check would replace a Machine that has not found its Node again. Returns those that
    /// must stay held.
    async fn wait_for_nodes(&mut self, steps: &[&Step<'_>]) -> Result<HashSet<Key>> {
        let planned: HashSet<&Key> = steps.iter().map(|step| &step.resource.key).collect();
        let mut late: Vec<(&Key, Vec<&Key>)> = Vec::new();
        for cluster in self.release.targets {
            for check in cluster
                .of_kind(HEALTH_CHECK)
                .filter(|check| planned.contains(&check.key))
            {
                let is_awaited = |machine: &&Resource| {
                    !has_node(machine.object())
                        && !machine.provider_ids().is_empty()
                        && check.selects(machine)
                };
                late.push((
                    &check.key,
                    cluster
                        .of_kind(MACHINE)
                        .filter(is_awaited)
                        .map(|machine| &machine.key)
                        .collect(),
                ));
            }
        }
        late.retain(|(_, machines)| !machines.is_empty());
        if late.is_empty()
            || !self
                .session
                .announce_wait("Machines to find their Nodes", self.options.timeout)
        {
            return Ok(HashSet::new());
        }
        self.watch_until(|_, graph, _| {
            for (_, machines) in late.iter_mut() {
                machines.retain(|key| {
                    graph
                        .get(key)
                        .is_some_and(|found| !has_node(found.object()))
                })
            }
            late.retain(|(_, machines)| !machines.is_empty());
            late.is_empty()
        })
        .await?;
        let problems = self
            .options
            .waivers()
            .apply(late.into_iter().map(|(check, machines)| {
                let names: Vec<&str> = machines.iter().map(|key| key.name.as_str()).collect();
                Level::Blocker.problem(
                    TIMEOUT,
                    check,
                    format!(
                        "Machine {} has no Node yet, so this check could replace it; resume again \
                     later",
                        listed(&names)
                    ),
                )
            }));
        self.session.report.problems(&problems);
        Ok(problems
            .into_iter()
            .filter(Problem::blocks)
            .map(|problem| problem.subject)
            .collect())
    }

    /// Watches until the Machines have their owners and Nodes, and says what it saw.
    async fn watch(&mut self) -> Result<String> {
        let stays_paused = |cluster: &Cluster<'_>| {
            cluster.root.markers.has_foreign_pause() && !self.options.unpause
        };
        self.watched
            .retain(|of| of.has_machines() && !stays_paused(of.cluster()));
        if !self.has_had_a_controller().await? {
            return Ok(if self.watched.is_empty() {
                ""
            } else {
                " No controller has seen it yet, so there was nothing to watch."
            }
            .to_owned());
        }
        self.session.announce_wait(
            "Machines to have their owners and Nodes",
            self.options.timeout,
        );
        let mut disturbed = Duration::ZERO;
        self.watch_until(|watched, graph, waited| {
            let mut active = watched.iter().filter(|of| !of.has_surprised);
            if active.any(|of| !of.awaited.is_empty()) {
                disturbed = waited;
            }
            let is_alive = |of: &Aftermath<'_>| {
                graph
                    .get(of.cluster().key())
                    .is_some_and(|root| is_paused(root.object()) != Some(true))
            };
            waited >= disturbed + QUIET || (waited >= SIGN_OF_LIFE && !watched.iter().any(is_alive))
        })
        .await?;

        let late = self
            .watched
            .iter()
            .filter(|of| !of.has_surprised && !of.awaited.is_empty())
            .map(|of| {
                let names: Vec<String> = of.awaited.iter().map(Key::short).collect();
                Level::Warning.problem(
                    TIMEOUT,
                    of.cluster().key(),
                    format!(
                        "{} has not settled yet, and is no longer watched; see its conditions",
                        listed(&names)
                    ),
                )
            });
        self.session.report.problems(&late.collect::<Vec<_>>());
        Ok(self.session.report.machines(&self.watched))
    }

    /// Controllers report conditions even on what is held. Busy ones may have got to it only since
    /// the checks.
    async fn has_had_a_controller(&self) -> Result<bool> {
        let members = || self.watched.iter().flat_map(|of| &of.cluster().members);
        if members().any(|member| has_conditions(member.object())) {
            return Ok(true);
        }
        let keys = || {
            members()
                .filter(|member| member.is(CLUSTER) || member.is(MACHINE))
                .map(|member| &member.key)
        };
        let now = self.session.management.load_like(keys()).await?;
        Ok(keys()
            .filter_map(|key| now.get(key))
            .any(|member| has_conditions(member.object())))
    }

    /// Polls the released clusters, and holds one again as soon as it does something that nothing
    /// explains.
    async fn watch_until(
        &mut self,
        mut is_over: impl FnMut(&[Aftermath<'a>], &Graph, Duration) -> bool,
    ) -> Result<()> {
        let is_telling = |resource: &&Resource| {
            resource.key.group == CORE_GROUP || resource.kind().is_control_plane()
        };
        let keys: Vec<&Key> = self
            .watched
            .iter()
            .flat_map(|of| of.cluster().all())
            .filter(is_telling)
            .map(|resource| &resource.key)
            .collect();
        let started = std::time::Instant::now();
        let session = self.session;
        loop {
            let mut surprises = Vec::new();
            let mut surprising = Vec::new();
            let observe = |graph: &Graph, _| {
                let clusters = Clusters::find(graph);
                let by_key: HashMap<&Key, &Cluster<'_>> = clusters
                    .all
                    .iter()
                    .map(|cluster| (cluster.key(), cluster))
                    .collect();
                for of in self.watched.iter_mut().filter(|of| !of.has_surprised) {
                    surprises.extend(
                        by_key
                            .get(of.cluster().key())
                            .into_iter()
                            .flat_map(|now| of.observe(graph, now)),
                    );
                    surprising.extend(of.has_surprised.then(|| of.cluster().root));
                }
                !surprising.is_empty() || is_over(&self.watched, graph, started.elapsed())
            };
            session
                .poll(
                    &keys,
                    self.options.timeout.saturating_sub(started.elapsed()),
                    observe,
                )
                .await?;
            if surprising.is_empty() {
                return Ok(());
            }
            session.report.problems(&problem::sorted(surprises));
            self.hold_again(&surprising).await?;
            if self.watched.iter().all(|of| of.has_surprised) {
                return Ok(());
            }
        }
    }

    /// The Clusters go first, with no time lost on listing.
    async fn hold_again(&self, roots: &[&Resource]) -> Result<()> {
        let mut current = Vec::new();
        for root in roots {
            current.extend(self.session.management.get(&root.key).await?);
        }
        let steps: Vec<Step<'_>> = current
            .iter()
            .map(|resource| Step {
                resource,
                change: Change::Hold,
            })
            .collect();
        self.session
            .carry_out(Stage::HoldClusters, &steps.iter().collect::<Vec<_>>())
            .await?;
        self.session
            .hold(
                &Wanted::Exactly(roots.iter().map(|root| root.key.clone()).collect()),
                None,
            )
            .await
            .map(drop)
    }

    fn surprising(&self) -> impl Iterator<Item = &'a Cluster<'a>> {
        self.watched
            .iter()
            .filter(|of| of.has_surprised)
            .map(Aftermath::cluster)
    }

    fn is_held_again(&self, resource: &Resource) -> bool {
        self.surprising()
            .any(|cluster| resource.cluster.as_ref() == Some(cluster.key()))
    }

    /// Reports and counts what should have been released and is held. It came late, so no check has
    /// seen it.
    async fn still_held(&self, too_early: &HashSet<Key>) -> Result<usize> {
        // A class in another namespace is out of scope, and so only a load finds it.
        let mut used = self
            .release
            .targets
            .iter()
            .flat_map(|cluster| &cluster.shared);
        let is_all_in_scope = used.all(|shared| {
            self.release
                .graph
                .coverage
                .is_in_scope(&shared.key.namespace)
        });
        if self.surprising().next().is_some()
            || (is_all_in_scope && self.session.management.holds_nothing().await)
        {
            return Ok(0);
        }
        let graph = self.session.management.load().await?;
        let excused: HashSet<&Key> = self
            .left_held
            .iter()
            .map(|note| &note.subject)
            .chain(too_early)
            .collect();
        let problems = self.release.still_held(&graph, &excused);
        self.session.report.problems(&problems);
        Ok(problems.len())
    }
}
