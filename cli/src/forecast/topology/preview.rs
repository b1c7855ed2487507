//! The objects that the topology controller would make for a Cluster that has none, under names
//! that stand in for theirs.

use capi_guard::internal::contract::entry::EntryKind;
use capi_guard::internal::contract::refs::{GROUP_BOOTSTRAP, ObjectId, Purpose, spelled};
use capi_guard::internal::names::{CLUSTER_NAME_LABEL, TOPOLOGY_OWNED_LABEL};
use capi_guard::internal::providers::without_template;
use serde_json::{Value, json};

use super::blueprint::Blueprint;
use super::class::Class;
use super::go_template::{GoTemplate, Scope};
use super::intent::Intent;
use super::rendered::Slot;
use crate::forecast::reason::Reason;
use crate::graph::difference::set;
use crate::graph::{Graph, Key, Resource};

/// What a topology would be rendered to.
pub struct Preview {
    pub infrastructure_cluster: Part,
    /// Its name, if the class gives it one with no random part.
    pub fixed_infrastructure_name: Option<String>,
    /// The control plane, after its machine template.
    pub control_plane: Vec<Value>,
    pub workers: Vec<Workers>,
    /// The class's templates of infrastructure machines.
    pub machine_templates: Vec<Key>,
}

/// A deployment or a pool, after its templates.
pub struct Workers {
    /// The label in which it has its entry's name.
    pub label: &'static str,
    pub entry: String,
    pub objects: Vec<Value>,
}

/// One of the class's templates, for one entry.
pub struct Part {
    pub template: Key,
    pub api_version: String,
    /// The patched spec, or the template's own if the patches cannot be worked out.
    pub spec: Value,
    /// Why the spec may not be the real one.
    pub doubt: Option<Reason>,
}

impl Preview {
    /// `None` if the class is missing, or has no infrastructure cluster.
    pub fn new(graph: &Graph, root: &Resource) -> Option<Self> {
        let class = Class::compile(graph.get(root.link(Purpose::Class)?)?, false);
        let blueprint = Blueprint::new(graph, root, Some(&class), None)?;
        let entries = blueprint.entries();
        let intents: Vec<Intent<'_>> = entries
            .iter()
            .map(|entry| Intent::new(entry, None))
            .collect();
        let intent_for = |kind| intents.iter().find(|intent| intent.kind() == kind);

        let workers = intents.iter().filter_map(|intent| {
            let label = intent.kind().worker_list()?.label;
            Some(Workers {
                label,
                entry: intent.entry.written.name.clone(),
                objects: objects(intent),
            })
        });
        let machine_templates = intents
            .iter()
            .filter_map(|intent| intent.template(Slot::Infrastructure));
        let naming = class.spec.infrastructure_name.as_deref();
        Some(Preview {
            infrastructure_cluster: part(intent_for(EntryKind::InfrastructureCluster)?, Slot::Own)?,
            fixed_infrastructure_name: naming.and_then(|template| fixed_name(root, template)),
            control_plane: objects(intent_for(EntryKind::ControlPlane)?),
            workers: workers.collect(),
            machine_templates: machine_templates
                .map(|rendered| rendered.template.clone())
                .collect(),
        })
    }
}

fn part(intent: &Intent<'_>, slot: Slot) -> Option<Part> {
    let rendered = intent.template(slot)?;
    let template = intent.entry.blueprint.graph.get(&rendered.template)?;
    let (spec, doubt) = match &rendered.spec {
        Ok(spec) if rendered.is_converted => (spec.clone(), Some(Reason::PatchedInOtherVersion)),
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
        doubt,
    })
}

/// The name that a naming template gives, if that is the same whatever the random characters are.
fn fixed_name(root: &Resource, template: &str) -> Option<String> {
    let template = GoTemplate::compile(template);
    let name_with = |random: &str| {
        let scope = Scope::new(json!({"cluster": {"name": root.key.name}, "random": random}));
        template.render(&scope).ok()?.as_str().map(str::to_owned)
    };
    let name = name_with("bbbbb")?;
    if name_with("ccccc")? == name {
        Some(name)
    } else {
        None
    }
}

/// A group, after the templates that it names.
fn objects(intent: &Intent<'_>) -> Vec<Value> {
    let root = intent.entry.blueprint.cluster;
    let key = intent.key();
    let mut labels = json!({CLUSTER_NAME_LABEL: root.key.name, TOPOLOGY_OWNED_LABEL: ""});
    if let Some(list) = intent.kind().worker_list() {
        labels[list.label] = json!(intent.entry.written.name);
    }
    let object = |api_version: &str, kind: &str, name: &str, spec: &Value| {
        let metadata = json!({"namespace": key.namespace, "name": name, "labels": labels});
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
    };

    let mut group = match part(intent, Slot::Own) {
        Some(own) => object(
            &own.api_version,
            without_template(&own.template.kind),
            &key.name,
            &own.spec,
        ),
        None => {
            let template =
                json!({"metadata": {"labels": labels}, "spec": {"clusterName": root.key.name}});
            let spec = json!({
                "clusterName": root.key.name,
                "selector": {"matchLabels": labels},
                "template": template,
            });
            object(&root.api_version(), &key.kind, &key.name, &spec)
        }
    };
    let mut objects = Vec::new();
    let name = format!("{}-to-be-rendered", key.name);
    let ref_paths = [
        (Slot::Infrastructure, intent.paths_in(&group).infrastructure),
        (Slot::Bootstrap, GROUP_BOOTSTRAP),
    ];
    for (slot, keys) in ref_paths {
        let Some(Part {
            template,
            api_version,
            spec,
            ..
        }) = part(intent, slot)
        else {
            continue;
        };
        let copy = ObjectId {
            api_version: &api_version,
            kind: &template.kind,
            namespace: &key.namespace,
            name: &name,
        };
        set(&mut group, keys, spelled(&root.api_version(), copy));
        objects.push(object(&api_version, &template.kind, &name, &spec));
    }
    intent.write(&mut group, None, &Value::Null);
    objects.push(group);
    objects
}
