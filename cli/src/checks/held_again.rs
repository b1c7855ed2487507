//! What a release had touched by the time that it held a cluster again.

use capi_guard::internal::providers;
use capi_guard::text::plain;

use super::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::{Graph, Resource};

pub const ID: &str = "held-again";

/// The last part of a cluster that has been released.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reached {
    Infrastructure,
    Machines,
    Groups,
    HealthChecks,
}

/// `now` has the objects as they are.
pub fn account(before: &Cluster<'_>, reached: Reached, now: &Graph) -> Problem {
    let released = match reached {
        Reached::Infrastructure => {
            "Only the Cluster and its infrastructure ran, so no server was touched."
        }
        Reached::Machines => {
            "Its infrastructure and its Machines ran, but nothing that deletes a Machine."
        }
        Reached::Groups => "All but its health checks ran.",
        Reached::HealthChecks => "All of it ran.",
    };
    let advice = if reached < Reached::Groups {
        advice_on_the_network(before, now)
    } else {
        "Mend what status reports, and resume again".to_owned()
    };
    Level::Warning.problem(
        ID,
        before.key(),
        format!("is held again. {released} {advice}"),
    )
}

fn advice_on_the_network(before: &Cluster<'_>, now: &Graph) -> String {
    const RESUME: &str = "Mend what is reported, and resume again";
    let infrastructure = before.infrastructure();
    if let Some((field, _)) = infrastructure.and_then(network_in_spec) {
        return format!("With {field} set, the provider has built no network. {RESUME}");
    }
    match infrastructure.and_then(|old| network_in_spec(now.get(&old.key)?)) {
        Some((field, id)) => format!(
            "The provider has written {id} into {field}, which cannot be changed. If that is not \
             the cluster's own network, delete it at the cloud, correct the credentials, discard \
             the cluster, sync Git, and adopt it with --network-id. If it is, mend what is \
             reported and resume again"
        ),
        None => format!(
            "With wrong credentials or a wrong name, the provider may have built a second network \
             and load balancer, which you have to delete at the cloud. {RESUME}"
        ),
    }
}

/// The field and the ID of the one network that the provider looks for.
fn network_in_spec(infrastructure: &Resource) -> Option<(String, String)> {
    let known = providers::infrastructure_cluster(infrastructure.kind())?;
    let keys = known.given_network.as_ref()?.keys;
    let id = infrastructure
        .object()
        .peek(keys)
        .text()
        .filter(|id| !id.is_empty())?;
    Some((keys.join("."), plain(&id)))
}
