//! The fields in which two values differ.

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

    /// The innermost fields that differ within two values, to which `keys` lead.
    pub fn between(keys: &[&str], values: BeforeAfter<&Value>) -> Vec<Self> {
        let mut differences = Vec::new();
        collect(&mut path(keys), values, &mut differences);
        differences
    }

    /// Whether the field is the one to which `keys` lead, or lies within it.
    pub fn is_within(&self, keys: &[&str]) -> bool {
        self.path.len() >= keys.len() && self.path.iter().zip(keys).all(|(step, key)| step == key)
    }

    /// Whether the field has a value on both sides. One that is unset may have a default.
    pub fn has_both_values(&self) -> bool {
        let is_set = |value: &Value| !value.is_null() && value != "";
        let values = self.values.as_ref();
        values.is_some_and(|values| values.both().all(is_set))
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

fn collect(path: &mut Path, values: BeforeAfter<&Value>, differences: &mut Vec<Difference>) {
    if !values.differs() {
        return;
    }
    let found_before = differences.len();
    for step in children(values) {
        let inner = values.map(|value| at(value, &[&step]));
        path.push(step);
        collect(path, inner, differences);
        path.pop();
    }
    // Two mappings can differ in nothing but a key that is `null`.
    let are_mappings = values.both().all(|value| value.is_object());
    if differences.len() == found_before && !are_mappings {
        differences.push(Difference {
            path: path.clone(),
            values: Some(values.map(Value::clone)),
        });
    }
}

/// The keys or indexes of both values. A list that comes or goes is one difference.
fn children(values: BeforeAfter<&Value>) -> Vec<String> {
    match (values.before, values.after) {
        (Value::Array(old), Value::Array(new)) => {
            let indexes = 0..old.len().max(new.len());
            indexes.map(|index| index.to_string()).collect()
        }
        (Value::Object(old), Value::Object(new)) => {
            let added = new.keys().filter(|key| !old.contains_key(*key));
            old.keys().chain(added).cloned().collect()
        }
        (Value::Object(members), Value::Null) | (Value::Null, Value::Object(members)) => {
            members.keys().cloned().collect()
        }
        _ => Vec::new(),
    }
}
