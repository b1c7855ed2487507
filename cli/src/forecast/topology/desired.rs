//! The objects that the topology controller would make for one entry. Their names stand in for the
//! real ones, which have random endings.

use capi_guard::internal::contract::entry::EntryKind;
use capi_guard::internal::contract::health_check;
use capi_guard::internal::contract::kinds::HEALTH_CHECK;
use capi_guard::internal::contract::refs::{GROUP_BOOTSTRAP, ObjectId, is_v1beta1, spelled};
use capi_guard::internal::names::{CLUSTER_NAME_LABEL, CONTROL_PLANE_LABEL, TOPOLOGY_OWNED_LABEL};
use capi_guard::internal::providers::{drop_empty_parts, without_template};
use serde_json::{Value, json};

use super::intent::Intent;
use super::rendered::Slot;
use crate::forecast::reason::Reason;
use crate::graph::Key;
use crate::graph::difference::{at, set};

/// One object of a topology.
pub struct Desired {
    pub object: Value,
    /// Why it may not be the real one.
    pub doubt: Option<Reason>,
}

/// One of the class's templates, for one entry.
pub struct Part {
    pub template: Key,
    pub api_version: String,
    /// The patched spec, or the template's own if the patches cannot be worked out.
    pub spec: Value,
    /// The labels and annotations that it gives to what is made from it.
    pub metadata: Value,
    /// Why the spec may not be the real one.
    pub doubt: Option<Reason>,
}

impl Part {
    /// `None` if the entry has no such template, or if that is missing.
    pub fn new(intent: &Intent<'_>, slot: Slot) -> Option<Self> {
        let rendered = intent.template(slot)?;
        let template = intent.entry.blueprint.graph.get(&rendered.template)?;
        let (spec, doubt) = match &rendered.spec {
            Ok(spec) if rendered.is_converted => {
                (spec.clone(), Some(Reason::PatchedInOtherVersion))
            }
            Ok(spec) => (spec.clone(), None),
            Err(opaque) => (
                template.value(rendered.spec_keys),
                Some(opaque.reason.clone()),
            ),
        };
        Some(Part {
            template: template.key.clone(),
            api_version: template.api_version(),
            spec,
            metadata: rendered.metadata.clone(),
            doubt,
        })
    }

    fn into_object(self, intent: &Intent<'_>, kind: &str, name: &str) -> Desired {
        let mut object = new_object(intent, &self.api_version, kind, name, self.spec);
        add_metadata(&mut object["metadata"], &self.metadata);
        Desired {
            object,
            doubt: self.doubt,
        }
    }
}

/// The entry's own object, after those that it names. Their names have `ending` after its own.
pub fn objects(intent: &Intent<'_>, ending: &str) -> Vec<Desired> {
    let key = intent.key();
    let mut own = match Part::new(intent, Slot::Own) {
        Some(part) => part.into_object(intent, &key.kind, &key.name),
        None => Desired {
            object: workers(intent, &key),
            doubt: None,
        },
    };
    if intent.kind() == EntryKind::InfrastructureCluster {
        return vec![own];
    }
    let paths = intent.paths_in(&own.object);
    let holder_version = own.object["apiVersion"]
        .as_str()
        .unwrap_or_default()
        .to_owned();
    let name = format!("{}{ending}", key.name);
    let mut objects = Vec::new();
    for (slot, keys) in [
        (Slot::Infrastructure, paths.infrastructure),
        (Slot::Bootstrap, GROUP_BOOTSTRAP),
    ] {
        let Some(part) = Part::new(intent, slot) else {
            continue;
        };
        let kind = if intent.kind() == EntryKind::Pool {
            without_template(&part.template.kind).to_owned()
        } else {
            part.template.kind.clone()
        };
        let target = ObjectId {
            api_version: &part.api_version,
            kind: &kind,
            namespace: &key.namespace,
            name: &name,
        };
        set(&mut own.object, keys, spelled(&holder_version, target));
        objects.push(part.into_object(intent, &kind, &name));
    }

    intent.write(&mut own.object, None, &Value::Null);
    let has_machines = !objects.is_empty();
    pass_on(intent, &mut own.object, has_machines);
    objects.push(own);
    objects
}

fn labels(intent: &Intent<'_>) -> Value {
    let cluster = &intent.entry.blueprint.cluster.key;
    let mut labels = json!({CLUSTER_NAME_LABEL: cluster.name, TOPOLOGY_OWNED_LABEL: ""});
    if let Some(list) = intent.kind().worker_list() {
        labels[list.label] = json!(intent.entry.written.name);
    }
    labels
}

fn new_object(
    intent: &Intent<'_>,
    api_version: &str,
    kind: &str,
    name: &str,
    spec: Value,
) -> Value {
    let mut metadata = json!({"name": name, "labels": labels(intent)});
    let namespace = &intent.entry.blueprint.cluster.key.namespace;
    if !namespace.is_empty() {
        metadata["namespace"] = json!(namespace);
    }
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn add_metadata(metadata: &mut Value, more: &Value) {
    let mut more = json!({"labels": more["labels"], "annotations": more["annotations"]});
    drop_empty_parts(&mut more);
    if more.is_object() {
        json_patch::merge(metadata, &more);
    }
}

fn workers(intent: &Intent<'_>, key: &Key) -> Value {
    let cluster = intent.entry.blueprint.cluster;
    let name = &cluster.key.name;
    let mut spec = json!({"clusterName": name, "template": {"spec": {"clusterName": name}}});
    if intent.kind() == EntryKind::Deployment {
        spec["selector"] = json!({"matchLabels": labels(intent)});
    }
    new_object(intent, &cluster.api_version(), &key.kind, &key.name, spec)
}

/// Writes what the entry gives to the group and to its Machines.
fn pass_on(intent: &Intent<'_>, group: &mut Value, has_machines: bool) {
    let in_place = &intent.entry.settings.in_place;
    let mut metadata = json!(in_place.metadata);
    add_metadata(&mut metadata, &json!({"labels": labels(intent)}));
    add_metadata(&mut group["metadata"], &metadata);
    if !has_machines {
        return;
    }
    let is_old = is_v1beta1(group["apiVersion"].as_str().unwrap_or_default());
    let is_control_plane = intent.kind() == EntryKind::ControlPlane;
    let mut more = json!({"spec": in_place.as_spec(is_old, is_control_plane)});
    let template = intent.paths_in(group).machine_template;
    set(&mut more, &[template, &["metadata"]].concat(), metadata);
    if intent.kind() == EntryKind::Deployment && !is_old {
        let order = first_set(intent, &["deletion", "order"]);
        set(&mut more, &["spec", "deletion", "order"], order);
        let limit = first_set(intent, &["healthCheck", "remediation", "maxInFlight"]);
        set(&mut more, &["spec", "remediation", "maxInFlight"], limit);
    }
    drop_empty_parts(&mut more);
    json_patch::merge(group, &more);
    if let Some(strategy) = group.pointer_mut("/spec/rollout") {
        drop_empty_parts(strategy);
    }
    if let Some(strategy) = group.pointer_mut("/spec/strategy") {
        drop_empty_parts(strategy);
    }
}

/// The fields of the entry and of its class's part that the typed model does not read.
fn unread(intent: &Intent<'_>) -> [Value; 2] {
    let of_class = intent.entry.part.map(|part| part.unknown.clone());
    [
        intent.entry.written.unknown.clone(),
        of_class.unwrap_or_default(),
    ]
    .map(Value::Object)
}

fn first_set(intent: &Intent<'_>, keys: &[&str]) -> Value {
    let mut values = unread(intent)
        .into_iter()
        .map(|fields| at(&fields, keys).clone());
    values.find(|value| !value.is_null()).unwrap_or_default()
}

pub fn health_check(intent: &Intent<'_>) -> Option<Desired> {
    let [of_entry, of_class] = unread(intent);
    let (version, mut spec) = health_check::spec_for(&of_entry, &of_class)?;
    let (label, value) = match intent.kind().worker_list() {
        Some(list) => (list.label, intent.entry.written.name.as_str()),
        None => (CONTROL_PLANE_LABEL, ""),
    };
    spec["selector"] = json!({"matchLabels": {TOPOLOGY_OWNED_LABEL: "", label: value}});
    spec["clusterName"] = json!(intent.entry.blueprint.cluster.key.name);
    let api_version = format!("{}/{version}", HEALTH_CHECK.group);
    let name = intent.key().name;
    let mut object = new_object(intent, &api_version, HEALTH_CHECK.kind, &name, spec);
    if let (Some(list), Value::Object(labels)) = (
        intent.kind().worker_list(),
        &mut object["metadata"]["labels"],
    ) {
        labels.remove(list.label);
    }
    Some(Desired {
        object,
        doubt: None,
    })
}
