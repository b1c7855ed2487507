//! The objects that the topology controller would make for a Cluster that has none, under names that stand in for theirs.

use capi_guard::internal::contract::cluster::WORKER_LISTS;
use capi_guard::internal::contract::refs::{Purpose, spelled};
use capi_guard::internal::names::{CLUSTER_NAME_LABEL, TOPOLOGY_OWNED_LABEL};
use capi_guard::internal::providers::without_template;
use serde_json::{Value, json};

use super::blueprint::{Blueprint, Role};
use super::class::Class;
use super::go_template::{GoTemplate, Scope};
use super::intent::Intent;
use super::rendered::Slot;
use crate::graph::difference::set;
use crate::graph::{Graph, Key, Resource};

pub struct Preview {
    pub infrastructure_cluster: Part,
    /// If the class names it with no random part.
    pub fixed_infrastructure_name: Option<String>,
    /// With its machine template.
    pub control_plane: Vec<Value>,
    pub workers: Vec<Workers>,
    machine_templates: Vec<Key>,
}

pub struct Workers {
    /// The label in which its deployment or pool has the entry's name.
    pub label: &'static str,
    pub entry: String,
    pub objects: Vec<Value>,
}

/// One of the class's templates, for one entry.
pub struct Part {
    pub template: Key,
    pub api_version: String,
    /// Without the patches, if those cannot be worked out.
    pub spec: Value,
    /// Why the spec may not be the real one.
    pub doubt: Option<String>,
}

impl Preview {
    /// `None` if the class is missing, or has no infrastructure cluster.
    pub fn of(graph: &Graph, root: &Resource) -> Option<Self> {
        let class = Class::of(graph.get(root.link(Purpose::Class)?)?, false);
        let blueprint = Blueprint::new(graph, root, Some(&class), None);
        let entries = blueprint.entries();
        let intents: Vec<Intent<'_>> = entries.iter().map(|entry| Intent::of(&blueprint, entry, None)).collect();
        let with_role = |role| intents.iter().filter(move |intent| intent.entry.role == role);
        let infrastructure = with_role(Role::InfrastructureCluster).next()?;
        let workers = WORKER_LISTS.iter().zip([Role::Deployment, Role::Pool]).flat_map(|(list, role)| {
            with_role(role).map(|intent| Workers {
                label: list.label,
                entry: intent.entry.name.clone(),
                objects: objects(intent, Some(list.label)),
            })
        });
        let machine_templates =
            intents.iter().filter_map(|intent| Some(intent.template(Slot::Infrastructure)?.template.clone()));
        Some(Preview {
            infrastructure_cluster: part(infrastructure, Slot::Own)?,
            fixed_infrastructure_name: fixed_name(root, &class.spec),
            control_plane: with_role(Role::ControlPlane).flat_map(|intent| objects(intent, None)).collect(),
            workers: workers.collect(),
            machine_templates: machine_templates.collect(),
        })
    }

    pub fn machine_templates(&self) -> impl Iterator<Item = &Key> {
        self.machine_templates.iter()
    }
}

fn part(intent: &Intent<'_>, slot: Slot) -> Option<Part> {
    let rendered = intent.template(slot)?;
    let template = intent.blueprint.graph.get(&rendered.template)?;
    let (spec, doubt) = match &rendered.spec {
        Ok(spec) => (spec.clone(), rendered.is_converted.then(|| "its patches are for another API version".to_owned())),
        Err(opaque) => (template.value(rendered.prefix()), Some(opaque.reason.clone())),
    };
    Some(Part { template: template.key.clone(), api_version: template.api_version(), spec, doubt })
}

fn fixed_name(root: &Resource, class: &Value) -> Option<String> {
    let template = [&class["infrastructure"]["naming"], &class["infrastructureNamingStrategy"]]
        .into_iter()
        .find_map(|naming| naming["template"].as_str())?;
    let scope = Scope::new(json!({"cluster": {"name": root.key.name}}));
    let name = GoTemplate::compile(template).render(&scope).ok().filter(|_| !template.contains(".random"))?;
    name.as_str().map(str::to_owned)
}

/// A group, after the templates that it names. `entry_label` is for workers.
fn objects(intent: &Intent<'_>, entry_label: Option<&str>) -> Vec<Value> {
    let (root, key) = (intent.blueprint.cluster, intent.key());
    let mut labels = json!({CLUSTER_NAME_LABEL: root.key.name, TOPOLOGY_OWNED_LABEL: ""});
    entry_label.into_iter().for_each(|label| labels[label] = json!(intent.entry.name));
    let object = |api_version: &str, kind: &str, name: &str, spec: &Value| {
        let metadata = json!({"namespace": key.namespace, "name": name, "labels": labels});
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
    };
    let (mut group, [infrastructure, bootstrap]): (Value, [&[&str]; 2]) = match part(intent, Slot::Own) {
        Some(own) => {
            let place: &[&str] = match own.api_version.ends_with("/v1beta1") {
                true => &["spec", "machineTemplate", "infrastructureRef"],
                false => &["spec", "machineTemplate", "spec", "infrastructureRef"],
            };
            (object(&own.api_version, without_template(&own.template.kind), &key.name, &own.spec), [place, &[]])
        }
        None => {
            let template = json!({"metadata": {"labels": labels}, "spec": {"clusterName": root.key.name}});
            let spec = json!({"clusterName": root.key.name, "selector": {"matchLabels": labels}, "template": template});
            let places: [&[&str]; 2] = [
                &["spec", "template", "spec", "infrastructureRef"],
                &["spec", "template", "spec", "bootstrap", "configRef"],
            ];
            (object(&root.api_version(), &key.kind, &key.name, &spec), places)
        }
    };
    let mut objects = Vec::new();
    for (slot, place) in [(Slot::Infrastructure, infrastructure), (Slot::Bootstrap, bootstrap)] {
        let Some(Part { template, api_version, spec, .. }) = part(intent, slot) else { continue };
        let name = format!("{}-to-be-rendered", key.name);
        set(&mut group, place, spelled(&root.api_version(), [&api_version, &template.kind, &key.namespace, &name]));
        objects.push(object(&api_version, &template.kind, &name, &spec));
    }
    intent.write(&mut group, None, &Value::Null);
    objects.push(group);
    objects
}
