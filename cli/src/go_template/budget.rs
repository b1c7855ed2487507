//! The limits of rendering: steps, depth and size.

use std::cell::{Cell, RefCell};

use capi_guard_manifests::MAX_DEPTH;
use gotmpl::Value;
use serde_json::Value as Json;

use super::Failure;

/// What the variables and all patches of one group may take together.
const STEPS: usize = 200_000;
/// The text that counts as one step. So no text can grow past a few MiB.
const BYTES_IN_A_STEP: usize = 32;

thread_local! {
    /// gotmpl passes no state to a function, so the template that runs on this thread has its own
    /// here.
    static STEPS_LEFT: Cell<usize> = const { Cell::new(0) };
    static FAILURE: RefCell<Option<Failure>> = const { RefCell::new(None) };
}

/// The steps that are left.
pub struct Budget(Cell<usize>);

impl Default for Budget {
    fn default() -> Self {
        Budget(Cell::new(STEPS))
    }
}

impl Budget {
    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }

    pub fn pay(&self, steps: usize) -> Result<(), Failure> {
        take(&self.0, steps)
    }

    /// Pays for a copy of a value.
    pub fn pay_for(&self, value: &Json) -> Result<(), Failure> {
        match value {
            Json::String(text) => self.pay(steps_for(text.len())),
            Json::Array(items) => {
                self.pay(1)?;
                items.iter().try_for_each(|item| self.pay_for(item))
            }
            Json::Object(members) => {
                self.pay(1)?;
                for (key, member) in members {
                    self.pay(key.len() / BYTES_IN_A_STEP)?;
                    self.pay_for(member)?;
                }
                Ok(())
            }
            _ => self.pay(1),
        }
    }

    /// Runs a template on this budget. Also returns why one of its functions failed, if one did.
    pub(super) fn lend<T>(&self, run: impl FnOnce() -> T) -> (T, Option<Failure>) {
        STEPS_LEFT.set(self.0.get());
        let result = run();
        self.0.set(STEPS_LEFT.get());
        (result, FAILURE.take())
    }
}

fn take(left: &Cell<usize>, steps: usize) -> Result<(), Failure> {
    left.set(left.get().saturating_sub(steps));
    if left.get() == 0 {
        return Err(Failure::OverBudget);
    }
    Ok(())
}

pub(super) fn steps_for(bytes: usize) -> usize {
    1 + bytes / BYTES_IN_A_STEP
}

pub(super) fn note_failure(failure: Failure) {
    FAILURE.set(Some(failure));
}

/// Pays from the budget of the template that runs.
pub(super) fn pay(steps: usize) -> Result<(), Failure> {
    STEPS_LEFT.with(|left| take(left, steps))
}

/// Pays for a text before it is made.
pub(super) fn pay_for_text(pieces: usize, bytes_in_each: usize) -> Result<(), Failure> {
    pay(steps_for(pieces.saturating_mul(bytes_in_each)))
}

/// A list that holds another one twice is paid for twice, since printing it would go through both.
pub(super) fn pay_for(value: &Value) -> Result<(), Failure> {
    pay_at_depth(value, 0)
}

fn pay_at_depth(value: &Value, depth: usize) -> Result<(), Failure> {
    if depth > MAX_DEPTH {
        return Err(Failure::OverBudget);
    }
    if depth == 0 && value.is_function() {
        // It stands for a method that is not built in.
        return Err(Failure::Doubtful);
    }
    pay(steps_for(value.as_str().map_or(0, str::len)))?;
    match value {
        Value::List(items) => items
            .iter()
            .try_for_each(|item| pay_at_depth(item, depth + 1)),
        Value::Map(members) => members.iter().try_for_each(|(key, member)| {
            pay(key.len() / BYTES_IN_A_STEP)?;
            pay_at_depth(member, depth + 1)
        }),
        _ => Ok(()),
    }
}
