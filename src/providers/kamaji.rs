//! Kamaji, whose control planes run as Pods.

use super::provider::{ControlPlane, LostStatus, Provider, Remedy, Secret};
use crate::kubernetes::{Object, View};

const CONTROL_PLANE: &str = "KamajiControlPlane";

/// The infrastructure clusters that it marks as ready itself, if their `managed-by` names it.
const MANAGED_CLUSTERS: [&str; 3] = ["KubevirtCluster", "NutanixCluster", "PacketCluster"];

pub const PROVIDER: Provider = Provider {
    control_planes: &[ControlPlane {
        versions: &["v1alpha2", "v1alpha1"],
        controller_user: Some("system:serviceaccount:*:capi-kamaji-controller-manager"),
        runs_as_pods: true,
        defaults_to_one_replica: false,
        ..ControlPlane::new(CONTROL_PLANE, secrets)
    }],
    lost_status: |object, _| lost_status(object),
    ..Provider::DEFAULT
};

/// Whether this value of `managed-by` on this kind is what Kamaji asks for.
pub fn manages(manager: &str, infrastructure_kind: &str) -> bool {
    manager == "kamaji" && MANAGED_CLUSTERS.contains(&infrastructure_kind)
}

/// Kamaji names its Secrets after the control plane. Any that bears the Cluster's name is a copy.
fn secrets(cluster: &str, control_plane: View<'_>) -> Vec<Secret> {
    if is_hosted_elsewhere(control_plane) {
        return Vec::new();
    }
    let own_name = control_plane.at(&["metadata", "name"]).text();
    let name = own_name.as_deref().unwrap_or(cluster);
    let mut secrets = Secret::generated(name, &["ca"]);
    secrets.push(Secret::other(
        format!("{name}-sa-certificate"),
        "Kamaji would generate a new key, and every service account token would be refused",
    ));
    secrets
}

fn is_hosted_elsewhere(control_plane: View<'_>) -> bool {
    let host = control_plane.at(&["spec", "deployment", "externalClusterReference"]);
    !host.is_null()
}

fn lost_status(object: &Object<'_>) -> Option<LostStatus> {
    let has_nothing_to_lose = object.kind().kind != CONTROL_PLANE
        || is_hosted_elsewhere(object.peek(&[]))
        || !object.peek(&["spec", "dataStoreSchema"]).is_null();
    if has_nothing_to_lose || !object.peek(&["status", "initialization"]).is_null() {
        return None;
    }
    Some(LostStatus {
        harm: "has no spec.dataStoreSchema, so only its TenantControlPlane may know where the \
            cluster's data is; make sure that this is restored too, since capi-guard does not \
            read it",
        remedy: Remedy::NoneNeeded,
    })
}
