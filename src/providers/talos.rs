//! Talos.

use super::provider::{ControlPlane, Provider};

pub const PROVIDER: Provider = Provider {
    control_planes: &[ControlPlane::new("TalosControlPlane", &["ca", "talos"])],
    ..Provider::DEFAULT
};
