//! Azure, with AKS.

pub(super) mod edits;

use serde_json::Value;

use super::adoption::{Adoption, ClusterName, Recipe, Running, ZONE_LABEL};
use super::id_form::Form;
use super::provider::{
    Claim, Credential, CredentialField, InfrastructureCluster, Machines, Provider, Region,
    Reporting, texts,
};
use crate::kubernetes::{Keys, Object, View};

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
    adoptions: &[Adoption::new("AzureMachine", adopt)
        .with_instance_type("vmSize")
        .with_cluster_name(ClusterName {
            seen_in: "in the name of its virtual network, <name>-vnet",
            prefix: None,
            infer: old_cluster_name,
        })],
    understood: &[
        "AzureCluster",
        "AzureMachine",
        "AzureMachinePool",
        "AzureManagedCluster",
        "AzureManagedControlPlane",
        "AzureManagedMachinePool",
    ],
    credentials: &[CredentialField {
        kinds: &["AzureClusterIdentity"],
        read: client_secret,
    }],
    clusters: &[InfrastructureCluster {
        region: Some(Region {
            keys: &["spec", "location"],
            zone_in_id: |_| None,
        }),
        ..InfrastructureCluster::new("AzureCluster")
    }],
    reporting: &[
        Reporting {
            kind: "AzureCluster",
            proof: &["NetworkInfrastructureReady"],
            not_found: &[],
        },
        Reporting {
            kind: "AzureMachine",
            proof: &["VMRunning"],
            not_found: &[],
        },
    ],
    ..Provider::DEFAULT
};

/// Templates fill in `clientSecret` for every type of identity, and only these types read it.
fn client_secret(identity: View<'_>) -> Option<Credential> {
    let has_file = identity
        .get("certPath")
        .text()
        .is_some_and(|path| !path.is_empty());
    let is_read = match identity.get("type").text().as_deref() {
        Some("ServicePrincipal" | "ManualServicePrincipal") => true,
        Some("ServicePrincipalCertificate") => !has_file,
        _ => false,
    };
    if is_read {
        Credential::secret_from_ref(identity.get("clientSecret"))
    } else {
        None
    }
}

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
    let doubt = doubt.or_else(|| lost_role_assignment(server.spec));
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

/// The webhook draws a name for the assignment, and Azure refuses a second one of the same role.
fn lost_role_assignment(spec: &Value) -> Option<String> {
    let is_named = spec["systemAssignedIdentityRole"]["name"].is_string()
        || spec["roleAssignmentName"].is_string();
    if spec["identity"] != "SystemAssigned" || is_named {
        return None;
    }
    Some(
        "the role assignment of its system identity had a random name, and under a new one the \
         machine would never be ready; restore a backup"
            .to_owned(),
    )
}
