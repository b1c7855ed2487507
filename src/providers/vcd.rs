//! VMware Cloud Director.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["VCDMachine"],
        &[Form("vmware-cloud-director://urn:vcloud:vm:<uuid>")],
    )],
    ..Provider::DEFAULT
};
