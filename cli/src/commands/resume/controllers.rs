//! Whether any controller runs. Without one there is nothing to wait for.

use std::time::Duration;

use capi_guard::internal::contract::status::{has_conditions, is_paused};

use super::followed::Followed;

/// Older controllers write nothing on what is paused, so they show themselves only after a release.
pub const FIRST_REACTION: Duration = Duration::from_secs(1);

/// What is known of the controllers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Controllers {
    /// None has left a sign.
    Unseen,
    /// One has noted the hold, and may have stopped since.
    Presumed,
    /// One has written a status since the release began.
    Running,
    /// They were presumed, and have not reacted to the release.
    Stopped,
}

impl Controllers {
    pub fn before_the_release(followed: &[Followed<'_>]) -> Self {
        let has_left_a_sign = |one: &Followed<'_>| {
            let mut members = one.cluster.members.iter();
            members.any(|member| is_paused(member.object()) == Some(true))
                || one
                    .confirmation
                    .reporters()
                    .any(|reporter| has_conditions(reporter.object()))
        };
        if followed.iter().any(has_left_a_sign) {
            Controllers::Presumed
        } else {
            Controllers::Unseen
        }
    }

    pub fn may_run(self) -> bool {
        matches!(self, Controllers::Presumed | Controllers::Running)
    }
}
