//! Looks for signs that a controller runs.

use std::time::Duration;

use anyhow::Result;
use capi_guard::internal::contract::kinds::{CLUSTER, MACHINE};
use capi_guard::internal::contract::status::{has_conditions, is_paused};

use super::controllers::Controllers;
use super::followed::Followed;
use super::wave::Wave;
use crate::graph::{Graph, Key, Resource};

impl Wave<'_, '_> {
    /// A Cluster's controller notes a release, and a provider's object gets its first conditions.
    pub(super) fn note_signs_of_life(&self, graph: &Graph) {
        let has_been_written = |before: &Resource| {
            let Some(now) = graph.get(&before.key) else {
                return false;
            };
            if before.is(CLUSTER) {
                now.value(&["status"]) != before.value(&["status"])
            } else {
                has_conditions(now.object()) && !has_conditions(before.object())
            }
        };
        let shows_life = |one: &Followed<'_>| {
            // A cluster that was running all along has no release to note.
            let is_at_work =
                one.cluster.is_running() && is_paused(one.cluster.root.object()) == Some(false);
            is_at_work
                || has_been_written(one.cluster.root)
                || one.confirmation.reporters().any(has_been_written)
        };
        if self.clusters.iter().any(shows_life) {
            self.run.controllers.set(Controllers::Running);
        }
    }

    /// Looks at the Clusters for up to `patience`, unless it is known already that controllers run.
    pub(super) async fn may_have_controllers(&self, patience: Duration) -> Result<bool> {
        let controllers = &self.run.controllers;
        if !controllers.get().may_run() {
            let roots: Vec<&Key> = self.going().map(|one| one.cluster.key()).collect();
            let is_over = |graph: &Graph, _| {
                self.note_signs_of_life(graph);
                controllers.get().may_run()
            };
            self.run.session.poll(&roots, patience, is_over).await?;
        }
        Ok(controllers.get().may_run())
    }

    /// Controllers report conditions even on what is held. Busy ones may have got to it only since
    /// the checks.
    pub(super) async fn has_had_a_controller(&self) -> Result<bool> {
        let members = || self.going().flat_map(|one| &one.cluster.members);
        if members().any(|member| has_conditions(member.object())) {
            return Ok(true);
        }
        let keys = || {
            members()
                .filter(|member| member.is(CLUSTER) || member.is(MACHINE))
                .map(|member| &member.key)
        };
        let now = self.run.session.management.load_like(keys()).await?;
        Ok(keys()
            .filter_map(|key| now.get(key))
            .any(|member| has_conditions(member.object())))
    }
}
