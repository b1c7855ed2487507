//! Azure, with AKS.

use serde_json::Value;

use super::adoption::{Adoption, Recipe, Running, ZONE_LABEL};
use super::id_form::Form;
use super::provider::{Claim, Machines, Provider, texts};
use crate::kubernetes::{Keys, Object};

const VM: Form = Form(
    "azure:///subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.Compute/virtualMachines/<name>",
);
const SCALE_SET: Form = Form(
    "azure:///subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.Compute/virtualMachineScaleSets/<set>",
);
const SCALE_SET_VM: Form = Form(
    "azure:///subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.Compute/\
     virtualMachineScaleSets/<set>/virtualMachines/<number>",
);
const POOL_MEMBER: &[Form] = &[SCALE_SET_VM, VM];

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(&["AzureMachine"], &[VM]).needing_a_cloud_controller(),
        Machines::new(&["AzureMachinePoolMachine"], POOL_MEMBER),
        Machines::new(&["AzureMachinePool"], POOL_MEMBER)
            .with_pool_ids(&[SCALE_SET])
            .needing_a_cloud_controller(),
        Machines::new(
            &["AzureManagedMachinePool", "AzureASOManagedMachinePool"],
            POOL_MEMBER,
        )
        .with_pool_ids(&[SCALE_SET]),
    ],
    claim,
    adoptions: &[Adoption::new("AzureMachine", adopt).with_cluster_name(
        "in the name of its virtual network, <name>-vnet",
        old_cluster_name,
    )],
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
        Claim {
            resources: "the network and load balancers",
            name: name.to_owned(),
            scope,
            field: None,
        }
    })
}

fn resource_group(id: &str) -> Option<&str> {
    id.split('/').nth(6)
}

/// The resource group defaults to the AzureCluster's name.
fn old_cluster_name(spec: &Value, id: &str) -> Option<String> {
    let is_defaulted = spec["resourceGroup"].as_str().is_none_or(str::is_empty);
    if is_defaulted {
        resource_group(id).map(str::to_lowercase)
    } else {
        None
    }
}

/// The provider looks for the name in the ID in the cluster's resource group, and fails the machine
/// if it is not there.
fn adopt(server: &Running<'_>) -> Result<Recipe, &'static str> {
    let wanted = server.cluster_spec["resourceGroup"]
        .as_str()
        .filter(|group| !group.is_empty());
    let differs = |(has, wanted): &(&str, &str)| !has.eq_ignore_ascii_case(wanted);
    let doubt = resource_group(server.provider_id).zip(wanted).filter(differs).map(|(has, wanted)| {
        format!(
            "its VM is in the resource group {has} and the AzureCluster has {wanted}, so it would \
             count as failed"
        )
    });
    // The label is <region>-<zone>, or a bare fault domain where there are no zones.
    let failure_domain = server
        .label(ZONE_LABEL)
        .and_then(|zone| Some(zone.rsplit_once('-')?.1.to_owned()));
    Ok(Recipe {
        failure_domain,
        needs_bootstrap_secret: true,
        doubt,
        ..Recipe::default()
    })
}
