//! Machines, and the deployments, sets, pools and control planes that make them.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::group::{CONTROL_PLANE_VERSION, WORKER_VERSION};
use crate::kubernetes::{Keys, Object};

pub const PROVIDER_ID: Keys = &["spec", "providerID"];
pub const PROVIDER_ID_LIST: Keys = &["spec", "providerIDList"];

/// Where a group or a topology keeps the labels that its new Machines get.
pub const MACHINE_LABELS: [Keys; 3] = [
    &["spec", "template", "metadata", "labels"],
    &["spec", "machineTemplate", "metadata", "labels"],
    &["spec", "topology", "controlPlane", "metadata", "labels"],
];

pub fn replicas(group: &Object<'_>) -> Option<usize> {
    group.peek(&["spec", "replicas"]).count()
}

/// The Kubernetes version of a Machine, a set, a deployment, a pool or a control plane.
pub fn version(object: &Object<'_>) -> Option<String> {
    [CONTROL_PLANE_VERSION, WORKER_VERSION]
        .into_iter()
        .find_map(|keys| object.peek(keys).typed())
}

/// The selector of a deployment, set or health check, the one with which an add-on picks Clusters,
/// or the one with which an extension picks Namespaces.
pub fn selector(object: &Object<'_>) -> Option<LabelSelector> {
    ["selector", "clusterSelector", "namespaceSelector"]
        .iter()
        .find_map(|key| object.peek(&["spec", key]).typed())
}

/// The ID of a machine's server, or those of a pool's servers.
pub fn provider_ids(object: &Object<'_>) -> Vec<String> {
    let ids: Vec<_> = if object.kind().kind.ends_with("Pool") {
        object
            .peek(PROVIDER_ID_LIST)
            .items()
            .into_iter()
            .flatten()
            .collect()
    } else {
        vec![object.peek(PROVIDER_ID)]
    };
    ids.into_iter()
        .filter_map(|id| id.text())
        .filter(|id| !id.is_empty())
        .map(String::from)
        .collect()
}
