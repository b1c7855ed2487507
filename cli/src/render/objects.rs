//! Objects as YAML.

use capi_guard::internal::kubernetes::{GroupKind, SECRET};
use serde_json::{Value, json};

use crate::graph::Resource;
use crate::secrecy;
use crate::words::printable_yaml;

const HIDDEN: &str = "(not shown)";
/// Goes before objects whose secrets are hidden.
pub const FOR_READING_ONLY: &str = "# For reading only: keys and bootstrap data are left out.";

/// The object without a Secret's data, and with every other secret text hidden.
pub fn without_secrets(resource: &Resource) -> Value {
    let mut object = resource.whole();
    if resource.is(SECRET)
        && let Value::Object(fields) = &mut object
    {
        fields.retain(|key, _| key != "data" && key != "stringData");
    }
    hide_secrets(&mut object, resource.kind(), &mut Vec::new());
    object
}

fn hide_secrets(part: &mut Value, kind: GroupKind<'_>, path: &mut Vec<String>) {
    let children: Vec<(String, &mut Value)> = match part {
        Value::String(text) if (secrecy::Field { kind, path }).is_secret(text) => {
            *part = json!(HIDDEN);
            return;
        }
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .map(|(index, item)| (index.to_string(), item))
            .collect(),
        Value::Object(members) => members
            .iter_mut()
            .map(|(key, member)| (key.clone(), member))
            .collect(),
        _ => return,
    };
    for (step, child) in children {
        path.push(step);
        hide_secrets(child, kind, path);
        path.pop();
    }
}

pub fn documents(objects: &[Value]) -> String {
    let documents: Vec<String> = objects
        .iter()
        .map(|object| format!("---\n{}", printable_yaml(object).trim_end_matches('\n')))
        .collect();
    documents.join("\n")
}
