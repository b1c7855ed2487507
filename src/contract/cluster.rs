//! A Cluster's endpoint and add-ons, and which Cluster an object belongs to.

use super::kinds::{CLUSTER, RESOURCE_SET_BINDING};
use crate::kubernetes::Object;
use crate::names::{CLUSTER_NAME_LABEL, INFRASTRUCTURE_GROUP};
use crate::providers::PROVIDERS;
use std::borrow::Cow;

impl Object<'_> {
    /// The name of the Cluster that this object is, or says that it belongs to.
    pub fn cluster_name(&self) -> Option<Cow<'_, str>> {
        let kind = self.kind();
        if kind == CLUSTER {
            return self.name();
        }
        let is_cloud_name = PROVIDERS
            .iter()
            .any(|provider| provider.named_at_the_cloud.contains(&kind.kind));
        let in_spec = if is_cloud_name {
            None
        } else {
            self.peek(&["spec", "clusterName"]).text()
        };
        let in_spec = in_spec.filter(|name| !name.is_empty());
        let in_label = self
            .label(CLUSTER_NAME_LABEL)
            .filter(|name| !name.is_empty());
        if kind.group == INFRASTRUCTURE_GROUP {
            // In an unknown provider's spec, `clusterName` may be the name at its cloud. The label
            // is Cluster API's own.
            return in_label.or(in_spec);
        }
        // Up to v1beta1 a binding had the cluster's name as its own, and no other.
        let own_name = if kind == RESOURCE_SET_BINDING {
            self.name()
        } else {
            None
        };
        in_spec.or(in_label).or(own_name)
    }
}

/// The kind of a Cluster's control plane.
pub fn control_plane_kind<'a>(cluster: &'a Object<'_>) -> Option<Cow<'a, str>> {
    cluster.peek(&["spec", "controlPlaneRef", "kind"]).text()
}

/// The host and port of a Cluster, or of the infrastructure cluster or control plane that supplies
/// them.
pub fn endpoint(object: &Object<'_>) -> Option<(String, Option<u16>)> {
    let [host, port] = object
        .peek(&["spec", "controlPlaneEndpoint"])
        .get_all(["host", "port"]);
    Some((
        host.text().filter(|host| !host.is_empty())?.into_owned(),
        port.typed(),
    ))
}

/// Whether a ClusterResourceSet relies on its binding to know what it has applied.
pub fn applies_once(resource_set: &Object<'_>) -> bool {
    resource_set
        .peek(&["spec", "strategy"])
        .text()
        .is_none_or(|strategy| matches!(&*strategy, "" | "ApplyOnce"))
}
