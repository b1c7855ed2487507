//! Why a controller takes a set or a Machine to be outdated.

use std::cmp::Reverse;

use capi_guard::internal::contract::refs::{self, Purpose};
use capi_guard::internal::contract::{rollout, status};
use capi_guard::internal::kubernetes::{Keys, View};
use capi_guard::internal::providers::{self, ControlPlane};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::difference::Difference;
use super::{Graph, Resource};

pub const VERSION: Keys = &["spec", "version"];

/// A ref's API version and namespace make no difference.
pub fn in_field(keys: Keys, old: &Resource, new: &Resource) -> Difference {
    let [old, new] = [old, new].map(|resource| {
        let mut value = resource.value(keys);
        for pointer in ["", "/configRef"] {
            if let Some(Value::Object(members)) = value.pointer_mut(pointer) {
                members.retain(|key, _| ["kind", "name", "configRef", "dataSecretName"].contains(&key.as_str()));
            }
        }
        value
    });
    Difference::between(keys, &old, &new).unwrap_or_else(|| Difference::of(keys))
}

fn by_age(group: &Resource, child: &Resource, now: Timestamp) -> Option<Difference> {
    let (keys, after) = rollout::rollout_after(group.object())?;
    let is_due = child.metadata().creation_timestamp.as_ref()?.0 < after.0 && after.0 <= now;
    is_due.then(|| Difference { values: Some([Value::Null, group.value(keys)]), ..Difference::of(keys) })
}

/// The set that a deployment grows, if it has one, and the others with the reason for each.
pub fn of_sets<'a>(
    deployment: &Resource,
    mut sets: Vec<&'a Resource>,
    now: Timestamp,
) -> (Option<&'a Resource>, Vec<(&'a Resource, Difference)>) {
    let difference = |set: &Resource| match rollout::template_difference(deployment.object(), set.object()) {
        Some(keys) => Some(in_field(keys, set, deployment)),
        None => by_age(deployment, set, now),
    };
    // Of the sets that match, the largest is kept, and then the oldest.
    sets.sort_by_key(|set| (Reverse(set.replicas()), set.metadata().creation_timestamp.clone()));
    let new_set = sets.iter().position(|set| difference(set).is_none()).map(|position| sets.remove(position));
    let with_reason = |set| (set, difference(set).unwrap_or_else(|| Difference::of(&["MachineSet"])));
    (new_set, sets.into_iter().map(with_reason).collect())
}

/// Between two specs of a control plane. The values are bootstrap data.
pub fn in_config(known: &ControlPlane, old: &Value, new: &Value) -> Option<Difference> {
    let (keys, [old, new]) = known.config_difference(old, new)?;
    Difference::between(keys, &old, &new).map(Difference::hidden)
}

/// `stored` is the control plane as it is, and `wanted` as it would be.
pub fn of_control_plane_machine(
    graph: &Graph,
    [stored, wanted]: [&Resource; 2],
    machine: &Resource,
    now: Timestamp,
) -> Option<Difference> {
    let known = providers::control_plane(&wanted.key.kind)?;
    let part = |purpose| machine.link(purpose).and_then(|key| graph.get(key));
    let config = part(Purpose::Bootstrap).map_or(View::NULL, |config| config.object().peek(&[]));
    let [old_spec, spec] = [stored, wanted].map(|control_plane| control_plane.value(&["spec"]));
    let has_old_version = known.outdates_version(wanted.object().peek(&["spec"]), machine.object().peek(VERSION));
    let by_config = || {
        let built_from = (known.built_from)(known, &spec, machine.object().peek(&[]), config);
        in_config(known, built_from.as_ref().unwrap_or(&old_spec), &spec)
    };
    // The controller's own verdict is of the spec that it has seen.
    let by_verdict = (old_spec == spec && status::is_outdated(machine.object())).then(|| Difference::of(&["spec"]));
    has_old_version
        .then(|| in_field(VERSION, machine, wanted))
        .or_else(|| by_template(known, wanted, part(Purpose::Infrastructure)?))
        .or_else(by_config)
        .or_else(|| by_age(wanted, machine, now))
        .or_else(|| by_certificates(wanted, machine, config, now))
        .or(by_verdict)
}

fn by_template(known: &ControlPlane, wanted: &Resource, infrastructure: &Resource) -> Option<Difference> {
    let (keys, template) = refs::machine_template(wanted.object())?;
    let origin = match rollout::cloned_from(infrastructure.object()) {
        Some(origin) if origin == template => return None,
        None if !known.replaces_machines_of_no_template => return None,
        origin => origin.map(|origin| origin.name),
    };
    Some(Difference {
        values: Some([origin.into(), template.name.into()]),
        ..Difference::of(&[keys, &["name"]].concat())
    })
}

fn by_certificates(wanted: &Resource, machine: &Resource, config: View<'_>, now: Timestamp) -> Option<Difference> {
    let (keys, days) = rollout::days_before_expiry(wanted.object())?;
    let left = status::certificates_expiry(machine.object(), config)?.0.duration_since(now);
    (left < SignedDuration::from_hours(i64::from(days) * 24)).then(|| Difference::of(keys))
}
