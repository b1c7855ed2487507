//! One of a class's templates, patched for one entry of one cluster.

use capi_guard::internal::kubernetes::{GroupKind, group_of};
use capi_guard::text::plain;
use serde_json::{Value, json};

use super::blueprint::{Blueprint, Entry, Role};
use super::class::{Operation, Target, items, text};
use super::go_template::Scope;
use crate::forecast::effect::Place;
use crate::graph::Key;
use crate::graph::difference::{Path, at, path, set};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// The control plane or the infrastructure cluster itself.
    Own,
    Infrastructure,
    Bootstrap,
}

pub struct Rendered<'a> {
    pub template: Key,
    pub api_version: String,
    /// Of the object that is made from the template.
    pub spec: Result<Value, Opaque>,
    /// Its patches were written for another API version than the template was read in.
    pub is_converted: bool,
    /// Whether the object is a copy of the template, and not made from its `spec.template`.
    is_clone: bool,
    ref_path: Path,
    operations: Vec<&'a Operation>,
}

/// A result that cannot be worked out. The same inputs still give the same result.
#[derive(Clone, PartialEq)]
pub struct Opaque {
    pub reason: String,
    pub lacks_input: bool,
    inputs: Value,
}

impl<'a> Rendered<'a> {
    /// `None` if the entry has no such template.
    pub fn of(blueprint: &Blueprint<'a>, entry: &Entry, slot: Slot, scope: &Scope) -> Option<Self> {
        let is_worker = matches!(entry.role, Role::Deployment | Role::Pool);
        let keys: &[&str] = match (slot, entry.role) {
            (Slot::Own, _) if !is_worker => &[],
            (Slot::Infrastructure, Role::ControlPlane) => &["machineInfrastructure"],
            (Slot::Infrastructure, _) if is_worker => &["infrastructure"],
            (Slot::Bootstrap, _) if is_worker => &["bootstrap"],
            _ => return None,
        };
        let spellings =
            [[keys, &["templateRef"]].concat(), [keys, &["ref"]].concat(), [&["template"], keys, &["ref"]].concat()];
        let spelled = spellings.iter().find(|keys| !at(&entry.of_class, keys).is_null());
        if spelled.is_none() && keys == ["machineInfrastructure"] && !entry.of_class.is_null() {
            return None;
        }
        let reference = spelled.map_or(&Value::Null, |keys| at(&entry.of_class, keys));
        let [api_version, kind, name] = ["apiVersion", "kind", "name"].map(|key| text(&reference[key]));
        let beside = blueprint.class.map_or(&blueprint.cluster.key, |class| class.key);
        let mut rendered = Rendered {
            template: beside.beside(GroupKind { group: group_of(api_version), kind }, name),
            api_version: api_version.to_owned(),
            spec: Ok(Value::Null),
            is_converted: false,
            is_clone: slot != Slot::Own && entry.role != Role::Pool,
            ref_path: [entry.class_path.clone(), path(spelled.map_or(keys, Vec::as_slice))].concat(),
            operations: Vec::new(),
        };
        rendered.spec = rendered.patched(blueprint, entry, scope);
        Some(rendered)
    }

    fn patched(&mut self, blueprint: &Blueprint<'a>, entry: &Entry, scope: &Scope) -> Result<Value, Opaque> {
        let opaque = |reason: String, template: Option<Value>| Opaque {
            reason,
            lacks_input: template.is_none(),
            inputs: json!([
                template.unwrap_or_else(|| json!(self.template)),
                scope.variables,
                blueprint.class.map(|class| class.digest)
            ]),
        };
        let Some(class) = blueprint.class else { return Err(opaque("its ClusterClass is not there".to_owned(), None)) };
        let Some(template) = blueprint.graph.get(&self.template) else {
            let missing = if self.template.kind.is_empty() {
                "its entry in the class".to_owned()
            } else {
                plain(&self.template.short())
            };
            return Err(opaque(format!("{missing} is not there"), None));
        };
        let resource = match entry.role {
            Role::InfrastructureCluster => "infrastructureCluster",
            Role::ControlPlane => "controlPlane",
            Role::Deployment => "machineDeploymentClass",
            Role::Pool => "machinePoolClass",
        };
        let target = Target {
            api_version: &self.api_version,
            kind: &self.template.kind,
            resource,
            worker_class: text(&entry.written["class"]),
        };
        let mut patched = json!({"spec": template.value(&["spec"])});
        if !self.is_clone {
            set(&mut patched, &["spec", "template", "metadata"], json!({"labels": {}, "annotations": {}}));
        }
        let operations = class
            .patch(&mut patched, &target, scope)
            .map_err(|reason| opaque(reason, Some(template.value(&["spec"]))))?;
        self.is_converted = !operations.is_empty() && template.api_version() != self.api_version;
        self.operations = operations;
        Ok(at(&patched, self.prefix()).clone())
    }

    /// Where the template has the spec.
    pub fn prefix(&self) -> &'static [&'static str] {
        if self.is_clone { &["spec"] } else { &["spec", "template", "spec"] }
    }

    /// Where a field of the result may come from, the most telling places first. `field` starts with `spec`.
    pub fn sources(&self, blueprint: &Blueprint<'_>, entry: &Entry, field: &[String]) -> Vec<Place> {
        let field = [&path(self.prefix()), field.get(1..).unwrap_or_default()].concat();
        let in_cluster = |path: Path| Place { object: blueprint.cluster.key.clone(), path };
        let mut places = Vec::new();
        let Some(class) = blueprint.class else { return places };
        let in_class = |path: Path| Place { object: class.key.clone(), path };
        let lists = [
            (
                &entry.written["variables"]["overrides"],
                in_cluster([entry.path.clone(), path(&["variables", "overrides"])].concat()),
            ),
            (&blueprint.topology["variables"], in_cluster(path(&["spec", "topology", "variables"]))),
            (class.variables(), in_class(path(&["spec", "variables"]))),
        ];
        for operation in self.operations.iter().rev().filter(|operation| overlaps(operation.pointer(), &field)) {
            let (patch, condition) = (&operation.path[..3], "enabledIf".to_owned());
            let written = format!("{} {}", operation.written["valueFrom"], at(&class.spec, &patch[1..])[&condition]);
            let is_used = |name: &str| {
                written.split(|found: char| !found.is_alphanumeric() && found != '_').any(|word| word == name)
            };
            places.extend([in_class(operation.path.clone()), in_class([patch, &[condition]].concat())]);
            for (list, Place { object, path }) in &lists {
                let used = items(list).enumerate().filter(|(_, variable)| is_used(text(&variable["name"])));
                places.extend(used.map(|(index, _)| Place {
                    object: object.clone(),
                    path: [path, &[index.to_string()][..]].concat(),
                }));
            }
        }
        places.push(Place { object: self.template.clone(), path: field });
        places.extend([in_class(self.ref_path.clone()), in_class(path(&["spec", "patches"]))]);
        places.extend(lists.map(|(_, place)| place));
        places
    }
}

/// An operation on one item of a list moves the others.
fn overlaps(pointer: &str, field: &[String]) -> bool {
    let is_index = |step: &str| step == "-" || step.parse::<usize>().is_ok();
    pointer.split('/').skip(1).zip(field).all(|(step, key)| is_index(step) || step.replace("~1", "/") == *key)
}
