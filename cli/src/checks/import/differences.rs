//! The fields in which an exported object differs from the one that is there.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::kubernetes::{NAMESPACE, is_within};
use capi_guard::internal::names::DELETE_FOR_MOVE_ANNOTATION;
use capi_guard::internal::policy::protection::PROTECT_LABEL;
use serde_json::Value;

use crate::graph::Resource;
use crate::graph::difference::Difference;
use crate::graph::fields::{IMPORT_MANAGER, LAST_APPLIED};

/// Labels and annotations in these domains say who applied an object, and steer no controller.
const BOOKKEEPING: [&str; 4] = [
    "toolkit.fluxcd.io",
    "argocd.argoproj.io",
    "meta.helm.sh",
    "capi-guard",
];

/// The names of the fields, and never their values, which may be secret.
pub fn fields(exported: &Resource, found: &Resource, restore_label: &str) -> Vec<String> {
    let protection = [exported, found].map(|object| object.label(PROTECT_LABEL));
    let mut fields = Vec::new();
    if let [Some(one), Some(other)] = protection
        && one != other
    {
        fields.push(Difference::at(&["metadata", "labels", PROTECT_LABEL]).field());
    }
    // All else about a Namespace is the business of whoever made it.
    if exported.is(NAMESPACE) {
        return fields;
    }
    let [exported_content, found_content] = [exported, found].map(content);
    let contents = BeforeAfter {
        before: &exported_content,
        after: &found_content,
    };
    let managed_fields = found.value(&["metadata", "managedFields"]);
    for difference in Difference::between(&[], contents) {
        let is_only_here = difference
            .values
            .as_ref()
            .is_some_and(|values| values.before.is_null());
        let path: Vec<&str> = difference.path.iter().map(String::as_str).collect();
        let is_harmless = match path[..] {
            ["metadata", _, key] => is_only_here || is_bookkeeping(key) || key == restore_label,
            // A newer provider has new defaults.
            _ => is_only_here && !has_a_writer(&managed_fields, &path),
        };
        if !is_harmless {
            fields.push(difference.field());
        }
    }
    fields
}

/// What an import would bring back, as it would be without our pause.
fn content(resource: &Resource) -> Value {
    let released = resource.edited(&resource.markers.release(false));
    let mut content = released.as_ref().unwrap_or(resource).whole();
    if let Some(fields) = content.as_object_mut() {
        fields.remove("status");
    }
    if let Some(metadata) = content["metadata"].as_object_mut() {
        metadata.retain(|key, _| key == "labels" || key == "annotations");
    }
    content
}

fn is_bookkeeping(key: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    [LAST_APPLIED, DELETE_FOR_MOVE_ANNOTATION].contains(&key)
        || BOOKKEEPING.iter().any(|known| is_within(domain, known))
}

/// Whether anyone but an import has set a field. A default belongs to no manager.
fn has_a_writer(managed_fields: &Value, path: &[&str]) -> bool {
    let owns = |entry: &Value| {
        let mut owned = &entry["fieldsV1"];
        // Whoever owns a list is taken to own all of its items.
        for key in path
            .iter()
            .take_while(|step| step.parse::<usize>().is_err())
        {
            // A mapping with no keys stands for a value that is owned as a whole.
            if owned.as_object().is_some_and(|keys| keys.is_empty()) {
                return true;
            }
            owned = &owned[format!("f:{key}")];
        }
        !owned.is_null()
    };
    match managed_fields.as_array() {
        Some(entries) => entries
            .iter()
            .any(|entry| entry["manager"] != IMPORT_MANAGER && owns(entry)),
        // With no record of the writers, nothing is known to be a default.
        None => true,
    }
}
