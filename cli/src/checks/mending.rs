//! Commands that a problem offers for pasting. No name in them can mean anything to a shell.

use capi_guard::text::argument;
use serde_json::Value;

use crate::graph::Key;

/// `patch` holds no text of the user's.
pub fn patch_status(key: &Key, patch: &Value) -> String {
    format!(
        "kubectl patch {} --subresource status --type merge -p '{patch}'",
        target(key)
    )
}

pub fn remove_annotation(key: &Key, annotation: &str) -> String {
    format!("kubectl annotate {} {annotation}-", target(key))
}

fn target(key: &Key) -> String {
    let resource = format!("{}.{}", key.kind, key.group).to_lowercase();
    format!(
        "{} {} -n {}",
        argument(&resource, "KIND"),
        argument(&key.name, "NAME"),
        argument(&key.namespace, "NAMESPACE")
    )
}
