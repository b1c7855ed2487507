//! An object's JSON, borrowed from its text.
//!
//! serde_json opens the mappings that every request needs and keeps each other value as a
//! `RawValue`. That is parsed if a rule looks inside it, and is written back as it came.

mod edit;
pub(crate) mod read;

use std::borrow::Cow;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

pub use edit::{Edit, NewValue};
pub use read::NotJson;

/// A JSON value that can be edited.
#[derive(Debug, Clone)]
pub enum Json<'a> {
    Raw(Raw<'a>),
    Mapping(Vec<Member<'a>>),
    /// A string that an edit put there, or that stood where a mapping is usual.
    Text(String),
}

/// One value that is still text.
#[derive(Debug, Clone, Copy)]
pub struct Raw<'a>(pub(crate) &'a RawValue);

type Member<'a> = (Cow<'a, [u8]>, Json<'a>);

/// A position in a [`Json`] value. Reading what has another type gives `None`.
#[derive(Debug, Clone, Copy)]
pub enum View<'a> {
    Raw(Raw<'a>),
    Mapping(&'a [Member<'a>]),
    Text(&'a str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Type {
    Null,
    Boolean,
    Number,
    String,
    List,
    Mapping,
}

impl Type {
    /// The type as a message names it.
    pub fn name(self) -> &'static str {
        match self {
            Type::Null => "null",
            Type::Boolean => "a boolean",
            Type::Number => "a number",
            Type::String => "a string",
            Type::List => "a list",
            Type::Mapping => "a mapping",
        }
    }
}

impl Json<'_> {
    pub const NULL: Json<'static> = Json::Raw(Raw(RawValue::NULL));

    pub fn view(&self) -> View<'_> {
        match self {
            Json::Raw(raw) => View::Raw(*raw),
            Json::Mapping(members) => View::Mapping(members),
            Json::Text(text) => View::Text(text),
        }
    }
}

impl<'a> View<'a> {
    pub const NULL: View<'static> = View::Raw(Raw(RawValue::NULL));

    pub fn type_of(self) -> Type {
        match self {
            View::Mapping(_) => Type::Mapping,
            View::Text(_) => Type::String,
            View::Raw(raw) => match raw.0.get().as_bytes().first() {
                Some(b'{') => Type::Mapping,
                Some(b'[') => Type::List,
                Some(b'"') => Type::String,
                Some(b't' | b'f') => Type::Boolean,
                Some(b'n') | None => Type::Null,
                Some(_) => Type::Number,
            },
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

    /// Several members, in one pass. Of repeated keys the last counts, as in Kubernetes.
    pub(crate) fn get_all<const N: usize>(self, keys: [&str; N]) -> [View<'a>; N] {
        if let View::Mapping(members) = self {
            let last = |key: &str| members.iter().rfind(|(name, _)| **name == *key.as_bytes());
            return keys.map(|key| last(key).map_or(View::NULL, |(_, value)| value.view()));
        }
        let mut found = [View::NULL; N];
        self.each_member(|name, value| {
            keys.iter().zip(&mut found).filter(|(key, _)| **key == name).for_each(|(_, slot)| *slot = value);
        });
        found
    }

    pub fn members(self) -> Option<Vec<(Cow<'a, str>, View<'a>)>> {
        let mut members = Vec::new();
        self.each_member(|name, value| members.push((name, value))).map(|()| members)
    }

    pub(crate) fn each_member(self, mut visit: impl FnMut(Cow<'a, str>, View<'a>)) -> Option<()> {
        if let View::Mapping(members) = self {
            members.iter().for_each(|(name, value)| visit(key_text(name), value.view()));
            return Some(());
        }
        read::each_member(self.raw(Type::Mapping)?, &mut |name, value| visit(name, View::Raw(value)))
    }

    /// `None` unless this is a mapping that is still text.
    pub(crate) fn opened(self) -> Option<Json<'a>> {
        let mut members = Vec::with_capacity(8);
        read::each_member(self.raw(Type::Mapping)?, &mut |key, value| {
            members.push((read::key_bytes(key), Json::Raw(value)))
        })?;
        Some(Json::Mapping(members))
    }

    pub fn items(self) -> Option<impl Iterator<Item = View<'a>>> {
        let items = Vec::<&RawValue>::deserialize(self.raw(Type::List)?).ok()?;
        Some(items.into_iter().map(|item| View::Raw(Raw(item))))
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        match self {
            View::Text(text) => Some(Cow::Borrowed(text)),
            _ => read::text(self.raw(Type::String)?),
        }
    }

    pub fn boolean(self) -> Option<bool> {
        Some(self.raw(Type::Boolean)?.get() == "true")
    }

    /// A whole number that is not negative.
    #[doc(hidden)]
    pub fn count(self) -> Option<usize> {
        self.raw(Type::Number)?.get().parse().ok()
    }

    /// Whether any key or string, at any depth, contains one of the words.
    pub fn mentions(self, words: &[&str]) -> bool {
        let has_word = |text: &str| words.iter().any(|word| text.contains(word));
        match self {
            View::Raw(raw) => read::any_string(raw.0, &has_word),
            View::Mapping(members) => {
                members.iter().any(|(name, value)| has_word(&key_text(name)) || value.view().mentions(words))
            }
            View::Text(text) => has_word(text),
        }
    }

    /// The value as a serde type, if it is set and fits.
    pub fn typed<T: for<'de> Deserialize<'de>>(self) -> Option<T> {
        match self {
            _ if self.is_null() => None,
            View::Raw(raw) => serde_json::from_str(raw.0.get()).ok(),
            _ => serde_json::from_str(&serde_json::to_string(&self).ok()?).ok(),
        }
    }

    fn raw(self, expected: Type) -> Option<&'a RawValue> {
        match self {
            View::Raw(raw) if self.type_of() == expected => Some(raw.0),
            _ => None,
        }
    }
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            View::Raw(raw) => raw.0.serialize(serializer),
            View::Mapping(members) => {
                serializer.collect_map(members.iter().map(|(name, value)| (key_text(name), value.view())))
            }
            View::Text(text) => serializer.serialize_str(text),
        }
    }
}

/// Every key was a string when it was read.
fn key_text(key: &[u8]) -> Cow<'_, str> {
    Cow::Borrowed(str::from_utf8(key).unwrap_or_default())
}
