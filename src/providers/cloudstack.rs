//! Apache CloudStack. Its cloud controller has a scheme of its own.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["CloudStackMachine"],
        &[Form("cloudstack:///<uuid>")],
    )],
    other_ids: &[Form("external-cloudstack://<uuid>")],
    ..Provider::DEFAULT
};
