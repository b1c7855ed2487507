//! Two Machines, or two infrastructure machines, that claim one server.

use capi_guard::finding::{FieldPath, Mistake};
use capi_guard::internal::contract::kinds::MACHINE;
use capi_guard::internal::contract::machines::PROVIDER_ID;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::server::{Server, ServerMap};
use capi_guard::internal::policy::rules::provider_id::RULE;
use capi_guard::settings::Settings;
use capi_guard::text::{plain, quoted};

use super::{Check, Input, Mistakes};
use crate::graph::Resource;

pub const CHECK: Check = Check {
    id: RULE.id,
    severity: |input| input.settings.severity(RULE.id),
    run,
};

fn run<'a>(
    Input {
        graph,
        settings,
        place,
        ..
    }: &Input<'a>,
) -> Mistakes<'a> {
    let mut claims = ServerMap::default();
    let mut mistakes = Vec::new();
    for resource in graph
        .guarded()
        .filter(|resource| is_judged(resource, settings))
    {
        let Some(id) = resource.provider_ids().pop() else {
            continue;
        };
        let Some(server) = Server::from_id(&id) else {
            continue;
        };
        // A Machine and its infrastructure machine have the same ID.
        let cluster = server
            .is_unique_within_its_cluster_only
            .then_some((&resource.key.namespace, &resource.cluster));
        let rivals = (resource.is(MACHINE), cluster);
        let first: Option<&Resource> = claims.get(rivals, &server).next().copied();
        match first {
            None => claims.insert(rivals, server, resource),
            Some(first) if first.key == resource.key => {}
            Some(first) => {
                let other = format!(
                    "{} ({})",
                    plain(&first.key.short()),
                    place(first, PROVIDER_ID)
                );
                let mistake = Mistake {
                    path: FieldPath::of(PROVIDER_ID),
                    problem: format!("{} is also the server of {other}", quoted(&id)),
                    consequence: "deleting either would take the other's Node with it",
                    fix: "give each its own server's ID, or leave the field to the provider"
                        .to_owned(),
                };
                mistakes.push((resource, mistake));
            }
        }
    }
    mistakes
}

fn is_judged(resource: &Resource, settings: &Settings) -> bool {
    let kind = resource.kind();
    let judged_as = resource
        .link(Purpose::Infrastructure)
        .map_or(kind.kind, |target| &target.kind);
    let is_exempt =
        settings.provider_id.is_exempt(judged_as) || settings.provider_id.is_exempt(kind.kind);
    !is_exempt && (kind == MACHINE || (kind.is_infrastructure() && !kind.kind.ends_with("Pool")))
}
