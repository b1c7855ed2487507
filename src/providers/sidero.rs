//! Sidero Metal.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(&["MetalMachine"], &[Form("sidero://<uuid>")])],
    ignore_pauses: &[("MetalMachine", "its controller knows no pause")],
    understood: &["MetalCluster", "MetalMachine"],
    ..Provider::DEFAULT
};
