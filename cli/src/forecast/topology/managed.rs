//! One entry of a topology: writes its group as the controller would, and forecasts that like any other.

use capi_guard::internal::contract::refs::Purpose;
use serde_json::{Value, json};

use super::blueprint::{Blueprint, Entry, Role};
use super::intent::{Intent, SLOTS};
use super::rendered::{Rendered, Slot};
use super::writing::Outcome;
use crate::forecast::effect::{Action, Effect, Forecast, REACHES_NO_MACHINE};
use crate::forecast::group::Group;
use crate::forecast::sides::Change;
use crate::graph::difference::Difference;
use crate::graph::{Key, Resource};

pub struct Managed<'a> {
    pub change: &'a Change<'a>,
    pub old: Option<(&'a Blueprint<'a>, &'a Entry)>,
    pub new: Option<(&'a Blueprint<'a>, &'a Entry)>,
    /// The new topology as it would be with the new class's defaults alone.
    pub redefaulted: Option<&'a Blueprint<'a>>,
    pub existing: Option<&'a Resource>,
}

impl<'a> Managed<'a> {
    pub fn forecast(&self, forecast: &mut Forecast) {
        let [old, new] =
            [self.old, self.new].map(|side| side.map(|(blueprint, entry)| Intent::of(blueprint, entry, self.existing)));
        let Some(latest) = new.as_ref().or(old.as_ref()) else { return };
        let key = self.existing.map_or_else(|| latest.key(), |existing| existing.key.clone());
        let trace = |difference| latest.trace(self.change, Slot::Own, difference);
        let group = Group { change: self.change, key: &key, trace: &trace };
        let assumed = old.as_ref().filter(|_| self.change.built().is_none()).and_then(|old| old.fresh(&key));
        match (self.existing.or(assumed.as_ref()), old.as_ref().zip(new.as_ref())) {
            (_, Some((old, new))) if latest.entry.role == Role::InfrastructureCluster => {
                self.infrastructure_cluster(&key, [old, new], forecast)
            }
            _ if latest.entry.role == Role::InfrastructureCluster => {}
            (Some(before), _) if new.is_some() => self.changed(&group, before, old.as_ref(), latest, forecast),
            (before, _) => {
                group.forecast([before, new.as_ref().and_then(|new| new.fresh(&key)).as_ref()], None, forecast)
            }
        }
    }

    /// Its provider fills in much of its spec, so only the two renderings are compared.
    fn infrastructure_cluster(&self, key: &Key, [old, new]: [&Intent<'_>; 2], forecast: &mut Forecast) {
        let (Some(before), Some(after)) = (old.template(Slot::Own), new.template(Slot::Own)) else { return };
        if let Some(difference) = Outcome::between(before, after).difference(after, Slot::Own) {
            let cause = new.trace(self.change, Slot::Own, difference);
            forecast.effects.push(Effect::unknown(key, cause, "its provider decides what this does to machines"));
        } else if let Outcome::Unknown { reason, lacks_input: false } = Outcome::between(before, after) {
            forecast.effects.push(Effect::unknown(
                key,
                new.trace(self.change, Slot::Own, Difference::of(&["spec"])),
                reason,
            ));
        }
    }

    fn changed(
        &self,
        group: &Group<'_>,
        before: &Resource,
        old: Option<&Intent<'_>>,
        new: &Intent<'a>,
        forecast: &mut Forecast,
    ) {
        let is_behind = before.value(new.version_keys()) != new.blueprint.version();
        if new.entry.defers_upgrade && is_behind {
            return forecast.note(
                REACHES_NO_MACHINE,
                group.key,
                "its upgrade is deferred, and every other change to it waits too",
            );
        }
        let (mut object, mut rotation, mut doubt) = (before.whole(), None, None);
        for (slot, outcome, rendered) in self.outcomes(before, old, new) {
            match outcome {
                Outcome::Unknown { reason, lacks_input } => doubt = doubt.or(Some((slot, reason, lacks_input))),
                Outcome::Known([_, spec]) if slot == Slot::Own => self.write_own(&mut object, spec, old),
                _ => {
                    rotation =
                        rotation.or_else(|| Some(new.trace(self.change, slot, outcome.difference(rendered, slot)?)))
                }
            }
        }
        new.write(&mut object, old, &before.owned_by_topology());
        let Ok(after) = Resource::parse(object.to_string()) else { return };
        group.forecast([Some(before), Some(&after)], rotation, forecast);

        let says_as_much =
            |effect: &Effect| effect.object == *group.key && matches!(effect.action, Action::Replace | Action::Unknown);
        let is_settled = forecast.effects.iter().any(says_as_much) || after.replicas() == Some(0);
        if let Some((slot, reason, lacks_input)) = doubt.or_else(|| self.other_doubt(old, new)).filter(|_| !is_settled)
        {
            let cause = new.trace(self.change, slot, Difference::of(&["spec"]));
            forecast.effects.push(Effect { lacks_input, ..Effect::unknown(group.key, cause, reason) });
        }
        let difference = old.and_then(|old| Difference::between(&[], &old.in_place(), &new.in_place()));
        group.in_place([before, &after], difference.map(|found| new.trace_in_entry(self.change, found)), forecast);
    }

    fn outcomes<'i>(
        &self,
        before: &Resource,
        old: Option<&Intent<'_>>,
        new: &'i Intent<'a>,
    ) -> Vec<(Slot, Outcome, &'i Rendered<'a>)> {
        let outcome = |slot| {
            let (previous, rendered) = (old.and_then(|old| old.template(slot)), new.template(slot)?);
            let part = |purpose| self.change.sides[0].graph.get(before.link(purpose)?);
            let live = self.existing.and_then(|existing| match slot {
                // The provider of a managed control plane fills in much of its spec.
                Slot::Own => Some(existing).filter(|found| found.is_control_plane_with_machines()),
                Slot::Infrastructure => part(Purpose::Infrastructure),
                Slot::Bootstrap => part(Purpose::Bootstrap),
            });
            let is_running = self.change.built().is_some_and(|cluster| cluster.is_running());
            let outcome = match (live, previous) {
                (Some(live), _) => Outcome::on(live, previous, rendered, slot, is_running),
                (None, Some(previous)) => Outcome::between(previous, rendered),
                (None, None) => {
                    Outcome::Unknown { reason: "its old template is not there".to_owned(), lacks_input: true }
                }
            };
            Some((slot, outcome, rendered))
        };
        SLOTS.into_iter().filter_map(outcome).collect()
    }

    /// Replaces what the old template gave with what the new one gives.
    fn write_own(&self, object: &mut Value, spec: Value, old: Option<&Intent<'_>>) {
        let previous = old.and_then(|old| old.template(Slot::Own)?.spec.as_ref().ok());
        if self.existing.is_some_and(Resource::is_control_plane_with_machines) {
            object["spec"] = spec;
        } else if previous != Some(&spec) {
            let is_dropped =
                |key: &String| key != "machineTemplate" && previous.is_some_and(|previous| !previous[key].is_null());
            object["spec"].as_object_mut().into_iter().for_each(|members| members.retain(|key, _| !is_dropped(key)));
            json_patch::merge(object, &json!({"spec": if spec.is_object() { spec } else { json!({}) }}));
        }
    }

    fn other_doubt(&self, old: Option<&Intent<'_>>, new: &Intent<'a>) -> Option<(Slot, String, bool)> {
        let doubt = |slot, reason: &str| (slot, reason.to_owned(), false);
        if self.existing.is_none() && old.is_some_and(|old| old.entry.defers_upgrade) && !new.entry.defers_upgrade {
            return Some(doubt(Slot::Own, "its upgrade is no longer deferred, so it is replaced if it was behind"));
        }
        let other = Intent::of(self.redefaulted?, new.entry, self.existing);
        let differs = |slot: &Slot| {
            new.template(*slot).map(|found| &found.spec) != other.template(*slot).map(|found| &found.spec)
        };
        let reason = "a variable's default changes; the Cluster keeps the old value unless its next apply replaces its list of variables";
        SLOTS.into_iter().find(differs).map(|slot| doubt(slot, reason))
    }
}
