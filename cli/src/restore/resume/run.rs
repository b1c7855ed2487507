//! Takes a release through its stages, with the two waits between them.

use anyhow::Result;

use super::after_flags;
use crate::Outcome;
use crate::arguments::Resume;
use crate::key::Key;
use crate::restore::api::Management;
use crate::restore::execute;
use crate::restore::family::Family;
use crate::restore::plan::{Plan, Stage, Step};
use crate::restore::problem::Problem;
use crate::restore::record::Record;
use crate::restore::report::Report;
use crate::terminal::{counted, listed};

pub struct Run<'a> {
    pub management: &'a Management,
    pub options: &'a Resume,
    pub targets: &'a [&'a Family<'a>],
    pub report: Report,
}

impl Run<'_> {
    pub async fn carry_out(mut self, plan: &Plan<'_>) -> Result<Outcome> {
        let mut left_held = 0;
        let mut has_waited_for_classes = false;
        for (stage, steps) in &plan.stages {
            let mut steps: Vec<&Step<'_>> = steps.values().collect();
            if *stage > Stage::Classes && !std::mem::replace(&mut has_waited_for_classes, true) {
                self.wait_for_classes().await?;
            }
            if *stage == Stage::HealthChecks {
                let too_early = self.wait_for_nodes(&steps).await?;
                steps.retain(|step| !too_early.contains(&step.record.key));
                left_held = too_early.len();
            }
            self.report.stage(*stage, &steps);
            if !self.options.targets.dry_run {
                execute::apply(self.management, &steps).await?;
            }
        }
        Ok(match left_held {
            0 => self.report.finish(Outcome::Fine, &format!("Resumed {}.", counted(self.targets.len(), "cluster"))),
            _ => self
                .report
                .finish(Outcome::Refused, &format!("Resumed, but for {}.", counted(left_held, "MachineHealthCheck"))),
        })
    }

    async fn wait<'k>(
        &self,
        what: &str,
        mut keys: Vec<&'k Key>,
        is_ready: fn(&Record) -> bool,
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
        execute::wait_for(self.management, keys, is_ready, self.options.timeout).await
    }

    /// Until a class is ready the topology controller fails and retries, which does no harm.
    async fn wait_for_classes(&mut self) -> Result<()> {
        let used = self.targets.iter().filter(|family| !family.is_running()).flat_map(|family| &family.shared);
        let is_awaited = |record: &&&Record| {
            record.is("ClusterClass")
                && !record.has_ready_variables
                && (self.options.unpause || !record.markers.has_foreign_pause())
        };
        let classes = used.filter(is_awaited).map(|class| &class.key).collect();
        let late = self.wait("ClusterClasses to be ready", classes, |class| class.has_ready_variables).await?;
        let text = "is not ready yet, so its clusters' topology will wait for it; see its conditions";
        self.report
            .problems(&late.into_iter().map(|class| Problem::warning("timeout", class, text)).collect::<Vec<_>>());
        Ok(())
    }

    /// A health check would replace a Machine that has not found its Node again. Returns those that must stay held.
    async fn wait_for_nodes(&mut self, steps: &[&Step<'_>]) -> Result<Vec<Key>> {
        let mut watched = Vec::new();
        for family in self.targets {
            for check in family
                .of_kind("MachineHealthCheck")
                .filter(|check| steps.iter().any(|step| step.record.key == check.key))
            {
                let is_awaited =
                    |machine: &&Record| !machine.has_node && !machine.provider_ids.is_empty() && check.watches(machine);
                watched.push((
                    check,
                    family.of_kind("Machine").filter(is_awaited).map(|machine| &machine.key).collect::<Vec<_>>(),
                ));
            }
        }
        let machines = watched.iter().flat_map(|(_, machines)| machines).copied().collect();
        let late = self.wait("Machines to find their Nodes", machines, |machine| machine.has_node).await?;

        let mut problems = Vec::new();
        for (check, machines) in watched {
            let names: Vec<&str> =
                machines.iter().filter(|key| late.binary_search(key).is_ok()).map(|key| key.name.as_str()).collect();
            if !names.is_empty() {
                let text = format!(
                    "Machine {} has no Node yet, so this check could replace it; resume again later",
                    listed(&names)
                );
                problems.extend(after_flags(Problem::blocker("timeout", &check.key, text), self.options));
            }
        }
        self.report.problems(&problems);
        Ok(problems.into_iter().filter(Problem::blocks).map(|problem| problem.subject).collect())
    }
}
