//! Warnings that the rest of the input shows to be not worth acting on. A denial is never among them.

use std::collections::HashMap;

use capi_guard::finding::Severity;
use capi_guard::internal::contract::kinds::MACHINE_DEPLOYMENT;
use capi_guard::internal::kubernetes::Step;
use capi_guard::internal::names::MANAGED_BY_ANNOTATION;
use capi_guard::internal::policy::rules::{cloud_provider, externally_managed, machine_selector};
use capi_guard::internal::providers::k0smotron;

use super::{Found, Input, unresolved_ref};
use crate::graph::Key;

pub fn leave_out(found: &mut Vec<Found<'_>>, input: &Input<'_>) {
    let mut deployments: HashMap<&Key, usize> = HashMap::new();
    let clusters =
        input.graph.guarded().filter(|found| found.is(MACHINE_DEPLOYMENT)).filter_map(|found| found.cluster.as_ref());
    clusters.for_each(|cluster| *deployments.entry(cluster).or_default() += 1);
    let has_no_sibling = |Found { resource, finding }: &Found<'_>| {
        let is_alone = |cluster: &Key| deployments.get(cluster) == Some(&1) && input.graph.get(cluster).is_some();
        finding.rule == machine_selector::RULE.id
            && resource.is(MACHINE_DEPLOYMENT)
            && resource.cluster.as_ref().is_some_and(is_alone)
    };
    let is_warning = |found: &Found<'_>| found.finding.severity == Severity::Warn;
    found.retain(|found| !is_warning(found) || !(has_no_sibling(found) || may_be_patched(found, input.patches)));
    if input.is_searched {
        found.retain(|found| !is_warning(found) || !needs_no_network(found));
        // k0smotron gives k0s Nodes their IDs itself. The hint stays for a cluster that has another reason to stall.
        let may_stall = found.iter().any(|found| found.finding.rule == externally_managed::RULE.id);
        let is_of_k0s = |found: &Found<'_>| {
            found.finding.rule == cloud_provider::RULE.id && found.resource.key.kind.starts_with("K0s")
        };
        found.retain(|found| may_stall || !is_warning(found) || !is_of_k0s(found));
    }
}

/// k0smotron marks it ready, and Docker's provider has no network to build.
fn needs_no_network(Found { resource, finding }: &Found<'_>) -> bool {
    finding.rule == externally_managed::RULE.id
        && ["DevCluster", "DockerCluster"].contains(&resource.key.kind.as_str())
        && resource.object().annotation(MANAGED_BY_ANNOTATION).as_deref() == Some(k0smotron::AS_MANAGER)
}

/// A patch that names the field may mend it, and one that renames objects may mend any ref. `-k` can tell.
fn may_be_patched(Found { finding, .. }: &Found<'_>, patches: &str) -> bool {
    let last_key = finding
        .mistake
        .path
        .steps()
        .iter()
        .rev()
        .find_map(|step| if let Step::Key(key) = step { Some(*key) } else { None });
    let renames = || ["/metadata/name", "metadata.name"].iter().any(|path| patches.contains(path));
    // A JSON pointer spells a slash in another way.
    match last_key.and_then(|key| key.rsplit('/').next()) {
        Some("name") => renames(),
        key => key.is_some_and(|key| patches.contains(key)) || (finding.rule == unresolved_ref::CHECK.id && renames()),
    }
}
