//! What applying a manifest makes of an object that exists. Fields that its last apply set, and
//! this one lacks, are removed.

use capi_guard::internal::BeforeAfter;
use serde_json::{Map, Value};

use crate::graph::difference::{Difference, at, set};
use crate::graph::fields::{LAST_APPLIED, owned_by};

/// How the tool that keeps an object up to date writes it.
#[derive(Debug, PartialEq, Eq)]
pub struct Applier {
    /// `None` if it sends merge patches, as `kubectl apply` and Helm 3 do.
    pub server_side_manager: Option<String>,
    /// A mapping with the keys that it set.
    pub fields: Value,
}

impl Applier {
    /// `live` has its managed fields.
    pub fn detect(live: &Value, chosen: Option<&str>) -> Self {
        let entries = || {
            live["metadata"]["managedFields"]
                .as_array()
                .into_iter()
                .flatten()
        };
        let writes_spec = |entry: &&Value| {
            entry["subresource"].is_null() && !entry["fieldsV1"]["f:spec"].is_null()
        };
        let is_applied_by_a_user = |entry: &&Value| {
            entry["operation"] == "Apply"
                && !entry["manager"]
                    .as_str()
                    .unwrap_or_default()
                    .starts_with("capi-")
        };
        // Several managers may use server-side apply. The one that applies the whole manifest owns
        // the most fields.
        let found = entries()
            .filter(writes_spec)
            .filter(is_applied_by_a_user)
            .max_by_key(|entry| count_keys(&entry["fieldsV1"]));
        if let Some(manager) = chosen.or(found.and_then(|entry| entry["manager"].as_str())) {
            return Applier {
                server_side_manager: Some(manager.to_owned()),
                fields: owned_by(manager, entries()),
            };
        }
        let last = live["metadata"]["annotations"][LAST_APPLIED]
            .as_str()
            .and_then(|text| serde_json::from_str(text).ok());
        Applier {
            server_side_manager: None,
            fields: last.unwrap_or_else(|| owned_by("helm", entries())),
        }
    }

    pub fn merge_patch(&self, manifest: &Value) -> Value {
        with_removals(manifest, &self.fields)
    }

    /// The fields that the manifest leaves empty and that a controller has filled in, as a merge
    /// patch or `null`.
    pub fn filled_in(&self, manifest: &Value, live: &Value) -> Value {
        let entries = live["metadata"]["managedFields"]
            .as_array()
            .into_iter()
            .flatten();
        let by_hand = ["kubectl-edit", "kubectl-patch"].map(|tool| owned_by(tool, entries.clone()));
        let specs = BeforeAfter::new(&live["spec"], &manifest["spec"]);
        let mut filled_in = Value::Null;
        for Difference { path, values } in Difference::between(&["spec"], specs) {
            let keys: Vec<&str> = path.iter().map(String::as_str).collect();
            let is_endpoint = keys.get(1) == Some(&"controlPlaneEndpoint");
            let is_empty = |value: &Value| *value == "" || (is_endpoint && *value == 0);
            let Some(BeforeAfter { before, after }) = values else {
                continue;
            };
            let applied = at(&self.fields, &keys);
            let was_applied = !applied.is_null() && !is_empty(applied);
            let was_set_by_hand = by_hand.iter().any(|fields| !at(fields, &keys).is_null());
            let is_in_a_list = keys.iter().any(|key| key.parse::<usize>().is_ok());
            // An endpoint comes back whoever has set it.
            if is_empty(&after)
                && !was_applied
                && !is_in_a_list
                && (is_endpoint || !was_set_by_hand)
            {
                set(&mut filled_in, &keys, before);
            }
        }
        filled_in
    }
}

fn count_keys(fields: &Value) -> usize {
    fields
        .as_object()
        .into_iter()
        .flatten()
        .map(|(_, inner)| 1 + count_keys(inner))
        .sum()
}

/// `wanted` as a merge patch that also removes the keys that only `previous` has.
fn with_removals(wanted: &Value, previous: &Value) -> Value {
    let (Value::Object(wanted), Value::Object(previous)) = (wanted, previous) else {
        return wanted.clone();
    };
    let mut patch: Map<String, Value> = previous
        .keys()
        .map(|key| (key.clone(), Value::Null))
        .collect();
    for (key, value) in wanted {
        patch.insert(
            key.clone(),
            with_removals(value, previous.get(key).unwrap_or(&Value::Null)),
        );
    }
    // A manifest that drops all its labels leaves those of others.
    for (key, value) in previous
        .iter()
        .filter(|(key, _)| ["labels", "annotations"].contains(&key.as_str()))
    {
        if !wanted.contains_key(key) && value.is_object() {
            patch.insert(
                key.clone(),
                with_removals(&Value::Object(Map::new()), value),
            );
        }
    }
    Value::Object(patch)
}
