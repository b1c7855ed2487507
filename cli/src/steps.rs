//! From a graph to what a command changes, and in which order. Nothing here reads or prints
//! anything.

pub mod change;
pub mod discard;
pub mod hold;
pub mod protect;
pub mod release;
pub mod repair;
mod stage;

use std::collections::BTreeMap;

use crate::graph::{Key, Resource};
use change::Change;
pub use stage::Stage;

/// One change to one object.
pub struct Step<'a> {
    pub resource: &'a Resource,
    pub change: Change<'a>,
}

/// The steps of one stage may run side by side.
#[derive(Default)]
pub struct Plan<'a>(BTreeMap<Stage, BTreeMap<&'a Key, Step<'a>>>);

impl<'a> Plan<'a> {
    /// A change that the object does not need is left out.
    pub fn add(&mut self, stage: Stage, resource: &'a Resource, change: Change<'a>) {
        if change == Change::Create || change.next(resource).is_some() {
            self.0
                .entry(stage)
                .or_default()
                .insert(&resource.key, Step { resource, change });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn stages(&self) -> impl Iterator<Item = (Stage, Vec<&Step<'a>>)> {
        self.0
            .iter()
            .map(|(stage, steps)| (*stage, steps.values().collect()))
    }
}
