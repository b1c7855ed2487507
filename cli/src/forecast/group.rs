//! One deployment, set, pool or control plane: from what it has and what it would want to its effects.

mod stock;

use capi_guard::internal::contract::kinds::{MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET};
use capi_guard::internal::contract::replicas::{self, REPLICAS};
use capi_guard::internal::contract::rollout;
use capi_guard::internal::providers;
use serde_json::Value;

use super::effect::{Action, Cause, Effect, Forecast, REACHES_NO_MACHINE};
use super::sides::Change;
use crate::graph::difference::Difference;
use crate::graph::{Key, Resource, outdating};
use stock::Stock;

pub struct Group<'a> {
    pub change: &'a Change<'a>,
    pub key: &'a Key,
    /// Finds where a difference in the group's own spec is written.
    pub trace: &'a dyn Fn(Difference) -> Cause,
}

impl Group<'_> {
    /// `rotation` is a difference in a template that a topology would clone anew.
    pub fn forecast(&self, objects: [Option<&Resource>; 2], rotation: Option<Cause>, forecast: &mut Forecast) {
        match objects {
            [Some(before), Some(after)] if !after.is_being_deleted() => {
                self.changed([before, after], rotation, forecast)
            }
            [Some(before), _] => {
                let reason = if self.change.deletes_the_cluster() { "its Cluster is deleted" } else { "it is removed" };
                self.whole(Action::Delete, before, Stock::size_of(self.change, before), reason, forecast);
            }
            [None, Some(after)] => self.whole(Action::Create, after, wanted_size(None, after), "it is new", forecast),
            [None, None] => {}
        }
    }

    fn whole(&self, action: Action, group: &Resource, size: Option<usize>, reason: &str, forecast: &mut Forecast) {
        let cause = (self.trace)(Difference::of(&[]));
        if group.kind().is_control_plane() && !group.is_control_plane_with_machines() {
            let reason = format!("{reason}, and its provider runs it without Machines");
            forecast.effects.push(Effect::new(action, self.key, Some(0), cause, reason));
        } else if size != Some(0) {
            forecast.effects.push(Effect::new(action, self.key, size, cause, reason));
        }
    }

    fn changed(&self, objects @ [_, after]: [&Resource; 2], rotation: Option<Cause>, forecast: &mut Forecast) {
        let known = providers::control_plane(&after.key.kind);
        if after.kind().is_control_plane() && known.is_none_or(|known| known.config.is_empty()) {
            let is_hosted = known.is_some_and(|known| known.in_place == [["spec"]]);
            return self.foreign_control_plane(objects, is_hosted, rotation, forecast);
        }
        let mut stock = Stock::of(self.change, objects);
        for (difference, reason) in std::mem::take(&mut stock.doubts) {
            forecast.effects.push(Effect::unknown(self.key, (self.trace)(difference), reason));
        }
        if rotation.is_some() {
            stock.current = 0;
        }
        let mut cause = rotation.or_else(|| stock.difference.take().map(self.trace));
        if let Some(cause) = cause.take_if(|_| !self.replaces(after)) {
            stock.current = stock.size.unwrap_or(0).saturating_sub(stock.leaving);
            self.not_replaced(after, cause, forecast);
        }
        self.count(objects, &stock, cause, forecast);
    }

    fn replaces(&self, group: &Resource) -> bool {
        let waits = match self.change.lifts_every_pause {
            true => rollout::is_on_delete(group.object().peek(&["spec"])),
            false => rollout::is_deferred(group.object()),
        };
        group.kind().is_control_plane() || (group.is(MACHINE_DEPLOYMENT) && !waits)
    }

    fn not_replaced(&self, group: &Resource, cause: Cause, forecast: &mut Forecast) {
        let why = match group.kind() {
            MACHINE_POOL => {
                let reason = "a pool's provider decides whether this replaces its machines";
                return forecast.effects.push(Effect::unknown(self.key, cause, reason));
            }
            MACHINE_SET => "a set never replaces its Machines",
            _ if rollout::is_on_delete(group.object().peek(&["spec"])) => {
                "OnDelete replaces a Machine only when it is deleted"
            }
            _ => "spec.paused holds the rollout back",
        };
        forecast.note(
            REACHES_NO_MACHINE,
            self.key,
            format!("{} reaches no existing machine, since {why}", cause.difference.field()),
        );
    }

    fn foreign_control_plane(
        &self,
        objects: [&Resource; 2],
        is_hosted: bool,
        rotation: Option<Cause>,
        forecast: &mut Forecast,
    ) {
        let [old, new] = objects.map(|object| object.value(&["spec"]));
        let difference = Difference::between(&["spec"], &old, &new);
        let difference = difference.map(|found| if found.path.len() > 2 { found.hidden() } else { found });
        let Some(cause) = rotation.or_else(|| difference.map(self.trace)) else { return };
        forecast.effects.push(match is_hosted {
            true => Effect::new(Action::InPlace, self.key, None, cause, "it runs as Pods and has no Machines"),
            false => {
                Effect::unknown(self.key, cause, "it is not known what this kind of control plane does about a change")
            }
        });
    }

    /// The net result: what is outdated is replaced as far as it is still wanted.
    fn count(&self, [before, after]: [&Resource; 2], stock: &Stock, cause: Option<Cause>, forecast: &mut Forecast) {
        let is_resized =
            before.value(REPLICAS) != after.value(REPLICAS) && !replicas::is_left_to_the_cloud(after.object());
        let keeps_its_size = !is_resized && (after.replicas().is_none() || after.is(MACHINE_POOL));
        let wanted = if keeps_its_size { stock.size } else { wanted_size(Some(before), after) };
        let resizing = |sizes: [Value; 2]| (self.trace)(Difference { values: Some(sizes), ..Difference::of(REPLICAS) });
        let (Some(size), Some(wanted)) = (stock.size, wanted) else {
            if is_resized {
                let cause = resizing([before, after].map(|group| group.value(REPLICAS)));
                forecast.effects.push(Effect::unknown(self.key, cause, "the manifests do not say both sizes"));
            }
            let reason = "all its machines, of which the manifests do not say the number";
            return forecast
                .effects
                .extend(cause.map(|cause| Effect::new(Action::Replace, self.key, None, cause, reason)));
        };
        if is_resized
            && self.change.built().is_none()
            && before.replicas().is_none()
            && !before.kind().is_control_plane()
        {
            let cause = resizing([Value::Null, wanted.into()]);
            forecast.effects.push(Effect::unknown(
                self.key,
                cause,
                "it is taken to have 1 machine, but may have been scaled by hand",
            ));
        }
        let replace = size.saturating_sub(stock.current).min(wanted.saturating_sub(stock.current));
        let (cause, replacing) = match cause {
            Some(cause) if cause.difference.path.iter().any(|step| step.to_lowercase().ends_with("after")) => {
                (cause, "when that time comes")
            }
            Some(cause) => (cause, "its machines were made from another spec"),
            None => ((self.trace)(Difference::of(&[])), "they are being deleted"),
        };
        let sizing = match (is_resized, after.replicas()) {
            (true, None) => "replicas is left out, so it falls to its default",
            (true, _) => "its size changes",
            (false, _) => "it has another number of Machines than it wants",
        };
        let resized = || resizing([size, wanted].map(Value::from));
        let mut add = |action, machines: usize, cause: &dyn Fn() -> Cause, reason| {
            forecast
                .effects
                .extend((machines > 0).then(|| Effect::new(action, self.key, Some(machines), cause(), reason)));
        };
        add(Action::Create, wanted.saturating_sub(size), &resized, sizing);
        add(Action::Replace, replace, &|| cause.clone(), replacing);
        add(Action::Delete, size.saturating_sub(wanted), &resized, sizing);
    }

    /// Reported only where no machine is replaced anyway.
    pub fn in_place(&self, objects: [&Resource; 2], difference: Option<Cause>, forecast: &mut Forecast) {
        let is_replaced = |effect: &Effect| effect.object == *self.key && effect.action == Action::Replace;
        let in_spec = || {
            let known =
                providers::control_plane(&self.key.kind).filter(|_| objects[1].is_control_plane_with_machines())?;
            let differs = |keys: &&[&str]| {
                let mut values = objects.map(|object| object.value(keys));
                values.iter_mut().for_each(providers::drop_empty_parts);
                Difference::between(keys, &values[0], &values[1])
            };
            let found = known.in_place.iter().find_map(differs)?;
            Some((self.trace)(if found.path == outdating::VERSION { found } else { found.hidden() }))
        };
        if let Some(cause) = difference.or_else(in_spec).filter(|_| !forecast.effects.iter().any(is_replaced)) {
            let machines = objects.into_iter().filter_map(Resource::replicas).min();
            forecast.effects.push(Effect::new(Action::InPlace, self.key, machines, cause, "the machines stay"));
        }
    }
}

/// `None` for a size that is no number, such as an unfilled variable.
fn wanted_size(before: Option<&Resource>, after: &Resource) -> Option<usize> {
    match after.object().peek(REPLICAS).is_null() {
        true => Some(replicas::by_default(before.map_or(Some(0), Resource::replicas)?, after.object())),
        false => after.replicas(),
    }
}
