//! A ClusterClass with its Go templates compiled, since many clusters use it.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use capi_guard::internal::contract::class::ClusterClass;
use capi_guard::internal::contract::class_patch::{Operation, Patch, PatchValue};
use capi_guard::internal::contract::fields::VersionedRef;
use capi_guard::internal::contract::kinds::CLUSTER_CLASS;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::topology::Entry;
use serde_json::{Value, json};

use super::go_template::{GoTemplate, Scope};
use crate::forecast::reason::{PatchError, Reason};
use crate::graph::difference::{Path, path};
use crate::graph::{Graph, Key, Resource};

/// The classes of a graph.
pub struct Classes<'a> {
    graph: &'a Graph,
    by_key: HashMap<&'a Key, Class<'a>>,
}

/// A class that is ready to patch templates.
pub struct Class<'a> {
    pub key: &'a Key,
    pub spec: ClusterClass,
    /// A hash of its patches.
    pub digest: u64,
    /// Its templates come from files, and lack the defaults that patches may rely on.
    is_from_files: bool,
    /// Each Go template of its patches, by its text.
    go_templates: HashMap<String, GoTemplate>,
}

/// A JSON patch that a selector has picked for a template.
pub struct SelectedOperation<'a> {
    pub patch: &'a Patch,
    pub operation: &'a Operation,
    /// Where the patch and the operation are written in the class.
    pub patch_path: Path,
    pub path: Path,
}

impl<'a> Classes<'a> {
    pub fn compile(graph: &'a Graph) -> Self {
        let classes = graph.guarded().filter(|found| found.is(CLUSTER_CLASS));
        let by_key = classes
            .map(|class| {
                (
                    &class.key,
                    Class::compile(class, graph.coverage.is_from_files),
                )
            })
            .collect();
        Classes { graph, by_key }
    }

    pub fn used_by(&self, cluster: &Resource) -> Option<&Class<'a>> {
        self.by_key
            .get(&self.graph.get(cluster.link(Purpose::Class)?)?.key)
    }
}

impl<'a> Class<'a> {
    pub fn compile(class: &'a Resource, is_from_files: bool) -> Self {
        let spec = ClusterClass::from_object(class.object());
        let mut hasher = DefaultHasher::new();
        spec.patches.hash(&mut hasher);

        let mut sources: Vec<&String> = Vec::new();
        for patch in &spec.patches {
            sources.extend(&patch.enabled_if);
            for operation in patch
                .definitions
                .iter()
                .flat_map(|definition| &definition.operations)
            {
                if let PatchValue::GoTemplate(source) = &operation.value {
                    sources.push(source);
                }
            }
        }
        let go_templates = sources
            .into_iter()
            .map(|source| (source.clone(), GoTemplate::compile(source)))
            .collect();
        Class {
            key: &class.key,
            digest: hasher.finish(),
            is_from_files,
            go_templates,
            spec,
        }
    }

    /// Patches a template for one entry. Returns the operations that are selected for it, whether
    /// or not they are enabled. An error says why the result cannot be known.
    pub fn patch(
        &self,
        template: &mut Value,
        named_as: &VersionedRef,
        entry: &Entry,
        scope: &Scope,
    ) -> Result<Vec<SelectedOperation<'_>>, Reason> {
        let mut all = Vec::new();
        for (index, patch) in self.spec.patches.iter().enumerate() {
            if patch.extension.is_some() {
                return Err(Reason::ExternalPatch {
                    patch: patch.name.clone(),
                });
            }
            let selected = select(patch, index, named_as, entry);
            self.apply(patch, &selected, template, scope)
                .map_err(|error| Reason::PatchFails {
                    patch: patch.name.clone(),
                    error,
                })?;
            all.extend(selected);
        }
        Ok(all)
    }

    fn apply(
        &self,
        patch: &Patch,
        selected: &[SelectedOperation<'_>],
        template: &mut Value,
        scope: &Scope,
    ) -> Result<(), PatchError> {
        if selected.is_empty() {
            return Ok(());
        }
        if let Some(condition) = &patch.enabled_if
            && self.render(condition, scope)? != true
        {
            return Ok(());
        }
        for SelectedOperation { operation, .. } in selected {
            self.apply_operation(operation, template, scope)?;
        }
        Ok(())
    }

    fn apply_operation(
        &self,
        operation: &Operation,
        template: &mut Value,
        scope: &Scope,
    ) -> Result<(), PatchError> {
        // A template's own labels and annotations replace no machine.
        if operation.pointer.starts_with("/metadata/") {
            return Ok(());
        }
        if self.is_from_files && operation.op != "remove" {
            make_room(template, &operation.pointer);
        }
        let value = match &operation.value {
            PatchValue::Literal(value) => value.clone(),
            PatchValue::Variable(name) => scope
                .variable(name)
                .ok_or(PatchError::VariableUnset)?
                .clone(),
            PatchValue::GoTemplate(source) => self.render(source, scope)?,
        };
        let operation = json!({"op": operation.op, "path": operation.pointer, "value": value});
        let operation = serde_json::from_value(operation).map_err(|_| PatchError::NoJsonPatch)?;
        json_patch::patch_unsafe(template, &[operation]).map_err(|_| PatchError::PathMissing)
    }

    fn render(&self, source: &str, scope: &Scope) -> Result<Value, PatchError> {
        self.go_templates
            .get(source)
            .ok_or(PatchError::TemplateFails)?
            .render(scope)
    }
}

/// The operations of the patch at `index` that are for this template.
fn select<'a>(
    patch: &'a Patch,
    index: usize,
    template: &VersionedRef,
    entry: &Entry,
) -> Vec<SelectedOperation<'a>> {
    let mut selected = Vec::new();
    for (definition_index, definition) in patch.definitions.iter().enumerate() {
        if !definition
            .selector
            .selects(&template.api_version, &template.reference.kind, entry)
        {
            continue;
        }
        for (operation_index, operation) in definition.operations.iter().enumerate() {
            let patch_path = path(&["spec", "patches", &index.to_string()]);
            let within = path(&[
                "definitions",
                &definition_index.to_string(),
                "jsonPatches",
                &operation_index.to_string(),
            ]);
            let path = [patch_path.clone(), within].concat();
            selected.push(SelectedOperation {
                patch,
                operation,
                patch_path,
                path,
            });
        }
    }
    selected
}

/// Adds the mappings on the way to a field, and the field itself, as the API server's defaults
/// might have.
fn make_room(template: &mut Value, pointer: &str) {
    let mut field = template;
    for step in pointer.split('/').skip(1) {
        let is_index = step == "-" || step.parse::<usize>().is_ok();
        if field.is_null() && !is_index {
            *field = json!({});
        }
        let inner = match field {
            Value::Object(members) => Some(
                members
                    .entry(step.replace("~1", "/").replace("~0", "~"))
                    .or_insert(Value::Null),
            ),
            Value::Array(items) => step
                .parse::<usize>()
                .ok()
                .and_then(|index| items.get_mut(index)),
            _ => None,
        };
        let Some(inner) = inner else { return };
        field = inner;
    }
}
