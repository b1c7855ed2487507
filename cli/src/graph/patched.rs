//! The fields of some manifests that patches would change before those are applied.

use std::collections::{HashMap, HashSet};

use capi_guard::internal::kubernetes::{FieldPath, Step};

use super::key::Key;

/// The path of a field, in which an item of a list stands for any item.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FieldPattern(pub Vec<PatternStep>);

/// One step of a [`FieldPattern`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PatternStep {
    Key(String),
    AnyItem,
}

/// For each object, the fields that some patch of it writes.
#[derive(Default)]
pub struct PatchedFields {
    by_object: HashMap<Key, Vec<FieldPattern>>,
    /// The kinds of which a patch renames or removes an object.
    renamed_kinds: HashSet<String>,
}

impl FieldPattern {
    pub fn is(&self, keys: &[&str]) -> bool {
        self.0.len() == keys.len() && self.0.iter().zip(keys).all(|(step, key)| step.is_key(key))
    }

    /// Whether one of the two fields is the other, or lies within it.
    fn overlaps(&self, field: &FieldPath) -> bool {
        self.0
            .iter()
            .zip(field.steps())
            .all(|(pattern, step)| match step {
                Step::Key(key) => pattern.is_key(key),
                Step::Index(_) => *pattern == PatternStep::AnyItem,
            })
    }
}

impl PatternStep {
    fn is_key(&self, wanted: &str) -> bool {
        matches!(self, PatternStep::Key(key) if key == wanted)
    }
}

impl PatchedFields {
    pub fn add(&mut self, object: &Key, fields: &[FieldPattern]) {
        let name = FieldPath::of(&["metadata", "name"]);
        if fields.iter().any(|field| field.overlaps(&name)) {
            self.renamed_kinds.insert(object.kind.clone());
        }
        self.by_object
            .entry(object.clone())
            .or_default()
            .extend_from_slice(fields);
    }

    pub fn has(&self, object: &Key, field: &FieldPath) -> bool {
        self.by_object
            .get(object)
            .is_some_and(|patterns| patterns.iter().any(|pattern| pattern.overlaps(field)))
    }

    pub fn renames_any(&self, kind: &str) -> bool {
        self.renamed_kinds.contains(kind)
    }
}
