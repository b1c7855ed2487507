//! Bring Your Own Host.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["ByoMachine"],
        &[Form("byoh://<host>/<suffix>")],
    )],
    ..Provider::DEFAULT
};
