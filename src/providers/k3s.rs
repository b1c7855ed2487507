//! k3s.

use super::id_form::Form;
use super::provider::{ControlPlane, Identity, Provider};

pub const PROVIDER: Provider = Provider {
    other_ids: &[Form("k3s://<node>")],
    identify: |id| id.starts_with("k3s:").then_some(Identity::WithinItsCluster),
    control_planes: &[ControlPlane::new("KThreesControlPlane", &["ca", "cca"])],
    ..Provider::DEFAULT
};
