//! Azure, with AKS.

use super::id_form::Form;
use super::provider::{Claim, Machines, Provider, texts};
use crate::kubernetes::{Keys, Object};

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
        Machines::new(&["AzureManagedMachinePool", "AzureASOManagedMachinePool"], POOL_MEMBER)
            .with_pool_ids(&[SCALE_SET]),
    ],
    claim,
    ..Provider::DEFAULT
};

/// Clusters can share a resource group, but the names and tags in it come from the Cluster's name.
fn claim(cluster: &Object<'_>, name: &str) -> Option<Claim> {
    const SCOPE: &[Keys] = &[&["spec", "subscriptionID"], &["spec", "resourceGroup"]];
    (cluster.kind().kind == "AzureCluster").then(|| {
        let mut scope = texts(cluster, SCOPE);
        if scope[1].is_empty() {
            scope[1] = cluster.name().unwrap_or_default().into_owned();
        }
        Claim { resources: "the network and load balancers", name: name.to_owned(), scope, field: None }
    })
}
