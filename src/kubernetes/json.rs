//! An object's JSON, borrowed from its text.
//!
//! The mappings that every object has are opened, and each other value stays a [`Raw`]. That is
//! parsed if a rule looks inside it, and is written back as it came.

mod edit;
mod raw;
pub(crate) mod read;
mod search;

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use serde_json::Value;

pub use edit::{Edit, NewValue};
pub use raw::{Raw, Type};
pub use read::NotJson;

/// A JSON value that can be edited.
#[derive(Debug, Clone)]
pub enum Json<'a> {
    Raw(Raw<'a>),
    Mapping(Vec<Member<'a>>),
    /// A string that an edit put there.
    Text(String),
}

/// A key of a mapping, and its value.
type Member<'a> = (Cow<'a, [u8]>, Json<'a>);

/// A position in a [`Json`] value. Reading what has another type gives `None`.
#[derive(Debug, Clone, Copy)]
pub enum View<'a> {
    Raw(Raw<'a>),
    Mapping(&'a [Member<'a>]),
    Text(&'a str),
}

impl Json<'_> {
    pub const NULL: Json<'static> = Json::Raw(Raw::NULL);

    pub fn view(&self) -> View<'_> {
        match self {
            Json::Raw(raw) => View::Raw(*raw),
            Json::Mapping(members) => View::Mapping(members),
            Json::Text(text) => View::Text(text),
        }
    }

    /// Splits each mapping on the way to this field into its members, so that no later look at it
    /// has to read the text again.
    pub(crate) fn open_towards(&mut self, keys: &[&str]) {
        if let Some((first, rest)) = keys.split_first()
            && let Some(members) = self.open()
            && let Some((_, member)) = members
                .iter_mut()
                .rfind(|(name, _)| **name == *first.as_bytes())
        {
            member.open_towards(rest);
        }
    }
}

impl<'a> View<'a> {
    pub const NULL: View<'static> = View::Raw(Raw::NULL);

    /// Looks at a value that is parsed already.
    #[doc(hidden)]
    pub fn from_value(value: &'a Value) -> Self {
        View::Raw(Raw::from_value(value))
    }

    pub fn type_of(self) -> Type {
        match self {
            View::Mapping(_) => Type::Mapping,
            View::Text(_) => Type::String,
            View::Raw(raw) => raw.type_of(),
        }
    }

    pub fn is_null(self) -> bool {
        self.type_of() == Type::Null
    }

    /// A member, or `null`.
    pub fn get(self, key: &str) -> View<'a> {
        let [member] = self.get_all([key]);
        member
    }

    /// The value that these keys lead to, or `null`.
    #[doc(hidden)]
    pub fn at(self, keys: &[&str]) -> View<'a> {
        keys.iter().fold(self, |view, key| view.get(key))
    }

    /// Several members, in one pass. Of repeated keys the last counts, as in Kubernetes.
    pub(crate) fn get_all<const N: usize>(self, keys: [&str; N]) -> [View<'a>; N] {
        if let View::Mapping(members) = self {
            let last = |key: &str| members.iter().rfind(|(name, _)| **name == *key.as_bytes());
            return keys.map(|key| last(key).map_or(View::NULL, |(_, value)| value.view()));
        }
        let mut found = [View::NULL; N];
        self.each_member(|name, value| {
            for (key, slot) in keys.iter().zip(&mut found) {
                if *key == name {
                    *slot = value;
                }
            }
        });
        found
    }

    pub fn members(self) -> Option<Vec<(Cow<'a, str>, View<'a>)>> {
        let mut members = Vec::new();
        self.each_member(|name, value| members.push((name, value)))?;
        Some(members)
    }

    /// Visits the members of a mapping. Returns `None` for any other value.
    pub(crate) fn each_member(self, mut visit: impl FnMut(Cow<'a, str>, View<'a>)) -> Option<()> {
        if let View::Mapping(members) = self {
            for (name, value) in members {
                visit(key_text(name), value.view());
            }
            return Some(());
        }
        self.raw()?
            .each_member(&mut |name, value| visit(name, View::Raw(value)))
    }

    /// A mapping that is still raw, split into its members. Returns `None` for any other value.
    pub(crate) fn opened(self) -> Option<Json<'a>> {
        let mut members = Vec::new();
        self.raw()?
            .each_member(&mut |key, value| members.push((key_bytes(key), Json::Raw(value))))?;
        Some(Json::Mapping(members))
    }

    pub fn items(self) -> Option<impl Iterator<Item = View<'a>>> {
        Some(self.raw()?.items()?.into_iter().map(View::Raw))
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        match self {
            View::Text(text) => Some(Cow::Borrowed(text)),
            _ => self.raw()?.text(),
        }
    }

    pub fn boolean(self) -> Option<bool> {
        self.raw()?.boolean()
    }

    /// A whole number that is not negative.
    #[doc(hidden)]
    pub fn count(self) -> Option<usize> {
        self.raw()?.count()
    }

    /// Whether any key or string, at any depth, contains one of the words.
    pub fn mentions(self, words: &[&str]) -> bool {
        let has_word = |text: &str| words.iter().any(|word| text.contains(word));
        match self {
            View::Raw(raw) => raw.any_string(&has_word),
            View::Mapping(members) => members
                .iter()
                .any(|(name, value)| has_word(&key_text(name)) || value.view().mentions(words)),
            View::Text(text) => has_word(text),
        }
    }

    /// The value as a serde type, if it is set and fits.
    pub fn typed<T: DeserializeOwned>(self) -> Option<T> {
        if self.is_null() {
            return None;
        }
        match self {
            View::Raw(raw) => raw.typed(),
            _ => serde_json::from_value(self.to_value()).ok(),
        }
    }

    /// A parsed copy. What serde_json cannot hold, such as nesting past its limit, becomes `null`.
    #[doc(hidden)]
    pub fn to_value(self) -> Value {
        match self {
            View::Raw(raw) => raw.typed().unwrap_or_default(),
            View::Mapping(members) => members
                .iter()
                .map(|(name, value)| (key_text(name), value.view().to_value()))
                .collect(),
            View::Text(text) => text.into(),
        }
    }

    fn raw(self) -> Option<Raw<'a>> {
        match self {
            View::Raw(raw) => Some(raw),
            View::Mapping(_) | View::Text(_) => None,
        }
    }
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            View::Raw(raw) => raw.serialize(serializer),
            View::Mapping(members) => serializer.collect_map(
                members
                    .iter()
                    .map(|(name, value)| (key_text(name), value.view())),
            ),
            View::Text(text) => serializer.serialize_str(text),
        }
    }
}

/// The released [`Json::Mapping`] has its keys as bytes.
fn key_bytes(key: Cow<'_, str>) -> Cow<'_, [u8]> {
    match key {
        Cow::Borrowed(key) => Cow::Borrowed(key.as_bytes()),
        Cow::Owned(key) => Cow::Owned(key.into_bytes()),
    }
}

/// Every key was a string when it was read.
fn key_text(key: &[u8]) -> Cow<'_, str> {
    Cow::Borrowed(str::from_utf8(key).unwrap_or_default())
}
