//! What `import` writes. It creates each object held and bare, and then gives it back its owners,
//! its field managers and, where a provider needs that, its status.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use capi_guard::internal::contract::kinds::{CLUSTER, EXTENSION_CONFIG};
use capi_guard::internal::kubernetes::{Edit, Keys, NAMESPACE};
use capi_guard::internal::policy::protection::PROTECT_LABEL;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use serde_json::{Value, json};

use super::change::Change;
use super::{Plan, Stage};
use crate::checks::backup::lacking_their_status;
use crate::checks::import::Existing;
use crate::graph::export::Export;
use crate::graph::moving::{ARRIVING, LEAVING};
use crate::graph::{Graph, Key, Resource};

/// What was true only in the management cluster that an object comes from.
const LEFT_BEHIND: [Keys; 11] = [
    &["metadata", "uid"],
    &["metadata", "resourceVersion"],
    &["metadata", "generation"],
    &["metadata", "creationTimestamp"],
    &["metadata", "deletionTimestamp"],
    &["metadata", "deletionGracePeriodSeconds"],
    &["metadata", "ownerReferences"],
    &["metadata", "managedFields"],
    &["metadata", "annotations", LEAVING],
    &["metadata", "annotations", ARRIVING],
    &["status"],
];

/// The parts of a status that report and keep no state. `resume` must not take them for new.
const REPORTS: [&str; 4] = ["conditions", "deprecated", "observedGeneration", "v1beta2"];

/// The objects that the target lacks, as they are to be created.
pub fn missing_objects(export: &Export, existing: &Existing) -> Result<Vec<Resource>> {
    let mut missing = Vec::new();
    for resource in export.objects.values() {
        if existing.contains_key(&resource.key) || resource.is(EXTENSION_CONFIG) {
            continue;
        }
        let mut bare = resource.edited(&LEFT_BEHIND.map(Edit::remove))?;
        if bare.kind().is_holdable() {
            bare = bare.edited(&bare.markers.hold(false))?;
        }
        missing.push(bare);
    }
    for key in unexported_namespaces(export) {
        if !existing.contains_key(&key) {
            let metadata = json!({"name": key.name});
            let namespace = json!({"apiVersion": "v1", "kind": key.kind, "metadata": metadata});
            missing.push(Resource::from_value(namespace)?);
        }
    }
    Ok(missing)
}

/// The Namespaces that have objects in the export, and that its author could not read.
pub fn unexported_namespaces(export: &Export) -> BTreeSet<Key> {
    let namespaced = export.objects.keys();
    let namespaced = namespaced.filter(|key| !key.namespace.is_empty());
    namespaced
        .map(|key| Key::new(NAMESPACE, "", &key.namespace))
        .filter(|key| !export.objects.contains_key(key))
        .collect()
}

/// A Cluster comes after its class, which its webhook reads. It comes before its parts, since some
/// controllers delete a part whose Cluster they cannot find.
pub fn creation(missing: &[Resource]) -> Plan<'_> {
    let mut plan = Plan::default();
    for resource in missing {
        let stage = if resource.is(NAMESPACE) {
            Stage::ImportNamespaces
        } else if resource.is(CLUSTER) {
            Stage::ImportClusters
        } else if resource.kind().is_holdable() && resource.cluster.is_some() {
            Stage::ImportParts
        } else {
            Stage::ImportShared
        };
        plan.add(stage, resource, Change::Import);
    }
    plan
}

/// `target` has the export's objects as they are stored now.
pub fn completion<'a>(export: &Export, target: &'a Graph) -> Plan<'a> {
    let exported = export.objects.values();
    let by_old_uid: HashMap<&str, &Key> = exported.map(|old| (old.uid(), &old.key)).collect();
    let mended = |owner: &OwnerReference| {
        let stored = target.first_with_key(by_old_uid.get(owner.uid.as_str())?)?;
        Some(OwnerReference {
            uid: stored.uid().to_owned(),
            ..owner.clone()
        })
    };
    let lacking = lacking_their_status(target);
    let mut plan = Plan::default();
    for exported in export.objects.values() {
        let Some(stored) = target.first_with_key(&exported.key) else {
            continue;
        };
        if stored.is_half_imported {
            let change = Change::CompleteImport {
                owners: exported.owners().iter().filter_map(mended).collect(),
                managed_fields: managed_fields(exported),
            };
            plan.add(Stage::ImportOwners, stored, change);
        }
        if stored.is_held()
            && lacking.contains(&stored.key)
            && let Some(status) = state_in_status(exported)
        {
            plan.add(Stage::ImportStatus, stored, Change::RestoreStatus(status));
        }
        if exported.label(PROTECT_LABEL) == Some("true") && stored.label(PROTECT_LABEL).is_none() {
            let protect = Change::Protection(Some("true"));
            plan.add(Stage::ImportProtection, stored, protect);
        }
    }
    plan
}

/// Without what is about the status, or about owners under their old UIDs.
fn managed_fields(exported: &Resource) -> Value {
    let entries = exported.object().peek(&["metadata", "managedFields"]);
    let mut entries: Vec<Value> = entries.typed().unwrap_or_default();
    entries.retain(|entry| entry["subresource"] != "status");
    for entry in &mut entries {
        if let Some(Value::Object(metadata)) = entry.pointer_mut("/fieldsV1/f:metadata") {
            metadata.remove("f:ownerReferences");
        }
    }
    if entries.is_empty() {
        // The API server ignores an empty list, and takes this for one.
        return json!([{}]);
    }
    Value::Array(entries)
}

fn state_in_status(exported: &Resource) -> Option<Value> {
    let Value::Object(mut status) = exported.value(&["status"]) else {
        return None;
    };
    status.retain(|key, _| !REPORTS.contains(&key.as_str()));
    (!status.is_empty()).then_some(Value::Object(status))
}
