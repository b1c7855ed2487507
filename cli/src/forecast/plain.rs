//! The objects that people write themselves, as against those that a topology makes.

use std::collections::BTreeMap;

use capi_guard::internal::contract::kinds::*;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::selector::requirements;
use capi_guard::internal::names::*;
use capi_guard::internal::providers;

use super::effect::{Action, Cause, Effect, Forecast, HEALTH_CHECK_CHANGE, PAUSED, REACHES_NO_MACHINE};
use super::group::Group;
use super::in_place;
use super::sides::{Change, Side};
use crate::graph::difference::Difference;
use crate::graph::{Key, Resource};

pub fn forecast(change: &Change<'_>, forecast: &mut Forecast) {
    let mut pairs: BTreeMap<&Key, [Option<&Resource>; 2]> = BTreeMap::new();
    for (index, side) in change.sides.iter().enumerate() {
        let members = side.members.iter().filter(|member| member.kind().is_guarded());
        members.for_each(|member| pairs.entry(&member.key).or_default()[index] = Some(member));
    }
    let makers: Vec<&Resource> =
        change.sides.iter().flat_map(Side::all).filter(|found| makes_machines(found)).collect();
    for (key, [before, after]) in pairs {
        let Some(either) = before.or(after) else { continue };
        if is_of_the_topology(change, either) {
            let edit = before.zip(after).and_then(|(before, after)| spec_difference([before, after]));
            let reason = "its topology manages it, and may undo this after machines have been touched";
            forecast.effects.extend(edit.map(|edit| Effect::unknown(key, Cause::within(key, edit), reason)));
        } else if !is_made_by_a_controller(either, &makers) {
            of_object(change, key, [before, after.filter(|_| !change.deletes_the_cluster())], forecast);
        }
    }
    if !forecast.effects.is_empty() && change.sides[1].cluster.is_some_and(|cluster| !cluster.is_running()) {
        forecast.note(PAUSED, &forecast.cluster.clone(), "is held or paused, so this happens once it is released");
    }
}

fn makes_machines(resource: &Resource) -> bool {
    resource.kind().is_control_plane()
        || (matches!(resource.kind(), MACHINE_DEPLOYMENT | MACHINE_SET) && !resource.has_empty_selector())
}

fn is_of_the_topology(change: &Change<'_>, resource: &Resource) -> bool {
    let is_named =
        |side: &Side<'_>| side.root().is_some_and(|root| root.links.iter().any(|link| link.target == resource.key));
    let is_owned = resource.label(TOPOLOGY_OWNED_LABEL).is_some() && !resource.is(CLUSTER);
    change.sides.iter().any(Side::has_topology) && (is_owned || change.sides.iter().any(is_named))
}

fn is_made_by_a_controller(resource: &Resource, makers: &[&Resource]) -> bool {
    let (maker, labels): (_, &[&str]) = match resource.kind() {
        MACHINE_SET => (MACHINE_DEPLOYMENT, &[DEPLOYMENT_NAME_LABEL]),
        MACHINE => (MACHINE_SET, &[SET_NAME_LABEL, POOL_NAME_LABEL]),
        _ => return resource.controller().is_some_and(|owner| owner.kind == MACHINE.kind),
    };
    resource.controller().is_some()
        || labels.iter().any(|label| resource.label(label).is_some())
        || (resource.label(CONTROL_PLANE_LABEL).is_some() && makers.iter().any(|found| found.kind().is_control_plane()))
        || makers.iter().any(|found| found.is(maker) && found.selects(resource))
}

fn of_object(change: &Change<'_>, key: &Key, objects: [Option<&Resource>; 2], forecast: &mut Forecast) {
    let (kind, trace) = (key.kind(), |difference| Cause::within(key, difference));
    let whole = |action, reason| Effect::new(action, key, Some(1), trace(Difference::of(&[])), reason);
    match objects {
        _ if matches!(kind, MACHINE_DEPLOYMENT | MACHINE_SET | MACHINE_POOL) || kind.is_control_plane() => {
            let group = Group { change, key, trace: &trace };
            group.forecast(objects, None, forecast);
            if let [Some(before), Some(after)] = objects {
                let [(old, _), (new, keys)] = [before, after].map(in_place::of_group);
                group.in_place([before, after], Difference::between(keys, &old, &new).map(trace), forecast);
                forecast.effects.extend(other_selector([before, after]));
            }
        }
        [None, Some(_)] if kind == MACHINE => forecast.effects.push(whole(Action::Create, "it is new")),
        [Some(_), None] if kind == MACHINE => forecast.effects.push(whole(Action::Delete, "it is removed")),
        [Some(before), Some(after)] if kind == CLUSTER => {
            forecast.effects.extend(other_parts([before, after]));
            if change.built().is_none() && before.markers.spec_paused && !after.markers.spec_paused {
                let reason =
                    "what was changed while it was paused happens now; only a plan against the cluster can tell what";
                forecast.effects.push(Effect::unknown(key, trace(Difference::of(SPEC_PAUSED)), reason));
            }
        }
        [Some(before), Some(after)] => {
            spec_difference([before, after])
                .into_iter()
                .for_each(|difference| edited(change, after, difference, forecast));
        }
        [Some(_), None]
            if !change.deletes_the_cluster()
                && (kind.is_infrastructure() || is_a_pools(change, key))
                && !kind.is_template() =>
        {
            let reason = "it is removed, and its provider may destroy what it stands for";
            forecast.effects.push(Effect::unknown(key, trace(Difference::of(&[])), reason));
        }
        _ => {}
    }
}

fn spec_difference(objects: [&Resource; 2]) -> Option<Difference> {
    if objects[0].json() == objects[1].json() {
        return None;
    }
    let [old, new] = objects.map(|object| {
        let mut spec = object.value(&["spec"]);
        providers::respell(object.kind(), &mut spec);
        providers::drop_empty_parts(&mut spec);
        spec
    });
    let difference = Difference::between(&["spec"], &old, &new)?;
    Some(if objects[1].kind().is_infrastructure() { difference } else { difference.hidden() })
}

fn is_a_pools(change: &Change<'_>, key: &Key) -> bool {
    let mut pools = change.sides[1].members.iter().filter(|member| member.is(MACHINE_POOL));
    pools.any(|pool| pool.links.iter().any(|link| link.target == *key))
}

fn edited(change: &Change<'_>, resource: &Resource, difference: Difference, forecast: &mut Forecast) {
    let (key, field) = (&resource.key, difference.field());
    let is_used = change.sides[1]
        .members
        .iter()
        .any(|user| !user.is(CLUSTER_CLASS) && user.links.iter().any(|link| link.target == *key));
    let reason = match key.kind() {
        HEALTH_CHECK => {
            return forecast.note(
                HEALTH_CHECK_CHANGE,
                key,
                format!("{field} changes; a Machine that then counts as unhealthy is replaced"),
            );
        }
        kind if kind.is_template() && is_used => {
            let text = format!("{field} reaches no existing machine; to roll it out, give the template a new name");
            return forecast.note(REACHES_NO_MACHINE, key, text);
        }
        kind if kind == CLUSTER_CLASS || kind.is_template() => {
            // In a live cluster, what nothing is seen to use is not used.
            if !change.sides[0].graph.coverage.is_from_files {
                return forecast.note(
                    REACHES_NO_MACHINE,
                    key,
                    format!("{field} reaches no existing machine, since no cluster uses it"),
                );
            }
            "no cluster in the input uses it, so its reach cannot be told"
        }
        kind if kind == MACHINE || kind.is_infrastructure() || is_a_pools(change, key) => {
            "its provider decides what this does to machines"
        }
        _ => return,
    };
    forecast.effects.push(Effect::unknown(key, Cause::within(key, difference), reason));
}

fn other_selector(objects @ [_, after]: [&Resource; 2]) -> Option<Effect> {
    // Cluster API adds these itself, so only another value than its own is a change.
    let is_added =
        |key: &str, value: &str| key == CLUSTER_NAME_LABEL || (key == DEPLOYMENT_NAME_LABEL && value == after.key.name);
    let [old, new] = objects.map(|group| requirements(group.object()));
    new.iter().find(|new| {
        !is_added(&new.key, &new.value) && !old.iter().any(|old| (&old.key, &old.value) == (&new.key, &new.value))
    })?;
    let reason = "Machines that the new selector misses are abandoned, and built again";
    Some(Effect::unknown(&after.key, Cause::within(&after.key, Difference::of(&["spec", "selector"])), reason))
}

fn other_parts(objects @ [_, after]: [&Resource; 2]) -> Option<Effect> {
    let fields = [(Purpose::ControlPlane, "controlPlaneRef"), (Purpose::Infrastructure, "infrastructureRef")];
    let (_, field) = fields.into_iter().find(
        |(purpose, _)| matches!(objects.map(|cluster| cluster.link(*purpose)), [Some(old), Some(new)] if old != new),
    )?;
    let cause = Cause::within(&after.key, Difference::of(&["spec", field]));
    Some(Effect::unknown(&after.key, cause, "the cluster would be built again beside the old one"))
}
