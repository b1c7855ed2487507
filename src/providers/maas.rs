//! MAAS.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["MaasMachine"],
        &[Form("maas:///<zone?>/<system-id>")],
    )],
    ..Provider::DEFAULT
};
