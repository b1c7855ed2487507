//! The objects that the topology controller would make for a Cluster that has none, under names
//! that stand in for theirs.

use capi_guard::internal::contract::entry::EntryKind;
use capi_guard::internal::contract::refs::Purpose;
use serde_json::{Value, json};

use super::blueprint::Blueprint;
use super::class::Class;
use super::desired::{self, Part};
use super::intent::Intent;
use super::rendered::Slot;
use crate::go_template::budget::Budget;
use crate::go_template::{GoTemplate, Scope};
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
            infrastructure_cluster: Part::new(
                intent_for(EntryKind::InfrastructureCluster)?,
                Slot::Own,
            )?,
            fixed_infrastructure_name: naming.and_then(|template| fixed_name(root, template)),
            control_plane: objects(intent_for(EntryKind::ControlPlane)?),
            workers: workers.collect(),
            machine_templates: machine_templates
                .map(|rendered| rendered.template.clone())
                .collect(),
        })
    }
}

/// The name that a naming template gives, if that is the same whatever the random characters are.
fn fixed_name(root: &Resource, template: &str) -> Option<String> {
    let template = GoTemplate::compile(template);
    let name_with = |random: &str| {
        let variables = json!({"cluster": {"name": root.key.name}, "random": random});
        let scope = Scope::new(variables, Budget::default());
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
    let all = desired::objects(intent, "-to-be-rendered");
    all.into_iter().map(|desired| desired.object).collect()
}
