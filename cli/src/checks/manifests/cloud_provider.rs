//! Bootstrap configs and control planes whose Nodes would get no providerID. This is the
//! `cloud-provider` rule, followed along refs.

use std::collections::HashSet;

use capi_guard::finding::Mistake;
use capi_guard::internal::contract::kinds::MACHINE;
use capi_guard::internal::contract::machines::version;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::policy::rules::cloud_provider::{RULE, describe};
use capi_guard::internal::providers::{self, NodeConfig};

use super::{Check, Input, Mistakes, UNKNOWN_STARTS};
use crate::graph::{Graph, Resource};

pub const CHECK: Check = Check {
    id: RULE.id,
    severity: |input| input.settings.severity(RULE.id),
    run,
};

/// Several deployments may share one config, so each config is reported once.
fn run<'a>(Input { graph, .. }: &Input<'a>) -> Mistakes<'a> {
    let mut reported = HashSet::new();
    graph
        .guarded()
        .filter_map(|user| gap(graph, user))
        .filter(|(config, _)| reported.insert(config.number))
        .collect()
}

/// `user` is any object that names a machine or a machine template.
fn gap<'a>(graph: &'a Graph, user: &'a Resource) -> Option<(&'a Resource, Mistake)> {
    let machines = Some(user.link(Purpose::Infrastructure)?.kind())
        .filter(|kind| providers::needs_cloud_controller(*kind))?;
    let (config, find_gap) = if user.kind().is_control_plane() {
        // The rule has reported the kinds that it judges. For a single object, `check` must agree
        // with the policy.
        if RULE.judges(user.kind()) || graph.all().len() == 1 {
            return None;
        }
        (
            user,
            providers::control_plane(&user.key.kind)?.cloud_provider_gap,
        )
    } else {
        let config = graph.get(user.link(Purpose::Bootstrap)?)?;
        (
            config,
            providers::bootstrap(&config.key.kind)?.cloud_provider_gap,
        )
    };
    let control_plane = || {
        graph.get(
            graph
                .get(user.cluster.as_ref()?)?
                .link(Purpose::ControlPlane)?,
        )
    };
    let node = NodeConfig {
        spec: config.object().at(config.object().spec_keys()).ok()?,
        control_plane: control_plane().map(Resource::object),
        may_start_the_cluster: user.is(MACHINE) || user.kind().is_control_plane(),
        version: version(user.object()),
        variable_starts: &UNKNOWN_STARTS,
    };
    let gap = find_gap(&node).ok()??;
    Some((config, describe(gap, machines)))
}
