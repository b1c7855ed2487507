//! One entry of a topology: writes its group as the controller would, and forecasts that like any
//! other.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::entry::EntryKind;
use capi_guard::internal::contract::refs::Purpose;
use serde_json::{Value, json};

use super::blueprint::{Blueprint, ResolvedEntry};
use super::intent::Intent;
use super::rendered::{Rendered, Slot};
use super::spec_change::SpecChange;
use crate::forecast::effect::{Action, Forecast, REACHES_NO_MACHINE};
use crate::forecast::group::GroupForecaster;
use crate::forecast::reason::Reason;
use crate::forecast::sides::ClusterChange;
use crate::graph::difference::Difference;
use crate::graph::{Key, Resource};

/// A group that a topology manages, on both sides of a change.
pub struct ManagedGroup<'a> {
    pub change: &'a ClusterChange<'a>,
    pub entries: BeforeAfter<Option<&'a ResolvedEntry<'a>>>,
    /// The new topology as it would be with the new class's defaults alone.
    pub redefaulted: Option<&'a Blueprint<'a>>,
    /// The group that the controller has made, if that is known.
    pub existing: Option<&'a Resource>,
}

/// Why nobody can tell whether one of a group's templates changes.
struct Doubt {
    slot: Slot,
    reason: Reason,
}

impl<'a> ManagedGroup<'a> {
    pub fn forecast(&self, forecast: &mut Forecast) {
        let intents = self
            .entries
            .map(|entry| entry.map(|entry| Intent::new(entry, self.existing)));
        let BeforeAfter {
            before: old,
            after: new,
        } = intents.as_ref().map(Option::as_ref);
        let Some(latest) = new.or(old) else { return };
        let key = self
            .existing
            .map_or_else(|| latest.key(), |existing| existing.key.clone());
        if latest.kind() == EntryKind::InfrastructureCluster {
            if let (Some(old), Some(new)) = (old, new) {
                self.forecast_infrastructure_cluster(&key, BeforeAfter::new(old, new), forecast);
            }
            return;
        }

        let trace = |difference| latest.trace(self.change, Slot::Own, difference);
        let group = GroupForecaster {
            change: self.change,
            key: &key,
            trace: &trace,
        };
        let assumed = match old {
            Some(old) if self.change.built_cluster().is_none() => old.fresh_group(&key),
            _ => None,
        };
        match (self.existing.or(assumed.as_ref()), new) {
            (Some(before), Some(new)) => self.forecast_change(&group, before, old, new, forecast),
            (before, new) => {
                let after = new.and_then(|new| new.fresh_group(&key));
                group.forecast(BeforeAfter::new(before, after.as_ref()), None, forecast);
            }
        }
    }

    /// Its provider fills in much of its spec, so only the two renderings are compared.
    fn forecast_infrastructure_cluster(
        &self,
        key: &Key,
        intents: BeforeAfter<&Intent<'a>>,
        forecast: &mut Forecast,
    ) {
        let Some(templates) = intents
            .map(|intent| intent.template(Slot::Own))
            .on_both_sides()
        else {
            return;
        };
        let trace = |difference| intents.after.trace(self.change, Slot::Own, difference);
        let spec_change = SpecChange::between(templates);
        if let Some(difference) = spec_change.difference(templates.after) {
            forecast.add_unknown(key, trace(difference), Reason::ProviderDecides);
        } else if let SpecChange::Unknown(reason) = spec_change
            && !reason.lacks_input()
        {
            forecast.add_unknown(key, trace(Difference::at(&["spec"])), reason);
        }
    }

    fn forecast_change(
        &self,
        group: &GroupForecaster<'_>,
        before: &Resource,
        old: Option<&Intent<'_>>,
        new: &Intent<'a>,
        forecast: &mut Forecast,
    ) {
        let is_behind = before.group().version != new.entry.blueprint.version();
        if new.entry.defers_upgrade && is_behind {
            // The topology leaves the group alone, but the group's own controller goes on with its
            // work.
            group.forecast(BeforeAfter::unchanged(Some(before)), None, forecast);
            forecast.note(
                REACHES_NO_MACHINE,
                group.key,
                "its upgrade is deferred, and every other change to it waits too",
            );
            return;
        }

        let mut written = before.whole();
        let mut rotation = None;
        let mut doubt = None;
        for rendered in &new.templates {
            let slot = rendered.slot;
            match self.spec_change(before, old, rendered) {
                SpecChange::Unknown(reason) => doubt = doubt.or(Some(Doubt { slot, reason })),
                SpecChange::Known(specs) if slot == Slot::Own => {
                    self.write_own_spec(&mut written, specs.after, old)
                }
                spec_change if rotation.is_none() => {
                    rotation = spec_change
                        .difference(rendered)
                        .map(|found| new.trace(self.change, slot, found));
                }
                _ => {}
            }
        }
        new.write(&mut written, old, &before.owned_by_topology);
        let Ok(after) = Resource::from_value(written) else {
            return;
        };
        let objects = BeforeAfter::new(before, &after);
        group.forecast(objects.map(Some), rotation, forecast);

        let doubt_adds_nothing = forecast.has_effect(Action::Replace, group.key)
            || forecast.has_effect(Action::Unknown, group.key)
            || after.replicas() == Some(0);
        if !doubt_adds_nothing
            && let Some(Doubt { slot, reason }) = doubt.or_else(|| self.other_doubt(old, new))
        {
            forecast.add_unknown(
                group.key,
                new.trace(self.change, slot, Difference::at(&["spec"])),
                reason,
            );
        }

        let passed_on = old.and_then(|old| {
            let settings = BeforeAfter::new(
                old.entry.settings.in_place.to_value(),
                new.entry.settings.in_place.to_value(),
            );
            Difference::between(&[], settings.as_ref())
        });
        group.add_in_place(
            objects,
            passed_on.map(|found| new.trace_in_entry(self.change, found)),
            forecast,
        );
    }

    /// What becomes of the object that the controller makes from one template.
    fn spec_change(
        &self,
        group: &Resource,
        old: Option<&Intent<'_>>,
        rendered: &Rendered<'_>,
    ) -> SpecChange {
        let previous = old.and_then(|old| old.template(rendered.slot));
        let is_running = self
            .change
            .built_cluster()
            .is_some_and(|cluster| cluster.is_running());
        match (self.live_object(group, rendered.slot), previous) {
            (Some(live), _) => SpecChange::applied_to(live, previous, rendered, is_running),
            (None, Some(previous)) => SpecChange::between(BeforeAfter::new(previous, rendered)),
            (None, None) => SpecChange::Unknown(Reason::OldTemplateMissing),
        }
    }

    /// The object that the controller has made from a template, if it can be compared with that.
    fn live_object(&self, group: &Resource, slot: Slot) -> Option<&'a Resource> {
        let existing = self.existing?;
        let purpose = match slot {
            Slot::Own if existing.is_control_plane_with_machines() => return Some(existing),
            // The provider of a managed control plane fills in much of its spec.
            Slot::Own => return None,
            Slot::Infrastructure => Purpose::Infrastructure,
            Slot::Bootstrap => Purpose::Bootstrap,
        };
        self.change.sides.before.graph.get(group.link(purpose)?)
    }

    /// In a control plane, replaces what the old template gave with what the new one gives.
    fn write_own_spec(&self, control_plane: &mut Value, spec: Value, old: Option<&Intent<'_>>) {
        if self
            .existing
            .is_some_and(Resource::is_control_plane_with_machines)
        {
            control_plane["spec"] = spec;
            return;
        }
        let previous = old.and_then(|old| old.template(Slot::Own)?.spec.as_ref().ok());
        if previous == Some(&spec) {
            return;
        }
        if let (Some(previous), Value::Object(members)) = (previous, &mut control_plane["spec"]) {
            members.retain(|key, _| key == "machineTemplate" || previous[key].is_null());
        }
        let spec = if spec.is_object() { spec } else { json!({}) };
        json_patch::merge(control_plane, &json!({"spec": spec}));
    }

    fn other_doubt(&self, old: Option<&Intent<'_>>, new: &Intent<'a>) -> Option<Doubt> {
        let was_deferred = old.is_some_and(|old| old.entry.defers_upgrade);
        if self.existing.is_none() && was_deferred && !new.entry.defers_upgrade {
            return Some(Doubt {
                slot: Slot::Own,
                reason: Reason::UpgradeNoLongerDeferred,
            });
        }
        let entry = self.redefaulted?.resolve(new.entry.written);
        let redefaulted = Intent::new(&entry, self.existing);
        let differs = |rendered: &&Rendered<'_>| {
            redefaulted
                .template(rendered.slot)
                .is_none_or(|other| other.spec != rendered.spec)
        };
        let rendered = new.templates.iter().find(differs)?;
        Some(Doubt {
            slot: rendered.slot,
            reason: Reason::DefaultChanges,
        })
    }
}
