//! One object, and where it is written.

use std::sync::Arc;

use capi_guard_manifests::Step;

use crate::files::documents;
use crate::files::error::InputError;
use crate::files::source::{Position, Source};
use crate::graph::Resource;

/// An object that would be applied.
#[derive(Clone)]
pub struct Item {
    pub resource: Resource,
    /// `None` if a program has rendered it.
    pub origin: Option<Origin>,
}

/// A document of a file.
#[derive(Clone)]
pub struct Origin {
    pub source: Arc<Source>,
    document: usize,
}

impl Origin {
    /// Where a field is written, or its nearest parent that is there.
    pub fn position(&self, path: &[String]) -> Position<'_> {
        self.source.position(self.offset(path))
    }

    pub fn offset(&self, path: &[String]) -> usize {
        let steps: Vec<Step<'_>> = path
            .iter()
            .map(|step| step.parse().map_or(Step::Key(step), Step::Index))
            .collect();
        match &self.source.documents[self.document] {
            Ok(manifest) => manifest.locate(&steps),
            Err(error) => error.offset,
        }
    }
}

/// The objects of a file. Its broken documents go to `errors`.
pub fn items_in(source: Source, errors: &mut Vec<InputError>) -> Vec<Item> {
    let source = Arc::new(source);
    let mut items = Vec::new();
    for (document, read) in source.documents.iter().enumerate() {
        match documents::object_in(&source, read) {
            Ok(Some(resource)) => items.push(Item {
                resource,
                origin: Some(Origin {
                    source: Arc::clone(&source),
                    document,
                }),
            }),
            Ok(None) => {}
            Err(error) => errors.push(error),
        }
    }
    items
}
