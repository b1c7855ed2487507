//! Sprig's defaults, conditions and types.

use gotmpl::Value;

use crate::go_template::Failure;
use crate::go_template::call::{Functions, as_text};
use crate::go_template::values::{VERSION_KEY, is_equal, text};

pub const FUNCTIONS: Functions = &[
    (&["default"], |given| {
        let (fallback, rest) = given.first_and_rest()?;
        let chosen = rest.first().filter(|value| value.is_truthy());
        Ok(chosen.unwrap_or(fallback).clone())
    }),
    (&["empty"], |given| {
        Ok(Value::Bool(!given.one()?.is_truthy()))
    }),
    (&["coalesce"], |given| {
        let first = given.0.iter().find(|value| value.is_truthy());
        Ok(first.cloned().unwrap_or(Value::Nil))
    }),
    (&["all"], |given| {
        Ok(Value::Bool(given.0.iter().all(Value::is_truthy)))
    }),
    (&["any"], |given| {
        Ok(Value::Bool(given.0.iter().any(Value::is_truthy)))
    }),
    (&["ternary"], |given| match given.exactly()? {
        [yes, _, Value::Bool(true)] => Ok(yes.clone()),
        [_, no, Value::Bool(false)] => Ok(no.clone()),
        _ => Err(Failure::Certain),
    }),
    (&["fail"], |_| Err(Failure::Certain)),
    (&["deepCopy", "mustDeepCopy"], |given| {
        match given.one()? {
            Value::Nil => Err(Failure::Doubtful),
            value if value.field(VERSION_KEY).is_some() => Err(Failure::Doubtful),
            value => Ok(value.clone()),
        }
    }),
    (&["deepEqual"], |given| {
        let [one, other] = given.exactly()?;
        Ok(Value::Bool(is_equal(one, other)?))
    }),
    (&["kindOf"], |given| text(only(kinds_of(given.one()?))?)),
    (&["kindIs"], |given| {
        let [name, value] = given.exactly()?;
        is_among(as_text(name)?, kinds_of(value))
    }),
    (&["typeOf"], |given| text(only(types_of(given.one()?))?)),
    (&["typeIs", "typeIsLike"], |given| {
        let [name, value] = given.exactly()?;
        if value.field(VERSION_KEY).is_some() {
            return Err(Failure::Doubtful);
        }
        is_among(as_text(name)?, types_of(value))
    }),
];

/// The kinds that the value may have in Go.
fn kinds_of(value: &Value) -> &'static [&'static str] {
    match value {
        Value::Nil => &["invalid"],
        Value::List(_) => &["slice"],
        Value::Map(_) if value.field(VERSION_KEY).is_some() => &["ptr"],
        Value::Map(_) => &["map"],
        _ => types_of(value),
    }
}

/// The types that the value may have in Go.
fn types_of(value: &Value) -> &'static [&'static str] {
    match value {
        Value::Nil => &["<nil>"],
        Value::Bool(_) => &["bool"],
        Value::Int(_) => &["int", "int64", "uint8"],
        Value::Uint(_) => &["uint64"],
        Value::Float(_) => &["float64"],
        Value::String(_) => &["string"],
        Value::List(_) => &["[]interface {}", "[]string", "[]int", "[][]interface {}"],
        Value::Map(_) => &["map[string]interface {}", "map[string]string"],
        Value::Function(_) => &[],
    }
}

fn only(names: &[&'static str]) -> Result<&'static str, Failure> {
    match names {
        [name] => Ok(name),
        _ => Err(Failure::Doubtful),
    }
}

fn is_among(name: &str, names: &[&'static str]) -> Result<Value, Failure> {
    if !names.contains(&name) {
        return Ok(Value::Bool(false));
    }
    only(names).map(|_| Value::Bool(true))
}
