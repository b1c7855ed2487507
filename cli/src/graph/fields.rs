//! Which fields a manager owns, by an object's `managedFields`.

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
