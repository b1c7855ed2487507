//! A topology's variables, with the defaults of their schemas.

use capi_guard::internal::contract::topology::Variable;
use serde_json::{Map, Value};

use super::class::Class;
use crate::go_template::Failure;
use crate::go_template::budget::Budget;

/// Fills in defaults. Those within lists multiply, so each is paid for.
pub struct Defaulting<'a> {
    pub classes: &'a [&'a Class<'a>],
    pub budget: &'a Budget,
}

type Members = Map<String, Value>;

impl Defaulting<'_> {
    /// The Cluster's own list, which gains each variable that it lacks and that has a default.
    pub fn cluster_values(&self, given: &[Variable]) -> Result<Members, Failure> {
        let mut variables = by_name(given);
        for definition in self.classes.iter().flat_map(|class| &class.spec.variables) {
            self.fill(&mut variables, &definition.name, &definition.schema)?;
        }
        Ok(variables)
    }

    /// An entry's overrides, which get defaults only within the values that they give.
    pub fn entry_values(&self, overrides: &[Variable]) -> Result<Members, Failure> {
        let mut variables = by_name(overrides);
        for definition in self.classes.iter().flat_map(|class| &class.spec.variables) {
            if variables.contains_key(&definition.name) {
                self.fill(&mut variables, &definition.name, &definition.schema)?;
            }
        }
        Ok(variables)
    }

    fn fill(&self, members: &mut Members, key: &str, schema: &Value) -> Result<(), Failure> {
        self.budget.pay(1)?;
        if members.get(key).is_none_or(Value::is_null) && !schema["default"].is_null() {
            self.budget.pay_for(&schema["default"])?;
            members.insert(key.to_owned(), schema["default"].clone());
        }
        match members.get_mut(key) {
            Some(value) => self.fill_within(value, schema),
            None => Ok(()),
        }
    }

    fn fill_within(&self, value: &mut Value, schema: &Value) -> Result<(), Failure> {
        match (value, schema["properties"].as_object()) {
            (Value::Array(items), _) => {
                for item in items {
                    self.fill_within(item, &schema["items"])?;
                }
            }
            (Value::Object(members), Some(properties)) => {
                for (key, inner) in properties {
                    self.fill(members, key, inner)?;
                }
            }
            (Value::Object(members), None) => {
                for member in members.values_mut() {
                    self.fill_within(member, &schema["additionalProperties"])?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn by_name(given: &[Variable]) -> Members {
    given
        .iter()
        .map(|variable| (variable.name.clone(), variable.value.clone()))
        .collect()
}
