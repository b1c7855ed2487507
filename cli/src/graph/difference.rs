//! The first field in which two values differ.

use serde_json::Value;

/// Keys, and the indexes of lists as digits.
pub type Path = Vec<String>;

pub fn path(keys: &[&str]) -> Path {
    keys.iter().map(ToString::to_string).collect()
}

pub fn at<'v>(value: &'v Value, path: &[impl AsRef<str>]) -> &'v Value {
    path.iter().fold(value, |parent, step| match (parent, step.as_ref().parse::<usize>()) {
        (Value::Array(_), Ok(index)) => &parent[index],
        _ => &parent[step.as_ref()],
    })
}

/// Whatever is in the way and is no mapping is replaced with one.
pub fn set(value: &mut Value, keys: &[&str], new: Value) {
    *keys.iter().fold(value, |parent, key| {
        if !parent.is_object() {
            *parent = Value::Object(Default::default());
        }
        &mut parent[key]
    }) = new;
}

#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    pub path: Path,
    /// The old value and the new. `None` where they must not be shown.
    pub values: Option<[Value; 2]>,
}

impl Difference {
    pub fn of(keys: &[&str]) -> Self {
        Difference { path: path(keys), values: None }
    }

    /// `keys` lead to the two values.
    pub fn between(keys: &[&str], old: &Value, new: &Value) -> Option<Self> {
        let (mut path, mut values) = (path(keys), [old, new]);
        while let Some(step) = differing_child(values) {
            values = values.map(|value| at(value, &[&step]));
            path.push(step);
        }
        (old != new).then(|| Difference { path, values: Some(values.map(Value::clone)) })
    }

    pub fn hidden(self) -> Self {
        Difference { values: None, ..self }
    }

    pub fn field(&self) -> String {
        let step = |step: &String| match step.parse::<usize>().is_ok() || step.contains(['.', '/']) {
            true => format!("[{step}]"),
            false => format!(".{step}"),
        };
        self.path.iter().map(step).collect::<String>().trim_start_matches('.').to_owned()
    }
}

fn differing_child(values @ [old, new]: [&Value; 2]) -> Option<String> {
    if values.iter().all(|value| value.is_object() || value.is_null()) {
        let mut keys = values.into_iter().filter_map(Value::as_object).flat_map(|members| members.keys());
        return keys.find(|key| old[key] != new[key]).cloned();
    }
    let longest = old.as_array()?.len().max(new.as_array()?.len());
    (0..longest).find(|index| old[index] != new[index]).map(|index| index.to_string())
}
