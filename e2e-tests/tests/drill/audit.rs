//! What really happened, by the API server's audit log.

use std::collections::BTreeSet;

use capi_guard_e2e::cluster::CONTROLLERS;
use capi_guard_e2e::request::text;
use serde_json::Value;

use crate::lab::Lab;

/// Machines created, and Machines deleted, by controllers.
pub fn machines(lab: &Lab, namespace: &str) -> (usize, usize) {
    let [created, deleted] = machine_names(lab, namespace);
    (created.len(), deleted.len())
}

pub fn machine_names(lab: &Lab, namespace: &str) -> [BTreeSet<String>; 2] {
    let mut events = lab.cluster.audit_events(&format!("/namespaces/{namespace}/machines")).unwrap();
    events.retain(|event| {
        event["objectRef"]["resource"] == "machines"
            && event["user"]["username"] == CONTROLLERS
            && !text(event, "/requestURI").contains("dryRun")
    });
    let names = |is_match: fn(&&Value) -> bool| {
        events.iter().filter(is_match).map(|event| text(event, "/objectRef/name").to_owned()).collect()
    };
    [
        // By status and not by verb: controllers create Machines with a server-side apply.
        names(|event| event["responseStatus"]["code"] == 201),
        names(|event| event["verb"] == "delete" && event["responseStatus"]["code"] == 200),
    ]
}

/// Controllers' updates to Cluster API objects: all of them, and those that are not to a subresource.
pub fn controller_updates(lab: &Lab) -> [usize; 2] {
    let mut events = lab.cluster.audit_events(CONTROLLERS).unwrap();
    events.retain(|event| {
        matches!(text(event, "/verb"), "update" | "patch")
            && text(event, "/objectRef/apiGroup").ends_with("cluster.x-k8s.io")
            && event["responseStatus"]["code"] == 200
    });
    [events.len(), events.iter().filter(|event| event["objectRef"]["subresource"].is_null()).count()]
}
