//! Which fields a manager owns, by an object's `managedFields`.

use capi_guard::internal::kubernetes::View;
use serde_json::Value;

/// Cluster API's topology controller.
pub const TOPOLOGY_MANAGER: &str = "capi-topology";

/// A mapping with the keys that it owns. A list is owned as a whole.
pub fn owned_by<'a>(manager: &str, entries: impl Iterator<Item = &'a Value>) -> Value {
    let mut own = entries.filter(|entry| entry["manager"] == manager && entry["subresource"].is_null());
    own.next().map_or(Value::Null, |entry| keys_of(&entry["fieldsV1"]))
}

pub fn keys_of(fields: &Value) -> Value {
    let members = fields.as_object().into_iter().flatten();
    Value::Object(
        members.filter_map(|(key, inner)| Some((key.strip_prefix("f:")?.to_owned(), keys_of(inner)))).collect(),
    )
}

/// Who decides a group's `spec.replicas`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    /// It is in a manifest that is applied, so the next sync would write it again.
    Applier,
    /// It was defaulted, or set by an adoption.
    Nobody,
    /// It was written in some other way, or nothing tells.
    Other,
}

impl Writer {
    pub fn of_replicas(metadata: View<'_>) -> Self {
        let applied = metadata.get("annotations").get("kubectl.kubernetes.io/last-applied-configuration").text();
        let applied: Value = applied.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let entries: Vec<View<'_>> = metadata.get("managedFields").items().into_iter().flatten().collect();
        let has = |entry: &View<'_>, key, value| entry.get(key).text().as_deref() == Some(value);
        let owns = |entry: &&View<'_>| {
            !entry.get("fieldsV1").get("f:spec").get("f:replicas").is_null() && !has(entry, "manager", "capi-guard")
        };
        match entries.iter().find(owns) {
            _ if !applied["spec"]["replicas"].is_null() => Writer::Applier,
            None if !entries.is_empty() => Writer::Nobody,
            _ if entries.iter().filter(owns).any(|entry| has(entry, "operation", "Apply")) => Writer::Applier,
            _ => Writer::Other,
        }
    }
}
