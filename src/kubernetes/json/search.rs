//! Looks through every key and string of a value, in one pass and with bounded recursion.

use std::fmt;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// The deepest nesting that is searched. policy-server itself stops at 128.
pub const MAX_DEPTH: usize = 256;

pub fn in_text(json: &str, test: &dyn Fn(&str) -> bool) -> bool {
    Search {
        test,
        levels_left: MAX_DEPTH,
        finds_deeper_values: false,
    }
    .run(json)
}

pub fn in_value(value: &Value, test: &dyn Fn(&str) -> bool) -> bool {
    let search = Search {
        test,
        levels_left: MAX_DEPTH,
        finds_deeper_values: false,
    };
    search.deserialize(value).unwrap_or(false)
}

pub fn is_too_deep(json: &str) -> bool {
    Search {
        test: &|_| false,
        levels_left: MAX_DEPTH,
        finds_deeper_values: true,
    }
    .run(json)
}

/// The serde visitor that says whether any key or string passes a test.
#[derive(Clone, Copy)]
struct Search<'t> {
    test: &'t dyn Fn(&str) -> bool,
    levels_left: usize,
    /// Whether a value that is nested past the limit counts as a find.
    finds_deeper_values: bool,
}

impl Search<'_> {
    fn run(self, json: &str) -> bool {
        let mut deserializer = serde_json::Deserializer::from_str(json);
        deserializer.disable_recursion_limit();
        self.deserialize(&mut deserializer).unwrap_or(false)
    }
}

impl<'de> DeserializeSeed<'de> for Search<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        if self.levels_left == 0 {
            IgnoredAny::deserialize(deserializer)?;
            return Ok(self.finds_deeper_values);
        }
        deserializer.deserialize_any(Search {
            levels_left: self.levels_left - 1,
            ..self
        })
    }
}

impl<'de> Visitor<'de> for Search<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E: Error>(self) -> Result<bool, E> {
        Ok(false)
    }

    fn visit_bool<E: Error>(self, _: bool) -> Result<bool, E> {
        Ok(false)
    }

    fn visit_i64<E: Error>(self, _: i64) -> Result<bool, E> {
        Ok(false)
    }

    fn visit_u64<E: Error>(self, _: u64) -> Result<bool, E> {
        Ok(false)
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<bool, E> {
        Ok(false)
    }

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
        // A key is no deeper than its mapping.
        let of_keys = Search {
            levels_left: 1,
            ..self
        };
        let mut found = false;
        while let Some((in_key, in_value)) = map.next_entry_seed(of_keys, self)? {
            found |= in_key || in_value;
        }
        Ok(found)
    }
}
