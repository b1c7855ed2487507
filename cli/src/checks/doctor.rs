//! Whether a management cluster is really guarded. To add a check, add its file and its name in the
//! list.

pub mod accidents;
pub mod groups;
pub mod guards;
pub mod health;
pub mod long_hold;
pub mod probes;
pub mod unprotected;
pub mod users;
pub mod webhooks;

use std::time::Duration;

use capi_guard::settings::Settings;
use k8s_openapi::jiff::Timestamp;

use super::coverage;
use super::problem::{self, Level, Problem};
use crate::graph::Graph;
use crate::graph::cluster::Cluster;
use crate::graph::installation::{Installation, policy};
use crate::graph::protection::Protection;
use crate::graph::selection::Selection;
use accidents::Trial;

const CHECKS: [Check; 7] = [
    probes::CHECK,
    webhooks::CHECK,
    guards::CHECK,
    users::CHECK,
    groups::CHECK,
    unprotected::CHECK,
    long_hold::CHECK,
];
pub const UNREAD: &str = "unread";
const REGENERATE: &str = "apply what `capi-guard manifests --module REF --settings FILE` prints";

/// One of `doctor`'s checks, with the IDs of the problems that it can find.
pub struct Check {
    ids: &'static [&'static str],
    run: fn(&Subject<'_>) -> Vec<Problem>,
}

/// The management cluster that `doctor` examines.
pub struct Subject<'a> {
    pub graph: &'a Graph,
    pub selection: &'a Selection<'a>,
    pub installation: &'a Installation,
    /// The policy's own, or the shipped ones if those could not be read.
    pub settings: &'a Settings,
    pub trials: &'a [Trial],
    pub now: Timestamp,
    pub max_hold: Duration,
    pub max_backup_hold: Duration,
}

impl Subject<'_> {
    fn staying_clusters(&self) -> impl Iterator<Item = &Cluster<'_>> {
        let clusters = self.selection.clusters.iter().copied();
        clusters.filter(|cluster| !cluster.root.is_being_deleted())
    }

    pub fn protection(&self) -> Protection<'_> {
        Protection {
            graph: self.graph,
            covers_all: self.settings.protect.all,
            has_lookups: self.installation.policy.lookups_webhook().is_some(),
        }
    }
}

pub fn ids() -> impl Iterator<Item = &'static str> {
    CHECKS.iter().flat_map(|check| check.ids).copied().chain([
        UNREAD,
        coverage::FORBIDDEN,
        coverage::UNLISTED,
    ])
}

pub fn problems(subject: &Subject<'_>) -> Vec<Problem> {
    let found = CHECKS.iter().flat_map(|check| (check.run)(subject));
    problem::sorted(
        found
            .chain(unread(subject.installation))
            .chain(coverage::general(subject.graph)),
    )
}

/// Reports what could not be read, so that a check that was skipped does not look like one that
/// passed.
fn unread(
    Installation {
        policy: installed,
        deployments,
        definitions,
        ..
    }: &Installation,
) -> impl Iterator<Item = Problem> {
    const ROLE: &str = "ask for the role capi-guard-doctor in policies/rbac.yaml";
    let parts = [
        (
            installed.settings.as_ref().err(),
            Level::Risk,
            "its settings could not be read, so the shipped ones are assumed",
            "pass --settings",
        ),
        (
            installed.webhooks.as_ref().err(),
            Level::Blocker,
            "its webhooks could not be listed",
            ROLE,
        ),
        (
            deployments.as_ref().err(),
            Level::Blocker,
            "Deployments could not be listed, so its users are not checked",
            ROLE,
        ),
        (
            definitions.as_ref().err(),
            Level::Blocker,
            "CRDs could not be listed, so its groups are not checked",
            ROLE,
        ),
    ];
    parts.into_iter().filter_map(|(cause, level, what, fix)| {
        Some(level.problem(UNREAD, &policy(), format!("{what} ({}); {fix}", cause?)))
    })
}
