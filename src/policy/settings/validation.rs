//! Says everything that is wrong with settings as they were written.
//!
//! serde would stop at the first problem, and name neither its key nor the valid choices.

use std::fmt;

use serde_json::Value;

use super::IN_ANY_NAMESPACE;
use crate::kubernetes::{View, is_kind, is_label_key};
use crate::policy::markers::{HELD_LABEL, PAUSED_SPEC_LABEL};
use crate::providers::id_form::is_scheme;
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

/// What a setting has to be.
#[derive(Clone, Copy)]
enum Expected {
    Section(&'static [(&'static str, Expected)]),
    /// A mapping from the IDs of rules to actions.
    Rules,
    Boolean,
    Percentage,
    OneOf(&'static [&'static str]),
    Text(TextRule),
    ListOf(TextRule),
}

/// What a string has to be, as a message says it and as a test.
#[derive(Clone, Copy)]
struct TextRule {
    description: &'static str,
    is_valid: fn(&str) -> bool,
}

const ACTION: Expected = Expected::OneOf(&["deny", "warn", "ignore"]);

const SETTINGS: Expected = Expected::Section(&[
    ("rules", Expected::Rules),
    (
        "duplicateRefs",
        Expected::Section(&[("strict", Expected::Boolean)]),
    ),
    ("providerID", PROVIDER_ID),
    ("restore", RESTORE),
    ("maxSeverity", ACTION),
    ("protect", PROTECT),
]);

const PROVIDER_ID: Expected = Expected::Section(&[
    ("schemes", Expected::ListOf(SCHEME)),
    ("exemptKinds", Expected::ListOf(KIND)),
    (
        "hetznerBareMetal",
        Expected::OneOf(&["keep", "hrobot", "hcloud-bm"]),
    ),
]);

const RESTORE: Expected = Expected::Section(&[
    ("enabled", Expected::Boolean),
    ("label", Expected::Text(RESTORE_LABEL)),
    ("users", Expected::ListOf(USER)),
    ("holdAll", Expected::Boolean),
]);

const PROTECT: Expected = Expected::Section(&[
    ("all", Expected::Boolean),
    ("maxScaleDown", Expected::Percentage),
    ("controllers", Expected::ListOf(CONTROLLER)),
    ("lookups", Expected::Boolean),
]);

const SCHEME: TextRule = TextRule {
    description: "a scheme without ://, such as aws",
    is_valid: is_scheme,
};
const KIND: TextRule = TextRule {
    description: "a kind, such as AWSMachine",
    is_valid: is_kind,
};
const USER: TextRule = TextRule {
    description: "an exact user name, without wildcards",
    is_valid: is_user,
};
const CONTROLLER: TextRule = TextRule {
    description: "an exact user name, or system:serviceaccount:*:NAME for an account in any namespace",
    is_valid: |user| is_user(user.strip_prefix(IN_ANY_NAMESPACE).unwrap_or(user)),
};
const RESTORE_LABEL: TextRule = TextRule {
    description: "a label key other than the hold markers, such as capi-guard/restore-mode",
    is_valid: |key| is_label_key(key) && key != HELD_LABEL && key != PAUSED_SPEC_LABEL,
};

/// A wildcard would match nobody, and a restore would then run with no hold.
fn is_user(name: &str) -> bool {
    !name.is_empty() && name.trim() == name && !name.contains('*')
}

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
