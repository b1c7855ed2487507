//! Takes some clusters side by side through the stages of a release.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use capi_guard::internal::contract::kinds::is_add_on;

use super::followed::Followed;
use super::run::Run;
use crate::checks::confirmation::Gate;
use crate::checks::held_again::Reached;
use crate::graph::{Key, Resource};
use crate::steps::{Stage, Step};

/// The clusters that are released together.
pub struct Wave<'r, 'a> {
    pub run: &'r Run<'a>,
    pub clusters: Vec<Followed<'a>>,
    /// In the last wave, the clusters that came before it.
    pub earlier: Option<&'r [Followed<'a>]>,
    /// How long the last listing of the clusters took.
    pub last_look: Duration,
}

/// How a wave has ended.
pub struct Passed<'a> {
    pub clusters: Vec<Followed<'a>>,
    /// The health checks that stay held, since their Machines have no Nodes.
    pub early_checks: HashSet<Key>,
    /// Controllers were there to be watched.
    pub was_watched: bool,
}

impl<'a> Wave<'_, 'a> {
    pub async fn carry_out(mut self) -> Result<Passed<'a>> {
        self.release(Reached::Infrastructure, &HashSet::new())
            .await?;
        self.pass(Gate::Infrastructure).await?;
        self.release(Reached::Machines, &HashSet::new()).await?;
        self.pass(Gate::Servers).await?;
        self.release(Reached::Groups, &HashSet::new()).await?;
        let early_checks = self.wait_for_nodes().await?;
        self.release(Reached::HealthChecks, &early_checks).await?;
        let was_watched = !self.run.session.is_dry_run && self.watch().await?;
        Ok(Passed {
            clusters: self.clusters,
            early_checks,
            was_watched,
        })
    }

    pub(super) fn going(&self) -> impl Iterator<Item = &Followed<'a>> {
        self.clusters.iter().filter(|one| one.is_going())
    }

    async fn release(&mut self, part: Reached, excepted: &HashSet<Key>) -> Result<()> {
        for one in self.clusters.iter_mut().filter(|one| one.is_going()) {
            one.reached = part;
        }
        let own = keys_of(self.going());
        let of_earlier = keys_of(self.earlier.unwrap_or_default().iter());
        let of_any = self.run.keys_of_targets();
        for &stage in stages_of(part) {
            let is_due = |step: &&Step<'_>| {
                let key = &step.resource.key;
                if of_any.contains(key) {
                    own.contains(key) && !of_earlier.contains(key) && !excepted.contains(key)
                } else {
                    self.releases_loose(step.resource)
                }
            };
            let steps: Vec<&Step<'_>> = self.run.plan.steps(stage).filter(is_due).collect();
            self.run.session.carry_out(stage, &steps).await?;
        }
        Ok(())
    }

    /// An add-on waits for all its clusters. What belongs to no cluster may be any cluster's.
    fn releases_loose(&self, resource: &Resource) -> bool {
        let Some(earlier) = self.earlier else {
            return false;
        };
        let is_concerned = |one: &Followed<'_>| {
            !is_add_on(resource.kind())
                || one
                    .cluster
                    .add_ons
                    .iter()
                    .any(|own| own.key == resource.key)
        };
        let mut all = earlier.iter().chain(&self.clusters);
        !all.any(|one| one.is_held() && is_concerned(one))
    }
}

fn stages_of(part: Reached) -> &'static [Stage] {
    match part {
        Reached::Infrastructure => &[Stage::OldReports, Stage::Infrastructure, Stage::Clusters],
        Reached::Machines => &[Stage::Machines],
        Reached::Groups => &[
            Stage::UnsettledMachines,
            Stage::Sets,
            Stage::Deployments,
            Stage::AddOns,
        ],
        Reached::HealthChecks => &[Stage::HealthChecks],
    }
}

/// What these clusters have and share.
fn keys_of<'f, 'a: 'f>(clusters: impl Iterator<Item = &'f Followed<'a>>) -> HashSet<&'a Key> {
    let objects = clusters.flat_map(|one| one.cluster.members.iter().chain(&one.cluster.shared));
    objects.map(|resource| &resource.key).collect()
}
