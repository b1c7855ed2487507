//! The serde visitors that read JSON without copying it.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{Json, Raw};

/// Bounds the recursion of [`any_string`]. policy-server itself stops at 128.
const MAX_DEPTH: usize = 256;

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
            NotJson::Syntax { line, column } => write!(f, "not JSON: syntax error at line {line}, column {column}"),
        }
    }
}

impl std::error::Error for NotJson {}

impl<'a> Json<'a> {
    pub fn parse(text: &'a [u8]) -> Result<Self, NotJson> {
        let text = str::from_utf8(text).map_err(|_| NotJson::Encoding)?;
        let mut json = match serde_json::from_str(text) {
            Ok(Opened(json)) => json,
            Err(_) => Json::Raw(unopened(text)?),
        };
        json.shrink();
        json.check_depth(4 << 10).map(|()| json)
    }

    /// The CLI keeps thousands of these.
    fn shrink(&mut self) {
        if let Json::Mapping(members) = self {
            members.shrink_to_fit();
            members.iter_mut().for_each(|(_, value)| value.shrink());
        }
    }

    /// A value of up to `small` bytes is not worth a second pass, since `search` bounds its own recursion.
    pub(crate) fn check_depth(&self, small: usize) -> Result<(), NotJson> {
        match self {
            Json::Raw(raw) if raw.0.get().len() > small && is_too_deep(raw.0) => Err(NotJson::TooDeep),
            Json::Mapping(members) => members.iter().try_for_each(|(_, value)| value.check_depth(small)),
            _ => Ok(()),
        }
    }
}

/// Checks the syntax, and nothing else.
pub fn unopened(text: &str) -> Result<Raw<'_>, NotJson> {
    serde_json::from_str(text).map(Raw).map_err(|error| match error.is_eof() {
        true => NotJson::Truncated,
        false => NotJson::Syntax { line: error.line(), column: error.column() },
    })
}

/// An object, or settings, with the usual mappings opened. Fails if one of those has another type.
pub struct Opened<'a>(pub Json<'a>);

impl<'de: 'a, 'a> Deserialize<'de> for Opened<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Opening { depth: 0 }.deserialize(deserializer).map(Opened)
    }
}

#[derive(Clone, Copy)]
struct Opening {
    depth: usize,
}

impl Opening {
    /// Opening these with their parent saves further passes over them. It never changes a result.
    fn is_usually_read(self, key: &str) -> bool {
        let by_depth = match self.depth {
            0 => return matches!(key, "metadata" | "spec" | "restore" | "rules"),
            1 => matches!(
                key,
                "labels"
                    | "annotations"
                    | "template"
                    | "selector"
                    | "machineTemplate"
                    | "clusterNetwork"
                    | "controlPlane"
                    | "infrastructure"
                    | "workers"
            ),
            2 => matches!(key, "spec" | "matchLabels" | "machineInfrastructure" | "pods"),
            3 => key == "bootstrap",
            4 | 5 => false,
            _ => return false,
        };
        by_depth
            || matches!(key, "kubeadmConfigSpec" | "clusterConfiguration" | "apiServer" | "controllerManager")
            || matches!(key, "initConfiguration" | "joinConfiguration" | "nodeRegistration")
    }
}

impl<'de> DeserializeSeed<'de> for Opening {
    type Value = Json<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Json<'de>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Opening {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::NULL)
    }

    /// Some providers' `template` is the name of an image.
    fn visit_str<E: Error>(self, text: &str) -> Result<Json<'de>, E> {
        Ok(Json::Text(text.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json<'de>, A::Error> {
        let mut members = Vec::with_capacity(8);
        while let Some(Text(key)) = map.next_key()? {
            let value = match self.is_usually_read(&key) {
                true => map.next_value_seed(Opening { depth: self.depth + 1 })?,
                false => Json::Raw(Raw(map.next_value()?)),
            };
            members.push((key_bytes(key), value));
        }
        Ok(Json::Mapping(members))
    }
}

pub fn key_bytes(key: Cow<'_, str>) -> Cow<'_, [u8]> {
    match key {
        Cow::Borrowed(key) => Cow::Borrowed(key.as_bytes()),
        Cow::Owned(key) => Cow::Owned(key.into_bytes()),
    }
}

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

pub fn text(string: &RawValue) -> Option<Cow<'_, str>> {
    match string.get() {
        escaped if escaped.contains('\\') => serde_json::from_str(escaped).ok().map(Cow::Owned),
        plain => plain.get(1..plain.len() - 1).map(Cow::Borrowed),
    }
}

pub fn each_member<'a>(mapping: &'a RawValue, visit: &mut dyn FnMut(Cow<'a, str>, Raw<'a>)) -> Option<()> {
    struct Members<'v, 'a>(&'v mut dyn FnMut(Cow<'a, str>, Raw<'a>));

    impl<'a> Visitor<'a> for Members<'_, 'a> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a mapping")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some((Text(key), value)) = map.next_entry()? {
                (self.0)(key, Raw(value));
            }
            Ok(())
        }
    }
    mapping.deserialize_map(Members(visit)).ok()
}

/// Tests every key and string in one pass.
pub fn any_string(value: &RawValue, test: &dyn Fn(&str) -> bool) -> bool {
    search(value, Search { test, levels_left: MAX_DEPTH, past_the_limit: false })
}

fn is_too_deep(value: &RawValue) -> bool {
    search(value, Search { test: &|_| false, levels_left: MAX_DEPTH, past_the_limit: true })
}

fn search(value: &RawValue, search: Search<'_>) -> bool {
    let mut deserializer = serde_json::Deserializer::from_str(value.get());
    deserializer.disable_recursion_limit();
    search.deserialize(&mut deserializer).unwrap_or(false)
}

#[derive(Clone, Copy)]
struct Search<'t> {
    test: &'t dyn Fn(&str) -> bool,
    levels_left: usize,
    /// The answer for whatever is nested deeper.
    past_the_limit: bool,
}

impl<'de> DeserializeSeed<'de> for Search<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        match self.levels_left.checked_sub(1) {
            Some(levels_left) => deserializer.deserialize_any(Search { levels_left, ..self }),
            None => IgnoredAny::deserialize(deserializer).map(|_| self.past_the_limit),
        }
    }
}

macro_rules! finds_nothing_in {
    ($($method:ident($($type:ty)?)),*) => {
        $(fn $method<E: Error>(self $(, _: $type)?) -> Result<bool, E> { Ok(false) })*
    };
}

impl<'de> Visitor<'de> for Search<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    finds_nothing_in!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_str<E: Error>(self, text: &str) -> Result<bool, E> {
        Ok((self.test)(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<bool, A::Error> {
        let mut found = false;
        while let Some(in_item) = items.next_element_seed(self)? {
            found |= in_item;
        }
        Ok(found)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<bool, A::Error> {
        let mut found = false;
        while let Some((Text(key), in_value)) = map.next_entry_seed(std::marker::PhantomData, self)? {
            found |= in_value || (self.test)(&key);
        }
        Ok(found)
    }
}
