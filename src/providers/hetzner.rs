//! Hetzner, with cloud and bare-metal servers.

use serde_json::json;

use super::adoption::{Adoption, Recipe};
use super::id_form::Form;
use super::provider::{Identity, LostStatus, Machines, Need, Provider, Remedy};
use crate::kubernetes::{GroupKind, Keys, Object};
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
const NAME_LABEL: &str = "in the label caph-cluster-<name> of any of its servers";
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
        // It is found by its ID. With `imageURL` that takes a status too, which `lost_status`
        // knows.
        Adoption::new(CLOUD_MACHINE.kind, |server| {
            Ok(Recipe {
                failure_domain: server.label("topology.kubernetes.io/region"),
                ..Recipe::default()
            })
        })
        .with_cluster_name(NAME_LABEL, |_, _| None),
        Adoption::new(BARE_METAL_MACHINE, |_| {
            Err("it would take any free host and install it again; restore a backup")
        })
        .with_cluster_name(NAME_LABEL, |_, _| None),
    ],
    ..Provider::DEFAULT
};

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
                    status: json!({"bootState": "OperatingSystemRunning"}),
                },
            })
        }
        _ => None,
    }
}
