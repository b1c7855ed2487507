//! IONOS Cloud.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["IonosCloudMachine"],
        &[Form("ionos://<uuid>")],
    )],
    ..Provider::DEFAULT
};
