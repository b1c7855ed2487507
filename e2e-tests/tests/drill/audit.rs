//! What really happened, by the API server's audit log.

use std::collections::BTreeSet;

use capi_guard_e2e::cluster::CONTROLLERS;
use capi_guard_e2e::cluster::audit::Event;

use crate::lab::Lab;

/// How many Machines the controllers have created and deleted.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Changes {
    pub created: usize,
    pub deleted: usize,
}

impl Changes {
    pub const NONE: Changes = Changes {
        created: 0,
        deleted: 0,
    };
}

pub fn machine_changes(lab: &Lab, namespace: &str) -> Changes {
    let is_write_to_a_machine = |event: &Event| {
        event.object_ref.namespace == namespace
            && event.object_ref.resource == "machines"
            && event.user.username == CONTROLLERS
            && !event.request_uri.contains("dryRun")
    };
    let mut created = BTreeSet::new();
    let mut deleted = BTreeSet::new();
    for event in lab.cluster.audit.events(is_write_to_a_machine).unwrap() {
        // Controllers create Machines with a server-side apply, so the verb does not tell.
        if event.response_status.code == 201 {
            created.insert(event.object_ref.name);
        } else if event.verb == "delete" && event.response_status.code == 200 {
            deleted.insert(event.object_ref.name);
        }
    }
    Changes {
        created: created.len(),
        deleted: deleted.len(),
    }
}

/// How often the controllers have updated a Cluster API object or its status.
pub fn controller_updates(lab: &Lab, namespace: &str) -> usize {
    let is_update = |event: &Event| {
        event.object_ref.namespace == namespace
            && event.user.username == CONTROLLERS
            && matches!(event.verb.as_str(), "update" | "patch")
            && event.object_ref.api_group.ends_with("cluster.x-k8s.io")
            && event.response_status.code == 200
    };
    lab.cluster.audit.events(is_update).unwrap().len()
}

/// How often the CLI has written to an object.
pub fn writes_of_the_cli(lab: &Lab, namespace: &str) -> usize {
    let is_ours = |event: &Event| {
        event.object_ref.namespace == namespace
            && event.request_uri.contains("fieldManager=capi-guard")
    };
    lab.cluster.audit.events(is_ours).unwrap().len()
}
