//! DigitalOcean.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["DOMachine"],
        &[Form("digitalocean://<number>")],
    )],
    ..Provider::DEFAULT
};
