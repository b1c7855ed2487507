//! Applies a class's patches to one template.

use capi_guard::internal::contract::class_patch::{Operation, Patch, PatchValue};
use capi_guard::internal::contract::fields::VersionedRef;
use capi_guard::internal::contract::topology::Entry;
use capi_guard::internal::providers;
use capi_guard_manifests::MAX_DEPTH;
use serde_json::{Value, json};

use super::class::Class;
use crate::forecast::reason::{PatchError, PatchFailure, Reason};
use crate::go_template::{Failure, Scope};
use crate::graph::difference::{Path, at, path};

/// The patching of one template for one entry.
pub struct Patching<'a, 's> {
    pub class: &'a Class<'a>,
    pub named_as: &'s VersionedRef,
    pub entry: &'s Entry,
    pub scope: &'s Scope,
    /// The template was read in another API version than the class names.
    pub is_converted: bool,
}

/// A JSON patch that a selector has picked for a template.
pub struct SelectedOperation<'a> {
    pub patch: &'a Patch,
    pub operation: &'a Operation,
    /// Where the patch and the operation are written in the class.
    pub patch_path: Path,
    pub path: Path,
}

impl<'a> Patching<'a, '_> {
    /// Returns the operations that are selected for the template, whether or not they are enabled.
    /// An error says why the result cannot be known.
    pub fn apply_all(&self, template: &mut Value) -> Result<Vec<SelectedOperation<'a>>, Reason> {
        let mut all = Vec::new();
        for (index, patch) in self.class.spec.patches.iter().enumerate() {
            if patch.extension.is_some() {
                return Err(Reason::ExternalPatch {
                    patch: patch.name.clone(),
                });
            }
            let selected = select(patch, index, self.named_as, self.entry);
            if let Err(error) = self.apply(patch, &selected, template) {
                return Err(Reason::PatchFails(PatchFailure {
                    name: patch.name.clone(),
                    index,
                    is_certain: self.fails_in_cluster_api(&error),
                    error,
                }));
            }
            all.extend(selected);
        }
        Ok(all)
    }

    fn fails_in_cluster_api(&self, error: &PatchError) -> bool {
        // An extension can define variables, and give them defaults.
        let has_an_extension = self
            .class
            .spec
            .patches
            .iter()
            .any(|patch| patch.extension.is_some() || patch.unknown.contains_key("external"));
        match error {
            _ if has_an_extension => false,
            PatchError::Template(failure) => *failure == Failure::Certain,
            // Each release of Cluster API has built-in variables of its own.
            PatchError::VariableUnset(name) => !name.starts_with("builtin."),
            PatchError::NoJsonPatch => false,
            PatchError::PathMissing(key) => !self.is_converted && !self.may_be_filled_in(key),
        }
    }

    /// Whether the real template may have a key that this one lacks.
    fn may_be_filled_in(&self, key: &str) -> bool {
        let VersionedRef {
            reference,
            api_version,
        } = self.named_as;
        self.class.is_from_files
            && (self.is_converted || providers::may_fill_in(&reference.kind, api_version, key))
    }

    fn apply(
        &self,
        patch: &Patch,
        selected: &[SelectedOperation<'_>],
        template: &mut Value,
    ) -> Result<(), PatchError> {
        if selected.is_empty() {
            return Ok(());
        }
        if let Some(condition) = &patch.enabled_if
            && self.class.render(condition, self.scope)? != true
        {
            return Ok(());
        }
        for SelectedOperation { operation, .. } in selected {
            self.apply_operation(operation, template)?;
        }
        Ok(())
    }

    fn apply_operation(
        &self,
        operation: &Operation,
        template: &mut Value,
    ) -> Result<(), PatchError> {
        // A template's own labels and annotations replace no machine.
        if operation.pointer.starts_with("/metadata/") {
            return Ok(());
        }
        if !["add", "replace", "remove"].contains(&operation.op.as_str()) {
            return Err(PatchError::NoJsonPatch);
        }
        let steps = operation.pointer.split('/').skip(1);
        let keys: Vec<String> = steps
            .map(|step| step.replace("~1", "/").replace("~0", "~"))
            .collect();
        if keys.len() > MAX_DEPTH {
            return Err(Failure::OverBudget.into());
        }
        let value = match &operation.value {
            _ if operation.op == "remove" => Value::Null,
            PatchValue::Literal(value) => value.clone(),
            PatchValue::Variable(name) => match self.scope.variable(name) {
                Some(value) => value.clone(),
                None => return Err(PatchError::VariableUnset(name.clone())),
            },
            PatchValue::GoTemplate(source) => self.class.render(source, self.scope)?,
        };
        self.scope.budget.pay_for(&value)?;

        if operation.op != "remove" {
            self.make_room(template, &keys);
        }
        let missing = PatchError::PathMissing(first_missing(template, &keys));
        let operation = json!({"op": operation.op, "path": operation.pointer, "value": value});
        let operation = serde_json::from_value(operation).map_err(|_| PatchError::NoJsonPatch)?;
        json_patch::patch_unsafe(template, &[operation]).map_err(|_| missing)
    }

    /// Adds the mappings on the way to a field, and the field itself, as far as the API server's
    /// defaults might have.
    fn make_room(&self, template: &mut Value, keys: &[String]) {
        if !self.class.is_from_files {
            return;
        }
        let mut field = template;
        for key in keys {
            let index = key.parse::<usize>().ok();
            if field.is_null() && index.is_none() && key != "-" {
                *field = json!({});
            }
            let inner = match field {
                Value::Object(members) => {
                    if !members.contains_key(key) && self.may_be_filled_in(key) {
                        members.insert(key.clone(), Value::Null);
                    }
                    members.get_mut(key)
                }
                Value::Array(items) => index.and_then(|index| items.get_mut(index)),
                _ => None,
            };
            let Some(inner) = inner else { return };
            field = inner;
        }
    }
}

/// The first of these keys that leads nowhere, or else the last.
fn first_missing(template: &Value, keys: &[String]) -> String {
    let mut field = template;
    for key in keys {
        field = at(field, &[key]);
        if field.is_null() {
            return key.clone();
        }
    }
    keys.last().cloned().unwrap_or_default()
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
