//! Hetzner, with cloud and bare-metal servers.

pub(super) mod edits;

use serde_json::json;

use super::adoption::{Adoption, ClusterName, REGION_LABEL, Recipe, Running};
use super::id_form::Form;
use super::provider::{
    Credential, CredentialField, DeadEnd, Identity, InfrastructureCluster, LostStatus, Machines,
    Need, Provider, Remedy, Reporting, WorkloadCopy,
};
use crate::kubernetes::{GroupKind, Keys, Object, View};
use crate::names::INFRASTRUCTURE_GROUP;

pub const CLUSTER: &str = "HetznerCluster";
pub const BARE_METAL_MACHINE: &str = "HetznerBareMetalMachine";
/// On a HetznerCluster, `"true"` makes the provider write `hrobot://N`.
pub const USE_HROBOT: Keys = &[
    "metadata",
    "annotations",
    "capi.syself.com/use-hrobot-provider-id-for-baremetal",
];

/// The names of each cloud controller's chart and image, and the form that it writes.
pub const CLOUD_CONTROLLERS: [(&[&str], HetznerForm); 2] = [
    (&["hcloud-cloud-controller-manager"], HetznerForm::Hrobot),
    (
        &["hetzner-cloud-controller-manager", "ccm-hetzner"],
        HetznerForm::HcloudBm,
    ),
];

const CLOUD_MACHINE: GroupKind<'static> = GroupKind {
    group: INFRASTRUCTURE_GROUP,
    kind: "HCloudMachine",
};
const HOST: GroupKind<'static> = GroupKind {
    group: INFRASTRUCTURE_GROUP,
    kind: "HetznerBareMetalHost",
};
const NAME_IN_A_LABEL: ClusterName = ClusterName {
    seen_in: "in the label caph-cluster-<name> of any of its servers",
    prefix: Some("caph-cluster-"),
    infer: |_, _| None,
};
const RUNNING: &str = "OperatingSystemRunning";
const HCLOUD_BM: Form = Form("hcloud://bm-<number>");
const HROBOT: Form = Form("hrobot://<number>");

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(&[CLOUD_MACHINE.kind], &[Form("hcloud://<number>")])
            .needing_a_cloud_controller(),
        Machines::new(&[BARE_METAL_MACHINE], &[HCLOUD_BM, HROBOT]).needing_a_cloud_controller(),
    ],
    identify: |id| HetznerForm::Hrobot.respell(id).map(Identity::SameAs),
    needs: &[Need::free_hosts(
        &[BARE_METAL_MACHINE, "HetznerBareMetalMachineTemplate"],
        HOST,
    )],
    lost_status: |object, _| lost_status(object),
    subnets: |cluster| {
        let has_network = cluster.kind().kind == CLUSTER
            && cluster
                .peek(&["spec", "hcloudNetwork", "enabled"])
                .boolean()
                == Some(true);
        if !has_network {
            return Vec::new();
        }
        Vec::from_iter(cluster.at(&["spec", "hcloudNetwork", "subnetCidrBlock"]))
    },
    adoptions: &[
        Adoption::new(CLOUD_MACHINE.kind, adopt)
            .with_instance_type("type")
            .with_cluster_name(NAME_IN_A_LABEL),
        Adoption::new(BARE_METAL_MACHINE, |_| {
            Err("it would take any free host and install it again; restore a backup")
        })
        .with_cluster_name(NAME_IN_A_LABEL),
    ],
    understood: &[CLUSTER, CLOUD_MACHINE.kind, BARE_METAL_MACHINE],
    credentials: &[
        CredentialField {
            kinds: &[CLUSTER],
            read: token,
        },
        CredentialField {
            kinds: &[BARE_METAL_MACHINE],
            read: |spec| Credential::secret(spec.at(&["sshSpec", "secretRef", "name"])),
        },
    ],
    clusters: &[InfrastructureCluster {
        load_balancer: &[
            &["status", "controlPlaneLoadBalancer", "ipv4"],
            &["status", "controlPlaneLoadBalancer", "ipv6"],
            &["status", "controlPlaneLoadBalancer", "internalIP"],
        ],
        reported_network: Some(&["status", "networkStatus", "id"]),
        workload_copy,
        ..InfrastructureCluster::new(CLUSTER)
    }],
    reporting: &[
        // Its `Ready` also waits for a kubeconfig, which only the control plane can make.
        Reporting {
            kind: CLUSTER,
            proof: &["ControlPlaneEndpointSet"],
            not_found: &[],
        },
        Reporting {
            kind: CLOUD_MACHINE.kind,
            proof: &["ServerAvailable"],
            not_found: &["NoHCloudServerFound", "NotFound"],
        },
    ],
    dead_ends: &[DeadEnd {
        kind: CLOUD_MACHINE.kind,
        field: "bootState",
        value: "ProvisioningFailed",
        way_out: RUNNING,
    }],
    images: &[("HCloudMachine", &["imageName"])],
    ..Provider::DEFAULT
};

fn token(cluster: View<'_>) -> Option<Credential> {
    let reference = cluster.get("hetznerSecretRef");
    let secret = Credential::secret(reference.get("name"))?;
    Some(match reference.at(&["key", "hcloudToken"]).text() {
        Some(key) => secret.with_key(&key),
        None => secret,
    })
}

/// The provider keeps this Secret up to date for the cloud controller. Where it is told not to, one
/// of that name is someone else's and may have another token of the same project.
fn workload_copy(cluster: View<'_>) -> Option<WorkloadCopy> {
    let is_skipped = cluster.get("skipCreatingHetznerSecretInWorkloadCluster");
    if is_skipped.boolean() == Some(true) {
        return None;
    }
    let Credential { reference, key, .. } = token(cluster)?;
    Some(WorkloadCopy {
        names: vec![reference.name, "hcloud".to_owned()],
        token_keys: key.into_iter().chain(["token".to_owned()]).collect(),
        network_key: "network",
    })
}

/// It is found by its ID. With `imageURL` that takes a status too, which `lost_status` knows. v1.0
/// then fails a machine whose name is not the one in its server's label.
fn adopt(server: &Running<'_>) -> Result<Recipe, &'static str> {
    let name = server.server_name();
    let doubt = name.is_none().then(|| {
        format!(
            "its name does not tell its server's, and unless that is {} the provider's v1.0 would \
             fail the machine",
            server.assumed_name()
        )
    });
    Ok(Recipe {
        name,
        failure_domain: server.label(REGION_LABEL),
        doubt,
        ..Recipe::default()
    })
}

/// The two spellings of a Hetzner bare-metal server's ID.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HetznerForm {
    Hrobot,
    HcloudBm,
}

impl HetznerForm {
    pub fn prefix(self) -> &'static str {
        match self {
            HetznerForm::Hrobot => "hrobot://",
            HetznerForm::HcloudBm => "hcloud://bm-",
        }
    }

    /// A bare-metal server's ID in this spelling.
    pub(crate) fn respell(self, id: &str) -> Option<String> {
        Some(format!("{}{}", self.prefix(), server_number(id)?))
    }
}

/// The number of a bare-metal server, from either spelling of its ID.
pub fn server_number(id: &str) -> Option<&str> {
    let spellings = [
        (HROBOT, HetznerForm::Hrobot),
        (HCLOUD_BM, HetznerForm::HcloudBm),
    ];
    let (_, spelling) = spellings.into_iter().find(|(form, _)| form.matches(id))?;
    id.strip_prefix(spelling.prefix())
}

/// The spelling that the provider writes for this HetznerCluster's machines.
pub fn written_form(cluster: &Object<'_>) -> HetznerForm {
    match cluster.peek(USE_HROBOT).text() {
        Some(value) if value.trim().eq_ignore_ascii_case("true") => HetznerForm::Hrobot,
        _ => HetznerForm::HcloudBm,
    }
}

fn lost_status(object: &Object<'_>) -> Option<LostStatus> {
    let has = |field: &[&str]| {
        object
            .peek(field)
            .text()
            .is_some_and(|text| !text.is_empty())
    };
    match object.kind() {
        // v1beta1 keeps the state in the spec, where a restore does not lose it.
        HOST if has(&["spec", "consumerRef", "name"])
            && !has(&["spec", "status", "provisioningState"])
            && !has(&["status", "provisioningState"]) =>
        {
            Some(LostStatus {
                harm: "is in use and has no provisioningState, so the server would be installed again",
                remedy: Remedy::RestoreIt,
            })
        }
        CLOUD_MACHINE
            if has(&["spec", "imageURL"])
                && has(&["spec", "providerID"])
                && !has(&["status", "bootState"]) =>
        {
            Some(LostStatus {
                harm: "has a server and no status.bootState, so the server would be created or \
                    imaged again",
                remedy: Remedy::Write {
                    kind: CLOUD_MACHINE,
                    name: object.name()?.into_owned(),
                    status: json!({"bootState": RUNNING}),
                },
            })
        }
        _ => None,
    }
}
