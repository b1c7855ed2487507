//! The functions of Sprig that classes commonly use. Each fails on arguments for which its answer could differ from Sprig's.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gotmpl::{FuncMap, TemplateError, Value};
use semver::Version;
use serde_json::Value as Json;

type Function = fn(&[Value]) -> Option<Value>;

/// Text that a template doubles in a loop must not fill the memory.
const MAX_TEXT: usize = 4 << 20;

#[rustfmt::skip]
const FUNCTIONS: &[(&str, Function)] = &[
    ("upper", |given| texts(given).map(|[text]| string(text.to_uppercase()))),
    ("lower", |given| texts(given).map(|[text]| string(text.to_lowercase()))),
    ("trim", |given| texts(given).map(|[text]| string(text.trim()))),
    ("trimAll", |given| texts(given).map(|[set, text]| string(text.trim_matches(|found| set.contains(found))))),
    ("trimPrefix", |given| texts(given).map(|[start, text]| string(text.strip_prefix(start).unwrap_or(text)))),
    ("trimSuffix", |given| texts(given).map(|[end, text]| string(text.strip_suffix(end).unwrap_or(text)))),
    ("hasPrefix", |given| texts(given).map(|[start, text]| Value::Bool(text.starts_with(start)))),
    ("hasSuffix", |given| texts(given).map(|[end, text]| Value::Bool(text.ends_with(end)))),
    ("contains", |given| texts(given).map(|[part, text]| Value::Bool(text.contains(part)))),
    ("replace", |given| texts(given).filter(|[_, new, text]| new.len() * text.len() < MAX_TEXT * 16).map(|[old, new, text]| string(text.replace(old, new)))),
    ("splitList", |given| texts(given).filter(|[separator, _]| !separator.is_empty()).map(|[separator, text]| list(text.split(separator).map(string)))),
    ("b64enc", |given| texts(given).map(|[text]| string(BASE64_STANDARD.encode(text)))),
    ("b64dec", |given| String::from_utf8(BASE64_STANDARD.decode(texts::<1>(given)?[0]).ok()?).ok().map(string)),
    ("trunc", |given| { let [Value::Int(length), Value::String(text)] = given else { return None }; text.get(..text.len().min(usize::try_from(*length).ok()?)).map(string) }),
    ("indent", |given| indented(given).map(string)),
    ("nindent", |given| indented(given).map(|text| string(format!("\n{text}")))),
    ("quote", |given| each_quoted(given, |text| text.chars().all(|found| matches!(found, ' '..='~' | '\n' | '\t')).then(|| Json::from(text).to_string()))),
    ("squote", |given| each_quoted(given, |text| Some(format!("'{text}'")))),
    ("toString", |given| scalar(one(given)?).map(string)),
    ("join", |given| { let [Value::String(separator), Value::List(items)] = given else { return None }; Some(string(items.iter().map(scalar).collect::<Option<Vec<_>>>()?.join(separator))) }),
    ("toJson", |given| Some(string(to_json(one(given)?)?.to_string().replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026")))),
    ("default", |given| { let [fallback, value] = given else { return None }; Some(if value.is_truthy() { value } else { fallback }.clone()) }),
    ("empty", |given| Some(Value::Bool(!one(given)?.is_truthy()))),
    ("coalesce", |given| Some(given.iter().find(|value| value.is_truthy()).cloned().unwrap_or(Value::Nil))),
    ("ternary", |given| { let [yes, no, Value::Bool(test)] = given else { return None }; Some(if *test { yes } else { no }.clone()) }),
    ("list", |given| Some(list(given.iter().cloned()))),
    ("first", |given| { let [Value::List(items)] = given else { return None }; items.first().cloned() }),
    ("last", |given| { let [Value::List(items)] = given else { return None }; items.last().cloned() }),
    ("has", |given| { let [Value::String(wanted), Value::List(items)] = given else { return None }; Some(Value::Bool(items.iter().any(|item| item.as_str() == Some(wanted)))) }),
    ("hasKey", |given| { let [Value::Map(members), Value::String(key)] = given else { return None }; Some(Value::Bool(members.contains_key(&**key))) }),
    ("int", |given| integer(one(given)?).map(Value::Int)),
    ("int64", |given| integer(one(given)?).map(Value::Int)),
    ("add", |given| given.iter().try_fold(0_i64, |sum, value| sum.checked_add(integer(value)?)).map(Value::Int)),
    ("mul", |given| given.iter().try_fold(1_i64, |product, value| product.checked_mul(integer(value)?)).map(Value::Int)),
    ("sub", |given| { let [one, other] = given else { return None }; integer(one)?.checked_sub(integer(other)?).map(Value::Int) }),
    ("div", |given| { let [one, other] = given else { return None }; integer(one)?.checked_div(integer(other)?).map(Value::Int) }),
    ("semverCompare", |given| texts(given).and_then(|[range, text]| is_within(range, &version(text)?)).map(Value::Bool)),
];

pub fn functions() -> FuncMap {
    let checked = |&(name, function): &(&str, Function)| {
        let fails = || TemplateError::Exec(String::new());
        let is_small = |value: &Value| value.len().is_none_or(|length| length <= MAX_TEXT);
        let function: gotmpl::ValueFunc = Arc::new(move |given| function(given).filter(is_small).ok_or_else(fails));
        (name.to_owned(), function)
    };
    FUNCTIONS.iter().map(checked).collect()
}

/// Go reads every JSON number as a float.
pub fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(boolean) => Value::Bool(*boolean),
        Json::Number(number) => number.as_f64().map_or(Value::Nil, Value::Float),
        Json::String(text) => string(text),
        Json::Array(items) => list(items.iter().map(from_json)),
        Json::Object(members) => {
            Value::Map(Arc::new(members.iter().map(|(key, value)| (key.as_str().into(), from_json(value))).collect()))
        }
    }
}

fn to_json(value: &Value) -> Option<Json> {
    Some(match value {
        Value::Nil => Json::Null,
        Value::Bool(boolean) => (*boolean).into(),
        Value::Float(number) if number.fract() != 0.0 => (*number).into(),
        Value::String(text) => (**text).into(),
        Value::List(items) => items.iter().map(to_json).collect::<Option<_>>()?,
        Value::Map(members) => {
            members.iter().map(|(key, value)| Some((key.to_string(), to_json(value)?))).collect::<Option<_>>()?
        }
        number => integer(number)?.into(),
    })
}

fn string(text: impl AsRef<str>) -> Value {
    Value::String(text.as_ref().into())
}

fn list(items: impl Iterator<Item = Value>) -> Value {
    Value::List(items.collect())
}

fn one(given: &[Value]) -> Option<&Value> {
    given.first().filter(|_| given.len() == 1)
}

fn texts<const N: usize>(given: &[Value]) -> Option<[&str; N]> {
    given.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn scalar(value: &Value) -> Option<String> {
    // Go writes other floats with an exponent.
    let is_plain = matches!(value, Value::Float(number) if *number == 0.0 || (1e-4..1e6).contains(&number.abs()));
    (is_plain || matches!(value, Value::String(_) | Value::Bool(_) | Value::Int(_))).then(|| value.to_string())
}

fn integer(value: &Value) -> Option<i64> {
    match value {
        Value::Int(number) => Some(*number),
        Value::Float(number) if number.abs() < 1e15 => Some(*number as i64),
        // Go would read a leading zero as octal.
        Value::String(text) if !text.starts_with('0') => text.parse().ok(),
        _ => None,
    }
}

fn indented(given: &[Value]) -> Option<String> {
    let [Value::Int(width @ 0..=100), Value::String(text)] = given else { return None };
    let padding = " ".repeat(*width as usize);
    Some(format!("{padding}{}", text.replace('\n', &format!("\n{padding}"))))
}

fn each_quoted(given: &[Value], quote: fn(&str) -> Option<String>) -> Option<Value> {
    let quoted = given.iter().filter(|value| !matches!(value, Value::Nil)).map(|value| quote(&scalar(value)?));
    Some(string(quoted.collect::<Option<Vec<_>>>()?.join(" ")))
}

fn version(text: &str) -> Option<Version> {
    Version::parse(text.trim_start_matches('v')).ok()
}

/// Only comparisons, joined by `,` or `||`. A short version such as `1.30` is a lower bound, which suits `>=` and `<`.
fn is_within(range: &str, found: &Version) -> Option<bool> {
    let holds = |comparison: &str| {
        let (operator, bound) =
            comparison.trim().split_at(comparison.trim().find(|found: char| found == 'v' || found.is_ascii_digit())?);
        let (numbers, pre) = bound.split_at(bound.find('-').unwrap_or(bound.len()));
        let padded = || version(&format!("{numbers}.0{pre}")).filter(|_| matches!(operator.trim(), ">=" | "<"));
        let bound = version(bound).or_else(padded).filter(|_| found.pre.is_empty())?;
        let order = found.cmp_precedence(&bound);
        Some(match operator.trim() {
            ">=" => order.is_ge(),
            ">" => order.is_gt(),
            "<=" => order.is_le(),
            "<" => order.is_lt(),
            "=" | "" => order.is_eq(),
            "!=" => order.is_ne(),
            _ => return None,
        })
    };
    let all_hold = |comparisons: &str| comparisons.split(',').try_fold(true, |all, one| Some(holds(one)? && all));
    range.split("||").try_fold(false, |any, comparisons| Some(all_hold(comparisons)? || any))
}
