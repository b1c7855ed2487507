//! Metal3. Its machines can be preset to any ID.

use super::adoption::Adoption;
use super::id_form::Form;
use super::provider::{Credential, CredentialField, Host, Need, Provider};
use crate::kubernetes::GroupKind;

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
    needs: &[Need::free_hosts(
        &["Metal3Machine", "Metal3MachineTemplate"],
        HOST.kind,
    )],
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
