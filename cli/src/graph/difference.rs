//! The first field in which two values differ.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::kubernetes::{FieldPath, Step};
use serde_json::{Map, Value};

/// The way to a field: keys, and the indexes of lists as digits.
pub type Path = Vec<String>;

pub fn path(keys: &[&str]) -> Path {
    keys.iter().map(ToString::to_string).collect()
}

pub fn path_of_field(field: &FieldPath) -> Path {
    let as_text = |step: &Step| match step {
        Step::Key(key) => (*key).to_owned(),
        Step::Index(index) => index.to_string(),
    };
    field.steps().iter().map(as_text).collect()
}

/// The value at a path, or `null`.
pub fn at<'v>(value: &'v Value, path: &[impl AsRef<str>]) -> &'v Value {
    path.iter().fold(value, |parent, step| {
        match (parent, step.as_ref().parse::<usize>()) {
            (Value::Array(_), Ok(index)) => &parent[index],
            _ => &parent[step.as_ref()],
        }
    })
}

/// Sets a field. Whatever is in the way and is no mapping is replaced with one.
pub fn set(value: &mut Value, keys: &[&str], new: Value) {
    let mut field = value;
    for key in keys {
        if !field.is_object() {
            *field = Value::Object(Map::new());
        }
        field = &mut field[key];
    }
    *field = new;
}

/// A field that a change touches.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    /// Empty for a whole object.
    pub path: Path,
    /// `None` where only the field is known. The values may be secret, so see `secrecy` before
    /// showing one.
    pub values: Option<BeforeAfter<Value>>,
}

impl Difference {
    pub fn at(keys: &[&str]) -> Self {
        Difference {
            path: path(keys),
            values: None,
        }
    }

    pub fn in_whole_object() -> Self {
        Difference::at(&[])
    }

    pub fn with_values(keys: &[&str], values: BeforeAfter<Value>) -> Self {
        Difference {
            path: path(keys),
            values: Some(values),
        }
    }

    /// The innermost first field that differs within two values, to which `keys` lead.
    pub fn between(keys: &[&str], mut values: BeforeAfter<&Value>) -> Option<Self> {
        if !values.differs() {
            return None;
        }
        let mut path = path(keys);
        while let Some(step) = differing_child(values) {
            values = values.map(|value| at(value, &[&step]));
            path.push(step);
        }
        Some(Difference {
            path,
            values: Some(values.map(Value::clone)),
        })
    }

    /// The path as people write it, such as `spec.files[0].path`.
    pub fn field(&self) -> String {
        let mut field = String::new();
        for step in &self.path {
            if step.parse::<usize>().is_ok() || step.contains(['.', '/']) {
                field += &format!("[{step}]");
            } else if field.is_empty() {
                field += step;
            } else {
                field += &format!(".{step}");
            }
        }
        field
    }
}

fn differing_child(values: BeforeAfter<&Value>) -> Option<String> {
    let BeforeAfter { before, after } = values;
    if values
        .both()
        .all(|value| value.is_object() || value.is_null())
    {
        let mut keys = values
            .both()
            .filter_map(|value| value.as_object())
            .flat_map(Map::keys);
        return keys.find(|key| before[key] != after[key]).cloned();
    }
    let longest = before.as_array()?.len().max(after.as_array()?.len());
    (0..longest)
        .find(|index| before[index] != after[index])
        .map(|index| index.to_string())
}
