//! KubeVirt. Its machines can be preset to any ID.

use super::id_form::Form;
use super::provider::{Credential, CredentialField, Identity, Provider};

pub const PROVIDER: Provider = Provider {
    other_ids: &[Form("kubevirt://<name>")],
    takes_any_id: |kind| kind.kind == "KubevirtMachine",
    identify: |id| {
        id.starts_with("kubevirt:")
            .then_some(Identity::WithinItsCluster)
    },
    ignore_pauses: &[(
        "KubevirtMachine",
        "a pause only filters its events, so a pending retry can still create or delete its VM",
    )],
    understood: &["KubevirtCluster", "KubevirtMachine"],
    credentials: &[CredentialField {
        kinds: &["KubevirtCluster"],
        read: |spec| Credential::secret_from_ref(spec.get("infraClusterSecretRef")),
    }],
    ..Provider::DEFAULT
};
