//! Google Cloud, with GKE.

use super::id_form::Form;
use super::provider::{Machines, Provider};

const INSTANCE: Form = Form("gce://<project>/<zone>/<name>");

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(&["GCPMachine", "GCPMachinePool"], &[INSTANCE]).needing_a_cloud_controller(),
        Machines::new(&["GCPManagedMachinePool"], &[INSTANCE]),
    ],
    named_at_the_cloud: &["GCPManagedControlPlane"],
    ..Provider::DEFAULT
};
