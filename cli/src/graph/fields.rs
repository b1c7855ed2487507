//! Which fields a manager owns, by an object's `managedFields`.

use capi_guard::internal::kubernetes::View;
use serde_json::Value;

/// The annotation in which a client-side `kubectl apply` keeps its last manifest.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// The field manager of Cluster API's topology controller.
const TOPOLOGY_MANAGER: &str = "capi-topology";

/// An import creates objects under this name, and then puts their old managers in its place.
pub const IMPORT_MANAGER: &str = "capi-guard-import";

pub fn is_half_imported(metadata: View<'_>) -> bool {
    let mut entries = metadata.get("managedFields").items().into_iter().flatten();
    entries.any(|entry| entry.get("manager").text().as_deref() == Some(IMPORT_MANAGER))
}

/// A mapping with the keys that it owns. A list is owned as a whole.
pub fn owned_by<'a>(manager: &str, entries: impl Iterator<Item = &'a Value>) -> Value {
    let mut own =
        entries.filter(|entry| entry["manager"] == manager && entry["subresource"].is_null());
    own.next()
        .map_or(Value::Null, |entry| keys_of(&entry["fieldsV1"]))
}

/// A mapping with the keys of an object's spec that the topology controller owns, or `null`.
pub fn owned_by_topology(metadata: View<'_>) -> Value {
    let mut entries = metadata.get("managedFields").items().into_iter().flatten();
    let own =
        entries.find(|entry| entry.get("manager").text().as_deref() == Some(TOPOLOGY_MANAGER));
    own.and_then(|entry| entry.at(&["fieldsV1", "f:spec"]).typed())
        .map_or(Value::Null, |fields| keys_of(&fields))
}

fn keys_of(fields: &Value) -> Value {
    let members = fields.as_object().into_iter().flatten();
    Value::Object(
        members
            .filter_map(|(key, inner)| Some((key.strip_prefix("f:")?.to_owned(), keys_of(inner))))
            .collect(),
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
    pub fn from_managed_fields(metadata: View<'_>) -> Self {
        let applied = metadata.get("annotations").get(LAST_APPLIED).text();
        let applied: Value = applied
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default();
        let entries: Vec<View<'_>> = metadata
            .get("managedFields")
            .items()
            .into_iter()
            .flatten()
            .collect();
        let has = |entry: &View<'_>, key, value| entry.get(key).text().as_deref() == Some(value);
        let owns = |entry: &&View<'_>| {
            !entry
                .get("fieldsV1")
                .get("f:spec")
                .get("f:replicas")
                .is_null()
                && !has(entry, "manager", "capi-guard")
        };
        let owners: Vec<&View<'_>> = entries.iter().filter(owns).collect();
        if !applied["spec"]["replicas"].is_null()
            || owners.iter().any(|entry| has(entry, "operation", "Apply"))
        {
            Writer::Applier
        } else if owners.is_empty() && !entries.is_empty() {
            Writer::Nobody
        } else {
            Writer::Other
        }
    }
}
