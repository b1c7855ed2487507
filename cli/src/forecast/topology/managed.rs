//! One entry of a topology: writes its group as the controller would, and forecasts that like any
//! other.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::entry::EntryKind;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::kubernetes::GroupKind;
use capi_guard::internal::providers::edits::Meaning;
use capi_guard::internal::providers::without_template;
use serde_json::{Value, json};

use super::blueprint::{Blueprint, ResolvedEntry};
use super::intent::Intent;
use super::rendered::{Rendered, Slot};
use super::rendering::certain_failures;
use super::spec_change::SpecChange;
use super::unread;
use crate::forecast::account::{Account, differences};
use crate::forecast::effect::{Action, CLASS_PATCH, Cause, Forecast, REACHES_NO_MACHINE};
use crate::forecast::group::{GroupForecaster, Parts};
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
        for failure in new.into_iter().flat_map(certain_failures) {
            let reason = Reason::PatchFails(failure.clone());
            let text = format!("{reason}, so its topology stands still");
            forecast.note(CLASS_PATCH, &key, text);
        }
        if let (Some(old), Some(new)) = (old, new) {
            let entries = BeforeAfter::new(old.entry, new.entry);
            unread::forecast_entry(self.change, &key, entries, forecast);
            self.forecast_metadata(&key, BeforeAfter::new(old, new), forecast);
        }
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
                group.forecast(
                    BeforeAfter::new(before, after.as_ref()),
                    Parts::default(),
                    forecast,
                );
            }
        }
    }

    /// The labels and annotations that templates give to the objects that are made from them.
    fn forecast_metadata(
        &self,
        key: &Key,
        intents: BeforeAfter<&Intent<'a>>,
        forecast: &mut Forecast,
    ) {
        let mut account = Account::new(self.change, key);
        for new in intents
            .after
            .templates
            .iter()
            .filter(|new| new.spec.is_ok())
        {
            let Some(old) = intents
                .before
                .template(new.slot)
                .filter(|old| old.spec.is_ok())
            else {
                continue;
            };
            let metadata = BeforeAfter::new(&old.metadata, &new.metadata);
            for difference in differences(&["spec", "template", "metadata"], metadata) {
                account.add_in_metadata(
                    Cause::in_another(&new.template, difference),
                    Meaning::Harmless,
                );
            }
        }
        account.close(None, forecast);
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
        let mut account = Account::new(self.change, key).untried();
        for difference in spec_change.differences(templates.after) {
            account.add_in_spec(key.kind(), trace(difference));
        }
        let doubt = match spec_change {
            // Each of the cluster's groups says so.
            SpecChange::Unknown(Reason::ClassMissing) => None,
            SpecChange::Unknown(reason) => Some(reason),
            _ => self.default_doubt(intents.after).map(|doubt| doubt.reason),
        };
        if let Some(reason) = doubt {
            account.add_unknown(trace(Difference::at(&["spec"])), reason);
        }
        account.close(None, forecast);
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
            group.forecast(
                BeforeAfter::unchanged(Some(before)),
                Parts::default(),
                forecast,
            );
            forecast.note(
                REACHES_NO_MACHINE,
                group.key,
                "its upgrade is deferred, and every other change to it waits too",
            );
            return;
        }

        let mut written = before.whole();
        let mut parts = Parts {
            is_of_a_topology: true,
            passed_on: old
                .map(|old| self.passed_on(BeforeAfter::new(old, new)))
                .unwrap_or_default(),
            ..Parts::default()
        };
        let mut doubt = old.and_then(|old| lost_template(BeforeAfter::new(old, new)));
        for rendered in &new.templates {
            let slot = rendered.slot;
            let trace = |difference| new.trace(self.change, slot, difference);
            match self.spec_change(before, old, rendered) {
                SpecChange::Unknown(reason) => doubt = doubt.or(Some(Doubt { slot, reason })),
                SpecChange::Known(specs) if slot == Slot::Own => {
                    let previous = old.and_then(|old| old.template(slot));
                    parts.is_respelled =
                        previous.is_some_and(|old| old.api_version != rendered.api_version);
                    match new
                        .fresh_group(group.key)
                        .filter(|_| self.existing.is_none())
                    {
                        Some(fresh) => written = fresh.whole(),
                        None => self.write_own_spec(&mut written, specs.after, old),
                    }
                }
                spec_change => {
                    for difference in spec_change.doubtful_differences(rendered) {
                        forecast.add_unknown(
                            group.key,
                            trace(difference),
                            Reason::DependsOnRelease,
                        );
                    }
                    let causes = spec_change.differences(rendered).into_iter().map(trace);
                    if slot == Slot::Bootstrap {
                        parts.bootstrap.extend(causes);
                    } else {
                        parts.infrastructure.extend(causes);
                    }
                }
            }
        }
        if new.kind() == EntryKind::Pool {
            parts.pool = new.template(Slot::Infrastructure).and_then(made_from);
        }
        new.write(&mut written, old, &before.owned_by_topology);
        let Ok(after) = Resource::from_value(written) else {
            return;
        };
        group.forecast(
            BeforeAfter::new(Some(before), Some(&after)),
            parts,
            forecast,
        );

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
    }

    /// The differences in what the entry passes on to the Machines that exist.
    fn passed_on(&self, intents: BeforeAfter<&Intent<'_>>) -> Vec<Cause> {
        let settings = intents.map(|intent| intent.entry.settings.in_place.to_value());
        let all = Difference::between(&[], settings.as_ref()).into_iter();
        all.map(|found| intents.after.trace_in_entry(self.change, found))
            .collect()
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
        self.default_doubt(new)
    }

    fn default_doubt(&self, new: &Intent<'a>) -> Option<Doubt> {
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

/// A control plane whose class no longer gives it Machines.
fn lost_template(intents: BeforeAfter<&Intent<'_>>) -> Option<Doubt> {
    let mut slots = intents.before.templates.iter().map(|old| old.slot);
    slots.find(|slot| intents.after.template(*slot).is_none())?;
    Some(Doubt {
        slot: Slot::Own,
        reason: Reason::OtherKindOfTemplate,
    })
}

/// The object that is made from a pool's template, with its spec.
fn made_from(rendered: &Rendered<'_>) -> Option<(Key, Value)> {
    let template = &rendered.template;
    let kind = GroupKind {
        kind: without_template(&template.kind),
        ..template.kind()
    };
    Some((
        template.beside(kind, &template.name),
        rendered.spec.clone().ok()?,
    ))
}
