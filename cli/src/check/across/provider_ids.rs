//! Two Machines, or two infrastructure machines, that claim one server.

use std::collections::HashMap;

use capi_guard::field::FieldPath;
use capi_guard::finding::Mistake;
use capi_guard::rules::provider_id::{hetzner, is_uuid};
use capi_guard::settings::Settings;
use capi_guard::text::{plain, quoted};

use super::Mistakes;
use crate::check::items::{Item, Items};
use crate::links::{self, Purpose};

const PROVIDER_ID: &[&str] = &["spec", "providerID"];

/// These IDs are a name or a private address, which another cluster may use too.
const UNIQUE_WITHIN_A_CLUSTER: [&str; 4] = ["k3s:", "rke2:", "kubevirt:", "remote-machine:"];

pub fn shared<'a>(items: &'a Items<'a>, settings: &Settings) -> Mistakes<'a> {
    let mut first_claims = HashMap::new();
    let mut mistakes = Vec::new();
    for item in items.guarded().filter(|item| is_judged(item, settings)) {
        let Some(id) = item.object.peek(PROVIDER_ID).text().filter(|id| names_a_server(id)) else { continue };
        let server = hetzner::server_number(&id).map_or_else(|| id.to_string(), |number| format!("hrobot://{number}"));
        let is_local = UNIQUE_WITHIN_A_CLUSTER.iter().any(|scheme| id.starts_with(scheme));
        let cluster = is_local.then(|| (&item.key.namespace, item.object.cluster_name()));
        let first = *first_claims.entry((item.key.kind().is_core("Machine"), cluster, server)).or_insert(item);
        if first.key != item.key {
            let other = format!("{} ({})", plain(&first.key.short()), first.place(PROVIDER_ID));
            let mistake = Mistake {
                path: FieldPath::of(PROVIDER_ID),
                problem: format!("{} is also the server of {other}", quoted(&id)),
                consequence: "deleting either would take the other's Node with it",
                fix: "give each its own server's ID, or leave the field to the provider".to_owned(),
            };
            mistakes.push((item, mistake));
        }
    }
    mistakes
}

fn is_judged(item: &Item<'_>, settings: &Settings) -> bool {
    let kind = item.key.kind();
    let judged_as = links::find(&item.links, Purpose::Infrastructure).map_or(kind.kind, |target| &target.kind);
    let is_exempt = settings.provider_id.is_exempt(judged_as) || settings.provider_id.is_exempt(kind.kind);
    !is_exempt && (kind.is_core("Machine") || (kind.is_infrastructure() && !kind.kind.ends_with("Pool")))
}

/// Nutanix's templates give every machine the same placeholder until its UUID is known.
fn names_a_server(id: &str) -> bool {
    !id.is_empty() && id.strip_prefix("nutanix://").is_none_or(|rest| is_uuid(rest.as_bytes()))
}
