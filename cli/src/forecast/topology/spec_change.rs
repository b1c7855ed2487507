//! What the topology controller's server-side apply makes of a spec that exists.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::providers;
use capi_guard::internal::providers::edits::Meaning;
use serde_json::{Map, Value};

use super::rendered::{Rendered, Slot};
use crate::forecast::account::meaning_in_spec;
use crate::forecast::reason::Reason;
use crate::graph::Resource;
use crate::graph::difference::Difference;

/// The controller sets these on a control plane by other means than its template.
const NOT_FROM_THE_TEMPLATE: &[&str] = &["replicas", "version", "machineTemplate", "rollout"];

/// What becomes of the spec of an object that is made from a template.
pub enum SpecChange {
    Known(BeforeAfter<Value>),
    /// It cannot be worked out, but nothing that goes into it changes.
    Unchanged,
    Unknown(Reason),
}

impl SpecChange {
    /// Takes the object to be as the old template would have made it.
    pub fn between(templates: BeforeAfter<&Rendered<'_>>) -> Self {
        let mut specs = match (&templates.before.spec, &templates.after.spec) {
            (Err(old), Err(new)) if old == new => return SpecChange::Unchanged,
            (_, Err(opaque)) | (Err(opaque), _) => {
                return SpecChange::Unknown(opaque.reason.clone());
            }
            (Ok(old), Ok(new)) => BeforeAfter::new(old.clone(), new.clone()),
        };
        if templates.before.template.kind() != templates.after.template.kind() {
            return SpecChange::Unknown(Reason::OtherKindOfTemplate);
        }
        if templates.before.api_version == templates.after.api_version {
            return SpecChange::Known(specs);
        }
        let mut versions_are_known = true;
        for spec in [&mut specs.before, &mut specs.after] {
            versions_are_known &= providers::respell(templates.after.template.kind(), spec);
            providers::drop_empty_parts(spec);
        }
        if versions_are_known || !specs.differs() {
            return SpecChange::Known(specs);
        }
        SpecChange::Unknown(Reason::TemplateInOtherVersion)
    }

    /// Applies the new template to the object as it is. In a running cluster, the controller has
    /// already applied `old`.
    pub fn applied_to(
        live: &Resource,
        old: Option<&Rendered<'_>>,
        new: &Rendered<'_>,
        is_running: bool,
    ) -> Self {
        let old = old.map(|old| &old.spec);
        let wanted = match &new.spec {
            Err(_) if is_running && old == Some(&new.spec) => return SpecChange::Unchanged,
            Err(opaque) => return SpecChange::Unknown(opaque.reason.clone()),
            Ok(wanted) => wanted,
        };
        let mut owned = live.owned_by_topology.clone();
        if new.slot == Slot::Own
            && let Value::Object(keys) = &mut owned
        {
            keys.retain(|key, _| !NOT_FROM_THE_TEMPLATE.contains(&key.as_str()));
        }

        let current = live.value(&["spec"]);
        let applied = BeforeAfter::new(
            old.and_then(|old| old.as_ref().ok())
                .unwrap_or(&Value::Null),
            wanted,
        );
        let mut has_longer_list = false;
        let result = apply(&current, applied, &owned, &mut has_longer_list);
        if result != current && new.is_converted {
            return SpecChange::Unknown(Reason::PatchedInOtherVersion);
        }
        if result == current && has_longer_list && !is_running {
            return SpecChange::Unknown(Reason::ListHasMoreFields);
        }
        SpecChange::Known(BeforeAfter::new(current, result))
    }

    /// The fields that change, as far as they are known.
    pub fn differences(&self, rendered: &Rendered<'_>) -> Vec<Difference> {
        let SpecChange::Known(specs) = self else {
            return Vec::new();
        };
        // Cluster API fills in kubeadm's defaults on both sides before it compares.
        let specs = specs.clone().map(|mut spec| {
            providers::respell(rendered.template.kind(), &mut spec);
            spec
        });
        Difference::between(&["spec"], specs.as_ref())
    }

    /// The fields that change for some releases of Cluster API, and not for others.
    pub fn doubtful_differences(&self, rendered: &Rendered<'_>) -> Vec<Difference> {
        let SpecChange::Known(specs) = self else {
            return Vec::new();
        };
        let mut all = Difference::between(&["spec"], specs.as_ref());
        let kind = rendered.template.kind();
        all.retain(|found| meaning_in_spec(kind, found) == Meaning::DependsOnRelease);
        all
    }
}

/// One field after a server-side apply. `applied` has what the controller applied last and what it
/// applies now, and `owned` the keys that it owns. `has_longer_list` is set where a live list keeps
/// fields that the controller does not give.
fn apply(
    live: &Value,
    applied: BeforeAfter<&Value>,
    owned: &Value,
    has_longer_list: &mut bool,
) -> Value {
    let BeforeAfter {
        before: old,
        after: wanted,
    } = applied;
    let no_members = Map::new();
    let (members, wanted_members) = match (live, wanted) {
        (Value::Object(members), Value::Object(wanted)) => (members, wanted),
        (Value::Object(members), Value::Null) => (members, &no_members),
        // Defaults are filled in within the items of a list, which is applied as a whole.
        _ if old == wanted && extends(live, wanted) => {
            *has_longer_list |= live != wanted && live.is_array();
            return live.clone();
        }
        _ => return wanted.clone(),
    };

    let mut result = members.clone();
    let was_ours = |key: &str| !old[key].is_null() || !owned[key].is_null();
    result.retain(|key, _| !wanted[key].is_null() || !was_ours(key));
    for (key, value) in wanted_members.iter().filter(|(_, value)| !value.is_null()) {
        let value = apply(
            &live[key],
            BeforeAfter::new(&old[key], value),
            &owned[key],
            has_longer_list,
        );
        if !value.is_null() {
            result.insert(key.clone(), value);
        }
    }
    Value::Object(result)
}

/// Whether `live` has all that is wanted. Webhooks drop what is empty or zero.
fn extends(live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (Value::Object(_) | Value::Null, Value::Object(members)) => members
            .iter()
            .all(|(key, value)| extends(&live[key], value)),
        (Value::Array(live), Value::Array(items)) => {
            live.len() == items.len()
                && live
                    .iter()
                    .zip(items)
                    .all(|(live, item)| extends(live, item))
        }
        (Value::Null, Value::Array(items)) => items.is_empty(),
        (Value::Null, _) => wanted.is_null() || *wanted == false || *wanted == "" || *wanted == 0,
        _ => live == wanted,
    }
}
