//! Apache CloudStack. Its cloud controller has a scheme of its own.

use super::id_form::Form;
use super::provider::{Credential, CredentialField, Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["CloudStackMachine"],
        &[Form("cloudstack:///<uuid>")],
    )],
    other_ids: &[Form("external-cloudstack://<uuid>")],
    credentials: &[CredentialField {
        kinds: &["CloudStackFailureDomain"],
        read: |spec| Credential::secret_from_ref(spec.get("acsEndpoint")),
    }],
    images: &[("CloudStackMachine", &["template", "name"])],
    ..Provider::DEFAULT
};
