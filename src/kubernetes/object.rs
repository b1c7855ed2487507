//! A Kubernetes object, and its references to others.

use std::borrow::Cow;
use std::fmt;

use serde_json::Value;

use super::field::{Field, Keys, WrongType};
use super::json::{Edit, Json, NotJson, View};
use super::kind::{GroupKind, group_of};

pub const OWNERS: Keys = &["metadata", "ownerReferences"];

/// An object of any kind and API version. It borrows from its JSON text.
#[derive(Debug, Clone)]
pub struct Object<'a> {
    group: String,
    kind: String,
    json: Json<'a>,
}

/// Why a text is not a Kubernetes object.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum NotAnObject {
    NotJson(NotJson),
    NoKind,
}

impl fmt::Display for NotAnObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NotAnObject::NotJson(cause) => cause.fmt(f),
            NotAnObject::NoKind => f.write_str("not an object with an apiVersion and a kind"),
        }
    }
}

impl std::error::Error for NotAnObject {}

impl<'a> Object<'a> {
    /// Reads an object from JSON.
    pub fn parse(text: &'a [u8]) -> Result<Self, NotAnObject> {
        Object::new(Json::parse(text).map_err(NotAnObject::NotJson)?)
            .map_err(|_| NotAnObject::NoKind)
    }

    /// An object that borrows from a parsed value.
    #[doc(hidden)]
    pub fn from_value(value: &'a Value) -> Result<Self, NotAnObject> {
        let opened = View::from_value(value)
            .opened()
            .ok_or(NotAnObject::NoKind)?;
        Object::new(opened).map_err(|_| NotAnObject::NoKind)
    }

    /// An object of the kind that it declares, if it declares one.
    #[doc(hidden)]
    pub fn new(json: Json<'a>) -> Result<Self, Json<'a>> {
        let [version, kind] = json.view().get_all(["apiVersion", "kind"]).map(View::text);
        match version
            .zip(kind)
            .filter(|(version, kind)| !version.is_empty() && !kind.is_empty())
        {
            Some((version, kind)) => Ok(Object {
                group: group_of(&version).to_owned(),
                kind: kind.into_owned(),
                json,
            }),
            None => Err(json),
        }
    }

    #[doc(hidden)]
    pub fn of_kind(kind: GroupKind<'_>, json: Json<'a>) -> Self {
        Object {
            group: kind.group.to_owned(),
            kind: kind.kind.to_owned(),
            json,
        }
    }

    pub fn kind(&self) -> GroupKind<'_> {
        GroupKind {
            group: &self.group,
            kind: &self.kind,
        }
    }

    /// A field that is judged, so that a wrong type on the way to it is an error.
    #[doc(hidden)]
    pub fn at(&self, keys: &[&'static str]) -> Result<Field<'_>, WrongType> {
        Field::root(self.json.view()).at(keys)
    }

    /// A field that is only consulted, so that a wrong type counts as unset.
    #[doc(hidden)]
    pub fn peek(&self, keys: &[&str]) -> View<'_> {
        self.json.view().at(keys)
    }

    pub fn name(&self) -> Option<Cow<'_, str>> {
        self.peek(&["metadata", "name"]).text()
    }

    pub fn namespace(&self) -> Option<Cow<'_, str>> {
        self.peek(&["metadata", "namespace"]).text()
    }

    pub fn label(&self, key: &str) -> Option<Cow<'_, str>> {
        self.peek(&["metadata", "labels", key]).text()
    }

    pub fn annotation(&self, key: &str) -> Option<Cow<'_, str>> {
        self.peek(&["metadata", "annotations", key]).text()
    }

    #[doc(hidden)]
    pub fn is_terminating(&self) -> bool {
        !self.peek(&["metadata", "deletionTimestamp"]).is_null()
    }

    /// The name of its first owner of this kind.
    pub(crate) fn owner_name(&self, kind: GroupKind<'_>) -> Option<String> {
        let entries = self.peek(OWNERS).items()?;
        let mut owners = entries.filter_map(|owner| Reference::read(&Field::root(owner)).ok()?);
        Some(owners.find(|owner| owner.group_kind() == kind)?.name)
    }

    /// The spec, or in a template the spec of what it makes.
    #[doc(hidden)]
    pub fn spec_keys(&self) -> Keys {
        if self.kind.ends_with("Template") {
            &["spec", "template", "spec"]
        } else {
            &["spec"]
        }
    }

    /// Makes later looks at this field of its spec, and at those beside it, cheap.
    pub(crate) fn open_towards(&mut self, keys: &[&str]) {
        let path = [self.spec_keys(), keys].concat();
        self.json.open_towards(&path);
    }

    /// The entry of `status.conditions` with this type, or `null`.
    pub(crate) fn condition(&self, name: &str) -> View<'_> {
        find_condition(self.peek(&["status"]), name)
    }

    #[doc(hidden)]
    pub fn apply(&mut self, edits: &[Edit]) {
        for edit in edits.iter() {
            self.json.apply(edit);
        }
    }

    #[doc(hidden)]
    pub fn into_json(self) -> Json<'a> {
        self.json
    }
}

pub(crate) fn find_condition<'a>(status: View<'a>, name: &str) -> View<'a> {
    let mut conditions = status.get("conditions").items().into_iter().flatten();
    conditions
        .find(|condition| condition.get("type").text().as_deref() == Some(name))
        .unwrap_or(View::NULL)
}

/// A reference to another object, by `apiGroup` or by `apiVersion`. Unset parts are empty.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reference {
    pub group: String,
    pub kind: String,
    pub name: String,
}

impl Reference {
    /// `None` unless the field names a kind.
    pub fn read(field: &Field<'_>) -> Result<Option<Self>, WrongType> {
        if !field.is_set() {
            return Ok(None);
        }
        let [kind, name, group, version] =
            field.get_all(["kind", "name", "apiGroup", "apiVersion"])?;
        let text = |field: Field<'_>| Ok(field.text()?.unwrap_or_default().into_owned());
        let kind = text(kind)?;
        let name = text(name)?;
        let mut group = text(group)?;
        if group.is_empty() {
            group = group_of(&text(version)?).to_owned();
        }
        Ok((!kind.is_empty()).then_some(Reference { group, kind, name }))
    }

    pub fn group_kind(&self) -> GroupKind<'_> {
        GroupKind {
            group: &self.group,
            kind: &self.kind,
        }
    }
}
