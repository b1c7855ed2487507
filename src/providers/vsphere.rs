//! vSphere. Its supervisor mode has an API group of its own.

use serde_json::{Value, json};

use super::adoption::{Adoption, Recipe, Running};
use super::edits::KindEdits;
use super::edits::Meaning::{Harmless, NewMachinesOnly, Refused};
use super::id_form::Form;
use super::provider::{
    Credential, CredentialField, InfrastructureCluster, Machines, Need, Place, Provider, Reporting,
};
use crate::kubernetes::{GroupKind, View};
use crate::names::INFRASTRUCTURE_GROUP;

const ZONE: GroupKind<'static> = GroupKind {
    group: INFRASTRUCTURE_GROUP,
    kind: "VSphereDeploymentZone",
};

const CLUSTER_RECONCILER: &str =
    "cluster-api-provider-vsphere controllers/vspherecluster_reconciler.go";
const IDENTITY: &str = "VSphereClusterIdentity";

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(&["VSphereMachine"], &[Form("vsphere://<uuid>")])
            .needing_a_cloud_controller(),
    ],
    other_servers: &["VSphereVM"],
    groups: &["vmware.infrastructure.cluster.x-k8s.io"],
    needs: &[
        Need {
            users: &["VSphereCluster"],
            kind: ZONE,
            is_needed: |cluster, zone| {
                !cluster.peek(&["spec", "failureDomainSelector"]).is_null()
                    && cluster.peek(&["spec", "server"]).text()
                        == zone.peek(&["spec", "server"]).text()
            },
        },
        Need {
            users: &[ZONE.kind],
            kind: GroupKind {
                kind: "VSphereFailureDomain",
                ..ZONE
            },
            is_needed: |zone, domain| zone.peek(&["spec", "failureDomain"]).text() == domain.name(),
        },
    ],
    adoptions: &[Adoption::new("VSphereMachine", adopt)],
    understood: &["VSphereCluster", "VSphereMachine"],
    credentials: &[
        CredentialField {
            kinds: &["VSphereCluster"],
            read: credential,
        },
        CredentialField {
            kinds: &[IDENTITY],
            read: |spec| {
                let secret = Credential::secret(spec.get("secretName"))?;
                Some(secret.in_place(Place::WithTheController("capv-system")))
            },
        },
    ],
    clusters: &[InfrastructureCluster::new("VSphereCluster")],
    reporting: &[
        Reporting {
            kind: "VSphereCluster",
            proof: &["VCenterAvailable"],
            not_found: &[],
        },
        // A VSphereMachine only repeats whether its VSphereVM has ever been ready.
        Reporting {
            kind: "VSphereVM",
            proof: &["VMProvisioned", "VirtualMachineProvisioned"],
            not_found: &["NotFoundByBIOSUUID"],
        },
    ],
    images: &[
        ("VSphereMachine", &["template"]),
        ("VSphereMachine", &["imageName"]),
    ],
    ..Provider::DEFAULT
};

pub const EDITS: &[KindEdits] = &[
    KindEdits::new(
        &["VSphereCluster"],
        &[
            Harmless.of(&["disableClusterModule", "thumbprint"], CLUSTER_RECONCILER),
            NewMachinesOnly.of(&["failureDomainSelector"], CLUSTER_RECONCILER),
        ],
    ),
    KindEdits::new(
        &["VSphereClusterTemplate"],
        &[Refused.of(
            &["template.spec"],
            "cluster-api-provider-vsphere internal/webhooks/vsphereclustertemplate.go",
        )],
    ),
    KindEdits::new(
        &["VSphereMachineTemplate"],
        &[Refused.of(
            &["template.spec"],
            "cluster-api-provider-vsphere internal/webhooks/vspheremachinetemplate.go",
        )],
    ),
];

fn credential(cluster: View<'_>) -> Option<Credential> {
    let reference = cluster.get("identityRef");
    if reference.get("kind").text().as_deref() == Some(IDENTITY) {
        Credential::cluster_wide_identity(IDENTITY, reference.get("name"))
    } else {
        Credential::secret(reference.get("name"))
    }
}

/// Its VSphereVM has the Machine's name, and finds the server by its UUID. With no UUID it may
/// clone another.
fn adopt(server: &Running<'_>) -> Result<Recipe, &'static str> {
    let spec = server.spec;
    let cluster = server.cluster_spec;
    let has_pools = |device: &Value| {
        device["addressesFromPools"]
            .as_array()
            .is_some_and(|pools| !pools.is_empty())
    };
    if spec["network"]["devices"]
        .as_array()
        .is_some_and(|devices| devices.iter().any(has_pools))
    {
        return Err(
            "its address claims are lost, so its pool would give its address to another server; \
             restore a backup",
        );
    }
    if spec["os"] == "Windows"
        || ["naming", "namingStrategy"]
            .iter()
            .any(|key| !spec[key]["template"].is_null())
    {
        return Err(
            "its VSphereVM does not have the Machine's name, so another may be cloned; restore a \
             backup",
        );
    }
    if server.failure_domain.is_some() || !cluster["failureDomainSelector"].is_null() {
        return Err(
            "its failure domain is lost or changes its VSphereVM, which cannot be mended later; \
             restore a backup",
        );
    }

    let mut vm = spec.as_object().cloned().unwrap_or_default();
    vm.retain(|key, _| {
        !["providerID", "failureDomain", "naming", "namingStrategy"].contains(&key.as_str())
    });
    for key in ["server", "thumbprint"] {
        if spec[key].as_str().is_none_or(str::is_empty) {
            vm.insert(key.to_owned(), cluster[key].clone());
        }
    }
    // The machine's webhook defaults this, and the VM's refuses the change that would follow.
    if spec["datacenter"].as_str().is_none_or(str::is_empty) {
        vm.insert("datacenter".to_owned(), json!("*"));
    }
    let secret = if server.api_version.ends_with("/v1beta1") {
        json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "namespace": server.namespace,
            "name": server.bootstrap_secret,
        })
    } else {
        json!({"name": server.bootstrap_secret})
    };
    vm.insert("bootstrapRef".to_owned(), secret);
    vm.insert(
        "biosUUID".to_owned(),
        json!(server.provider_id.trim_start_matches("vsphere://")),
    );
    Ok(Recipe {
        companion: Some(("VSphereVM", Value::Object(vm))),
        ..Recipe::default()
    })
}
