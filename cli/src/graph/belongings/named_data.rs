//! The Secrets and ConfigMaps that a spec names. No contract says where, so this goes by the
//! conventions that providers share: a ref with a kind, or a field that is named after one.

use capi_guard::internal::kubernetes::{CONFIG_MAP, GroupKind, SECRET, is_object_name};
use serde_json::Value;

use crate::graph::{Graph, Key, Resource};

/// What a field's name has in it, in lower case, if its value names an object of this kind.
const FIELDS: [(&str, GroupKind<'static>); 3] = [
    ("secret", SECRET),
    ("credentials", SECRET),
    ("configmap", CONFIG_MAP),
];

pub fn named_by(graph: &Graph, resource: &Resource) -> Vec<Key> {
    let mut search = Search {
        graph,
        namespace: &resource.key.namespace,
        found: Vec::new(),
    };
    search.look_at("spec", &resource.value(&["spec"]));
    search.found
}

/// A walk through one spec.
struct Search<'a> {
    graph: &'a Graph,
    namespace: &'a str,
    found: Vec<Key>,
}

impl Search<'_> {
    fn look_at(&mut self, field: &str, value: &Value) {
        match value {
            Value::String(text) => self.found.extend(self.bare_name(field, text)),
            Value::Array(items) => {
                for item in items {
                    self.look_at(field, item);
                }
            }
            Value::Object(members) => {
                self.found.extend(self.reference(field, value));
                for (inner_field, inner) in members {
                    self.look_at(inner_field, inner);
                }
            }
            _ => {}
        }
    }

    /// The text may be a password and no name, so it is never sent to the API server to find out.
    fn bare_name(&self, field: &str, text: &str) -> Option<Key> {
        let key = Key::new(kind_named_by(field)?, self.namespace, text);
        self.graph.first_with_key(&key).map(|_| key)
    }

    fn reference(&self, field: &str, reference: &Value) -> Option<Key> {
        let kind = match reference["kind"].as_str() {
            Some(kind) => [SECRET, CONFIG_MAP]
                .into_iter()
                .find(|known| known.kind == kind)?,
            None => kind_named_by(field)?,
        };
        let name = reference["name"].as_str()?;
        let namespace = reference["namespace"].as_str();
        let namespace = namespace.filter(|given| !given.is_empty());
        let namespace = namespace.unwrap_or(self.namespace);
        (is_object_name(name) && is_object_name(namespace)).then(|| Key::new(kind, namespace, name))
    }
}

fn kind_named_by(field: &str) -> Option<GroupKind<'static>> {
    let field = field.to_lowercase();
    let (_, kind) = FIELDS.iter().find(|(word, _)| field.contains(word))?;
    Some(*kind)
}
