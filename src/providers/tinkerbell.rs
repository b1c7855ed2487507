//! Tinkerbell.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["TinkerbellMachine"],
        &[Form("tinkerbell://<namespace>/<hardware>")],
    )],
    ..Provider::DEFAULT
};
