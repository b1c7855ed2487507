//! AWS, with EKS and ROSA.

pub(super) mod edits;

use super::adoption::{Adoption, Recipe, Running};
use super::id_form::Form;
use super::provider::{
    Claim, Credential, CredentialField, GivenNetwork, InfrastructureCluster, Machines, Place,
    Provider, Region, Reporting, texts,
};
use crate::kubernetes::{Object, View};

const INSTANCE: Form = Form("aws:///<zone>/i-<hex>");
const SCALING_GROUP: Form = Form(
    "arn:<partition>:autoscaling:<region>:<account>:autoScalingGroup:<id>:autoScalingGroupName/<name>",
);

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(&["AWSMachine"], &[INSTANCE]).needing_a_cloud_controller(),
        Machines::new(&["AWSMachinePool"], &[INSTANCE])
            .with_pool_ids(&[SCALING_GROUP])
            .needing_a_cloud_controller(),
        Machines::new(&["AWSManagedMachinePool", "ROSAMachinePool"], &[INSTANCE]),
    ],
    other_ids: &[
        Form("aws:////i-<hex>"),
        Form("aws:///<zone>/<id>/fargate-<name>"),
    ],
    claim,
    adoptions: &[Adoption::new("AWSMachine", adopt).with_instance_type("instanceType")],
    understood: &[
        "AWSCluster",
        "AWSMachine",
        "AWSMachinePool",
        "AWSManagedCluster",
        "AWSManagedControlPlane",
        "AWSManagedMachinePool",
    ],
    credentials: &[
        CredentialField {
            kinds: &["AWSCluster", "AWSManagedControlPlane"],
            read: |spec| identity(spec.get("identityRef")),
        },
        CredentialField {
            kinds: &["AWSClusterRoleIdentity"],
            read: |spec| identity(spec.get("sourceIdentityRef")),
        },
        CredentialField {
            kinds: &["AWSClusterStaticIdentity"],
            read: |spec| {
                let secret = Credential::secret(spec.get("secretRef"))?;
                Some(secret.in_place(Place::WithTheController("capa-system")))
            },
        },
        CredentialField {
            kinds: &["ROSAControlPlane"],
            read: |spec| Credential::secret_from_ref(spec.get("credentialsSecretRef")),
        },
    ],
    clusters: &[InfrastructureCluster {
        load_balancer: &[&["status", "networkStatus", "apiServerElb", "dnsName"]],
        given_network: Some(GivenNetwork {
            keys: &["spec", "network", "vpc", "id"],
            prefix: "vpc-",
            seen_in: "as the VPC ID of any of its instances",
        }),
        region: Some(Region {
            keys: &["spec", "region"],
            zone_in_id: zone,
        }),
        ..InfrastructureCluster::new("AWSCluster")
    }],
    reporting: &[
        Reporting {
            kind: "AWSCluster",
            proof: &["Ready"],
            not_found: &[],
        },
        Reporting {
            kind: "AWSMachine",
            proof: &["InstanceReady"],
            not_found: &["InstanceNotFound", "InstanceTerminated"],
        },
    ],
    ..Provider::DEFAULT
};

/// The provider makes the identity that stands for its own credentials again.
fn identity(reference: View<'_>) -> Option<Credential> {
    let kind = reference.get("kind").text()?;
    if kind == "AWSClusterControllerIdentity" {
        return None;
    }
    Credential::cluster_wide_identity(&kind, reference.get("name"))
}

fn zone(id: &str) -> Option<&str> {
    id.strip_prefix("aws:///")?.split('/').next()
}

/// The provider finds the server by its ID, and fails if there is none.
fn adopt(server: &Running<'_>) -> Result<Recipe, &'static str> {
    if !server.spec["dynamicHostAllocation"].is_null() {
        return Err(
            "only its lost status named the host of its dynamicHostAllocation, which would never \
             be released; restore a backup",
        );
    }
    let doubt = (!server.spec["elasticIpPool"].is_null()).then(|| {
        "no adoption with elasticIpPool has been run, and the server may be given another address"
            .to_owned()
    });
    Ok(Recipe {
        failure_domain: zone(server.provider_id).map(str::to_owned),
        doubt,
        ..Recipe::default()
    })
}

/// The provider finds what it made by a tag with the Cluster's name, which leaves out the
/// namespace.
fn claim(cluster: &Object<'_>, name: &str) -> Option<Claim> {
    (cluster.kind().kind == "AWSCluster").then(|| {
        let mut scope = texts(
            cluster,
            &[
                &["spec", "region"],
                &["spec", "identityRef", "kind"],
                &["spec", "identityRef", "name"],
            ],
        );
        // The webhook defaults to this identity.
        if scope[1..] == ["AWSClusterControllerIdentity", "default"] {
            scope[1..].fill(String::new());
        }
        Claim {
            resources: "the tagged network and servers",
            name: name.to_owned(),
            scope,
            field: None,
        }
    })
}
