//! What the topology controller's server-side apply makes of a spec that exists.

use capi_guard::internal::providers;
use serde_json::{Map, Value};

use super::rendered::{Opaque, Rendered, Slot};
use crate::graph::Resource;
use crate::graph::difference::Difference;

/// The controller sets these on a control plane by other means than its template.
const NOT_FROM_THE_TEMPLATE: [&str; 4] = ["replicas", "version", "machineTemplate", "rollout"];

pub enum Outcome {
    /// The spec as it is, and as it would be.
    Known([Value; 2]),
    /// It cannot be worked out, and nothing that goes into it changes.
    Unchanged,
    Unknown {
        reason: String,
        lacks_input: bool,
    },
}

impl Outcome {
    fn of(opaque: &Opaque) -> Self {
        Outcome::Unknown { reason: opaque.reason.clone(), lacks_input: opaque.lacks_input }
    }

    fn because(reason: &str) -> Self {
        Outcome::Unknown { reason: reason.to_owned(), lacks_input: false }
    }

    /// Takes the object to be as `old` would have made it.
    pub fn between(old: &Rendered<'_>, new: &Rendered<'_>) -> Self {
        let specs = match (&old.spec, &new.spec) {
            (Err(old), Err(new)) if old == new => return Outcome::Unchanged,
            (_, Err(opaque)) | (Err(opaque), _) => return Outcome::of(opaque),
            (Ok(old), Ok(new)) => [old.clone(), new.clone()],
        };
        if old.api_version == new.api_version {
            return Outcome::Known(specs);
        }
        let [old, new] = specs.map(|mut spec| {
            let is_respelled = providers::respell(new.template.kind(), &mut spec);
            providers::drop_empty_parts(&mut spec);
            (spec, is_respelled)
        });
        match new.1 || old == new {
            true => Outcome::Known([old.0, new.0]),
            false => Outcome::because("its template has another API version, and may or may not mean the same"),
        }
    }

    /// In a running cluster, the controller has already applied `old`.
    pub fn on(live: &Resource, old: Option<&Rendered<'_>>, new: &Rendered<'_>, slot: Slot, is_running: bool) -> Self {
        let old = old.map(|old| &old.spec);
        let wanted = match &new.spec {
            Err(_) if is_running && old == Some(&new.spec) => return Outcome::Unchanged,
            Err(opaque) => return Outcome::of(opaque),
            Ok(wanted) => wanted,
        };
        let (current, mut owned) = (live.value(&["spec"]), live.owned_by_topology());
        if let Some(owned) = owned.as_object_mut().filter(|_| slot == Slot::Own) {
            owned.retain(|key, _| !NOT_FROM_THE_TEMPLATE.contains(&key.as_str()));
        }
        let mut has_extras = false;
        let old = old.and_then(|old| old.as_ref().ok()).unwrap_or(&Value::Null);
        let result = applied(&current, [old, wanted], &owned, &mut has_extras);
        if result != current && new.is_converted {
            return Outcome::because(
                "its class patches another API version of the template than the one that is served first",
            );
        }
        if result == current && has_extras && !is_running {
            return Outcome::because(
                "a list has more fields than its class gives, which may be defaults or may be dropped",
            );
        }
        Outcome::Known([current, result])
    }

    pub fn difference(&self, rendered: &Rendered<'_>, slot: Slot) -> Option<Difference> {
        let Outcome::Known(specs) = self else { return None };
        let mut specs = specs.clone();
        // Cluster API fills in kubeadm's defaults on both sides before it compares.
        specs.iter_mut().for_each(|spec| _ = providers::respell(rendered.template.kind(), spec));
        let difference = Difference::between(&["spec"], &specs[0], &specs[1])?;
        Some(if slot != Slot::Bootstrap && !rendered.template.kind.contains("ControlPlane") {
            difference
        } else {
            difference.hidden()
        })
    }
}

fn applied(live: &Value, [old, wanted]: [&Value; 2], owned: &Value, has_extras: &mut bool) -> Value {
    let no_members = Map::new();
    let (members, wanted_members) = match (live, wanted) {
        (Value::Object(members), Value::Object(wanted)) => (members, wanted),
        (Value::Object(members), Value::Null) => (members, &no_members),
        // Defaults are filled in within the items of a list, which is applied as a whole.
        _ if old == wanted && extends(live, wanted) => {
            *has_extras |= live != wanted && live.is_array();
            return live.clone();
        }
        _ => return wanted.clone(),
    };
    let mut result = members.clone();
    result.retain(|key, _| !wanted[key].is_null() || (old[key].is_null() && owned[key].is_null()));
    for (key, value) in wanted_members.iter().filter(|(_, value)| !value.is_null()) {
        let value = applied(&live[key], [&old[key], value], &owned[key], has_extras);
        result.extend((!value.is_null()).then(|| (key.clone(), value)));
    }
    Value::Object(result)
}

/// Whether `live` has all that is wanted. Webhooks drop what is empty or zero.
fn extends(live: &Value, wanted: &Value) -> bool {
    match (live, wanted) {
        (Value::Object(_) | Value::Null, Value::Object(members)) => {
            members.iter().all(|(key, value)| extends(&live[key], value))
        }
        (Value::Array(live), Value::Array(items)) => {
            live.len() == items.len() && live.iter().zip(items).all(|(live, item)| extends(live, item))
        }
        (Value::Null, _) => {
            *wanted == false
                || *wanted == ""
                || *wanted == 0
                || wanted.as_array().is_some_and(Vec::is_empty)
                || wanted.is_null()
        }
        _ => live == wanted,
    }
}
