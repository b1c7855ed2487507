//! Scaleway.

use super::id_form::Form;
use super::provider::{Credential, CredentialField, Machines, Provider};

const INSTANCE: Form = Form("scaleway://instance/<zone>/<uuid>");

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(&["ScalewayMachine"], &[INSTANCE]),
        Machines::new(
            &["ScalewayManagedMachinePool"],
            &[INSTANCE, Form("scaleway://baremetal/<zone>/<uuid>")],
        ),
    ],
    other_ids: &[Form("scaleway://<uuid>")],
    credentials: &[CredentialField {
        kinds: &["ScalewayCluster", "ScalewayManagedCluster"],
        read: |spec| Credential::secret(spec.get("scalewaySecretName")),
    }],
    ..Provider::DEFAULT
};
