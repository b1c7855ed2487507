//! Outscale, which writes its IDs as AWS does.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(&["OscMachine"], &[Form("aws:///<zone>/i-<hex>")])],
    ..Provider::DEFAULT
};
