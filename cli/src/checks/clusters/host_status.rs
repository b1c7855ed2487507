//! A physical host that has lost its status, and so counts as new.

use capi_guard::internal::contract::kinds;

use super::{Check, Run};
use crate::checks::problem::{Level, Problem};
use crate::graph::{Graph, Resource};

pub const ID: &str = "host-status";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::StoppedObjects(run),
};

fn run(_: &Graph, resource: &Resource) -> Vec<Problem> {
    let (Some(host), object) = (kinds::host(resource.kind()), resource.object()) else {
        return Vec::new();
    };
    let has_status = !object.peek(&["status", "lastUpdated"]).is_null()
        || object.annotation(host.status_annotation).is_some();
    if has_status || object.peek(&["spec", "externallyProvisioned"]).boolean() == Some(true) {
        return Vec::new();
    }
    let text = format!(
        "has no status, so the server would be inspected and provisioned again; restore its \
         status, or the annotation {}",
        host.status_annotation
    );
    let is_in_use = resource.consumer.is_some() || resource.cluster.is_some();
    vec![
        if is_in_use {
            Level::Blocker
        } else {
            Level::Warning
        }
        .problem(ID, &resource.key, text),
    ]
}
