//! How the typed model reads an object: it takes the fields that it knows, and keeps the rest.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::kubernetes::{Keys, Reference, group_of};

/// The fields that a type has not read, each at the path where it was written. A known field whose
/// value has the wrong type is among them, so reading never fails and nothing is lost.
pub type UnknownFields = Map<String, Value>;

/// A mapping that has yet to be read. Any other value counts as an empty one.
#[derive(Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Fields(Value);

/// A value, with the path that it has in this API version.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Written<T> {
    pub keys: Keys,
    pub value: T,
}

/// A ref to a template or to a provider's object.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VersionedRef {
    pub reference: Reference,
    /// Empty where the ref names only a group.
    pub api_version: String,
}

impl Fields {
    pub fn new(mapping: Value) -> Self {
        Fields(mapping)
    }

    /// Takes a field out, if it is set and has this type.
    pub fn take<T: DeserializeOwned>(&mut self, keys: &[&str]) -> Option<T> {
        self.take_with(keys, |value| T::deserialize(value).ok())
    }

    /// Takes a field out, if it is set and `read` can read it.
    pub fn take_with<T>(
        &mut self,
        keys: &[&str],
        read: impl FnOnce(&Value) -> Option<T>,
    ) -> Option<T> {
        let value = keys
            .iter()
            .try_fold(&self.0, |parent, key| parent.get(key))?;
        let taken = if value.is_null() {
            None
        } else {
            Some(read(value)?)
        };
        remove(&mut self.0, keys);
        taken
    }

    /// Takes a string. Cluster API treats an empty one as unset.
    pub fn take_text(&mut self, keys: &[&str]) -> Option<String> {
        self.take::<String>(keys).filter(|text| !text.is_empty())
    }

    pub fn take_list<T: DeserializeOwned>(&mut self, keys: &[&str]) -> Vec<T> {
        self.take(keys).unwrap_or_default()
    }

    /// Takes the first spelling of a field that is set.
    pub fn take_any<T: DeserializeOwned>(&mut self, spellings: &[Keys]) -> Option<Written<T>> {
        spellings.iter().find_map(|&keys| {
            Some(Written {
                keys,
                value: self.take(keys)?,
            })
        })
    }

    /// Takes the members of a mapping that are strings, such as labels.
    pub fn take_texts(&mut self, keys: &[&str]) -> BTreeMap<String, String> {
        let mapping = keys.iter().try_fold(&self.0, |parent, key| parent.get(key));
        let members = mapping.and_then(Value::as_object).into_iter().flatten();
        let texts: BTreeMap<String, String> = members
            .filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned())))
            .collect();
        for key in texts.keys() {
            remove(&mut self.0, &[keys, &[key]].concat());
        }
        texts
    }

    /// Takes the first spelling of a ref that names a kind.
    pub fn take_ref(&mut self, spellings: &[Keys]) -> Option<Written<VersionedRef>> {
        spellings.iter().find_map(|&keys| {
            let mut part = |key: &str| self.take_text(&[keys, &[key]].concat());
            let kind = part("kind")?;
            let name = part("name").unwrap_or_default();
            let api_version = part("apiVersion").unwrap_or_default();
            let group = part("apiGroup").unwrap_or_else(|| group_of(&api_version).to_owned());
            let reference = Reference { group, kind, name };
            Some(Written {
                keys,
                value: VersionedRef {
                    reference,
                    api_version,
                },
            })
        })
    }

    /// What has not been taken.
    pub fn into_unknown(self) -> UnknownFields {
        match self.0 {
            Value::Object(members) => members,
            _ => Map::new(),
        }
    }
}

/// Removes a field, and the mappings that this leaves empty.
fn remove(parent: &mut Value, keys: &[&str]) {
    let (Value::Object(members), Some((key, rest))) = (parent, keys.split_first()) else {
        return;
    };
    if let Some(child) = members.get_mut(*key)
        && !rest.is_empty()
    {
        remove(child, rest);
        if !child.as_object().is_some_and(Map::is_empty) {
            return;
        }
    }
    members.remove(*key);
}
