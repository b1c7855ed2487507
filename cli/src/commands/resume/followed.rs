//! One cluster on its way through a release.

use crate::checks::aftermath::Aftermath;
use crate::checks::confirmation::Confirmation;
use crate::checks::held_again::Reached;
use crate::commands::examine::Findings;
use crate::graph::cluster::Cluster;
use crate::graph::credentials::Account;

/// A cluster, and all that has been seen of it since its checks.
pub struct Followed<'a> {
    pub cluster: &'a Cluster<'a>,
    pub account: &'a Account,
    pub aftermath: Aftermath<'a>,
    pub confirmation: Confirmation<'a>,
    pub state: State,
    pub reached: Reached,
}

/// How a cluster's release is going.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Going,
    /// It is released, and its controllers had not settled when the time was up.
    Unsettled,
    HeldAgain,
    /// It was never released, since the first cluster with its credentials failed.
    LeftHeld,
}

impl<'a> Followed<'a> {
    pub fn new(cluster: &'a Cluster<'a>, findings: &'a Findings, lifts_all_pauses: bool) -> Self {
        Followed {
            cluster,
            account: &findings.account,
            aftermath: Aftermath::new(cluster, &findings.problems),
            confirmation: Confirmation::new(cluster, findings.footing.clone(), lifts_all_pauses),
            state: State::Going,
            reached: Reached::Infrastructure,
        }
    }

    pub fn is_going(&self) -> bool {
        self.state == State::Going
    }

    pub fn is_held(&self) -> bool {
        matches!(self.state, State::HeldAgain | State::LeftHeld)
    }
}
