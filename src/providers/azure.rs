//! Azure, with AKS.

use super::id_form::Form;
use super::provider::{Machines, Provider};

macro_rules! compute {
    ($resource:literal) => {
        Form(concat!("azure:///subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.Compute/", $resource))
    };
}

const VM: Form = compute!("virtualMachines/<name>");
const SCALE_SET: Form = compute!("virtualMachineScaleSets/<set>");
const POOL_MEMBER: &[Form] = &[compute!("virtualMachineScaleSets/<set>/virtualMachines/<number>"), VM];

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(&["AzureMachine"], &[VM]).needing_a_cloud_controller(),
        Machines::new(&["AzureMachinePoolMachine"], POOL_MEMBER),
        Machines::new(&["AzureMachinePool"], POOL_MEMBER).with_pool_ids(&[SCALE_SET]).needing_a_cloud_controller(),
        Machines::new(&["AzureManagedMachinePool", "AzureASOManagedMachinePool"], POOL_MEMBER).with_pool_ids(&[SCALE_SET]),
    ],
    ..Provider::DEFAULT
};
