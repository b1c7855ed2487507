//! vSphere. Its supervisor mode has an API group of its own.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(&["VSphereMachine"], &[Form("vsphere://<uuid>")]).needing_a_cloud_controller()],
    groups: &["vmware.infrastructure.cluster.x-k8s.io"],
    ..Provider::DEFAULT
};
