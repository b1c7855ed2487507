//! An object together with what it borrows from, so that a graph can own it.

use std::sync::Arc;

use capi_guard::internal::kubernetes::{Edit, Json, NotAnObject, Object};
use serde_json::Value;

/// An object that is cheap to copy.
#[derive(Clone)]
pub struct Content(Arc<Owned>);

self_cell::self_cell! {
    struct Owned {
        owner: Source,
        #[covariant]
        dependent: Object,
    }
}

/// What an object borrows from.
enum Source {
    /// JSON as it was read. It is several times smaller than a parsed tree, which matters with
    /// thousands of objects.
    Text(Box<str>),
    /// What the CLI has put together.
    Value(Value),
    /// The object from before some edits.
    Earlier(Content),
}

impl Content {
    /// The edits come first, so they can supply a kind that the text lacks.
    pub fn from_text(json: Box<str>, edits: &[Edit]) -> Result<Self, NotAnObject> {
        Content::new(Source::Text(json), edits)
    }

    pub fn from_value(value: Value) -> Result<Self, NotAnObject> {
        Content::new(Source::Value(value), &[])
    }

    pub fn edited(&self, edits: &[Edit]) -> Result<Self, NotAnObject> {
        Content::new(Source::Earlier(self.clone()), edits)
    }

    /// The same as a text of its own. An edited object keeps all that it was made from alive.
    pub fn compacted(&self) -> anyhow::Result<Self> {
        Ok(Content::from_text(self.to_json()?.into(), &[])?)
    }

    pub fn to_json(&self) -> serde_json::Result<String> {
        let mut json = serde_json::to_string(&self.object().peek(&[]))?;
        json.shrink_to_fit();
        Ok(json)
    }

    pub fn is_a_copy_of(&self, other: &Content) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn object(&self) -> &Object<'_> {
        self.0.borrow_dependent()
    }

    fn new(source: Source, edits: &[Edit]) -> Result<Self, NotAnObject> {
        let owned = Owned::try_new(source, |source| {
            let mut json = match source {
                Source::Text(text) => Json::parse(text.as_bytes()).map_err(NotAnObject::NotJson)?,
                Source::Value(value) => Object::from_value(value)?.into_json(),
                Source::Earlier(earlier) => earlier.object().clone().into_json(),
            };
            for edit in edits {
                json.apply(edit);
            }
            Object::new(json).map_err(|_| NotAnObject::NoKind)
        })?;
        Ok(Content(Arc::new(owned)))
    }
}
