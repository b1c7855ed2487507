//! Linode.

use super::id_form::Form;
use super::provider::{Credential, CredentialField, Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["LinodeMachine"],
        &[Form("linode://<number>")],
    )],
    credentials: &[CredentialField {
        kinds: &["LinodeCluster", "LinodeMachine"],
        read: |spec| Credential::secret_from_ref(spec.get("credentialsRef")),
    }],
    ..Provider::DEFAULT
};
