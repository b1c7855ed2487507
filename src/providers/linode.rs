//! Linode.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["LinodeMachine"],
        &[Form("linode://<number>")],
    )],
    ..Provider::DEFAULT
};
