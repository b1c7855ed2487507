//! Why a controller takes a set or a Machine to be outdated.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::fields::Written;
use capi_guard::internal::contract::group::CONTROL_PLANE_VERSION;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::{conditions, rollout, status};
use capi_guard::internal::kubernetes::{Keys, View};
use capi_guard::internal::providers::{self, ControlPlane};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::difference::Difference;
use super::{Graph, Resource};

/// The reason why a set or a Machine has to be replaced.
#[derive(Debug, Clone, PartialEq)]
pub struct Outdating {
    pub trigger: Trigger,
    /// The field of its group that calls for the replacement.
    pub difference: Difference,
}

/// What kind of field calls for a replacement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    /// The group's spec is not the one that the Machine was made from.
    Spec,
    /// The group names a time, and the Machine is older.
    Deadline,
}

impl Outdating {
    pub fn by_spec(difference: Difference) -> Self {
        Outdating {
            trigger: Trigger::Spec,
            difference,
        }
    }

    pub fn by_first(differences: Vec<Difference>) -> Option<Self> {
        differences.into_iter().next().map(Outdating::by_spec)
    }

    pub fn by_deadline(difference: Difference) -> Self {
        Outdating {
            trigger: Trigger::Deadline,
            difference,
        }
    }
}

/// The differences within a field that is known to differ. A ref's API version and namespace do not
/// count.
pub fn in_field(keys: Keys, objects: BeforeAfter<&Resource>) -> Vec<Difference> {
    const COMPARED_IN_REFS: &[&str] = &["kind", "name", "configRef", "dataSecretName"];
    let values = objects.map(|object| {
        let mut value = object.value(keys);
        for pointer in ["", "/configRef"] {
            if let Some(Value::Object(members)) = value.pointer_mut(pointer) {
                members.retain(|key, _| COMPARED_IN_REFS.contains(&key.as_str()));
            }
        }
        value
    });
    let mut differences = Difference::between(keys, values.as_ref());
    if differences.is_empty() {
        differences.push(Difference::at(keys));
    }
    differences
}

/// The differences for which the Machines of one template of workers do not suit another.
pub fn in_templates(groups: BeforeAfter<&Resource>) -> Vec<Difference> {
    let fields = rollout::template_differences(groups.map(Resource::group));
    let within = |keys| in_field(keys, groups);
    fields.into_iter().flat_map(within).collect()
}

pub fn between_templates(groups: BeforeAfter<&Resource>) -> Option<Outdating> {
    Outdating::by_first(in_templates(groups))
}

/// Why a deployment would empty one of its sets.
pub fn why_set_is_outdated(
    deployment: &Resource,
    set: &Resource,
    now: Timestamp,
) -> Option<Outdating> {
    between_templates(BeforeAfter::new(set, deployment)).or_else(|| by_age(deployment, set, now))
}

/// The time from which a group replaces whatever was made before it.
pub fn rollout_time(group: &Resource) -> Option<Timestamp> {
    group.group().rollout.after.as_ref()?.value.parse().ok()
}

fn by_age(group: &Resource, child: &Resource, now: Timestamp) -> Option<Outdating> {
    let Written { keys, value } = group.group().rollout.after.as_ref()?;
    let deadline = rollout_time(group)?;
    let created = child.metadata().creation_timestamp.as_ref()?.0;
    if created >= deadline || deadline > now {
        return None;
    }
    let values = BeforeAfter::new(Value::Null, value.as_str().into());
    Some(Outdating::by_deadline(Difference::with_values(
        keys, values,
    )))
}

/// The differences between the configs in two specs of a control plane.
pub fn in_config(known: &ControlPlane, specs: BeforeAfter<&Value>) -> Vec<Difference> {
    known
        .config_differences(specs)
        .flat_map(|found| Difference::between(found.keys, found.values.as_ref()))
        .collect()
}

/// Whether a control plane that exists would replace Machines for a new version.
fn replaces_for_a_version(known: &ControlPlane, control_plane: BeforeAfter<&Resource>) -> bool {
    let lacks = |name: &str| {
        let conditions = conditions::all(control_plane.before.object());
        !conditions
            .iter()
            .any(|condition| condition.name == name && condition.is_true())
    };
    (known.version_replaces)(control_plane.after.object().peek(&["spec"]))
        || known.upgrades_in_place_while.is_some_and(lacks)
}

/// Why a control plane would replace one of its Machines, once it has been changed like this.
pub fn why_control_plane_machine_is_outdated(
    graph: &Graph,
    control_plane: BeforeAfter<&Resource>,
    machine: &Resource,
    now: Timestamp,
) -> Option<Outdating> {
    let wanted = control_plane.after;
    let known = providers::control_plane(&wanted.key.kind)?;
    let part = |purpose| machine.link(purpose).and_then(|key| graph.get(key));
    let config = part(Purpose::Bootstrap).map_or(View::NULL, |config| config.object().peek(&[]));
    let specs = control_plane.map(|side| side.value(&["spec"]));

    let is_other_version = known.is_other_version(
        wanted.object().peek(&["spec"]),
        machine.object().peek(CONTROL_PLANE_VERSION),
    );
    if is_other_version && replaces_for_a_version(known, control_plane) {
        let objects = BeforeAfter::new(machine, wanted);
        return Outdating::by_first(in_field(CONTROL_PLANE_VERSION, objects));
    }
    if let Some(difference) =
        part(Purpose::Infrastructure).and_then(|server| by_template(known, wanted, server))
    {
        return Some(Outdating::by_spec(difference));
    }
    let built_from = (known.built_from)(known, &specs.after, machine.object().peek(&[]), config);
    let built_from = built_from.as_ref().unwrap_or(&specs.before);
    let in_config = in_config(known, BeforeAfter::new(built_from, &specs.after));
    if let Some(outdating) = Outdating::by_first(in_config) {
        return Some(outdating);
    }
    if let Some(outdating) =
        by_age(wanted, machine, now).or_else(|| by_certificates(wanted, machine, config, now))
    {
        return Some(outdating);
    }
    // The controller's own verdict holds only for the spec that it has seen.
    if !specs.differs() && status::is_outdated(machine.object()) {
        return Some(Outdating::by_spec(Difference::at(&["spec"])));
    }
    None
}

fn by_template(
    known: &ControlPlane,
    wanted: &Resource,
    infrastructure: &Resource,
) -> Option<Difference> {
    let Written {
        keys,
        value: template,
    } = wanted.group().infrastructure.as_ref()?;
    let origin = match rollout::cloned_from(infrastructure.object()) {
        Some(origin) if origin == *template => return None,
        None if !known.replaces_machines_of_no_template => return None,
        origin => origin.map(|origin| origin.name),
    };
    let names = BeforeAfter::new(origin.into(), template.name.as_str().into());
    Some(Difference::with_values(
        &[keys, &["name"][..]].concat(),
        names,
    ))
}

fn by_certificates(
    wanted: &Resource,
    machine: &Resource,
    config: View<'_>,
    now: Timestamp,
) -> Option<Outdating> {
    let Written { keys, value: days } = wanted.group().rollout.days_before_expiry.as_ref()?;
    let time_left = status::certificates_expiry(machine.object(), config)?
        .0
        .duration_since(now);
    if time_left >= SignedDuration::from_hours(i64::from(*days) * 24) {
        return None;
    }
    Some(Outdating::by_spec(Difference::at(keys)))
}
