//! AdmissionRequests, as the API server would send them for an object.

use serde_json::{Value, json};

pub fn create(object: &Value) -> Value {
    request("CREATE", object, &[("object", object)])
}

pub fn update(old: &Value, object: &Value) -> Value {
    request("UPDATE", object, &[("object", object), ("oldObject", old)])
}

pub fn delete(old: &Value) -> Value {
    request("DELETE", old, &[("oldObject", old)])
}

fn request(operation: &str, subject: &Value, objects: &[(&str, &Value)]) -> Value {
    let (group, version) = group_and_version(subject);
    let kind = text(subject, "/kind");
    let resource = json!({"group": group, "version": version, "resource": plural(kind)});
    let kind = json!({"group": group, "version": version, "kind": kind});
    let options = format!(
        "{}{}Options",
        &operation[..1],
        operation[1..].to_lowercase()
    );
    let mut request = json!({
        "uid": "00000000-0000-0000-0000-000000000000",
        "kind": kind,
        "requestKind": kind,
        "resource": resource,
        "requestResource": resource,
        "name": text(subject, "/metadata/name"),
        "namespace": text(subject, "/metadata/namespace"),
        "operation": operation,
        "options": {"apiVersion": "meta.k8s.io/v1", "kind": options},
        "dryRun": false,
        "userInfo": {"username": "operator", "groups": ["system:authenticated"]},
    });
    for (key, object) in objects {
        request[*key] = (*object).clone();
    }
    request
}

/// The string at a JSON pointer, or `""`.
pub fn text<'a>(object: &'a Value, pointer: &str) -> &'a str {
    object
        .pointer(pointer)
        .and_then(Value::as_str)
        .unwrap_or_default()
}

pub fn group_and_version(object: &Value) -> (&str, &str) {
    let api_version = text(object, "/apiVersion");
    api_version.split_once('/').unwrap_or(("", api_version))
}

pub fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None if kind.ends_with('s') => kind + "es",
        None => kind + "s",
    }
}
