//! How a group's Machines compare with a spec. This is the one model of a rollout.
//!
//! Controllers compare a group's spec with its sets and Machines, so a rollout that is under way
//! looks the same as one that would start.

use std::cmp::Reverse;

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::kinds::MACHINE_DEPLOYMENT;
use k8s_openapi::jiff::Timestamp;

use super::difference::Difference;
use super::group::{Group, Set};
use super::outdating::{self, Outdating};
use super::{Graph, Resource};

/// What a group's controller would keep and replace.
#[derive(Default)]
pub struct Rollout<'a> {
    /// How many of its Machines could stay.
    pub current: usize,
    /// How many are outdated, with those that an old set has yet to make.
    pub outdated: usize,
    /// Why the first of those is outdated. `None` if there is nothing to replace.
    pub cause: Option<Outdating>,
    /// A deployment's set that grows, if it has been made.
    pub new_set: Option<&'a Resource>,
    /// Its other sets that have or want Machines.
    pub old_sets: Vec<&'a Resource>,
}

impl<'a> Rollout<'a> {
    /// `wanted` is the group as it is stored, or as a change would leave it.
    pub fn towards(graph: &Graph, group: &Group<'a>, wanted: &Resource, now: Timestamp) -> Self {
        if group.resource.is(MACHINE_DEPLOYMENT) {
            return Rollout::for_deployment(group, wanted, now);
        }
        let objects = BeforeAfter::new(group.resource, wanted);
        let mut rollout = Rollout::default();
        for machine in &group.machines {
            let cause = if group.is_control_plane() {
                outdating::why_control_plane_machine_is_outdated(graph, objects, machine, now)
            } else {
                outdating::between_templates(objects)
            };
            match cause {
                Some(cause) => rollout.add_outdated(1, cause),
                None if machine.is_being_deleted() => {}
                None => rollout.current += 1,
            }
        }
        rollout
    }

    fn for_deployment(group: &Group<'a>, wanted: &Resource, now: Timestamp) -> Self {
        // Of the sets that match, the largest is kept, and then the oldest.
        let mut sets: Vec<&Set<'a>> = group.sets.iter().collect();
        sets.sort_by_key(|set| {
            (
                Reverse(set.resource.replicas()),
                set.resource.metadata().creation_timestamp.clone(),
            )
        });

        let mut rollout = Rollout::default();
        for set in sets {
            let cause = outdating::why_set_is_outdated(wanted, set.resource, now);
            if cause.is_none() && rollout.new_set.is_none() {
                rollout.new_set = Some(set.resource);
                rollout.current = set
                    .machines
                    .iter()
                    .filter(|machine| !machine.is_being_deleted())
                    .count();
                continue;
            }
            let size = set.resource.replicas().unwrap_or(1).max(set.machines.len());
            if size > 0 {
                let as_a_second_match = || Outdating::by_spec(Difference::at(&["MachineSet"]));
                rollout.add_outdated(size, cause.unwrap_or_else(as_a_second_match));
                rollout.old_sets.push(set.resource);
            }
        }
        rollout
    }

    fn add_outdated(&mut self, machines: usize, cause: Outdating) {
        self.outdated = self.outdated.saturating_add(machines);
        self.cause.get_or_insert(cause);
    }
}
