//! Says everything that is wrong with settings as they were written.
//!
//! serde would stop at the first problem, and name neither its key nor the valid choices.

use std::fmt;

use serde_json::Value;

use super::shape::{ACTION, Expected, SETTINGS};
use crate::kubernetes::View;
use crate::text::{plain, quoted};

const PROBLEMS_SHOWN: usize = 10;

/// Everything that is wrong with a set of settings.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct InvalidSettings(pub(crate) Vec<String>);

impl fmt::Display for InvalidSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shown, others) = self.0.split_at(self.0.len().min(PROBLEMS_SHOWN));
        f.write_str(&shown.join("; "))?;
        if !others.is_empty() {
            write!(f, "; and {} more", others.len())?;
        }
        Ok(())
    }
}

impl std::error::Error for InvalidSettings {}

pub fn validate(settings: &Value, rule_ids: &[&str]) -> Result<(), InvalidSettings> {
    let mut validation = Validation {
        rule_ids,
        path: Vec::new(),
        problems: Vec::new(),
    };
    validation.check(settings, SETTINGS);
    if validation.problems.is_empty() {
        Ok(())
    } else {
        Err(InvalidSettings(validation.problems))
    }
}

/// A walk through the settings, and the problems that it has found so far.
struct Validation<'a> {
    rule_ids: &'a [&'a str],
    /// The keys that lead to the setting that is being checked.
    path: Vec<&'a str>,
    problems: Vec<String>,
}

impl<'a> Validation<'a> {
    fn check(&mut self, value: &'a Value, expected: Expected) {
        match (expected, value) {
            (Expected::Section(_) | Expected::Rules, Value::Object(members)) => {
                for (key, member) in members {
                    self.check_member(key, member, expected);
                }
            }
            (Expected::ListOf(rule), Value::Array(items)) => {
                for item in items {
                    self.check(item, Expected::Text(rule));
                }
            }
            (Expected::Boolean, Value::Bool(_)) => {}
            (Expected::Percentage, _) if value.as_u64().is_some_and(|number| number <= 100) => {}
            (Expected::OneOf(choices), Value::String(text)) if choices.contains(&text.as_str()) => {
            }
            (Expected::Text(rule), Value::String(text)) if (rule.is_valid)(text) => {}
            _ => self.refuse(value, expected),
        }
    }

    fn check_member(&mut self, key: &'a str, value: &'a Value, section: Expected) {
        let expected = match section {
            Expected::Section(settings) => settings
                .iter()
                .find(|(name, _)| *name == key)
                .map(|(_, inner)| *inner),
            _ if self.rule_ids.contains(&key) => Some(ACTION),
            _ => None,
        };
        self.path.push(key);
        match expected {
            None => {
                let problem = format!(
                    "{}: unknown key, use one of {}",
                    self.name(),
                    self.keys_of(section)
                );
                self.problems.push(problem);
            }
            Some(_) if value.is_null() => {}
            Some(expected) => self.check(value, expected),
        }
        self.path.pop();
    }

    fn refuse(&mut self, value: &Value, expected: Expected) {
        let found = match value {
            Value::String(text) => quoted(text),
            _ => View::from_value(value).type_of().name().to_owned(),
        };
        let advice = match expected {
            Expected::Section(_) | Expected::Rules => {
                format!("a mapping with the keys {}", self.keys_of(expected))
            }
            Expected::Boolean => "true or false".to_owned(),
            Expected::Percentage => "a whole number from 0 to 100".to_owned(),
            Expected::OneOf(choices) => format!("one of {}", choices.join(", ")),
            Expected::Text(rule) => rule.description.to_owned(),
            Expected::ListOf(rule) => format!("a list, each entry {}", rule.description),
        };
        self.problems.push(format!(
            "{}: {found} is not valid, use {advice}",
            self.name()
        ));
    }

    fn keys_of(&self, section: Expected) -> String {
        match section {
            Expected::Section(settings) => settings
                .iter()
                .map(|(key, _)| *key)
                .collect::<Vec<_>>()
                .join(", "),
            _ => self.rule_ids.join(", "),
        }
    }

    /// The dotted name of the setting that is being checked.
    fn name(&self) -> String {
        if self.path.is_empty() {
            return "settings".to_owned();
        }
        self.path
            .iter()
            .map(|key| plain(key))
            .collect::<Vec<_>>()
            .join(".")
    }
}
