//! Reads the fields that deployers have in common.

use std::collections::BTreeMap;
use std::path::Path;

use capi_guard_manifests::ENCRYPTED;
use data_encoding::BASE64;
use serde_json::{Map, Value, json};

use crate::repository::source_filter::Source;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// An empty text counts as unset.
pub fn optional(value: &Value) -> Option<String> {
    let text = value.as_str().filter(|text| !text.is_empty());
    text.map(str::to_owned)
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A text as it is, and anything else as JSON.
pub fn printed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub fn texts(mapping: &Value) -> BTreeMap<String, String> {
    let members = mapping.as_object().into_iter().flatten();
    members
        .map(|(key, value)| (key.clone(), printed(value)))
        .collect()
}

/// Those of the keys that are set and not empty.
pub fn only(mapping: &Value, keys: &[&str]) -> Value {
    let is_set = |key: &&&str| ![json!(null), json!(""), json!([])].contains(&mapping[**key]);
    let set = keys.iter().filter(is_set);
    Value::Object(
        set.map(|key| ((*key).to_owned(), mapping[key].clone()))
            .collect(),
    )
}

pub fn all_but(mapping: &Value, lists: &[&[&str]]) -> Value {
    let mut rest: Map<String, Value> = mapping.as_object().cloned().unwrap_or_default();
    rest.retain(|key, _| !lists.iter().any(|list| list.contains(&key.as_str())));
    Value::Object(rest)
}

/// The values of a ConfigMap or a Secret. Those that SOPS has encrypted stay as they are.
pub fn data_of(object: &Value) -> BTreeMap<String, String> {
    let mut data = texts(&object["data"]);
    if object["kind"] == "Secret" {
        for value in data
            .values_mut()
            .filter(|value| !value.starts_with(ENCRYPTED))
        {
            let packed: String = value.split_whitespace().collect();
            *value = match BASE64.decode(packed.as_bytes()) {
                Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
                Err(_) => format!("{ENCRYPTED}{value}"),
            };
        }
        data.append(&mut texts(&object["stringData"]));
    }
    data
}

/// The name and the spec, but for the fields that do not change what is applied.
pub fn about(object: &Value, harmless: &[&str]) -> String {
    let spec = all_but(&object["spec"], &[harmless]);
    json!([object["metadata"]["name"], spec]).to_string()
}

/// What one of Flux's sources hands on from a root.
pub fn filter_of(source: &Value, root: &Path) -> Source {
    Source {
        root: root.to_owned(),
        ignore: text(&source["spec"]["ignore"]).to_owned(),
    }
}

/// The settings of one of Flux's sources that decide which files it has.
pub fn of_a_source(source: &Value) -> Value {
    only(
        &source["spec"],
        &["ignore", "include", "ref", "sparseCheckout", "url"],
    )
}
