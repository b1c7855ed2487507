//! k3s.

use super::id_form::Form;
use super::provider::{Secret, ControlPlane, Identity, Provider};
use crate::kubernetes::View;

pub const PROVIDER: Provider = Provider {
    other_ids: &[Form("k3s://<node>")],
    identify: |id| id.starts_with("k3s:").then_some(Identity::WithinItsCluster),
    control_planes: &[ControlPlane { client_authority: "cca", adopts_machines: false, ..ControlPlane::new("KThreesControlPlane", secrets) }],
    ..Provider::DEFAULT
};

fn secrets(cluster: &str, _: View<'_>) -> Vec<Secret> {
    let token = Secret::other(format!("{cluster}-token"), "the control plane would generate a new token that no running server accepts");
    [Secret::generated(cluster, &["ca", "cca", "etcd"]), vec![token]].concat()
}
