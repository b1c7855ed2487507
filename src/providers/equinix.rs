//! Equinix Metal, which wrote `packet://` before v0.8.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["PacketMachine"],
        &[Form("equinixmetal://<uuid>"), Form("packet://<uuid>")],
    )],
    ..Provider::DEFAULT
};
