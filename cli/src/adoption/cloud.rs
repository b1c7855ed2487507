//! Whether Git and the credentials lead to the cloud on which the Nodes run.

use std::collections::HashSet;

use capi_guard::internal::providers::{self, GivenNetwork};
use capi_guard::text::plain;
use serde_json::{Value, json};

use super::edits::Edits;
use super::{Evidence, ids};
use crate::checks::clusters::{
    credentials, failed_infrastructure, half_discarded, marked_for_remediation, other_credentials,
    wrong_region,
};
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::{Graph, Key, difference};
use crate::steps::Stage;

pub(super) fn check(graph: &Graph, cluster: &Cluster<'_>, evidence: &Evidence<'_>) -> Vec<Problem> {
    let mut problems = credentials::check(graph, cluster, evidence.access);
    problems.extend(other_credentials::check(graph, cluster, evidence.access));
    if let Some(problem) = wrong_region::check(cluster, &evidence.facts.nodes) {
        problems.push(Problem {
            level: Level::Fatal,
            ..problem
        });
    }
    problems
}

/// What an earlier release has left on the records that are kept.
pub(super) fn check_kept(cluster: &Cluster<'_>, dropped: &HashSet<&Key>) -> Vec<Problem> {
    let mut problems = Vec::from_iter(half_discarded::check(cluster, cluster.root));
    for server in cluster.servers() {
        if server.is_built() && !dropped.contains(&server.machine.key) {
            problems.extend(marked_for_remediation::check(server.machine));
            for object in server.objects() {
                problems.extend(failed_infrastructure::check(object));
                problems.extend(half_discarded::check(cluster, object));
            }
        }
    }
    problems
}

/// Gives the infrastructure cluster the ID of its network, so that it builds none.
pub(super) fn supply_network(
    edits: &mut Edits,
    cluster: &Cluster<'_>,
    given: Option<&str>,
) -> Option<Problem> {
    let infrastructure = cluster.infrastructure()?;
    let problem = |level: Level, text: String| {
        Some(level.problem(ids::NETWORK_ID, &infrastructure.key, text))
    };
    let known = providers::infrastructure_cluster(infrastructure.kind());
    let Some(GivenNetwork {
        keys,
        prefix,
        seen_in,
    }) = known.and_then(|known| known.given_network.as_ref())
    else {
        given?;
        return problem(
            Level::Fatal,
            "has no field for the ID of its network; leave out --network-id".to_owned(),
        );
    };
    let field = keys.join(".");
    let written = infrastructure
        .object()
        .peek(keys)
        .text()
        .filter(|id| !id.is_empty());
    match (written.as_deref(), given) {
        (None, None) => problem(
            Level::Warning,
            format!(
                "has no {field}, so with wrong credentials its provider would build a second \
                 network; look the ID up {seen_in}, and pass --network-id"
            ),
        ),
        (Some(written), Some(given)) if written != given => problem(
            Level::Fatal,
            format!(
                "has {field} {}, which cannot be changed, and --network-id says {}; if the flag \
                 is right, discard the cluster and sync Git again",
                plain(written),
                plain(given)
            ),
        ),
        (Some(_), _) => None,
        (None, Some(given)) if !is_an_id(given, prefix) => problem(
            Level::Fatal,
            format!(
                "--network-id {} is not {prefix} and then hex digits; look it up {seen_in}",
                plain(given)
            ),
        ),
        (None, Some(given)) => {
            let mut fields = Value::Null;
            difference::set(&mut fields, keys, json!(given));
            edits.set(Stage::Network, infrastructure, fields);
            None
        }
    }
}

fn is_an_id(text: &str, prefix: &str) -> bool {
    text.strip_prefix(prefix)
        .is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
