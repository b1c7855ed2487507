//! What all the waves of one release share.

use std::cell::Cell;
use std::collections::HashSet;

use super::controllers::Controllers;
use super::followed::Followed;
use crate::arguments::Resume;
use crate::commands::writing::Session;
use crate::graph::Key;
use crate::steps::Plan;
use crate::steps::release::Release;

/// One release in progress.
pub struct Run<'a> {
    pub session: &'a Session,
    pub options: &'a Resume,
    pub release: &'a Release<'a>,
    pub plan: &'a Plan<'a>,
    pub controllers: Cell<Controllers>,
    pub has_looked_for_controllers: Cell<bool>,
}

impl<'a> Run<'a> {
    pub fn new(
        session: &'a Session,
        options: &'a Resume,
        release: &'a Release<'a>,
        plan: &'a Plan<'a>,
    ) -> Self {
        Run {
            session,
            options,
            release,
            plan,
            controllers: Cell::new(Controllers::Unseen),
            has_looked_for_controllers: Cell::new(false),
        }
    }

    /// Whether its Machines are to be seen adopted.
    pub(super) fn is_watched(&self, one: &Followed<'_>) -> bool {
        one.aftermath.has_machines() && !self.release.stays_paused(one.cluster.root)
    }

    /// What the clusters of this release have and share.
    pub(super) fn keys_of_targets(&self) -> HashSet<&'a Key> {
        let targets = self.release.targets.iter();
        let objects = targets.flat_map(|cluster| cluster.members.iter().chain(&cluster.shared));
        objects.map(|resource| &resource.key).collect()
    }
}
