//! Opens JSON text one level at a time, with serde_json doing all the scanning.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Json, Member, View};

/// Why a text is not JSON. It quotes none of the text, which may hold secrets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NotJson {
    Encoding,
    Truncated,
    Syntax { line: usize, column: usize },
}

impl fmt::Display for NotJson {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NotJson::Encoding => f.write_str("not JSON: the text is not UTF-8"),
            NotJson::Truncated => f.write_str("not JSON: the text ends too early"),
            NotJson::Syntax { line, column } => write!(f, "not JSON: syntax error at line {line}, column {column}"),
        }
    }
}

impl std::error::Error for NotJson {}

impl<'a> Json<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, NotJson> {
        let text = std::str::from_utf8(bytes).map_err(|_| NotJson::Encoding)?;
        let mut reader = serde_json::Deserializer::from_str(text);
        let opened = Mapping { first_pass: true }.deserialize(&mut reader);
        if let (Ok(json), Ok(())) = (opened, reader.end()) {
            return Ok(json);
        }
        // Either broken, or a value that is usually a mapping is something else.
        serde_json::from_str(text).map(Json::Raw).map_err(|error| match error.is_eof() {
            true => NotJson::Truncated,
            false => NotJson::Syntax { line: error.line(), column: error.column() },
        })
    }
}

/// Mappings to open in the first pass, so that their bulk (`managedFields`, `status`,
/// bootstrap files) is scanned once. The choice affects speed alone, never a result.
fn is_always_read(key: &str) -> bool {
    matches!(
        key,
        "request" | "object" | "oldObject" | "metadata" | "labels" | "annotations" | "spec" | "kubeadmConfigSpec"
    )
}

pub(super) fn members(raw: &RawValue) -> Option<Vec<Member<'_>>> {
    if !raw.get().starts_with('{') {
        return None;
    }
    let mut reader = serde_json::Deserializer::from_str(raw.get());
    match (Mapping { first_pass: false }).deserialize(&mut reader) {
        Ok(Json::Mapping(members)) => Some(members),
        _ => None,
    }
}

pub(super) fn member_views(raw: &RawValue) -> Option<Vec<(Cow<'_, str>, View<'_>)>> {
    let views = members(raw)?.into_iter().filter_map(|(name, value)| match value {
        Json::Raw(raw) => Some((name, View::Raw(raw))),
        _ => None,
    });
    Some(views.collect())
}

pub(super) fn items(raw: &RawValue) -> Option<Vec<&RawValue>> {
    raw.get().starts_with('[').then(|| serde_json::from_str(raw.get()).ok())?
}

pub(super) fn text(raw: &RawValue) -> Option<Cow<'_, str>> {
    let inside = raw.get().strip_prefix('"')?.strip_suffix('"')?;
    if inside.bytes().any(|byte| byte == b'\\') {
        serde_json::from_str(raw.get()).ok().map(|Text(text)| text)
    } else {
        Some(Cow::Borrowed(inside))
    }
}

/// Tests every key and string in one scan, however deeply they are nested.
pub(super) fn any_string(raw: &RawValue, test: impl Fn(&str) -> bool) -> bool {
    let mut rest = raw.get();
    // Outside a string, well-formed JSON has a quote only where the next one starts.
    while let Some(start) = rest.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Text<'_>>();
        match strings.next() {
            Some(Ok(Text(text))) if test(&text) => return true,
            Some(Ok(_)) => rest = &rest[start + strings.byte_offset()..],
            _ => return false,
        }
    }
    false
}

/// A string, borrowed unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Reads a mapping, or `null`.
#[derive(Clone, Copy)]
struct Mapping {
    first_pass: bool,
}

impl<'de> DeserializeSeed<'de> for Mapping {
    type Value = Json<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Json<'de>, D::Error> {
        deserializer.deserialize_option(self)
    }
}

impl<'de> Visitor<'de> for Mapping {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_none<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::NULL)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Json<'de>, D::Error> {
        deserializer.deserialize_map(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json<'de>, A::Error> {
        let mut members = Vec::with_capacity(8);
        while let Some(Text(key)) = map.next_key()? {
            let value = if self.first_pass && is_always_read(&key) {
                map.next_value_seed(self)?
            } else {
                Json::Raw(map.next_value()?)
            };
            members.push((key, value));
        }
        Ok(Json::Mapping(members))
    }
}
