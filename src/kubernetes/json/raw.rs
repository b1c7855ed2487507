//! One JSON value that is kept as it came, and read only when someone looks inside it.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::search;

/// A value that has not been opened for editing.
#[derive(Debug, Clone, Copy)]
pub struct Raw<'a>(Source<'a>);

/// Where a raw value is kept.
#[derive(Debug, Clone, Copy)]
enum Source<'a> {
    /// In a request, a file or an answer of the API server.
    Text(&'a RawValue),
    /// In an object that the CLI has put together.
    Parsed(&'a Value),
}

/// The type of a JSON value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Type {
    Null,
    Boolean,
    Number,
    String,
    List,
    Mapping,
}

/// A string that is borrowed from the input unless it has escapes.
#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// What is called with each member of a mapping.
type VisitMember<'v, 'a> = &'v mut dyn FnMut(Cow<'a, str>, Raw<'a>);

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

impl<'a> Raw<'a> {
    pub(super) const NULL: Raw<'static> = Raw::from_text(RawValue::NULL);
    pub(super) const TRUE: Raw<'static> = Raw::from_text(RawValue::TRUE);

    pub(crate) const fn from_text(text: &'a RawValue) -> Self {
        Raw(Source::Text(text))
    }

    pub(crate) fn from_value(value: &'a Value) -> Self {
        Raw(Source::Parsed(value))
    }

    /// Its JSON text, if it came as text.
    pub(crate) fn as_written(self) -> Option<&'a str> {
        match self.0 {
            Source::Text(text) => Some(text.get()),
            Source::Parsed(_) => None,
        }
    }

    pub(super) fn type_of(self) -> Type {
        match self.0 {
            Source::Text(text) => match text.get().as_bytes().first() {
                Some(b'{') => Type::Mapping,
                Some(b'[') => Type::List,
                Some(b'"') => Type::String,
                Some(b't' | b'f') => Type::Boolean,
                Some(b'n') | None => Type::Null,
                Some(_) => Type::Number,
            },
            Source::Parsed(Value::Object(_)) => Type::Mapping,
            Source::Parsed(Value::Array(_)) => Type::List,
            Source::Parsed(Value::String(_)) => Type::String,
            Source::Parsed(Value::Bool(_)) => Type::Boolean,
            Source::Parsed(Value::Null) => Type::Null,
            Source::Parsed(Value::Number(_)) => Type::Number,
        }
    }

    pub(super) fn each_member(self, visit: VisitMember<'_, 'a>) -> Option<()> {
        if self.type_of() != Type::Mapping {
            return None;
        }
        match self.0 {
            Source::Text(text) => text.deserialize_map(Members(visit)).ok(),
            Source::Parsed(value) => {
                for (key, member) in value.as_object()? {
                    visit(Cow::Borrowed(key), Raw::from_value(member));
                }
                Some(())
            }
        }
    }

    pub(super) fn items(self) -> Option<Vec<Raw<'a>>> {
        if self.type_of() != Type::List {
            return None;
        }
        match self.0 {
            Source::Text(text) => {
                let items = Vec::<&RawValue>::deserialize(text).ok()?;
                Some(items.into_iter().map(Raw::from_text).collect())
            }
            Source::Parsed(value) => Some(value.as_array()?.iter().map(Raw::from_value).collect()),
        }
    }

    pub(super) fn text(self) -> Option<Cow<'a, str>> {
        let written = match self.0 {
            Source::Text(text) => text.get(),
            Source::Parsed(value) => return value.as_str().map(Cow::Borrowed),
        };
        let between_quotes = written.strip_prefix('"')?.strip_suffix('"')?;
        if between_quotes.contains('\\') {
            return serde_json::from_str(written).ok().map(Cow::Owned);
        }
        Some(Cow::Borrowed(between_quotes))
    }

    pub(super) fn boolean(self) -> Option<bool> {
        match self.0 {
            Source::Text(text) => text.get().parse().ok(),
            Source::Parsed(value) => value.as_bool(),
        }
    }

    pub(super) fn count(self) -> Option<usize> {
        match self.0 {
            Source::Text(text) => text.get().parse().ok(),
            Source::Parsed(value) => value.as_u64()?.try_into().ok(),
        }
    }

    pub(super) fn typed<T: DeserializeOwned>(self) -> Option<T> {
        match self.0 {
            Source::Text(text) => serde_json::from_str(text.get()).ok(),
            Source::Parsed(value) => T::deserialize(value).ok(),
        }
    }

    /// Whether any key or string, at any depth, passes the test.
    pub(super) fn any_string(self, test: &dyn Fn(&str) -> bool) -> bool {
        match self.0 {
            Source::Text(text) => search::in_text(text.get(), test),
            Source::Parsed(value) => search::in_value(value, test),
        }
    }
}

impl Serialize for Raw<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Source::Text(text) => text.serialize(serializer),
            Source::Parsed(value) => value.serialize(serializer),
        }
    }
}

/// The serde visitor that passes on each member of a mapping, without parsing its value.
struct Members<'v, 'a>(VisitMember<'v, 'a>);

impl<'a> Visitor<'a> for Members<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((Text(key), value)) = map.next_entry()? {
            (self.0)(key, Raw::from_text(value));
        }
        Ok(())
    }
}
