//! Proxmox VE. Its cloud controller can write a region and a VM's number.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["ProxmoxMachine"],
        &[Form("proxmox://<uuid>")],
    )],
    other_ids: &[Form("proxmox://<region>/<number>")],
    ..Provider::DEFAULT
};
