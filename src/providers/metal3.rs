//! Metal3. Its machines can be preset to any ID.

use super::adoption::Adoption;
use super::edits::KindEdits;
use super::edits::Meaning::{NewMachinesOnly, Refused};
use super::id_form::Form;
use super::provider::{Credential, CredentialField, Host, Need, Provider};
use crate::kubernetes::GroupKind;
use crate::names::INFRASTRUCTURE_GROUP;

const MACHINES: &[&str] = &["Metal3Machine", "Metal3MachineTemplate"];
const DATA_TEMPLATE: GroupKind<'static> = GroupKind {
    group: INFRASTRUCTURE_GROUP,
    kind: "Metal3DataTemplate",
};

pub const HOST: Host = Host {
    kind: GroupKind {
        group: "metal3.io",
        kind: "BareMetalHost",
    },
    resource: "baremetalhosts",
    pause: &["metadata", "annotations", "baremetalhost.metal3.io/paused"],
    status_annotation: "baremetalhost.metal3.io/status",
};

pub const PROVIDER: Provider = Provider {
    other_ids: &[
        Form("metal3://<namespace>/<host>/<machine>"),
        Form("metal3://<uuid>"),
    ],
    takes_any_id: |kind| kind.kind == "Metal3Machine",
    host: Some(HOST),
    needs: &[
        Need::free_hosts(MACHINES, HOST.kind),
        Need {
            users: MACHINES,
            kind: DATA_TEMPLATE,
            is_needed: |machine, data| {
                let named = machine
                    .peek(machine.spec_keys())
                    .at(&["dataTemplate", "name"]);
                named.text() == data.name()
            },
        },
    ],
    adoptions: &[Adoption::new("Metal3Machine", |_| {
        Err(
            "its host has lost its status, so it would be inspected and installed again; restore \
             a backup",
        )
    })],
    understood: &["Metal3Cluster", "Metal3Machine"],
    credentials: &[CredentialField {
        kinds: &[HOST.kind.kind],
        read: |spec| Credential::secret(spec.at(&["bmc", "credentialsName"])),
    }],
    images: &[("Metal3Machine", &["image", "url"])],
    ..Provider::DEFAULT
};

pub const EDITS: &[KindEdits] = &[
    KindEdits::new(
        &["Metal3Cluster"],
        &[NewMachinesOnly.of(
            &["failureDomains"],
            "cluster-api-provider-metal3 baremetal/metal3cluster_manager.go",
        )],
    ),
    KindEdits::new(
        &[DATA_TEMPLATE.kind],
        &[Refused.of(
            &["metaData", "networkData"],
            "cluster-api-provider-metal3 internal/webhooks/v1beta2/metal3datatemplate_webhook.go",
        )],
    ),
];
