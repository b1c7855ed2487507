//! One deployment, set, pool or control plane: from what it has and what it would want to its
//! effects.

mod counts;
mod other_fields;
mod pool;
mod sizes;
mod versions;

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET};
use capi_guard::internal::providers;
use serde_json::Value;

use super::account::{Account, differences};
use super::effect::{Action, Cause, Effect, Forecast, ForecastRollout};
use super::reason::Reason;
use super::sides::ClusterChange;
use crate::graph::difference::Difference;
use crate::graph::outdating::Trigger;
use crate::graph::{Key, Resource};
use counts::{Doubt, MachineCounts};

/// Forecasts what a change does to one group.
pub struct GroupForecaster<'a> {
    pub change: &'a ClusterChange<'a>,
    pub key: &'a Key,
    /// Finds where a difference in the group's own spec is written.
    pub trace: &'a dyn Fn(Difference) -> Cause,
}

/// What is known of a change to a group, besides its own two specs.
#[derive(Default)]
pub struct Parts {
    /// The differences in the templates that a topology would clone anew, or in a pool's objects.
    pub infrastructure: Vec<Cause>,
    pub bootstrap: Vec<Cause>,
    /// A pool's infrastructure object, with its new spec.
    pub pool: Option<(Key, Value)>,
    /// The differences in what a topology's entry passes on to the group's Machines.
    pub passed_on: Vec<Cause>,
    /// Its two specs are written in different API versions.
    pub is_respelled: bool,
    /// A topology writes it, so no dry run has tried it.
    pub is_of_a_topology: bool,
}

/// Why a group's machines are replaced.
struct Replacement {
    /// The first is the one that the controller would find first.
    causes: Vec<Cause>,
    reason: Reason,
}

impl<'a> GroupForecaster<'a> {
    pub fn forecast(
        &self,
        objects: BeforeAfter<Option<&Resource>>,
        parts: Parts,
        forecast: &mut Forecast,
    ) {
        match (objects.before, objects.after) {
            (Some(before), Some(after)) if !after.is_being_deleted() => {
                self.changed(BeforeAfter::new(before, after), parts, forecast);
            }
            (Some(before), _) => self.removed(before, forecast),
            (None, Some(after)) => {
                let size = sizes::wanted_size(Some(0), after);
                let effect = self.on_whole_group(Action::Create, after, size, Reason::New);
                forecast.effects.extend(effect);
            }
            (None, None) => {}
        }
        if let Some(after) = objects.after
            && !after.kind().is_control_plane()
        {
            versions::note_a_failing_preflight(self.change, self.key, after, forecast);
        }
    }

    fn removed(&self, group: &Resource, forecast: &mut Forecast) {
        let size = MachineCounts::new(self.change, BeforeAfter::unchanged(group)).size;
        let reason = if self.change.deletes_the_cluster() {
            Reason::ClusterDeleted
        } else {
            Reason::Removed
        };
        let effect = self.on_whole_group(Action::Delete, group, size, reason);
        forecast.effects.extend(effect);

        let is_managed = group.kind().is_control_plane()
            && !group.is_control_plane_with_machines()
            && !providers::runs_as_pods(&self.key.kind);
        if is_managed && !self.change.deletes_the_cluster() {
            let cause = (self.trace)(Difference::in_whole_object());
            forecast.add_unknown(self.key, cause, Reason::PoolsGoWithIt);
        }
    }

    fn on_whole_group(
        &self,
        action: Action,
        group: &Resource,
        size: Option<usize>,
        reason: Reason,
    ) -> Option<Effect> {
        let cause = (self.trace)(Difference::in_whole_object());
        if group.kind().is_control_plane() && !group.is_control_plane_with_machines() {
            return Some(Effect::new(
                action,
                self.key,
                Some(0),
                cause,
                Reason::WithoutMachines(Box::new(reason)),
            ));
        }
        if size == Some(0) {
            return None;
        }
        Some(Effect::new(action, self.key, size, cause, reason))
    }

    fn changed(&self, objects: BeforeAfter<&Resource>, mut parts: Parts, forecast: &mut Forecast) {
        let mut account = Account::new(self.change, self.key);
        if parts.is_of_a_topology {
            account = account.untried();
        }
        for cause in std::mem::take(&mut parts.passed_on) {
            other_fields::add_passed_on(&mut account, cause);
        }
        let mut counts = MachineCounts::new(self.change, objects);
        let replacement = if objects.after.is(MACHINE_POOL) {
            pool::replacement(self, objects, &mut parts, &mut counts, &mut account)
        } else {
            self.replacement(objects, &parts, &mut counts)
        };
        self.record_rollout(objects.after, replacement.as_ref(), &counts, forecast);

        if has_unknown_config(objects.after) {
            return self.on_unknown_control_plane(objects, parts, account, forecast);
        }
        for Doubt { difference, reason } in std::mem::take(&mut counts.doubts) {
            forecast.add_unknown(self.key, (self.trace)(difference), reason);
        }
        let replacement = match (replacement, self.why_machines_stay(objects.after)) {
            (Some(Replacement { causes, .. }), Some(why)) => {
                counts.keep_all();
                forecast.note_no_machine(self.key, &causes, &format!(", since {why}"));
                None
            }
            (replacement, _) => replacement,
        };
        self.add_net_effects(objects, &counts, replacement, forecast);
        versions::note_a_refused_upgrade(self, objects, &parts, forecast);

        other_fields::add_all(self, objects, &parts, &mut account, forecast);
        sizes::check_bounds(self, objects, &mut account);
        let machines = objects.both().filter_map(|object| object.replicas()).min();
        account.close(machines, forecast);
    }

    /// Also has the edits that would replace machines if the group had any from before them.
    fn replacement(
        &self,
        objects: BeforeAfter<&Resource>,
        parts: &Parts,
        counts: &mut MachineCounts,
    ) -> Option<Replacement> {
        let mut causes = [parts.infrastructure.clone(), parts.bootstrap.clone()].concat();
        let mut reason = Reason::OtherSpec;
        let mut edits = counts::outdating_edits(objects);
        if !causes.is_empty() {
            counts.outdate_all();
        } else if let Some(outdating) = counts.cause.take() {
            if outdating.trigger == Trigger::Deadline {
                reason = Reason::Deadline;
            }
            edits.retain(|edit| edit.path != outdating.difference.path);
            causes.push((self.trace)(outdating.difference));
        }
        causes.extend(edits.into_iter().map(self.trace));
        if causes.is_empty() {
            return None;
        }
        Some(Replacement { causes, reason })
    }

    fn record_rollout(
        &self,
        group: &Resource,
        replacement: Option<&Replacement>,
        counts: &MachineCounts,
        forecast: &mut Forecast,
    ) {
        if let Some(cause) = replacement.and_then(|found| found.causes.first())
            && let Some(machines @ 1..) = counts.outdated
            && self.why_machines_stay(group).is_none()
        {
            forecast.rollouts.push(ForecastRollout {
                group: self.key.clone(),
                machines,
                cause: cause.clone(),
            });
        }
    }

    /// Why the group keeps machines that are outdated, if it does.
    fn why_machines_stay(&self, group: &Resource) -> Option<&'static str> {
        let spec = group.group();
        if group.is(MACHINE_POOL) {
            None
        } else if group.is(MACHINE_SET) {
            Some("a set never replaces its Machines")
        } else if spec.rollout.strategy.is_on_delete() {
            Some("OnDelete replaces a Machine only when it is deleted")
        } else if group.is(MACHINE_DEPLOYMENT) && spec.is_paused && !self.change.lifts_every_pause {
            Some("spec.paused holds the rollout back")
        } else {
            None
        }
    }

    /// One that runs as Pods or at a cloud, or whose provider is not known.
    fn on_unknown_control_plane(
        &self,
        objects: BeforeAfter<&Resource>,
        parts: Parts,
        account: Account<'_>,
        forecast: &mut Forecast,
    ) {
        let mut account = account.or_else(Reason::UnknownControlPlane);
        for cause in parts.infrastructure {
            account.add_unknown(cause, Reason::UnknownControlPlane);
        }
        let specs = objects.map(|object| object.value(&["spec"]));
        let causes = differences(&["spec"], specs.as_ref())
            .into_iter()
            .map(self.trace);
        if providers::runs_as_pods(&self.key.kind) {
            let causes = causes.collect();
            forecast.add_all(Action::InPlace, self.key, None, causes, Reason::RunsAsPods);
        } else {
            for cause in causes {
                account.add_in_spec(self.key.kind(), cause);
            }
        }
        account.close(None, forecast);
    }
}

/// Whether this is a control plane of which no provider's file says how it configures its Machines.
fn has_unknown_config(group: &Resource) -> bool {
    group.kind().is_control_plane()
        && providers::control_plane(&group.key.kind).is_none_or(|known| known.config.is_empty())
}
