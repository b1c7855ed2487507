//! From a graph to what a command changes, and in which order. Nothing here reads or prints
//! anything.

pub mod change;
pub mod discard;
pub mod hold;
pub mod import;
pub mod protect;
pub mod release;
pub mod repair;
mod stage;
pub mod waves;

use std::collections::BTreeMap;

use crate::graph::{Key, Resource};
use change::Change;
pub use stage::Stage;

/// One change to one object.
pub struct Step<'a> {
    pub resource: &'a Resource,
    pub change: Change<'a>,
    /// An earlier step holds the object, so `resource` does not show what there is to do.
    pub follows_a_hold: bool,
}

impl<'a> Step<'a> {
    pub fn new(resource: &'a Resource, change: Change<'a>) -> Self {
        Step {
            resource,
            change,
            follows_a_hold: false,
        }
    }
}

/// The steps of one stage may run side by side.
#[derive(Default)]
pub struct Plan<'a>(BTreeMap<Stage, BTreeMap<&'a Key, Step<'a>>>);

impl<'a> Plan<'a> {
    /// A change that the object does not need is left out.
    pub fn add(&mut self, stage: Stage, resource: &'a Resource, change: Change<'a>) {
        if change.creates() || change.next(resource).is_some() {
            self.insert(stage, Step::new(resource, change));
        }
    }

    /// Holds an object that would otherwise start along with its Cluster, and releases it in its
    /// turn.
    pub fn hold_until(&mut self, stage: Stage, resource: &'a Resource, release: Change<'a>) {
        self.add(Stage::HoldTheRest, resource, Change::Hold);
        let step = Step {
            follows_a_hold: true,
            ..Step::new(resource, release)
        };
        self.insert(stage, step);
    }

    fn insert(&mut self, stage: Stage, step: Step<'a>) {
        self.0
            .entry(stage)
            .or_default()
            .insert(&step.resource.key, step);
    }

    pub fn steps(&self, stage: Stage) -> impl Iterator<Item = &Step<'a>> {
        self.0.get(&stage).into_iter().flat_map(BTreeMap::values)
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
