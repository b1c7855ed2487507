//! The JSON of `status`.

use serde::Serialize;

use super::{Examined, Status};
use crate::graph::protection::Protection;
use crate::graph::{Key, Resource};
use crate::render::plan::{ClusterPlan, in_no_file};
use crate::render::problems::ProblemReport;

/// The whole report.
#[derive(Serialize)]
pub struct StatusReport<'a> {
    clusters: Vec<ClusterReport<'a>>,
    unattached: Vec<ObjectReport<'a>>,
    problems: Vec<ProblemReport>,
}

/// What is printed in its place when the command fails.
#[derive(Serialize)]
pub struct Failure {
    pub error: String,
}

/// One cluster.
#[derive(Serialize)]
struct ClusterReport<'a> {
    namespace: &'a str,
    name: &'a str,
    held: bool,
    protected: bool,
    ready: bool,
    forecast: ClusterPlan,
    objects: Vec<ObjectReport<'a>>,
    problems: Vec<ProblemReport>,
}

/// One object, with its markers.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ObjectReport<'a> {
    #[serde(flatten)]
    key: &'a Key,
    held: bool,
    protected: bool,
    paused_by_others: bool,
}

impl<'a> StatusReport<'a> {
    pub fn new(status: &'a Status<'_>) -> Self {
        StatusReport {
            clusters: status
                .clusters
                .iter()
                .map(|examined| ClusterReport::new(examined, status.protection))
                .collect(),
            unattached: status
                .unattached
                .iter()
                .map(|held| ObjectReport::new(held, status.protection))
                .collect(),
            problems: status.problems.iter().map(ProblemReport::new).collect(),
        }
    }
}

impl<'a> ClusterReport<'a> {
    fn new(examined: &'a Examined<'_>, protection: Protection<'_>) -> Self {
        let cluster = examined.cluster;
        ClusterReport {
            namespace: &cluster.key().namespace,
            name: &cluster.key().name,
            held: cluster.root.is_held(),
            protected: protection.covers(cluster.root),
            ready: examined.is_ready,
            forecast: ClusterPlan::new(&examined.forecast, &in_no_file),
            objects: cluster
                .all()
                .map(|resource| ObjectReport::new(resource, protection))
                .collect(),
            problems: examined.problems.iter().map(ProblemReport::new).collect(),
        }
    }
}

impl<'a> ObjectReport<'a> {
    fn new(resource: &'a Resource, protection: Protection<'_>) -> Self {
        ObjectReport {
            key: &resource.key,
            held: resource.is_held(),
            protected: protection.covers(resource),
            paused_by_others: resource.markers.has_foreign_pause(),
        }
    }
}
