//! One deployment, set, pool or control plane: from what it has and what it would want to its
//! effects.

mod counts;

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET};
use capi_guard::internal::contract::size::REPLICAS;
use capi_guard::internal::providers;
use serde_json::Value;

use super::effect::{Action, Cause, Effect, Forecast, ForecastRollout, REACHES_NO_MACHINE};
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

/// Why a group's machines are replaced.
#[derive(Clone)]
struct Replacement {
    cause: Cause,
    reason: Reason,
}

impl GroupForecaster<'_> {
    /// `rotation` is a difference in a template that a topology would clone anew.
    pub fn forecast(
        &self,
        objects: BeforeAfter<Option<&Resource>>,
        rotation: Option<Cause>,
        forecast: &mut Forecast,
    ) {
        match (objects.before, objects.after) {
            (Some(before), Some(after)) if !after.is_being_deleted() => {
                self.changed(BeforeAfter::new(before, after), rotation, forecast);
            }
            (Some(before), _) => {
                let size = MachineCounts::new(self.change, BeforeAfter::unchanged(before)).size;
                let reason = if self.change.deletes_the_cluster() {
                    Reason::ClusterDeleted
                } else {
                    Reason::Removed
                };
                forecast
                    .effects
                    .extend(self.on_whole_group(Action::Delete, before, size, reason));
            }
            (None, Some(after)) => {
                let size = wanted_size(Some(0), after);
                forecast.effects.extend(self.on_whole_group(
                    Action::Create,
                    after,
                    size,
                    Reason::New,
                ));
            }
            (None, None) => {}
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

    fn changed(
        &self,
        objects: BeforeAfter<&Resource>,
        rotation: Option<Cause>,
        forecast: &mut Forecast,
    ) {
        let mut counts = MachineCounts::new(self.change, objects);
        let mut replacement = self.replacement(&mut counts, rotation.clone());
        let replaces = self.replaces_outdated_machines(objects.after);
        if let (Some(Replacement { cause, .. }), Some(machines @ 1..)) =
            (&replacement, counts.outdated)
            && replaces
        {
            forecast.rollouts.push(ForecastRollout {
                group: self.key.clone(),
                machines,
                cause: cause.clone(),
            });
        }

        if has_unknown_config(objects.after) {
            forecast
                .effects
                .extend(self.on_unknown_control_plane(objects, rotation));
            return;
        }
        for Doubt { difference, reason } in std::mem::take(&mut counts.doubts) {
            forecast.add_unknown(self.key, (self.trace)(difference), reason);
        }
        if !replaces && let Some(Replacement { cause, .. }) = replacement.take() {
            counts.keep_all();
            self.explain_why_machines_stay(objects.after, cause, forecast);
        }
        self.add_net_effects(objects, &counts, replacement, forecast);
    }

    fn replacement(
        &self,
        counts: &mut MachineCounts,
        rotation: Option<Cause>,
    ) -> Option<Replacement> {
        if let Some(cause) = rotation {
            counts.outdate_all();
            return Some(Replacement {
                cause,
                reason: Reason::OtherSpec,
            });
        }
        let outdating = counts.cause.take()?;
        let reason = match outdating.trigger {
            Trigger::Spec => Reason::OtherSpec,
            Trigger::Deadline => Reason::Deadline,
        };
        Some(Replacement {
            cause: (self.trace)(outdating.difference),
            reason,
        })
    }

    fn replaces_outdated_machines(&self, group: &Resource) -> bool {
        if !group.is(MACHINE_DEPLOYMENT) {
            return group.kind().is_control_plane();
        }
        let spec = group.group();
        let is_paused = spec.is_paused && !self.change.lifts_every_pause;
        !is_paused && !spec.rollout.strategy.is_on_delete()
    }

    fn explain_why_machines_stay(&self, group: &Resource, cause: Cause, forecast: &mut Forecast) {
        if group.is(MACHINE_POOL) {
            forecast.add_unknown(self.key, cause, Reason::PoolProviderDecides);
            return;
        }
        let why = if group.is(MACHINE_SET) {
            "a set never replaces its Machines"
        } else if group.group().rollout.strategy.is_on_delete() {
            "OnDelete replaces a Machine only when it is deleted"
        } else {
            "spec.paused holds the rollout back"
        };
        let text = format!("{} reaches no existing machine, since {why}", cause.field());
        forecast.note(REACHES_NO_MACHINE, self.key, text);
    }

    fn on_unknown_control_plane(
        &self,
        objects: BeforeAfter<&Resource>,
        rotation: Option<Cause>,
    ) -> Option<Effect> {
        let specs = objects.map(|object| object.value(&["spec"]));
        let cause =
            rotation.or_else(|| Difference::between(&["spec"], specs.as_ref()).map(self.trace))?;
        if providers::runs_as_pods(&self.key.kind) {
            return Some(Effect::new(
                Action::InPlace,
                self.key,
                None,
                cause,
                Reason::RunsAsPods,
            ));
        }
        Some(Effect::unknown(
            self.key,
            cause,
            Reason::UnknownControlPlane,
        ))
    }

    /// The net result: what is outdated is replaced as far as it is still wanted.
    fn add_net_effects(
        &self,
        objects: BeforeAfter<&Resource>,
        counts: &MachineCounts,
        replacement: Option<Replacement>,
        forecast: &mut Forecast,
    ) {
        let BeforeAfter { before, after } = objects;
        let replicas = objects.map(|object| &object.group().replicas);
        let is_resized = replicas.differs() && !after.group().scaling.is_left_to_the_cloud;
        let keeps_its_size = !is_resized && (after.replicas().is_none() || after.is(MACHINE_POOL));
        let wanted = if keeps_its_size {
            counts.size
        } else {
            wanted_size(before.replicas(), after)
        };

        let (Some(size), Some(wanted)) = (counts.size, wanted) else {
            if is_resized {
                let cause = self.resizing(replicas.map(|replicas| replicas.to_value()));
                forecast.add_unknown(self.key, cause, Reason::SizesNotStated);
            }
            if let Some(Replacement { cause, .. }) = replacement {
                forecast.effects.push(Effect::new(
                    Action::Replace,
                    self.key,
                    None,
                    cause,
                    Reason::NumberNotStated,
                ));
            }
            return;
        };
        let size_is_a_guess = self.change.built_cluster().is_none()
            && before.replicas().is_none()
            && !before.kind().is_control_plane();
        if is_resized && size_is_a_guess {
            let cause = self.resizing(BeforeAfter::new(Value::Null, wanted.into()));
            forecast.add_unknown(self.key, cause, Reason::MayBeScaledByHand);
        }

        let resize = |action: Action| {
            let reason = if !is_resized {
                Reason::OtherCount
            } else if after.replicas().is_none() {
                Reason::DefaultSize
            } else {
                Reason::Resized
            };
            let cause = self.resizing(BeforeAfter::new(size.into(), wanted.into()));
            Effect::new(action, self.key, Some(size.abs_diff(wanted)), cause, reason)
        };
        if wanted > size {
            forecast.effects.push(resize(Action::Create));
        }
        let replaced = size.min(wanted).saturating_sub(counts.current);
        if replaced > 0 {
            let Replacement { cause, reason } = replacement.unwrap_or_else(|| Replacement {
                cause: (self.trace)(Difference::in_whole_object()),
                reason: Reason::MachinesBeingDeleted,
            });
            forecast.effects.push(Effect::new(
                Action::Replace,
                self.key,
                Some(replaced),
                cause,
                reason,
            ));
        }
        if wanted < size {
            forecast.effects.push(resize(Action::Delete));
        }
    }

    fn resizing(&self, sizes: BeforeAfter<Value>) -> Cause {
        (self.trace)(Difference::with_values(REPLICAS, sizes))
    }

    /// Reports a change to the Machines that exist, unless they are replaced anyway.
    /// `passed_on` is a difference in what the group passes on to its Machines.
    pub fn add_in_place(
        &self,
        objects: BeforeAfter<&Resource>,
        passed_on: Option<Cause>,
        forecast: &mut Forecast,
    ) {
        if forecast.has_effect(Action::Replace, self.key) {
            return;
        }
        if let Some(cause) = passed_on.or_else(|| in_place_by_provider(objects).map(self.trace)) {
            let machines = objects.both().filter_map(|object| object.replicas()).min();
            forecast.effects.push(Effect::new(
                Action::InPlace,
                self.key,
                machines,
                cause,
                Reason::MachinesStay,
            ));
        }
    }
}

/// Whether this is a control plane of which no provider's file says how it configures its Machines.
fn has_unknown_config(group: &Resource) -> bool {
    group.kind().is_control_plane()
        && providers::control_plane(&group.key.kind).is_none_or(|known| known.config.is_empty())
}

/// A difference in a field that a control plane's provider changes on running machines.
fn in_place_by_provider(objects: BeforeAfter<&Resource>) -> Option<Difference> {
    if !objects.after.is_control_plane_with_machines() {
        return None;
    }
    providers::control_plane(&objects.after.key.kind)?
        .in_place
        .iter()
        .find_map(|keys| {
            let values = objects.map(|object| {
                let mut value = object.value(keys);
                providers::drop_empty_parts(&mut value);
                value
            });
            Difference::between(keys, values.as_ref())
        })
}

/// The size that a group would have. `None` if that is no number, as with an unfilled variable.
fn wanted_size(old_size: Option<usize>, group: &Resource) -> Option<usize> {
    let spec = group.group();
    if spec.replicas.is_unset() {
        return Some(spec.scaling.default_size(old_size?));
    }
    spec.replicas.count()
}
