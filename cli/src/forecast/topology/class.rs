//! A ClusterClass with its patches compiled, since many clusters use it.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::go_template::{GoTemplate, Scope};
use crate::graph::difference::Path;
use crate::graph::{Key, Resource};

pub struct Class<'a> {
    pub key: &'a Key,
    pub spec: Value,
    /// Of its patches.
    pub digest: u64,
    /// Its templates come from files, and lack the defaults that patches may rely on.
    is_from_files: bool,
    patches: Vec<Patch>,
}

struct Patch {
    name: String,
    is_external: bool,
    enabled_if: Option<GoTemplate>,
    definitions: Vec<(Value, Vec<Operation>)>,
}

pub struct Operation {
    /// In the class.
    pub path: Path,
    pub written: Value,
    template: Option<GoTemplate>,
}

/// What a selector is matched against.
pub struct Target<'t> {
    pub api_version: &'t str,
    pub kind: &'t str,
    /// The key in `matchResources`.
    pub resource: &'t str,
    pub worker_class: &'t str,
}

impl<'a> Class<'a> {
    pub fn of(class: &'a Resource, is_from_files: bool) -> Self {
        let spec = class.value(&["spec"]);
        let mut hasher = DefaultHasher::new();
        spec["patches"].hash(&mut hasher);
        let patches = items(&spec["patches"]).enumerate().map(Patch::of).collect();
        Class { key: &class.key, digest: hasher.finish(), is_from_files, patches, spec }
    }

    pub fn variables(&self) -> &Value {
        &self.spec["variables"]
    }

    /// Patches a template, and returns the operations that its selectors reach, whether or not they are enabled.
    /// An error says why the result cannot be known.
    pub fn patch(&self, template: &mut Value, target: &Target<'_>, scope: &Scope) -> Result<Vec<&Operation>, String> {
        let mut reached = Vec::new();
        for patch in &self.patches {
            let name = || capi_guard::text::quoted(&patch.name);
            if patch.is_external {
                return Err(format!("the class's patch {} is external", name()));
            }
            let selected = patch.definitions.iter().filter(|(selector, _)| target.is_selected_by(selector));
            let operations: Vec<&Operation> = selected.flat_map(|(_, operations)| operations).collect();
            let mut apply = || {
                if !operations.is_empty()
                    && patch.enabled_if.as_ref().map_or(Ok(json!(true)), |test| test.render(scope))? == true
                {
                    operations.iter().try_for_each(|operation| operation.apply(template, scope, self.is_from_files))?;
                }
                Ok(())
            };
            apply().map_err(|cause: String| format!("the class's patch {} cannot be evaluated: {cause}", name()))?;
            reached.extend(operations);
        }
        Ok(reached)
    }
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn compiled(source: &Value) -> Option<GoTemplate> {
    source.as_str().filter(|source| !source.is_empty()).map(GoTemplate::compile)
}

impl Patch {
    fn of((index, patch): (usize, &Value)) -> Self {
        let definition = |(number, definition): (usize, &Value)| {
            let operation = |(step, written): (usize, &Value)| Operation {
                path: format!("spec patches {index} definitions {number} jsonPatches {step}")
                    .split(' ')
                    .map(str::to_owned)
                    .collect(),
                template: compiled(&written["valueFrom"]["template"]),
                written: written.clone(),
            };
            (definition["selector"].clone(), items(&definition["jsonPatches"]).enumerate().map(operation).collect())
        };
        Patch {
            name: text(&patch["name"]).to_owned(),
            is_external: ["generateExtension", "generatePatchesExtension"]
                .iter()
                .any(|key| !patch["external"][key].is_null()),
            enabled_if: compiled(&patch["enabledIf"]),
            definitions: items(&patch["definitions"]).enumerate().map(definition).collect(),
        }
    }
}

impl Operation {
    pub fn pointer(&self) -> &str {
        text(&self.written["path"])
    }

    fn apply(&self, template: &mut Value, scope: &Scope, makes_room: bool) -> Result<(), String> {
        // Labels and annotations rotate nothing.
        if self.pointer().starts_with("/metadata/") {
            return Ok(());
        }
        if makes_room && self.written["op"] != "remove" {
            make_room(template, self.pointer());
        }
        let value = match (&self.template, self.written["valueFrom"]["variable"].as_str()) {
            (Some(source), _) => source.render(scope)?,
            (_, Some(variable)) => scope.variable(variable).ok_or("a variable that it names has no value")?.clone(),
            _ => self.written["value"].clone(),
        };
        let operation =
            serde_json::from_value(json!({"op": self.written["op"], "path": self.pointer(), "value": value}));
        let operation = operation.map_err(|_| "it is no JSON patch")?;
        json_patch::patch_unsafe(template, &[operation]).map_err(|_| "its path is not in the template".to_owned())
    }
}

/// Adds the mappings on the way to a field, and the field itself, as the API server's defaults might have.
fn make_room(template: &mut Value, pointer: &str) {
    let mut field = template;
    for step in pointer.split('/').skip(1) {
        let is_index = step == "-" || step.parse::<usize>().is_ok();
        if field.is_null() && !is_index {
            *field = json!({});
        }
        let inner = match field {
            Value::Object(members) => {
                Some(members.entry(step.replace("~1", "/").replace("~0", "~")).or_insert(Value::Null))
            }
            Value::Array(items) => step.parse::<usize>().ok().and_then(|index| items.get_mut(index)),
            _ => None,
        };
        let Some(inner) = inner else { return };
        field = inner;
    }
}

impl Target<'_> {
    fn is_selected_by(&self, selector: &Value) -> bool {
        let matches = |pattern: &Value| {
            let (pattern, class) = (text(pattern), self.worker_class);
            pattern == class
                || pattern.strip_prefix('*').is_some_and(|end| class.ends_with(end))
                || pattern.strip_suffix('*').is_some_and(|start| class.starts_with(start))
        };
        let resources = &selector["matchResources"][self.resource];
        selector["apiVersion"] == self.api_version
            && selector["kind"] == self.kind
            && (*resources == true || items(&resources["names"]).any(matches))
    }
}
