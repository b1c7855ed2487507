//! Proxmox VE. Its cloud controller can write a region and a VM's number.

use super::id_form::Form;
use super::provider::{Credential, CredentialField, Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["ProxmoxMachine"],
        &[Form("proxmox://<uuid>")],
    )],
    other_ids: &[Form("proxmox://<region>/<number>")],
    credentials: &[CredentialField {
        kinds: &["ProxmoxCluster"],
        read: |spec| Credential::secret_from_ref(spec.get("credentialsRef")),
    }],
    ..Provider::DEFAULT
};
