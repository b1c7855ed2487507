//! The functions of Sprig that classes commonly use. Each fails on arguments for which its answer
//! could differ from Sprig's.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gotmpl::{FuncMap, TemplateError, Value};
use semver::Version;
use serde_json::Value as Json;

/// A template function. It returns `None` for arguments that it cannot answer as Sprig would.
type Function = fn(&[Value]) -> Option<Value>;

/// Text that a template doubles in a loop must not fill the memory.
const MAX_TEXT: usize = 4 << 20;

const FUNCTIONS: &[(&str, Function)] = &[
    ("upper", |given| {
        texts(given).map(|[text]| string(text.to_uppercase()))
    }),
    ("lower", |given| {
        texts(given).map(|[text]| string(text.to_lowercase()))
    }),
    ("trim", |given| {
        texts(given).map(|[text]| string(text.trim()))
    }),
    ("trimAll", |given| {
        let [set, text] = texts(given)?;
        Some(string(text.trim_matches(|found| set.contains(found))))
    }),
    ("trimPrefix", |given| {
        let [start, text] = texts(given)?;
        Some(string(text.strip_prefix(start).unwrap_or(text)))
    }),
    ("trimSuffix", |given| {
        let [end, text] = texts(given)?;
        Some(string(text.strip_suffix(end).unwrap_or(text)))
    }),
    ("hasPrefix", |given| {
        texts(given).map(|[start, text]| Value::Bool(text.starts_with(start)))
    }),
    ("hasSuffix", |given| {
        texts(given).map(|[end, text]| Value::Bool(text.ends_with(end)))
    }),
    ("contains", |given| {
        texts(given).map(|[part, text]| Value::Bool(text.contains(part)))
    }),
    ("replace", |given| {
        let [old, new, text] = texts(given)?;
        if new.len() * text.len() >= MAX_TEXT * 16 {
            return None;
        }
        Some(string(text.replace(old, new)))
    }),
    ("splitList", |given| {
        let [separator, text] = texts(given)?;
        if separator.is_empty() {
            return None;
        }
        Some(list(text.split(separator).map(string)))
    }),
    ("b64enc", |given| {
        texts(given).map(|[text]| string(BASE64_STANDARD.encode(text)))
    }),
    ("b64dec", |given| {
        let [text] = texts(given)?;
        let bytes = BASE64_STANDARD.decode(text).ok()?;
        String::from_utf8(bytes).ok().map(string)
    }),
    ("trunc", |given| {
        let [Value::Int(length), Value::String(text)] = given else {
            return None;
        };
        let length = usize::try_from(*length).ok()?;
        text.get(..text.len().min(length)).map(string)
    }),
    ("indent", |given| indented(given).map(string)),
    ("nindent", |given| {
        indented(given).map(|text| string(format!("\n{text}")))
    }),
    ("quote", |given| each_quoted(given, double_quoted)),
    ("squote", |given| {
        each_quoted(given, |text| Some(format!("'{text}'")))
    }),
    ("toString", |given| scalar(one(given)?).map(string)),
    ("join", |given| {
        let [Value::String(separator), Value::List(items)] = given else {
            return None;
        };
        let items: Vec<String> = items.iter().map(scalar).collect::<Option<_>>()?;
        Some(string(items.join(separator)))
    }),
    ("toJson", |given| {
        let json = to_json(one(given)?)?.to_string();
        // Go escapes these three for HTML.
        Some(string(
            json.replace('<', "\\u003c")
                .replace('>', "\\u003e")
                .replace('&', "\\u0026"),
        ))
    }),
    ("default", |given| {
        let [fallback, value] = given else {
            return None;
        };
        let chosen = if value.is_truthy() { value } else { fallback };
        Some(chosen.clone())
    }),
    ("empty", |given| Some(Value::Bool(!one(given)?.is_truthy()))),
    ("coalesce", |given| {
        let first = given.iter().find(|value| value.is_truthy());
        Some(first.cloned().unwrap_or(Value::Nil))
    }),
    ("ternary", |given| {
        let [yes, no, Value::Bool(test)] = given else {
            return None;
        };
        let chosen = if *test { yes } else { no };
        Some(chosen.clone())
    }),
    ("list", |given| Some(list(given.iter().cloned()))),
    ("first", |given| {
        let [Value::List(items)] = given else {
            return None;
        };
        items.first().cloned()
    }),
    ("last", |given| {
        let [Value::List(items)] = given else {
            return None;
        };
        items.last().cloned()
    }),
    ("has", |given| {
        let [Value::String(wanted), Value::List(items)] = given else {
            return None;
        };
        Some(Value::Bool(
            items.iter().any(|item| item.as_str() == Some(wanted)),
        ))
    }),
    ("hasKey", |given| {
        let [Value::Map(members), Value::String(key)] = given else {
            return None;
        };
        Some(Value::Bool(members.contains_key(&**key)))
    }),
    ("int", |given| integer(one(given)?).map(Value::Int)),
    ("int64", |given| integer(one(given)?).map(Value::Int)),
    ("add", |given| {
        let mut sum: i64 = 0;
        for value in given {
            sum = sum.checked_add(integer(value)?)?;
        }
        Some(Value::Int(sum))
    }),
    ("mul", |given| {
        let mut product: i64 = 1;
        for value in given {
            product = product.checked_mul(integer(value)?)?;
        }
        Some(Value::Int(product))
    }),
    ("sub", |given| {
        let [one, other] = given else { return None };
        integer(one)?.checked_sub(integer(other)?).map(Value::Int)
    }),
    ("div", |given| {
        let [one, other] = given else { return None };
        integer(one)?.checked_div(integer(other)?).map(Value::Int)
    }),
    ("semverCompare", |given| {
        let [range, text] = texts(given)?;
        is_within(range, &version(text)?).map(Value::Bool)
    }),
];

pub fn functions() -> FuncMap {
    let checked = |&(name, function): &(&str, Function)| {
        let fails = || TemplateError::Exec(String::new());
        let is_small = |value: &Value| value.len().is_none_or(|length| length <= MAX_TEXT);
        let function: gotmpl::ValueFunc =
            Arc::new(move |given| function(given).filter(is_small).ok_or_else(fails));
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
        Json::Object(members) => Value::Map(Arc::new(
            members
                .iter()
                .map(|(key, value)| (key.as_str().into(), from_json(value)))
                .collect(),
        )),
    }
}

fn to_json(value: &Value) -> Option<Json> {
    Some(match value {
        Value::Nil => Json::Null,
        Value::Bool(boolean) => (*boolean).into(),
        Value::Float(number) if number.fract() != 0.0 => (*number).into(),
        Value::String(text) => (**text).into(),
        Value::List(items) => items.iter().map(to_json).collect::<Option<_>>()?,
        Value::Map(members) => members
            .iter()
            .map(|(key, value)| Some((key.to_string(), to_json(value)?)))
            .collect::<Option<_>>()?,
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
    let [only] = given else { return None };
    Some(only)
}

/// Go and JSON escape only plain ASCII text alike.
fn double_quoted(text: &str) -> Option<String> {
    let is_plain = text
        .chars()
        .all(|found| matches!(found, ' '..='~' | '\n' | '\t'));
    if is_plain {
        Some(Json::from(text).to_string())
    } else {
        None
    }
}

fn texts<const N: usize>(given: &[Value]) -> Option<[&str; N]> {
    given
        .iter()
        .map(Value::as_str)
        .collect::<Option<Vec<_>>>()?
        .try_into()
        .ok()
}

fn scalar(value: &Value) -> Option<String> {
    // Go writes other floats with an exponent.
    let is_plain = matches!(
        value,
        Value::Float(number) if *number == 0.0 || (1e-4..1e6).contains(&number.abs()),
    );
    (is_plain || matches!(value, Value::String(_) | Value::Bool(_) | Value::Int(_)))
        .then(|| value.to_string())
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
    let [Value::Int(width @ 0..=100), Value::String(text)] = given else {
        return None;
    };
    let padding = " ".repeat(*width as usize);
    Some(format!(
        "{padding}{}",
        text.replace('\n', &format!("\n{padding}"))
    ))
}

fn each_quoted(given: &[Value], quote: fn(&str) -> Option<String>) -> Option<Value> {
    let quoted = given
        .iter()
        .filter(|value| !matches!(value, Value::Nil))
        .map(|value| quote(&scalar(value)?));
    Some(string(quoted.collect::<Option<Vec<_>>>()?.join(" ")))
}

fn version(text: &str) -> Option<Version> {
    Version::parse(text.trim_start_matches('v')).ok()
}

/// Only comparisons, joined by `,` or `||`. A short version such as `1.30` is a lower bound, which
/// suits `>=` and `<`.
fn is_within(range: &str, found: &Version) -> Option<bool> {
    let holds = |comparison: &str| {
        let (operator, bound) = comparison.trim().split_at(
            comparison
                .trim()
                .find(|found: char| found == 'v' || found.is_ascii_digit())?,
        );
        let (numbers, pre) = bound.split_at(bound.find('-').unwrap_or(bound.len()));
        if !found.pre.is_empty() {
            return None;
        }
        let bound = match version(bound) {
            Some(whole) => whole,
            None if matches!(operator.trim(), ">=" | "<") => version(&format!("{numbers}.0{pre}"))?,
            None => return None,
        };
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
    let all_hold = |comparisons: &str| {
        comparisons
            .split(',')
            .try_fold(true, |all, one| Some(holds(one)? && all))
    };
    range.split("||").try_fold(false, |any, comparisons| {
        Some(all_hold(comparisons)? || any)
    })
}
