//! A call of a template's function. Its arguments are checked as Go checks them.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::Value;

use super::Failure;

pub type Answer = Result<Value, Failure>;
pub type Function = fn(Arguments<'_>) -> Answer;
/// Functions, each after all its names.
pub type Functions = &'static [(&'static [&'static str], Function)];
pub type Members = BTreeMap<Arc<str>, Value>;

static NO_MEMBERS: Members = Members::new();

/// What a function is called with. A value that is piped in comes last.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Value]);

impl<'a> Arguments<'a> {
    pub fn exactly<const N: usize>(self) -> Result<&'a [Value; N], Failure> {
        self.0.try_into().map_err(|_| Failure::Certain)
    }

    pub fn one(self) -> Result<&'a Value, Failure> {
        let [only] = self.exactly()?;
        Ok(only)
    }

    pub fn one_text(self) -> Result<&'a str, Failure> {
        as_text(self.one()?)
    }

    pub fn texts<const N: usize>(self) -> Result<[&'a str; N], Failure> {
        let mut texts = [""; N];
        for (text, value) in texts.iter_mut().zip(self.exactly::<N>()?) {
            *text = as_text(value)?;
        }
        Ok(texts)
    }

    pub fn first_and_rest(self) -> Result<(&'a Value, &'a [Value]), Failure> {
        self.0.split_first().ok_or(Failure::Certain)
    }
}

pub fn as_text(value: &Value) -> Result<&str, Failure> {
    value.as_str().ok_or(Failure::Certain)
}

/// For the functions that treat other letters in a way of their own, or cut through them.
pub fn as_ascii(value: &Value) -> Result<&str, Failure> {
    let text = as_text(value)?;
    if !text.is_ascii() {
        return Err(Failure::Doubtful);
    }
    Ok(text)
}

/// A parameter of the type `int`. Go would also take a literal such as `2.0`, though no variable.
pub fn as_int(value: &Value) -> Result<i64, Failure> {
    match value {
        Value::Int(number) => Ok(*number),
        Value::Float(_) | Value::Uint(_) => Err(Failure::Doubtful),
        _ => Err(Failure::Certain),
    }
}

pub fn as_count(value: &Value) -> Result<usize, Failure> {
    usize::try_from(as_int(value)?).map_err(|_| Failure::Doubtful)
}

pub fn as_items(value: &Value) -> Result<&[Value], Failure> {
    match value {
        Value::List(items) => Ok(items),
        _ => Err(Failure::Certain),
    }
}

/// A variable that is not set counts as an empty mapping.
pub fn as_members(value: &Value) -> Result<&Members, Failure> {
    match value {
        Value::Map(members) => Ok(members),
        Value::Nil => Ok(&NO_MEMBERS),
        _ => Err(Failure::Certain),
    }
}
