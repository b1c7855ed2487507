//! A Kubernetes object as the rules see it.

use std::borrow::Cow;

use crate::field::{Field, WrongType};
use crate::json::{Edit, Json, View};
use crate::kind::{GroupKind, group_of};

pub const CLUSTER_NAME_LABEL: &str = "cluster.x-k8s.io/cluster-name";

#[derive(Debug, Clone)]
pub struct Object<'a> {
    group: String,
    kind: String,
    json: Json<'a>,
}

impl<'a> Object<'a> {
    /// An object of the kind that it declares, if it declares one.
    pub fn new(json: Json<'a>) -> Result<Self, Json<'a>> {
        let declared = json.view().get("apiVersion").text().zip(json.view().get("kind").text());
        match declared.filter(|(version, kind)| !version.is_empty() && !kind.is_empty()) {
            Some((version, kind)) => Ok(Object { group: group_of(&version).to_owned(), kind: kind.into_owned(), json }),
            None => Err(json),
        }
    }

    pub fn of_kind(kind: GroupKind<'_>, json: Json<'a>) -> Self {
        Object { group: kind.group.to_owned(), kind: kind.kind.to_owned(), json }
    }

    pub fn kind(&self) -> GroupKind<'_> {
        GroupKind { group: &self.group, kind: &self.kind }
    }

    /// A field that is judged, so that a wrong type on the way is an error.
    pub fn at(&self, keys: &[&'static str]) -> Result<Field<'_>, WrongType> {
        Field::root(self.json.view()).at(keys)
    }

    /// A field that is only consulted, so that a wrong type counts as unset.
    pub fn peek(&self, keys: &[&str]) -> View<'_> {
        keys.iter().fold(self.json.view(), |view, key| view.get(key))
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

    /// The Cluster that this is, or says it belongs to.
    pub fn cluster_name(&self) -> Option<Cow<'_, str>> {
        if self.kind().is_core("Cluster") {
            return self.name();
        }
        self.peek(&["spec", "clusterName"]).text().or_else(|| self.label(CLUSTER_NAME_LABEL))
    }

    pub fn apply(&mut self, edits: &[Edit]) {
        edits.iter().for_each(|edit| self.json.apply(edit));
    }

    pub fn into_json(self) -> Json<'a> {
        self.json
    }
}

/// A reference to another object, in either API version's spelling. Unset parts are empty.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reference {
    pub group: String,
    pub kind: String,
    pub name: String,
}

impl Reference {
    /// `None` unless the field names a kind.
    pub fn read(field: &Field<'_>) -> Result<Option<Self>, WrongType> {
        let opened = field.opened();
        let field = opened.field();
        let text = |key| Ok(field.get(key)?.text()?.unwrap_or_default().into_owned());
        let (kind, name, mut group) = (text("kind")?, text("name")?, text("apiGroup")?);
        if group.is_empty() {
            group = group_of(&text("apiVersion")?).to_owned();
        }
        Ok((!kind.is_empty()).then_some(Reference { group, kind, name }))
    }

    pub fn group_kind(&self) -> GroupKind<'_> {
        GroupKind { group: &self.group, kind: &self.kind }
    }
}
