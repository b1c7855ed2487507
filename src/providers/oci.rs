//! Oracle Cloud. OKE's Nodes have bare OCIDs.

use super::id_form::Form;
use super::provider::{Credential, CredentialField, Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &[
            "OCIMachine",
            "OCIMachinePoolMachine",
            "OCIMachinePool",
            "OCIManagedMachinePool",
            "OCIVirtualMachinePool",
        ],
        &[Form("oci://ocid1.<id>"), Form("ocid1.<id>")],
    )],
    credentials: &[CredentialField {
        kinds: &["OCIClusterIdentity"],
        read: |spec| match spec.get("type").text().as_deref() {
            Some("UserPrincipal") => Credential::secret_from_ref(spec.get("principalSecret")),
            _ => None,
        },
    }],
    ..Provider::DEFAULT
};
