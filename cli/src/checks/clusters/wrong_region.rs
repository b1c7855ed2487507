//! An infrastructure cluster in another region than its servers.

use capi_guard::internal::contract::kinds::MACHINE;
use capi_guard::internal::providers;
use capi_guard::internal::providers::adoption::REGION_LABEL;
use capi_guard::text::plain;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::workload::Node;

pub const ID: &str = "wrong-region";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(
    Subject {
        cluster, workload, ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let nodes = match &workload.nodes {
        Some(Ok(nodes)) => nodes.as_slice(),
        _ => &[],
    };
    Vec::from_iter(check(cluster, nodes))
}

/// A cluster may have Nodes from elsewhere, so one server in the region is enough.
pub fn check(cluster: &Cluster<'_>, nodes: &[Node]) -> Option<Problem> {
    let infrastructure = cluster
        .infrastructure()
        .filter(|found| cluster.has_stopped(found))?;
    let region = providers::infrastructure_cluster(infrastructure.kind())?
        .region
        .as_ref()?;
    let written = infrastructure
        .object()
        .peek(region.keys)
        .text()
        .filter(|text| !text.is_empty())?;

    let mut ids: Vec<String> = cluster
        .of_kind(MACHINE)
        .flat_map(|machine| machine.provider_ids())
        .collect();
    ids.extend(
        nodes
            .iter()
            .filter_map(Node::provider_id)
            .map(str::to_owned),
    );
    let mut places: Vec<&str> = ids
        .iter()
        .filter_map(|id| (region.zone_in_id)(id))
        .filter(|zone| looks_like_a_zone(zone))
        .collect();
    if places.is_empty() {
        let labels = nodes
            .iter()
            .filter_map(|node| node.labels().get(REGION_LABEL));
        places.extend(labels.map(String::as_str));
    }
    let first = places.first()?;
    if places.iter().any(|place| is_in_region(place, &written)) {
        return None;
    }
    let text = format!(
        "has {} {}, and its servers are in {}, so the provider would build a second network and \
         find none of them. That field cannot be changed: discard the cluster, correct it, and \
         sync or restore again",
        region.keys.join("."),
        plain(&written),
        plain(first)
    );
    Some(Level::Blocker.problem(ID, &infrastructure.key, text))
}

fn looks_like_a_zone(text: &str) -> bool {
    let parts: Vec<&str> = text.split('-').collect();
    parts.len() >= 3 && !text.contains('.') && text.contains(|next: char| next.is_ascii_digit())
}

/// Azure takes "West Europe" for "westeurope". `europe-west10-a` is not in `europe-west1`.
fn is_in_region(place: &str, region: &str) -> bool {
    let region = region.to_lowercase().replace(' ', "");
    place
        .to_lowercase()
        .strip_prefix(&region)
        .is_some_and(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()))
}
