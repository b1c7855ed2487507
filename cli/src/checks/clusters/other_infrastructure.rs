//! An infrastructure cluster that reports another endpoint, load balancer or network than the one
//! on which the cluster runs.

use std::net::IpAddr;

use capi_guard::internal::contract::cluster::endpoint;
use capi_guard::internal::kubernetes::Keys;
use capi_guard::internal::providers;
use capi_guard::text::plain;
use serde_json::Value;

use super::{Check, Run, Subject};
use crate::checks::mending;
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::credentials::Access;
use crate::graph::{Resource, difference};

pub const ID: &str = "other-infrastructure";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

/// What a cluster is known to run on, from before its release.
#[derive(Debug, Clone, Default)]
pub struct Footing {
    /// The hosts of its endpoint. The Cluster may have a name for what its provider calls otherwise.
    hosts: Vec<String>,
    network: Option<String>,
}

impl Footing {
    pub fn new(cluster: &Cluster<'_>, access: &Access) -> Self {
        let sources = [cluster.root].into_iter().chain(cluster.infrastructure());
        Footing {
            hosts: sources
                .filter_map(|source| Some(endpoint(source.object())?.0))
                .collect(),
            network: access.network_in_use(cluster),
        }
    }

    fn has_host(&self, host: &str) -> bool {
        self.hosts.iter().any(|own| own.eq_ignore_ascii_case(host))
    }
}

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let cluster = subject.cluster;
    match cluster.infrastructure() {
        Some(found) if cluster.has_stopped(found) => check(
            &Footing::new(cluster, &subject.workload.access),
            subject.with_status(found),
        ),
        _ => Vec::new(),
    }
}

pub fn check(footing: &Footing, infrastructure: &Resource) -> Vec<Problem> {
    let found = [
        other_endpoint(footing, infrastructure),
        other_load_balancer(footing, infrastructure),
        other_network(footing, infrastructure),
    ];
    found.into_iter().flatten().collect()
}

fn other_endpoint(footing: &Footing, infrastructure: &Resource) -> Option<Problem> {
    let own = footing.hosts.first()?;
    let (host, _) =
        endpoint(infrastructure.object()).filter(|(host, _)| !footing.has_host(host))?;
    let text = format!(
        "its provider has changed its endpoint to {}, and the cluster runs on {}. Correct its \
         credentials or its name, and set spec.controlPlaneEndpoint back",
        plain(&host),
        plain(own)
    );
    Some(Level::Blocker.problem(ID, &infrastructure.key, text))
}

fn other_load_balancer(footing: &Footing, infrastructure: &Resource) -> Option<Problem> {
    let fields = providers::infrastructure_cluster(infrastructure.kind())?.load_balancer;
    let addresses: Vec<String> = fields
        .iter()
        .filter_map(|keys| text_at(infrastructure, keys))
        .collect();
    let first = addresses.first()?;
    if addresses.iter().any(|address| footing.has_host(address)) {
        return None;
    }
    // A name may well stand for the reported address.
    let is_address = |text: &String| text.parse::<IpAddr>().is_ok();
    let own = footing
        .hosts
        .iter()
        .find(|own| is_address(own) || !is_address(first))?;
    let reported = format!("the load balancer {}", plain(first));
    Some(mismatch(infrastructure, fields.first()?, &reported, own))
}

fn other_network(footing: &Footing, infrastructure: &Resource) -> Option<Problem> {
    let field = providers::infrastructure_cluster(infrastructure.kind())?.reported_network?;
    let own = footing.network.as_ref()?;
    let id = text_at(infrastructure, field).filter(|id| id != own)?;
    let reported = format!("the network {}", plain(&id));
    Some(mismatch(infrastructure, field, &reported, own))
}

fn mismatch(infrastructure: &Resource, field: Keys, reported: &str, own: &str) -> Problem {
    let mut forgetting = Value::Null;
    difference::set(&mut forgetting, &field[..field.len() - 1], Value::Null);
    let text = format!(
        "reports {reported}, and the cluster runs on {}, so its credentials, its region or its \
         name are not the cluster's. Correct that, and then let the provider look again: {}",
        plain(own),
        mending::patch_status(&infrastructure.key, &forgetting)
    );
    Level::Blocker.problem(ID, &infrastructure.key, text)
}

/// Hetzner writes an address that it lacks as `<nil>`.
fn text_at(resource: &Resource, keys: Keys) -> Option<String> {
    match resource.value(keys) {
        Value::String(text) if !text.is_empty() && text != "<nil>" => Some(text),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
