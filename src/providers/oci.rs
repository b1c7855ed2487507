//! Oracle Cloud. OKE's Nodes have bare OCIDs.

use super::id_form::Form;
use super::provider::{Machines, Provider};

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
    ..Provider::DEFAULT
};
