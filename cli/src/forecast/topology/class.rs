//! A ClusterClass with its Go templates compiled, since many clusters use it.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use capi_guard::internal::contract::class::ClusterClass;
use capi_guard::internal::contract::class_patch::PatchValue;
use capi_guard::internal::contract::fields::UnknownFields;
use capi_guard::internal::contract::kinds::CLUSTER_CLASS;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::providers::drop_empty_parts;
use serde_json::Value;

use crate::go_template::{Failure, GoTemplate, Scope};
use crate::graph::difference::set;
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
    pub is_from_files: bool,
    /// The fields that nothing is rendered from.
    pub unread: Value,
    /// Each Go template of its patches, by its text.
    go_templates: HashMap<String, GoTemplate>,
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
            unread: unread_fields(&spec),
            go_templates,
            spec,
        }
    }

    /// `source` is one of the Go templates of its patches.
    pub fn render(&self, source: &str, scope: &Scope) -> Result<Value, Failure> {
        let template = self.go_templates.get(source).ok_or(Failure::Doubtful)?;
        template.render(scope)
    }
}

/// What the typed model has not read of a class, apart from its parts.
fn unread_fields(class: &ClusterClass) -> Value {
    let mut unread = Value::Object(class.unknown.clone());
    for (index, variable) in class.variables.iter().enumerate() {
        add_item(&mut unread, &["variables"], index, &variable.unknown);
    }
    for (index, patch) in class.patches.iter().enumerate() {
        let mut fields = Value::Object(patch.unknown.clone());
        for (index, definition) in patch.definitions.iter().enumerate() {
            let mut inner = Value::Object(definition.unknown.clone());
            for (index, operation) in definition.operations.iter().enumerate() {
                add_item(&mut inner, &["jsonPatches"], index, &operation.unknown);
            }
            set(&mut fields, &["definitions", &index.to_string()], inner);
        }
        set(&mut unread, &["patches", &index.to_string()], fields);
    }
    drop_empty_parts(&mut unread);
    unread
}

/// An item goes under its index as a key, so that the empty ones can be dropped.
pub fn add_item(parent: &mut Value, list: &[&str], index: usize, fields: &UnknownFields) {
    if !fields.is_empty() {
        let index = index.to_string();
        set(
            parent,
            &[list, &[&index]].concat(),
            Value::Object(fields.clone()),
        );
    }
}
