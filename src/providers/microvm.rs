//! Liquid Metal's microVMs.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["MicrovmMachine"],
        &[Form("microvm://<address>:<port>/<uid>")],
    )],
    ..Provider::DEFAULT
};
