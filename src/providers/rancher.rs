//! Rancher's provisioning. Its machines copy whatever ID their Node has.

use super::provider::{Provider};

pub const PROVIDER: Provider = Provider {
    groups: &["rke.cattle.io", "rke-machine.cattle.io"],
    ..Provider::DEFAULT
};
