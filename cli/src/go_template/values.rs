//! Go's values, to and from JSON.

use std::sync::{Arc, LazyLock};

use gotmpl::Value;
use serde_json::Value as Json;

use super::Failure;
use super::call::{Answer, Members};

/// The key under which a parsed version has its text. A template cannot spell it as a field.
pub const VERSION_KEY: &str = "\0version";
/// The key under which any other struct has the text that it prints as.
pub const STRUCT_KEY: &str = "\0struct";

/// Go tells a nil slice from an empty one, though only in JSON.
static NIL_LIST: LazyLock<Arc<[Value]>> = LazyLock::new(|| Vec::new().into());

pub fn text(text: impl AsRef<str>) -> Answer {
    Ok(text_value(text))
}

pub fn text_value(text: impl AsRef<str>) -> Value {
    Value::String(text.as_ref().into())
}

pub fn list(items: impl IntoIterator<Item = Value>) -> Answer {
    Ok(Value::List(items.into_iter().collect()))
}

pub fn list_or_nil(items: Vec<Value>) -> Answer {
    if items.is_empty() {
        return Ok(Value::List(NIL_LIST.clone()));
    }
    list(items)
}

pub fn mapping<K: Into<Arc<str>>>(members: impl IntoIterator<Item = (K, Value)>) -> Answer {
    let members: Members = members
        .into_iter()
        .map(|(key, value)| (key.into(), value))
        .collect();
    Ok(Value::Map(Arc::new(members)))
}

/// Go reads every JSON number as a float.
pub fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(boolean) => Value::Bool(*boolean),
        Json::Number(number) => number.as_f64().map_or(Value::Nil, Value::Float),
        Json::String(text) => text_value(text),
        Json::Array(items) => Value::List(items.iter().map(from_json).collect()),
        Json::Object(members) => Value::Map(Arc::new(
            members
                .iter()
                .map(|(key, value)| (key.as_str().into(), from_json(value)))
                .collect(),
        )),
    }
}

pub fn to_json(value: &Value) -> Result<Json, Failure> {
    if let Some(version) = value.field(VERSION_KEY) {
        return to_json(version);
    }
    Ok(match value {
        Value::Nil => Json::Null,
        Value::Bool(boolean) => (*boolean).into(),
        Value::Int(number) => (*number).into(),
        Value::Uint(number) => (*number).into(),
        Value::Float(number) => float_to_json(*number)?,
        Value::String(text) => (**text).into(),
        Value::List(items) if Arc::ptr_eq(items, &NIL_LIST) => Json::Null,
        Value::List(items) => items.iter().map(to_json).collect::<Result<_, _>>()?,
        Value::Map(members) => members
            .iter()
            .filter(|(key, _)| &***key != STRUCT_KEY)
            .map(|(key, value)| Ok((key.to_string(), to_json(value)?)))
            .collect::<Result<_, _>>()?,
        Value::Function(_) => return Err(Failure::Doubtful),
    })
}

/// Go and serde_json switch to an exponent at other sizes.
fn float_to_json(number: f64) -> Result<Json, Failure> {
    if number != 0.0 && !(1e-4..1e15).contains(&number.abs()) {
        return Err(Failure::Doubtful);
    }
    if number.fract() == 0.0 {
        return Ok((number as i64).into());
    }
    Ok(number.into())
}

/// Go's `reflect.DeepEqual`. It also compares types, and here an `int` looks like an `int64` and a
/// `[]string` like any other list.
pub fn is_equal(one: &Value, other: &Value) -> Result<bool, Failure> {
    if one != other {
        return Ok(false);
    }
    if has_a_known_type(one) {
        Ok(true)
    } else {
        Err(Failure::Doubtful)
    }
}

fn has_a_known_type(value: &Value) -> bool {
    match value {
        Value::Int(_) | Value::List(_) => false,
        Value::Map(members) => members.values().all(has_a_known_type),
        _ => true,
    }
}
