//! One of a class's templates, patched for one entry of one cluster.

use capi_guard::internal::contract::class_patch::PatchValue;
use capi_guard::internal::contract::entry::EntryKind;
use capi_guard::internal::contract::fields::{VersionedRef, Written};
use capi_guard::internal::kubernetes::{GroupKind, Keys};
use serde_json::{Value, json};

use super::blueprint::ResolvedEntry;
use super::patching::{Patching, SelectedOperation};
use crate::forecast::effect::Place;
use crate::forecast::reason::Reason;
use crate::go_template::Scope;
use crate::graph::Key;
use crate::graph::difference::{Path, at, path, path_of_field, set};

/// Which of an entry's templates is meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// That of the control plane or the infrastructure cluster itself.
    Own,
    Infrastructure,
    Bootstrap,
}

/// A template with its class's patches applied.
pub struct Rendered<'a> {
    pub slot: Slot,
    /// Its kind is empty if the class does not say which template it is.
    pub template: Key,
    /// The API version in which the class names it.
    pub api_version: String,
    /// The spec of the object that is made from the template.
    pub spec: Result<Value, Opaque>,
    /// The labels and annotations of that object.
    pub metadata: Value,
    /// Where the template has that spec.
    pub spec_keys: Keys,
    /// Its patches were written for another API version than the template was read in.
    pub is_converted: bool,
    entry: &'a ResolvedEntry<'a>,
    /// Where the class's part names the template.
    ref_keys: Keys,
    operations: Vec<SelectedOperation<'a>>,
}

/// A result that cannot be worked out. Two of these are equal if the same inputs went into them.
#[derive(Clone, PartialEq)]
pub struct Opaque {
    pub reason: Reason,
    inputs: Value,
}

impl<'a> Rendered<'a> {
    /// `None` if the entry has no such template.
    pub fn new(entry: &'a ResolvedEntry<'a>, slot: Slot, scope: &Scope) -> Option<Self> {
        if !has_slot(entry, slot) {
            return None;
        }
        let named = entry.part.and_then(|part| match slot {
            Slot::Own => part.own_template.as_ref(),
            Slot::Infrastructure => part.machine_template.as_ref(),
            Slot::Bootstrap => part.bootstrap_template.as_ref(),
        });
        let blueprint = entry.blueprint;
        let neighbour = blueprint
            .class
            .map_or(&blueprint.cluster.key, |class| class.key);
        let template = match named {
            Some(Written { value, .. }) => {
                neighbour.beside(value.reference.group_kind(), &value.reference.name)
            }
            None => neighbour.beside(
                GroupKind {
                    group: "",
                    kind: "",
                },
                "",
            ),
        };
        // A deployment or a control plane gets a copy of its machines' templates. All else is made
        // from a template.
        let is_copied = slot != Slot::Own && entry.written.kind != EntryKind::Pool;
        let mut rendered = Rendered {
            slot,
            template,
            api_version: named
                .map(|named| named.value.api_version.clone())
                .unwrap_or_default(),
            spec: Ok(Value::Null),
            metadata: Value::Null,
            spec_keys: if is_copied {
                &["spec"]
            } else {
                &["spec", "template", "spec"]
            },
            is_converted: false,
            entry,
            ref_keys: named.map_or(&[], |named| named.keys),
            operations: Vec::new(),
        };
        rendered.spec = rendered
            .patch(named.map(|named| &named.value), is_copied, scope)
            .map_err(|reason| {
                let stored = blueprint.graph.get(&rendered.template);
                let content = stored.map_or_else(
                    || json!(rendered.template),
                    |template| template.value(&["spec"]),
                );
                let patches = blueprint.class.map(|class| class.digest);
                Opaque {
                    reason,
                    inputs: json!([content, scope.variables, patches]),
                }
            });
        Some(rendered)
    }

    fn patch(
        &mut self,
        named: Option<&VersionedRef>,
        is_copied: bool,
        scope: &Scope,
    ) -> Result<Value, Reason> {
        let blueprint = self.entry.blueprint;
        let class = blueprint.class.ok_or(Reason::ClassMissing)?;
        let named = named.ok_or(Reason::ClassPartMissing)?;
        let template = blueprint
            .graph
            .get(&self.template)
            .ok_or_else(|| Reason::TemplateMissing(self.template.clone()))?;

        if scope.budget.is_spent() {
            return Err(Reason::TooLargeToRender);
        }

        let mut patched = json!({"spec": template.value(&["spec"])});
        if !is_copied {
            for section in ["labels", "annotations"] {
                let keys = ["spec", "template", "metadata", section];
                if at(&patched, &keys).is_null() {
                    set(&mut patched, &keys, json!({}));
                }
            }
        }
        let patching = Patching {
            class,
            named_as: named,
            entry: self.entry.written,
            scope,
            is_converted: template.api_version() != self.api_version,
        };
        self.operations = patching.apply_all(&mut patched)?;
        self.is_converted = patching.is_converted && !self.operations.is_empty();
        if !is_copied {
            self.metadata = at(&patched, &["spec", "template", "metadata"]).clone();
        }
        let mut spec = at(&patched, self.spec_keys).clone();
        if self.entry.written.kind == EntryKind::ControlPlane && self.slot == Slot::Own {
            remove_what_is_overwritten(&mut spec);
        }
        Ok(spec)
    }

    pub fn is_named(&self) -> bool {
        !self.template.kind.is_empty()
    }

    /// Where a field of the result may come from, the most telling places first. `field` starts
    /// with `spec`.
    pub fn sources(&self, field: &[String]) -> Vec<Place> {
        let Some(class) = self.entry.blueprint.class else {
            return Vec::new();
        };
        let in_class = |path: Path| Place {
            object: class.key.clone(),
            path,
        };
        let in_template = [&path(self.spec_keys), field.get(1..).unwrap_or_default()].concat();
        let lists = self.variable_lists();

        let mut places = Vec::new();
        for selected in self.operations.iter().rev() {
            if !overlaps(&selected.operation.pointer, &in_template) {
                continue;
            }
            places.push(in_class(selected.path.clone()));
            places.push(in_class(
                [selected.patch_path.clone(), path(&["enabledIf"])].concat(),
            ));
            for list in &lists {
                places.extend(list.used_by(selected));
            }
        }
        places.push(Place {
            object: self.template.clone(),
            path: in_template,
        });
        if let Some(part) = self.entry.part {
            places.push(in_class(
                [path_of_field(&part.path()), path(self.ref_keys)].concat(),
            ));
        }
        places.push(in_class(path(&["spec", "patches"])));
        places.extend(lists.into_iter().map(|list| list.place));
        places
    }

    /// The entry's overrides, the Cluster's variables and the class's definitions.
    fn variable_lists(&self) -> Vec<VariableList<'a>> {
        let blueprint = self.entry.blueprint;
        let entry = self.entry.written;
        let in_cluster = |path: Path| Place {
            object: blueprint.cluster.key.clone(),
            path,
        };
        let mut lists = vec![
            VariableList {
                place: in_cluster(
                    [
                        path_of_field(&entry.path()),
                        path(&["variables", "overrides"]),
                    ]
                    .concat(),
                ),
                names: entry
                    .overrides
                    .iter()
                    .map(|variable| variable.name.as_str())
                    .collect(),
            },
            VariableList {
                place: in_cluster(path(&["spec", "topology", "variables"])),
                names: blueprint
                    .topology
                    .variables
                    .iter()
                    .map(|variable| variable.name.as_str())
                    .collect(),
            },
        ];
        if let Some(class) = blueprint.class {
            lists.push(VariableList {
                place: Place {
                    object: class.key.clone(),
                    path: path(&["spec", "variables"]),
                },
                names: class
                    .spec
                    .variables
                    .iter()
                    .map(|definition| definition.name.as_str())
                    .collect(),
            });
        }
        lists
    }
}

/// The controller sets these on a control plane, whatever its template says.
fn remove_what_is_overwritten(spec: &mut Value) {
    for (parent, key) in [
        ("", "replicas"),
        ("", "version"),
        ("/machineTemplate", "infrastructureRef"),
        ("/machineTemplate/spec", "infrastructureRef"),
    ] {
        if let Some(Value::Object(members)) = spec.pointer_mut(parent) {
            members.remove(key);
        }
    }
}

fn has_slot(entry: &ResolvedEntry<'_>, slot: Slot) -> bool {
    match entry.written.kind {
        EntryKind::InfrastructureCluster => slot == Slot::Own,
        EntryKind::Deployment | EntryKind::Pool => slot != Slot::Own,
        EntryKind::ControlPlane => {
            // Only the class can say that a control plane has no Machines.
            let may_have_machines = entry
                .part
                .is_none_or(|part| part.machine_template.is_some());
            slot == Slot::Own || (slot == Slot::Infrastructure && may_have_machines)
        }
    }
}

/// A list that gives variables their values.
struct VariableList<'a> {
    place: Place,
    names: Vec<&'a str>,
}

impl VariableList<'_> {
    /// The items whose name an operation or its condition mentions. This picks the line that a plan
    /// points to, and decides no effect.
    fn used_by(&self, selected: &SelectedOperation<'_>) -> Vec<Place> {
        let value = match &selected.operation.value {
            PatchValue::Variable(text) | PatchValue::GoTemplate(text) => text,
            PatchValue::Literal(_) => "",
        };
        let condition = selected.patch.enabled_if.as_deref().unwrap_or_default();
        let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
        let words: Vec<&str> = value
            .split(is_separator)
            .chain(condition.split(is_separator))
            .collect();

        let mut places = Vec::new();
        for (index, name) in self.names.iter().enumerate() {
            if words.contains(name) {
                let mut item = self.place.clone();
                item.path.push(index.to_string());
                places.push(item);
            }
        }
        places
    }
}

/// Whether an operation can change a field. One on any item of a list moves the others.
fn overlaps(pointer: &str, field: &[String]) -> bool {
    let is_index = |step: &str| step == "-" || step.parse::<usize>().is_ok();
    pointer
        .split('/')
        .skip(1)
        .zip(field)
        .all(|(step, key)| is_index(step) || step.replace("~1", "/") == *key)
}
