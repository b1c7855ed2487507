//! Takes a release through its stages, with the two waits between them.

use anyhow::Result;
use capi_guard::internal::contract::cluster::is_class_ready;
use capi_guard::internal::contract::kinds::{CLUSTER_CLASS, HEALTH_CHECK, MACHINE};
use capi_guard::internal::contract::machines::has_node;

use super::after_flags;
use crate::api::management::Management;
use crate::arguments::Resume;
use crate::checks::problem::{Level, Problem};
use crate::commands::{Outcome, finish};
use crate::graph::cluster::Cluster;
use crate::graph::{Key, Resource};
use crate::render::report::Report;
use crate::steps::{Plan, Stage, Step};
use crate::words::{counted, listed};

pub struct Run<'a> {
    pub management: &'a Management,
    pub options: &'a Resume,
    pub targets: &'a [&'a Cluster<'a>],
    pub report: Report,
}

impl Run<'_> {
    pub async fn carry_out(mut self, plan: &Plan<'_>) -> Result<Outcome> {
        let mut left_held = 0;
        let mut has_waited_for_classes = false;
        for (stage, mut steps) in plan.stages() {
            if stage > Stage::Classes && !std::mem::replace(&mut has_waited_for_classes, true) {
                self.wait_for_classes().await?;
            }
            if stage == Stage::HealthChecks {
                let too_early = self.wait_for_nodes(&steps).await?;
                steps.retain(|step| !too_early.contains(&step.resource.key));
                left_held = too_early.len();
            }
            self.report.stage(stage, &steps);
            if !self.options.targets.dry_run {
                self.management.apply(&steps).await?;
            }
        }
        Ok(match left_held {
            0 => finish(self.report, true, &format!("Resumed {}.", counted(self.targets.len(), "cluster"))),
            _ => finish(self.report, false, &format!("Resumed, but for {}.", counted(left_held, "MachineHealthCheck"))),
        })
    }

    async fn wait<'k>(
        &self,
        what: &str,
        mut keys: Vec<&'k Key>,
        is_ready: fn(&Resource) -> bool,
    ) -> Result<Vec<&'k Key>> {
        keys.sort();
        keys.dedup();
        if keys.is_empty() {
            return Ok(keys);
        }
        let verb = if self.options.targets.dry_run { "would wait" } else { "waiting" };
        self.report.say(&format!("   {verb} up to {} for {what}", humantime::format_duration(self.options.timeout)));
        if self.options.targets.dry_run {
            return Ok(Vec::new());
        }
        self.management.wait_for(keys, is_ready, self.options.timeout).await
    }

    /// Until a class is ready the topology controller fails and retries, which does no harm.
    async fn wait_for_classes(&mut self) -> Result<()> {
        let used = self.targets.iter().filter(|cluster| !cluster.is_running()).flat_map(|cluster| &cluster.shared);
        let is_awaited = |resource: &&&Resource| {
            resource.is(CLUSTER_CLASS)
                && !is_class_ready(resource.object())
                && (self.options.unpause || !resource.markers.has_foreign_pause())
        };
        let classes = used.filter(is_awaited).map(|class| &class.key).collect();
        let late = self.wait("ClusterClasses to be ready", classes, |class| is_class_ready(class.object())).await?;
        let text = "is not ready yet, so its clusters' topology will wait for it; see its conditions";
        self.report.problems(
            &late.into_iter().map(|class| Level::Warning.problem("timeout", class, text)).collect::<Vec<_>>(),
        );
        Ok(())
    }

    /// A health check would replace a Machine that has not found its Node again. Returns those that must stay held.
    async fn wait_for_nodes(&mut self, steps: &[&Step<'_>]) -> Result<Vec<Key>> {
        let mut watched = Vec::new();
        for cluster in self.targets {
            for check in
                cluster.of_kind(HEALTH_CHECK).filter(|check| steps.iter().any(|step| step.resource.key == check.key))
            {
                let is_awaited = |machine: &&Resource| {
                    !has_node(machine.object()) && !machine.provider_ids().is_empty() && check.selects(machine)
                };
                watched.push((
                    check,
                    cluster.of_kind(MACHINE).filter(is_awaited).map(|machine| &machine.key).collect::<Vec<_>>(),
                ));
            }
        }
        let machines = watched.iter().flat_map(|(_, machines)| machines).copied().collect();
        let late = self.wait("Machines to find their Nodes", machines, |machine| has_node(machine.object())).await?;

        let mut problems = Vec::new();
        for (check, machines) in watched {
            let names: Vec<&str> =
                machines.iter().filter(|key| late.binary_search(key).is_ok()).map(|key| key.name.as_str()).collect();
            if !names.is_empty() {
                let text = format!(
                    "Machine {} has no Node yet, so this check could replace it; resume again later",
                    listed(&names)
                );
                problems.extend(after_flags(Level::Blocker.problem("timeout", &check.key, text), self.options));
            }
        }
        self.report.problems(&problems);
        Ok(problems.into_iter().filter(Problem::blocks).map(|problem| problem.subject).collect())
    }
}
