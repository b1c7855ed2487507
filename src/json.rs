//! JSON that is parsed only as far as it is read.
//!
//! One pass over the payload opens the few mappings that every request needs and keeps
//! every other value as a slice of the payload. Such a slice is parsed if a rule looks
//! inside it, and is written back byte for byte.

mod edit;
mod parse;
mod scan;
mod write;

use std::borrow::Cow;

pub use edit::{Edit, NewValue};
pub use parse::NotJson;
use parse::as_text;

/// A JSON value that borrows from its text and can be edited.
#[derive(Debug, Clone)]
pub enum Json<'a> {
    Raw(Raw<'a>),
    Mapping(Vec<Member<'a>>),
    /// A string that an edit put there.
    Text(String),
}

/// The well-formed text of one value, with no white space around it.
#[derive(Debug, Clone, Copy)]
pub struct Raw<'a>(&'a [u8]);

impl<'a> Raw<'a> {
    const NULL: Raw<'static> = Raw(b"null");
    const TRUE: Raw<'static> = Raw(b"true");

    pub fn get(self) -> &'a [u8] {
        self.0
    }
}

/// Bytes, since most keys are only compared. A borrowed one needs no escapes.
type Key<'a> = Cow<'a, [u8]>;
type Member<'a> = (Key<'a>, Json<'a>);

/// A read-only handle on a [`Json`] value, or on a value inside its unopened text.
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

impl<'a> Json<'a> {
    pub const NULL: Json<'static> = Json::Raw(Raw::NULL);

    pub fn view(&self) -> View<'_> {
        match self {
            Json::Raw(raw) => View::Raw(*raw),
            Json::Mapping(members) => View::Mapping(members),
            Json::Text(text) => View::Text(text),
        }
    }

    /// Moves a member out. Whatever has no such member gives `null`.
    pub fn take(&mut self, key: &str) -> Json<'a> {
        self.open()
            .and_then(|members| members.iter_mut().rfind(|(name, _)| **name == *key.as_bytes()))
            .map_or(Json::NULL, |(_, value)| std::mem::replace(value, Json::NULL))
    }

    fn open(&mut self) -> Option<&mut Vec<Member<'a>>> {
        if let Json::Raw(raw) = self {
            *self = Json::Mapping(raw.members()?);
        }
        match self {
            Json::Mapping(members) => Some(members),
            _ => None,
        }
    }
}

impl<'a> View<'a> {
    pub const NULL: View<'static> = View::Raw(Raw::NULL);

    pub fn type_of(self) -> Type {
        match self {
            View::Mapping(_) => Type::Mapping,
            View::Text(_) => Type::String,
            View::Raw(raw) => match raw.0.first() {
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

    /// A member, or `null`. Of repeated keys the last counts, as in Kubernetes.
    pub fn get(self, key: &str) -> View<'a> {
        match self {
            View::Mapping(members) => members
                .iter()
                .rfind(|(name, _)| **name == *key.as_bytes())
                .map_or(View::NULL, |(_, value)| value.view()),
            View::Raw(raw) => {
                let mut found = Raw::NULL;
                raw.each_member(|name, value| found = if *name == *key.as_bytes() { value } else { found });
                View::Raw(found)
            }
            View::Text(_) => View::NULL,
        }
    }

    pub fn members(self) -> Option<Vec<(Cow<'a, str>, View<'a>)>> {
        match self {
            View::Mapping(members) => {
                Some(members.iter().map(|(name, value)| (as_text(Cow::Borrowed(name)), value.view())).collect())
            }
            View::Raw(raw) => {
                let mut members = Vec::new();
                raw.each_member(|name, value| members.push((as_text(name), View::Raw(value))))?;
                Some(members)
            }
            View::Text(_) => None,
        }
    }

    /// `None` unless this is a mapping that is still text.
    pub(crate) fn opened(self) -> Option<Json<'a>> {
        match self {
            View::Raw(raw) => raw.members().map(Json::Mapping),
            _ => None,
        }
    }

    pub fn items(self) -> Option<impl Iterator<Item = View<'a>>> {
        match self {
            View::Raw(raw) => Some(raw.items()?.into_iter().map(View::Raw)),
            _ => None,
        }
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        match self {
            View::Raw(raw) => raw.text(),
            View::Text(text) => Some(Cow::Borrowed(text)),
            View::Mapping(_) => None,
        }
    }

    /// Whether any key or string, at any depth, contains one of the words.
    pub fn mentions(self, words: &[&str]) -> bool {
        let has_word = |text: &str| words.iter().any(|word| text.contains(word));
        match self {
            View::Raw(raw) => raw.any_string(has_word),
            View::Mapping(members) => members
                .iter()
                .any(|(name, value)| has_word(&as_text(Cow::Borrowed(name))) || value.view().mentions(words)),
            View::Text(text) => has_word(text),
        }
    }

    pub fn boolean(self) -> Option<bool> {
        match self {
            View::Raw(Raw(b"true")) => Some(true),
            View::Raw(Raw(b"false")) => Some(false),
            _ => None,
        }
    }
}
