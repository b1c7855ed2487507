//! A control plane or infrastructure cluster that its Cluster does not name. The topology
//! controller finds these by ref alone. It happens when Git creates the Cluster, and a restore then
//! skips it.

use capi_guard::internal::contract::refs::{self, ObjectId, Purpose};
use capi_guard::text::argument;
use serde_json::json;

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::{Key, Resource};

pub const ID: &str = "unreferenced";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::EveryCluster(run),
};

fn run(Subject { cluster, .. }: &Subject<'_>) -> Vec<Problem> {
    let root = cluster.root;
    let problem = |resource: &Resource| {
        let (purpose, field) = match resource.kind() {
            kind if kind.is_control_plane() => (Purpose::ControlPlane, "controlPlaneRef"),
            kind if kind.is_infrastructure_cluster() => {
                (Purpose::Infrastructure, "infrastructureRef")
            }
            _ => return None,
        };
        if resource.cluster != root.cluster || root.names(&resource.key) {
            return None;
        }
        let text = match root.link(purpose) {
            Some(other) => format!(
                "has this cluster's label, but spec.{field} names {}, so there would be two; \
                 drop the record of the wrong one, and point the ref at the other",
                other.short()
            ),
            None => format!(
                "has this cluster's label, but the Cluster has no spec.{field}, so a second one \
                 would be built; restore again with Velero's --existing-resource-policy update, \
                 or mend the ref: {}",
                mending_command(root, field, resource)
            ),
        };
        Some(Level::Fatal.problem(ID, &resource.key, text))
    };
    cluster.stopped().filter_map(problem).collect()
}

/// Flux takes off the fields that kubectl sets under its own name.
fn mending_command(cluster: &Resource, field: &str, target: &Resource) -> String {
    let version = target.api_version();
    let Key {
        kind,
        namespace,
        name,
        ..
    } = &target.key;
    let words = ObjectId {
        api_version: argument(&version, "GROUP/VERSION"),
        kind: argument(kind, "KIND"),
        namespace: argument(namespace, "NAMESPACE"),
        name: argument(name, "NAME"),
    };
    let patch = json!({"spec": {field: refs::spelled(&cluster.api_version(), words)}});
    let name = argument(&cluster.key.name, "CLUSTER");
    let namespace = argument(&cluster.key.namespace, "NAMESPACE");
    format!(
        "kubectl patch clusters.cluster.x-k8s.io {name} -n {namespace} --field-manager capi-guard \
         --type merge -p '{patch}'"
    )
}
