//! What identifies an object, whatever its API version.

use std::fmt;

use capi_guard::internal::contract::edits::ListedKinds;
use capi_guard::object::{GroupKind, Object};
use capi_guard_manifests::has_variable;
use serde::Serialize;

/// An unset part is empty.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Key {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(kind: GroupKind<'_>, namespace: &str, name: &str) -> Self {
        let [group, kind, namespace, name] =
            [kind.group, kind.kind, namespace, name].map(str::to_owned);
        Key {
            group,
            kind,
            namespace,
            name,
        }
    }

    pub fn from_object(object: &Object<'_>) -> Self {
        Key::new(
            object.kind(),
            &object.namespace().unwrap_or_default(),
            &object.name().unwrap_or_default(),
        )
    }

    pub fn kind(&self) -> GroupKind<'_> {
        GroupKind {
            group: &self.group,
            kind: &self.kind,
        }
    }

    pub fn is_among(&self, listed: &[ListedKinds]) -> bool {
        listed.iter().any(|entry| (entry.contains)(self.kind()))
    }

    /// Another object in this one's namespace.
    pub fn beside(&self, kind: GroupKind<'_>, name: &str) -> Self {
        Key::new(kind, &self.namespace, name)
    }

    pub fn in_no_namespace(&self) -> Self {
        Key::new(self.kind(), "", &self.name)
    }

    /// In a manifest, a namespace that is unset or has a variable may turn out to be any.
    pub fn has_open_namespace(&self) -> bool {
        self.namespace.is_empty() || has_variable(&self.namespace)
    }

    pub fn may_share_namespace(&self, other: &Key) -> bool {
        self.namespace == other.namespace || self.has_open_namespace() || other.has_open_namespace()
    }

    /// Whether two manifests may mean the same object.
    pub fn may_be(&self, other: &Key) -> bool {
        self.name == other.name && self.kind() == other.kind() && self.may_share_namespace(other)
    }

    /// Kind and name, for where the namespace is understood.
    pub fn short(&self) -> String {
        format!("{} {}", self.kind, self.name)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => f.write_str(&self.short()),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}
