//! OpenStack.

pub(super) mod edits;

use super::adoption::{Adoption, Recipe, Running, ZONE_LABEL};
use super::id_form::Form;
use super::provider::{
    Credential, CredentialField, InfrastructureCluster, Machines, Need, Provider, in_each,
};
use crate::kubernetes::{GroupKind, View};
use crate::names::INFRASTRUCTURE_GROUP;

const IDENTITY: GroupKind<'static> = GroupKind {
    group: INFRASTRUCTURE_GROUP,
    kind: "OpenStackClusterIdentity",
};
const NAME_THEIR_CREDENTIALS: &[&str] = &["OpenStackCluster", "OpenStackMachine"];

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["OpenStackMachine"],
        &[Form("openstack://<region?>/<uuid>")],
    )
    .needing_a_cloud_controller()],
    subnets: |cluster| match cluster.kind().kind {
        "OpenStackCluster" => in_each(cluster, &["spec", "managedSubnets"], "cidr"),
        _ => Vec::new(),
    },
    adoptions: &[Adoption::new("OpenStackMachine", adopt).with_instance_type("flavor")],
    understood: &["OpenStackCluster", "OpenStackMachine"],
    credentials: &[
        CredentialField {
            kinds: NAME_THEIR_CREDENTIALS,
            read: credential,
        },
        CredentialField {
            kinds: &[IDENTITY.kind],
            read: |spec| Credential::secret_from_ref(spec.get("secretRef")),
        },
    ],
    // Its ref to an identity has no kind, so nothing else leads there.
    needs: &[Need {
        users: NAME_THEIR_CREDENTIALS,
        kind: IDENTITY,
        is_needed: |user, identity| {
            credential(user.peek(&["spec"])).is_some_and(|named| {
                named.reference.group_kind() == IDENTITY
                    && identity.name().as_deref() == Some(&named.reference.name)
            })
        },
    }],
    clusters: &[InfrastructureCluster::new("OpenStackCluster")],
    images: &[
        ("OpenStackMachine", &["image", "filter", "name"]),
        ("OpenStackMachine", &["image"]),
    ],
    ..Provider::DEFAULT
};

fn credential(spec: View<'_>) -> Option<Credential> {
    let reference = spec.get("identityRef");
    if reference.get("type").text().as_deref() == Some("ClusterIdentity") {
        Credential::cluster_wide_identity(IDENTITY.kind, reference.get("name"))
    } else {
        Credential::secret(reference.get("name"))
    }
}

/// The server and its ports are found by the machine's name, or else created.
fn adopt(server: &Running<'_>) -> Result<Recipe, &'static str> {
    if !server.spec["floatingIPPoolRef"].is_null() {
        return Err(
            "its claim on floatingIPPoolRef is lost, so the server would be given another \
             address; restore a backup",
        );
    }
    let name = server.server_name();
    let doubt = name.is_none().then(|| {
        format!(
            "its name does not tell its server's, and unless that is {} another server would be \
             created",
            server.assumed_name()
        )
    });
    Ok(Recipe {
        name,
        failure_domain: server.label(ZONE_LABEL),
        doubt,
        ..Recipe::default()
    })
}
