//! What a forecast says.

use std::iter::Sum;

use capi_guard::text::quoted;
use serde::Serialize;
use serde_json::Value;

use crate::graph::Key;
use crate::graph::difference::{Difference, Path};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Create,
    Replace,
    Delete,
    InPlace,
    Unknown,
}

/// A field of an object that people write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub object: Key,
    pub path: Path,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Cause {
    pub difference: Difference,
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Effect {
    pub action: Action,
    pub object: Key,
    /// `None` if the number cannot be told.
    pub machines: Option<usize>,
    pub cause: Cause,
    pub reason: String,
    /// It is unknown for want of an object, which the checks report by themselves.
    pub lacks_input: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    pub check: &'static str,
    pub object: Key,
    pub text: String,
}

pub const CONTROL_PLANE: &str = "control-plane";
pub const HEALTH_CHECK_CHANGE: &str = "health-check";
pub const NOT_TRIED: &str = "not-tried";
pub const PAUSED: &str = "paused";
pub const POLICY: &str = "policy";
pub const REFUSED: &str = "refused";
pub const DENIED: &str = "denied";
pub const REACHES_NO_MACHINE: &str = "reaches-no-machine";
#[cfg(test)]
pub const NOTES: [&str; 8] =
    [CONTROL_PLANE, HEALTH_CHECK_CHANGE, NOT_TRIED, PAUSED, POLICY, REFUSED, DENIED, REACHES_NO_MACHINE];

#[derive(Debug, Clone)]
pub struct Forecast {
    /// Its name is empty for objects that name no Cluster.
    pub cluster: Key,
    pub effects: Vec<Effect>,
    pub notes: Vec<Note>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    pub create: usize,
    pub replace: usize,
    pub delete: usize,
    /// Effects, where the others count machines.
    pub unknown: usize,
}

impl Cause {
    /// A difference in the object itself.
    pub fn within(object: &Key, difference: Difference) -> Self {
        Cause { place: Place { object: object.clone(), path: difference.path.clone() }, difference }
    }

    /// Both values, if they are short and cannot be bootstrap data or a credential.
    pub fn shown_values(&self) -> Option<[String; 2]> {
        const PRIVATE: [&str; 14] = [
            "data",
            "secret",
            "password",
            "token",
            "key",
            "credential",
            "cloudinit",
            "cloudconfig",
            "ignition",
            "script",
            "command",
            "content",
            "value",
            "auth",
        ];
        let is_private = |step: &String| PRIVATE.iter().any(|word| step.to_lowercase().contains(word));
        let Difference { path, values } = &self.difference;
        let shown = |value: &Value| match value {
            Value::Null => Some("unset".to_owned()),
            Value::String(text) if text.len() <= 100 && !text.contains(char::is_whitespace) => Some(quoted(text)),
            Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
            _ => None,
        };
        let [old, new] = values.as_ref().filter(|_| !path.iter().any(is_private))?;
        Some([shown(old)?, shown(new)?])
    }
}

impl Effect {
    pub fn new(action: Action, object: &Key, machines: Option<usize>, cause: Cause, reason: impl Into<String>) -> Self {
        Effect { action, object: object.clone(), machines, cause, reason: reason.into(), lacks_input: false }
    }

    pub fn unknown(object: &Key, cause: Cause, reason: impl Into<String>) -> Self {
        Effect::new(Action::Unknown, object, None, cause, reason)
    }

    /// An effect on a number of machines that nobody can tell would otherwise be in no total.
    pub fn is_uncertain(&self) -> bool {
        self.action != Action::InPlace && self.machines.is_none()
    }
}

impl Forecast {
    pub fn note(&mut self, check: &'static str, object: &Key, text: impl Into<String>) {
        self.notes.push(Note { check, object: object.clone(), text: text.into() });
    }

    pub(super) fn finished(mut self) -> Self {
        let touches = |effect: &&Effect| effect.object.kind().is_control_plane() && effect.action != Action::InPlace;
        if let Some(object) = self.effects.iter().find(touches).map(|effect| effect.object.clone()) {
            self.note(CONTROL_PLANE, &object, "this touches the control plane; back up the cluster's etcd first");
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.effects.is_empty() && self.notes.is_empty()
    }

    pub fn totals(&self) -> Totals {
        let machines = |action| {
            let of_action = self.effects.iter().filter(|effect| effect.action == action);
            of_action.filter_map(|effect| effect.machines).fold(0, usize::saturating_add)
        };
        let [create, replace, delete] = [Action::Create, Action::Replace, Action::Delete].map(machines);
        Totals { create, replace, delete, unknown: self.effects.iter().filter(|effect| effect.is_uncertain()).count() }
    }
}

impl Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Totals::default(), |sum, more| Totals {
            create: sum.create.saturating_add(more.create),
            replace: sum.replace.saturating_add(more.replace),
            delete: sum.delete.saturating_add(more.delete),
            unknown: sum.unknown + more.unknown,
        })
    }
}
