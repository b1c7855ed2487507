//! Feeds settings to their `Deserialize`, and reports every problem with its key and the valid choices.
//!
//! serde stops at the first problem and does not name the key. So a value that does not fit
//! is noted here and replaced with one that does, and the result is then thrown away.

use std::cell::RefCell;
use std::fmt;

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

use crate::kubernetes::{Type, View};
use crate::text::{plain, quoted};

const PROBLEMS_SHOWN: usize = 10;

/// Everything that is wrong with a set of settings.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct InvalidSettings(pub(crate) Vec<String>);

impl fmt::Display for InvalidSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0[..self.0.len().min(PROBLEMS_SHOWN)].join("; "))?;
        match self.0.len().saturating_sub(PROBLEMS_SHOWN) {
            0 => Ok(()),
            more => write!(f, "; and {more} more"),
        }
    }
}

impl std::error::Error for InvalidSettings {}

pub struct TextRule {
    pub setting: [&'static str; 2],
    pub expected: &'static str,
    pub is_valid: fn(&str) -> bool,
}

/// `map_keys` are the keys that a setting of a map type may have.
pub fn read<T: DeserializeOwned>(
    json: View<'_>,
    map_keys: &[&'static str],
    texts: &[TextRule],
) -> Result<T, InvalidSettings> {
    let reader = Reader { map_keys, texts, problems: RefCell::default() };
    let read = T::deserialize(Setting { name: ["", ""], value: json, reader: &reader });
    match (read, reader.problems.into_inner()) {
        (_, problems) if !problems.is_empty() => Err(InvalidSettings(problems)),
        (read, _) => read.map_err(|error| InvalidSettings(vec![error.to_string()])),
    }
}

struct Reader<'a> {
    map_keys: &'a [&'static str],
    texts: &'a [TextRule],
    problems: RefCell<Vec<String>>,
}

#[derive(Clone, Copy)]
struct Setting<'a> {
    /// Its section and its key. The top level's section is empty.
    name: [&'static str; 2],
    value: View<'a>,
    reader: &'a Reader<'a>,
}

impl Setting<'_> {
    fn refuse(self, expected: &str) {
        let name = if self.name[1].is_empty() { "settings".to_owned() } else { dotted(self.name) };
        let found = self.value.text().map_or_else(|| self.value.type_of().name().to_owned(), |text| quoted(&text));
        self.reader.problems.borrow_mut().push(format!("{name}: {found} is not valid, use {expected}"));
    }

    fn text_rule(&self) -> Option<&TextRule> {
        self.reader.texts.iter().find(|rule| rule.setting == self.name)
    }

    fn expected_text(&self) -> &'static str {
        self.text_rule().map_or("a string", |rule| rule.expected)
    }

    fn visit_section<'de, V: Visitor<'de>>(self, keys: &[&'static str], visitor: V) -> Result<V::Value, Error> {
        let mut values = vec![View::NULL; keys.len()];
        let is_mapping = self.value.each_member(|key, value| match keys.iter().position(|known| *known == key) {
            Some(index) => values[index] = value,
            None => {
                let name = dotted([self.name[1], &plain(&key)]);
                self.reader.problems.borrow_mut().push(format!("{name}: unknown key, use one of {}", keys.join(", ")));
            }
        });
        if is_mapping.is_none() && !self.value.is_null() {
            self.refuse(&format!("a mapping with the keys {}", keys.join(", ")));
        }
        let set = keys.iter().zip(values).filter(|(_, value)| !value.is_null());
        visitor.visit_map(MapDeserializer::new(
            set.map(|(key, value)| (*key, Setting { name: [self.name[1], key], value, ..self })),
        ))
    }
}

fn dotted([section, key]: [&str; 2]) -> String {
    if section.is_empty() { key.to_owned() } else { format!("{section}.{key}") }
}

impl<'de> Deserializer<'de> for Setting<'_> {
    type Error = Error;

    /// Only text is left to this.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let valid = self.value.text().filter(|text| self.text_rule().is_none_or(|rule| (rule.is_valid)(text)));
        if valid.is_none() {
            self.refuse(self.expected_text());
        }
        visitor.visit_str(&valid.unwrap_or_default())
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.type_of() != Type::Boolean {
            self.refuse("true or false");
        }
        visitor.visit_bool(self.value.boolean().unwrap_or_default())
    }

    /// Only a percentage is read as this.
    fn deserialize_u8<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let percentage = self.value.count().and_then(|count| u8::try_from(count).ok()).filter(|count| *count <= 100);
        if percentage.is_none() {
            self.refuse("a whole number from 0 to 100");
        }
        visitor.visit_u8(percentage.unwrap_or_default())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.type_of() != Type::List {
            self.refuse(&format!("a list, each entry {}", self.expected_text()));
        }
        visitor.visit_seq(SeqDeserializer::new(
            self.value.items().into_iter().flatten().map(|value| Setting { value, ..self }),
        ))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        choices: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let text = self.value.text();
        let chosen = choices.iter().find(|choice| text.as_deref() == Some(choice));
        if chosen.is_none() {
            self.refuse(&format!("one of {}", choices.join(", ")));
        }
        visitor.visit_enum(chosen.or(choices.first()).copied().unwrap_or_default().into_deserializer())
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.visit_section(self.reader.map_keys, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.visit_section(keys, visitor)
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct tuple tuple_struct identifier ignored_any
    }
}

impl IntoDeserializer<'_> for Setting<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
