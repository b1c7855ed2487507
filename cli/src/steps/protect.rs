//! What `protect` and `unprotect` label.

use std::collections::HashSet;

use capi_guard::internal::policy::protection::{PROTECT_LABEL, is_container};

use super::change::Change;
use super::{Plan, Stage};
use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::protection::Protection;
use crate::graph::{Key, Resource};

/// The state that `protect` or `unprotect` brings about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Protected,
    Unprotected,
}

pub fn plan<'a>(
    goal: Goal,
    protection: Protection<'a>,
    clusters: &Clusters<'a>,
    targets: &[&Cluster<'a>],
    definitions: &'a [Resource],
) -> Plan<'a> {
    let (stages, kept) = match goal {
        Goal::Protected => (
            [
                Stage::ProtectClusters,
                Stage::ProtectShared,
                Stage::ProtectDefinitions,
            ],
            HashSet::new(),
        ),
        Goal::Unprotected => (
            [
                Stage::UnprotectClusters,
                Stage::UnprotectShared,
                Stage::UnprotectDefinitions,
            ],
            needed_by_others(protection, clusters, targets),
        ),
    };
    // A class in another namespace may have users that were not listed.
    let may_change = |shared: &&Resource| {
        goal == Goal::Protected
            || (!kept.contains(&shared.key)
                && protection.graph.coverage.is_in_scope(&shared.key.namespace))
    };
    let resources: [Vec<&Resource>; 3] = [
        targets
            .iter()
            .flat_map(|cluster| Protection::own_parts(cluster))
            .collect(),
        targets
            .iter()
            .flat_map(|cluster| protection.shared_parts(cluster))
            .filter(may_change)
            .collect(),
        definitions.iter().collect(),
    ];
    let mut plan = Plan::default();
    for (stage, resources) in stages.into_iter().zip(resources) {
        for resource in resources {
            plan.add(
                stage,
                resource,
                Change::Protection(label(goal, protection, resource)),
            );
        }
    }
    plan
}

fn label(goal: Goal, protection: Protection<'_>, resource: &Resource) -> Option<&'static str> {
    // Someone may have opted out ahead of `protect.all`.
    let opts_out = (protection.covers_all && !is_container(resource.kind()))
        || resource.label(PROTECT_LABEL) == Some("false");
    match goal {
        Goal::Protected => Some("true"),
        Goal::Unprotected => opts_out.then_some("false"),
    }
}

fn needed_by_others<'a>(
    protection: Protection<'a>,
    clusters: &Clusters<'a>,
    targets: &[&Cluster<'a>],
) -> HashSet<&'a Key> {
    let targeted: HashSet<&Key> = targets.iter().map(|cluster| cluster.key()).collect();
    let stays =
        |other: &&Cluster<'_>| !targeted.contains(other.key()) && protection.covers(other.root);
    clusters
        .all
        .iter()
        .filter(stays)
        .flat_map(|other| protection.shared_parts(other))
        .map(|shared| &shared.key)
        .collect()
}
