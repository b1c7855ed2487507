//! What a restore has lost and a release can put back with certainty.

use capi_guard::internal::contract::provider_status;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::kubernetes::SECRET;
use capi_guard::internal::providers::{self, Remedy};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use serde_json::json;

use super::change::Change;
use super::{Plan, Stage};
use crate::graph::cluster::Cluster;
use crate::graph::{Graph, Resource};

/// Mends an object that has stopped. Elsewhere the garbage collector is right to take what has lost
/// its owner.
pub(super) fn repair_object<'a>(plan: &mut Plan<'a>, graph: &'a Graph, resource: &'a Resource) {
    let stale = graph.stale_owners(resource).map(|owner| owner.uid.clone());
    plan.add(
        Stage::StaleOwners,
        resource,
        Change::DropOwners(stale.collect()),
    );
    repair_status(plan, graph, resource);
}

pub fn repair_status<'a>(plan: &mut Plan<'a>, graph: &'a Graph, resource: &Resource) {
    if let Some(Remedy::Write { kind, name, status }) =
        graph.lost_status(resource).map(|lost| lost.remedy)
        && let Some(target) = graph.get(&resource.key.beside(kind, &name))
    {
        plan.add(Stage::Status, target, Change::WriteStatus(status));
    }
}

/// As some control planes adopt a Machine, they take the config's Secrets, but for the one that the
/// config's status names. A config that has lost that Secret is never ready again.
pub(super) fn repair_bootstrap_data<'a>(
    plan: &mut Plan<'a>,
    graph: &'a Graph,
    cluster: &Cluster<'a>,
) {
    if !cluster
        .known_control_plane()
        .is_some_and(|known| known.takes_bootstrap_secrets)
    {
        return;
    }
    for machine in cluster.ownerless_control_plane_machines(graph) {
        let Some(config) = machine
            .link(Purpose::Bootstrap)
            .and_then(|key| graph.get(key))
        else {
            continue;
        };
        let secret = config.key.beside(SECRET, &config.key.name);
        if machine.value(&["spec", "bootstrap", "dataSecretName"]) == secret.name
            && !graph.lacks(&secret)
        {
            plan.add(
                Stage::Status,
                config,
                Change::WriteStatus(json!({"dataSecretName": secret.name})),
            );
        }
    }
}

/// Makes a control plane that adopts nothing the owner of its Machines, and of its kubeconfig,
/// which it would not renew otherwise.
pub(super) fn repair_control_plane<'a>(
    plan: &mut Plan<'a>,
    graph: &'a Graph,
    cluster: &Cluster<'a>,
) {
    let Some(control_plane) = cluster.control_plane_that_never_adopts() else {
        return;
    };
    let owner = OwnerReference {
        api_version: control_plane.api_version(),
        kind: control_plane.key.kind.clone(),
        name: control_plane.key.name.clone(),
        uid: control_plane.uid().to_owned(),
        controller: Some(true),
        block_owner_deletion: None,
    };
    let kubeconfig = graph
        .get(&cluster.secret("kubeconfig"))
        .filter(|secret| !graph.has_live_controller(secret));
    for orphan in cluster
        .ownerless_control_plane_machines(graph)
        .into_iter()
        .chain(kubeconfig)
    {
        plan.add(Stage::Owners, orphan, Change::SetController(owner.clone()));
    }
}

/// Takes off the conditions that a provider sets whenever it has looked at the cloud. If they are
/// there again, it has looked since the release.
pub(super) fn drop_old_reports<'a>(
    plan: &mut Plan<'a>,
    cluster: &Cluster<'a>,
    will_run: impl Fn(&Resource) -> bool,
) {
    let servers = cluster.servers();
    let built = servers.iter().filter(|server| server.is_built());
    let of_servers = built.flat_map(|server| server.reporters.iter().copied());
    for reporter in cluster
        .self_contained_infrastructure()
        .into_iter()
        .chain(of_servers)
    {
        // A provider that has given up would not write them again.
        if let Some(reporting) = providers::reporting(reporter.kind())
            && cluster.has_stopped(reporter)
            && will_run(reporter)
            && provider_status::failure(reporter.object()).is_none()
        {
            plan.add(
                Stage::OldReports,
                reporter,
                Change::DropConditions(reporting.proof),
            );
        }
    }
}
