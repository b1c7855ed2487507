//! OpenStack.

use super::id_form::Form;
use super::provider::{Machines, Provider};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(&["OpenStackMachine"], &[Form("openstack://<region?>/<uuid>")]).needing_a_cloud_controller()],
    ..Provider::DEFAULT
};
