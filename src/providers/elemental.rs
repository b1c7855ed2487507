//! Elemental.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["ElementalMachine"],
        &[Form("elemental://<namespace>/<host>")],
    )],
    ..Provider::DEFAULT
};
