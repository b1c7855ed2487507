//! Changes to single fields, leaving all other text as it came.

use std::borrow::Cow;

use super::{Json, Member, Raw, View};

/// Sets or removes one field. The policy applies it to the object; the CLI turns it into a patch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub path: &'static [&'static str],
    /// `None` removes the field.
    pub value: Option<NewValue>,
}

/// What an edit writes into its field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NewValue {
    True,
    Text(String),
}

impl Edit {
    pub fn set_text(path: &'static [&'static str], text: impl Into<String>) -> Self {
        Edit {
            path,
            value: Some(NewValue::Text(text.into())),
        }
    }

    pub fn set_true(path: &'static [&'static str]) -> Self {
        Edit {
            path,
            value: Some(NewValue::True),
        }
    }

    pub fn remove(path: &'static [&'static str]) -> Self {
        Edit { path, value: None }
    }
}

impl<'a> Json<'a> {
    /// Applies an edit. A path that runs through anything but mappings is left alone.
    pub fn apply(&mut self, edit: &Edit) {
        match &edit.value {
            Some(NewValue::True) => self.set(edit.path, Json::Raw(Raw::TRUE)),
            Some(NewValue::Text(text)) => self.set(edit.path, Json::Text(text.clone())),
            None => self.remove(edit.path),
        }
    }

    /// The members, if this is a mapping.
    pub(crate) fn open(&mut self) -> Option<&mut Vec<Member<'a>>> {
        if let Json::Raw(raw) = self {
            *self = View::Raw(*raw).opened()?;
        }
        match self {
            Json::Mapping(members) => Some(members),
            _ => None,
        }
    }

    fn set(&mut self, path: &[&'static str], value: Json<'a>) {
        let Some((key, rest)) = path.split_first() else {
            *self = value;
            return;
        };
        if self.view().is_null() {
            *self = Json::Mapping(Vec::new());
        }
        let Some(members) = self.open() else { return };
        if !members.iter().any(|(name, _)| **name == *key.as_bytes()) {
            members.push((Cow::Borrowed(key.as_bytes()), Json::NULL));
        }
        if let Some((_, child)) = members
            .iter_mut()
            .rfind(|(name, _)| **name == *key.as_bytes())
        {
            child.set(rest, value);
        }
    }

    /// Also removes the mappings that this empties, so that it undoes [`Json::set`].
    fn remove(&mut self, path: &[&str]) {
        let (Some((key, rest)), Some(members)) = (path.split_first(), self.open()) else {
            return;
        };
        let Some((_, child)) = members
            .iter_mut()
            .rfind(|(name, _)| **name == *key.as_bytes())
        else {
            return;
        };
        if !rest.is_empty() {
            let was_empty = child.open().is_none_or(|members| members.is_empty());
            child.remove(rest);
            if was_empty || child.open().is_some_and(|members| !members.is_empty()) {
                return;
            }
        }
        members.retain(|(name, _)| **name != *key.as_bytes());
    }
}
