//! Lists that could not be read, and whether that matters.

use capi_guard::internal::kubernetes::{CONFIG_MAP, NAMESPACE, SECRET};
use capi_guard::internal::names::{ADD_ONS_GROUP, CORE_GROUP, IPAM_GROUP};
use capi_guard::internal::providers;

use super::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::{Graph, Listing};

pub const FORBIDDEN: &str = "forbidden";
pub const UNLISTED: &str = "unlisted";

/// What concerns every cluster.
pub fn general(graph: &Graph) -> Vec<Problem> {
    let forbidden = graph.coverage.forbidden.iter().map(|listing| {
        let (level, text) = match listing.kind() {
            NAMESPACE => (
                Level::Risk,
                "you may not read it, so it may be terminating or labelled; ask for the role in \
                 policies/rbac.yaml",
            ),
            CONFIG_MAP if graph.coverage.is_for_an_export => (
                Level::Blocker,
                "you may not list this kind, so add-ons would lack their manifests; ask for the \
                 role in policies/rbac.yaml",
            ),
            kind if !kind.is_guarded() && kind != SECRET => (
                Level::Warning,
                "you may not list this kind, so ownerReferences to it go unchecked",
            ),
            // A role that is bound in one namespace can never list these.
            _ if listing.namespace.is_empty() && graph.coverage.scope.is_some() => (
                Level::Warning,
                "you may not list this cluster-wide kind, so any that are held stay held",
            ),
            _ => (
                Level::Blocker,
                "you may not list this kind, so nobody can tell what is missing or held; ask for \
                 the role in policies/rbac.yaml",
            ),
        };
        level.problem(FORBIDDEN, listing, text)
    });
    let failed = graph.coverage.failed.iter().map(|(listing, cause)| {
        // Any cluster may have objects of these, with no ref that leads to them.
        if listing.kind() == SECRET
            || (listing.kind() == CONFIG_MAP && graph.coverage.is_for_an_export)
            || [CORE_GROUP, ADD_ONS_GROUP, IPAM_GROUP].contains(&listing.group.as_str())
        {
            blocker(listing, cause)
        } else {
            Level::Warning.problem(
                UNLISTED,
                listing,
                format!("could not be listed, so any that are held stay held: {cause}"),
            )
        }
    });
    forbidden.chain(failed).collect()
}

/// A provider's broken webhook blocks only the clusters that use its kinds.
pub fn check_cluster(graph: &Graph, cluster: &Cluster<'_>) -> Vec<Problem> {
    let is_used = |listing: &Listing| {
        cluster.all().any(|resource| {
            let mut named = resource
                .links
                .iter()
                .map(|link| &link.target)
                .chain(&resource.uses);
            named.any(|key| key.kind() == listing.kind())
                || providers::needs_of(resource.kind()).any(|need| need.kind == listing.kind())
        })
    };
    graph
        .coverage
        .failed
        .iter()
        .filter(|(listing, _)| is_used(listing))
        .map(|(listing, cause)| blocker(listing, cause))
        .collect()
}

fn blocker(listing: &Listing, cause: &str) -> Problem {
    Level::Blocker.problem(
        UNLISTED,
        listing,
        format!("could not be listed, so nobody can tell what is missing or held: {cause}"),
    )
}
