//! What a forecast says.

use std::iter::Sum;

use capi_guard::internal::BeforeAfter;
use serde::Serialize;
use serde_json::Value;

use super::reason::Reason;
use crate::graph::Key;
use crate::graph::difference::{Difference, Path};
use crate::secrecy;

pub const CHAINED_UPGRADE: &str = "chained-upgrade";
pub const CHANGES_HANDS: &str = "changes-hands";
pub const CLASS_PATCH: &str = "class-patch";
pub const CONTROL_PLANE: &str = "control-plane";
pub const HEALTH_CHECK_CHANGE: &str = "health-check";
pub const NOT_PRUNED: &str = "not-pruned";
pub const NOT_TRIED: &str = "not-tried";
pub const PAUSED: &str = "paused";
pub const POLICY: &str = "policy";
pub const PREFLIGHT: &str = "preflight";
pub const REFUSED: &str = "refused";
pub const DENIED: &str = "denied";
pub const REACHES_NO_MACHINE: &str = "reaches-no-machine";

#[cfg(test)]
pub const NOTES: &[&str] = &[
    CHAINED_UPGRADE,
    CHANGES_HANDS,
    CLASS_PATCH,
    CONTROL_PLANE,
    HEALTH_CHECK_CHANGE,
    NOT_PRUNED,
    NOT_TRIED,
    PAUSED,
    POLICY,
    PREFLIGHT,
    REFUSED,
    DENIED,
    REACHES_NO_MACHINE,
];

/// All that would happen to one cluster's machines.
#[derive(Debug, Clone)]
pub struct Forecast {
    /// Its name is empty for objects that name no Cluster.
    pub cluster: Key,
    pub effects: Vec<Effect>,
    pub notes: Vec<Note>,
    /// The groups that would replace Machines that exist. The effects have only the net result.
    pub rollouts: Vec<ForecastRollout>,
}

/// One thing that would happen to the machines of one object.
#[derive(Debug, Clone, PartialEq)]
pub struct Effect {
    pub action: Action,
    pub object: Key,
    /// `None` if the number cannot be told.
    pub machines: Option<usize>,
    pub cause: Cause,
    /// The other differences that would have the same effect.
    pub other_causes: Vec<Cause>,
    pub reason: Reason,
}

/// What is done to machines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Create,
    Replace,
    Delete,
    InPlace,
    Unknown,
}

/// The difference behind an effect, and the edit that made it.
#[derive(Debug, Clone, PartialEq)]
pub struct Cause {
    pub difference: Difference,
    /// The object that has the field: the effect's own, or a template that a topology clones for
    /// it.
    pub holder: Holder,
    pub place: Place,
}

/// The object that has the field which differs.
#[derive(Debug, Clone, PartialEq)]
pub enum Holder {
    Itself(Key),
    /// A template, a class or a Cluster from which the effect's object is made.
    Other(Key),
}

/// A field of an object that people write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub object: Key,
    pub path: Path,
}

/// Something that a reviewer should know, and that is no effect on a machine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    /// The ID under which the manual explains it.
    pub check: &'static str,
    pub object: Key,
    pub text: String,
}

/// A rollout that would start or go on.
#[derive(Debug, Clone)]
pub struct ForecastRollout {
    pub group: Key,
    /// How many Machines are outdated.
    pub machines: usize,
    pub cause: Cause,
}

/// The sums of some effects.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    pub create: usize,
    pub replace: usize,
    pub delete: usize,
    /// This counts effects, where the others count machines.
    pub unknown: usize,
}

impl Cause {
    /// A difference that is written in the object itself.
    pub fn within(object: &Key, difference: Difference) -> Self {
        let place = Place {
            object: object.clone(),
            path: difference.path.clone(),
        };
        Cause {
            difference,
            holder: Holder::Itself(object.clone()),
            place,
        }
    }

    /// A difference that is written in another object than the effect's own.
    pub fn in_another(holder: &Key, difference: Difference) -> Self {
        Cause {
            holder: Holder::Other(holder.clone()),
            ..Cause::within(holder, difference)
        }
    }

    /// An object that comes or goes.
    pub fn whole_object(object: &Key) -> Self {
        Cause::within(object, Difference::in_whole_object())
    }

    /// The field's name, after the kind of its holder if that is another object. It is empty for a whole
    /// object.
    pub fn field(&self) -> String {
        match &self.holder {
            Holder::Itself(_) => self.difference.field(),
            Holder::Other(holder) => format!("{}.{}", holder.kind, self.difference.field()),
        }
    }

    /// Both values, if anyone may read them.
    pub fn public_values(&self) -> Option<&BeforeAfter<Value>> {
        let (Holder::Itself(holder) | Holder::Other(holder)) = &self.holder;
        let field = secrecy::Field {
            kind: holder.kind(),
            path: &self.difference.path,
        };
        self.difference
            .values
            .as_ref()
            .filter(|values| values.both().all(|value| field.may_publish(value)))
    }
}

/// The fields of some causes, for a sentence.
pub fn fields(causes: &[Cause]) -> String {
    let fields: Vec<String> = causes.iter().map(Cause::field).collect();
    fields.join(", ")
}

impl Effect {
    pub fn new(
        action: Action,
        object: &Key,
        machines: Option<usize>,
        cause: Cause,
        reason: Reason,
    ) -> Self {
        Effect {
            action,
            object: object.clone(),
            machines,
            cause,
            other_causes: Vec::new(),
            reason,
        }
    }

    pub fn causes(&self) -> impl Iterator<Item = &Cause> {
        [&self.cause].into_iter().chain(&self.other_causes)
    }

    pub fn unknown(object: &Key, cause: Cause, reason: Reason) -> Self {
        Effect::new(Action::Unknown, object, None, cause, reason)
    }

    /// Whether it counts as unknown. An effect on a number of machines that nobody can tell would
    /// otherwise be in no total.
    pub fn is_uncertain(&self) -> bool {
        self.action != Action::InPlace && self.machines.is_none()
    }
}

impl Note {
    pub fn is_a_refusal(&self) -> bool {
        self.check == REFUSED || self.check == DENIED
    }
}

impl Forecast {
    pub fn new(cluster: Key) -> Self {
        Forecast {
            cluster,
            effects: Vec::new(),
            notes: Vec::new(),
            rollouts: Vec::new(),
        }
    }

    pub fn add_unknown(&mut self, object: &Key, cause: Cause, reason: Reason) {
        self.add_all(Action::Unknown, object, None, vec![cause], reason);
    }

    /// Adds one effect for all these causes, if there are any. An object has each effect once.
    pub fn add_all(
        &mut self,
        action: Action,
        object: &Key,
        machines: Option<usize>,
        causes: Vec<Cause>,
        reason: Reason,
    ) {
        let is_the_same = |effect: &&mut Effect| {
            effect.action == action && effect.object == *object && effect.reason == reason
        };
        if let Some(earlier) = self.effects.iter_mut().find(is_the_same) {
            let first = earlier.cause.field();
            let others = causes.into_iter().filter(|cause| cause.field() != first);
            earlier.other_causes.extend(others);
            return;
        }
        let mut causes = causes.into_iter();
        if let Some(first) = causes.next() {
            self.effects.push(Effect {
                other_causes: causes.collect(),
                ..Effect::new(action, object, machines, first, reason)
            });
        }
    }

    /// `ending` follows the words "no existing machine".
    pub fn note_no_machine(&mut self, object: &Key, causes: &[Cause], ending: &str) {
        let verb = match causes {
            [] => return,
            [_] => "reaches",
            _ => "reach",
        };
        let text = format!("{} {verb} no existing machine{ending}", fields(causes));
        self.note(REACHES_NO_MACHINE, object, text);
    }

    pub fn note(&mut self, check: &'static str, object: &Key, text: impl Into<String>) {
        self.notes.push(Note {
            check,
            object: object.clone(),
            text: text.into(),
        });
    }

    pub fn has_effect(&self, action: Action, object: &Key) -> bool {
        self.effects
            .iter()
            .any(|effect| effect.action == action && effect.object == *object)
    }

    pub(super) fn note_a_touched_control_plane(&mut self) {
        let touches_it = |effect: &&Effect| {
            effect.object.kind().is_control_plane() && effect.action != Action::InPlace
        };
        if let Some(effect) = self.effects.iter().find(touches_it) {
            let control_plane = effect.object.clone();
            self.note(
                CONTROL_PLANE,
                &control_plane,
                "this touches the control plane; back up the cluster's etcd first",
            );
        }
    }

    pub fn is_empty(&self) -> bool {
        self.effects.is_empty() && self.notes.is_empty()
    }

    pub fn totals(&self) -> Totals {
        let machines = |action: Action| {
            let of_action = self.effects.iter().filter(|effect| effect.action == action);
            of_action
                .filter_map(|effect| effect.machines)
                .fold(0, usize::saturating_add)
        };
        Totals {
            create: machines(Action::Create),
            replace: machines(Action::Replace),
            delete: machines(Action::Delete),
            unknown: self
                .effects
                .iter()
                .filter(|effect| effect.is_uncertain())
                .count(),
        }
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
