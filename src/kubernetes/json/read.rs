//! Reads JSON text into a [`Json`] that borrows from it.

use std::fmt;

use serde::de::{DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

pub use super::raw::Text;
use super::search::{MAX_DEPTH, is_too_deep};
use super::{Json, Raw, key_bytes};

/// A shorter value is not checked for its depth, which would cost another pass over it.
const DEPTH_IS_CHECKED_FROM_BYTES: usize = 4 << 10;

/// Why a text is not JSON. It quotes none of the text, which may hold secrets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NotJson {
    Encoding,
    Truncated,
    TooDeep,
    Syntax { line: usize, column: usize },
}

impl fmt::Display for NotJson {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NotJson::Encoding => f.write_str("not JSON: the text is not UTF-8"),
            NotJson::Truncated => f.write_str("not JSON: the text ends too early"),
            NotJson::TooDeep => write!(f, "nested more than {MAX_DEPTH} deep"),
            NotJson::Syntax { line, column } => {
                write!(f, "not JSON: syntax error at line {line}, column {column}")
            }
        }
    }
}

impl std::error::Error for NotJson {}

impl<'a> Json<'a> {
    pub fn parse(text: &'a [u8]) -> Result<Self, NotJson> {
        let text = str::from_utf8(text).map_err(|_| NotJson::Encoding)?;
        let json = match serde_json::from_str(text) {
            Ok(Opened(json)) => json,
            Err(_) => Json::Raw(unopened(text)?),
        };
        json.check_depth()?;
        Ok(json)
    }

    pub(crate) fn check_depth(&self) -> Result<(), NotJson> {
        match self {
            Json::Raw(raw) => {
                let text = raw.as_written().unwrap_or_default();
                if text.len() > DEPTH_IS_CHECKED_FROM_BYTES && is_too_deep(text) {
                    return Err(NotJson::TooDeep);
                }
                Ok(())
            }
            Json::Mapping(members) => members
                .iter()
                .try_for_each(|(_, value)| value.check_depth()),
            Json::Text(_) => Ok(()),
        }
    }
}

/// Checks the syntax, and nothing else.
pub fn unopened(text: &str) -> Result<Raw<'_>, NotJson> {
    match serde_json::from_str(text) {
        Ok(value) => Ok(Raw::from_text(value)),
        Err(error) if error.is_eof() => Err(NotJson::Truncated),
        Err(error) => Err(NotJson::Syntax {
            line: error.line(),
            column: error.column(),
        }),
    }
}

/// A Kubernetes object with its metadata, labels, annotations and spec opened.
/// Reading it fails if one of those is no mapping.
pub struct Opened<'a>(pub Json<'a>);

impl<'de: 'a, 'a> Deserialize<'de> for Opened<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Mapping::Object.deserialize(deserializer).map(Opened)
    }
}

/// The serde visitor for one of the mappings that are opened.
#[derive(Clone, Copy)]
enum Mapping {
    Object,
    Metadata,
    /// One whose members all stay raw.
    Innermost,
}

impl Mapping {
    /// The visitor for a member, if that is opened too.
    fn inner(self, key: &str) -> Option<Mapping> {
        match (self, key) {
            (Mapping::Object, "metadata") => Some(Mapping::Metadata),
            (Mapping::Object, "spec") | (Mapping::Metadata, "labels" | "annotations") => {
                Some(Mapping::Innermost)
            }
            _ => None,
        }
    }
}

impl<'de> DeserializeSeed<'de> for Mapping {
    type Value = Json<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Json<'de>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Mapping {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::NULL)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json<'de>, A::Error> {
        let mut members = Vec::new();
        while let Some(Text(key)) = map.next_key()? {
            let value = match self.inner(&key) {
                Some(inner) => map.next_value_seed(inner)?,
                None => Json::Raw(Raw::from_text(map.next_value()?)),
            };
            members.push((key_bytes(key), value));
        }
        Ok(Json::Mapping(members))
    }
}
