//! Nutanix. Its templates preset any name as the ID, which the controller replaces with the UUID.

use super::id_form::Form;
use super::provider::{Credential, CredentialField, Identity, Machines, Provider};

const VM: Form = Form("nutanix://<uuid>");

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["NutanixMachine"],
        &[VM, Form("nutanix://<name>")],
    )],
    identify: |id| {
        (id.starts_with("nutanix://") && !VM.matches(id)).then_some(Identity::Placeholder)
    },
    credentials: &[CredentialField {
        kinds: &["NutanixCluster"],
        read: |spec| Credential::secret_from_ref(spec.at(&["prismCentral", "credentialRef"])),
    }],
    images: &[("NutanixMachine", &["image", "name"])],
    ..Provider::DEFAULT
};
