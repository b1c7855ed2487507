//! Google Cloud, with GKE.

pub(super) mod edits;

use super::adoption::{Adoption, Recipe, Running};
use super::id_form::Form;
use super::provider::{
    Claim, Credential, CredentialField, InfrastructureCluster, Machines, Provider, Region, in_each,
    texts,
};

const INSTANCE: Form = Form("gce://<project>/<zone>/<name>");

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(&["GCPMachine", "GCPMachinePool"], &[INSTANCE]).needing_a_cloud_controller(),
        Machines::new(&["GCPManagedMachinePool"], &[INSTANCE]),
    ],
    named_at_the_cloud: &["GCPManagedControlPlane"],
    subnets: |cluster| match cluster.kind().kind {
        "GCPCluster" => in_each(cluster, &["spec", "network", "subnets"], "cidrBlock"),
        _ => Vec::new(),
    },
    claim: |cluster, name| {
        let scope = (cluster.kind().kind == "GCPCluster")
            .then(|| texts(cluster, &[&["spec", "project"]]))?;
        Some(Claim {
            resources: "the load balancer and firewall rules",
            name: name.to_owned(),
            scope,
            field: None,
        })
    },
    adoptions: &[Adoption::new("GCPMachine", adopt).with_instance_type("instanceType")],
    understood: &[
        "GCPCluster",
        "GCPMachine",
        "GCPMachinePool",
        "GCPManagedCluster",
        "GCPManagedControlPlane",
        "GCPManagedMachinePool",
    ],
    credentials: &[CredentialField {
        kinds: &["GCPCluster", "GCPManagedCluster"],
        read: |spec| Credential::secret_from_ref(spec.get("credentialsRef")),
    }],
    clusters: &[InfrastructureCluster {
        region: Some(Region {
            keys: &["spec", "region"],
            zone_in_id: |id| id.strip_prefix("gce://")?.split('/').nth(1),
        }),
        ..InfrastructureCluster::new("GCPCluster")
    }],
    images: &[("GCPMachine", &["image"])],
    ..Provider::DEFAULT
};

/// It is found by its own name, in its Machine's zone and the cluster's project, or else created.
fn adopt(server: &Running<'_>) -> Result<Recipe, &'static str> {
    let [_, _, project, zone, name] = server.provider_id.split('/').collect::<Vec<_>>()[..] else {
        return Err("its providerID does not name a project, a zone and an instance");
    };
    if server.cluster_spec["project"] != project {
        return Err(
            "its instance is not in the GCPCluster's project, so another would be created; \
             correct spec.project",
        );
    }
    let name = Some(name.to_owned());
    let failure_domain = Some(zone.to_owned());
    Ok(Recipe {
        name,
        failure_domain,
        needs_bootstrap_secret: true,
        ..Recipe::default()
    })
}
