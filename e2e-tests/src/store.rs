//! Applies manifests in order through a policy, remembering what it let in.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::Value;

use crate::host::{Policy, Verdict};
use crate::request::{self, group_and_version, text};

/// In the order in which they are applied.
pub const EXAMPLES: [&str; 7] = [
    "duplicate-refs.yaml",
    "provider-id.yaml",
    "hetzner/1-created.yaml",
    "hetzner/2-provisioned.yaml",
    "hold/1-restored.yaml",
    "hold/2-released.yaml",
    "openstack-stall.yaml",
];

/// The objects so far, by group, kind, namespace and name.
#[derive(Default)]
pub struct Store(HashMap<[String; 4], Value>);

impl Store {
    /// Sends a CREATE, or for an object seen before an UPDATE with the manifest merged into it.
    pub fn apply(&mut self, policy: &Policy, manifest: &Value) -> Result<(Value, Verdict)> {
        let [kind, namespace, name] =
            ["/kind", "/metadata/namespace", "/metadata/name"].map(|at| text(manifest, at));
        let key = [group_and_version(manifest).0, kind, namespace, name].map(str::to_owned);
        // An object with a generated name is always new.
        let stored = if name.is_empty() {
            None
        } else {
            self.0.get(&key)
        };
        let request = match stored {
            Some(old) => {
                let mut merged = old.clone();
                json_patch::merge(&mut merged, manifest);
                request::update(old, &merged)
            }
            None => request::create(manifest),
        };
        let verdict = policy.review(&request);
        if verdict.allowed {
            self.0.insert(key, verdict.patched(&request["object"])?);
        }
        Ok((request, verdict))
    }
}
