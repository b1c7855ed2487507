//! OpenStack.

use super::id_form::Form;
use super::provider::{Machines, Provider, in_each};

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(&["OpenStackMachine"], &[Form("openstack://<region?>/<uuid>")]).needing_a_cloud_controller()
    ],
    subnets: |cluster| match cluster.kind().kind {
        "OpenStackCluster" => in_each(cluster, &["spec", "managedSubnets"], "cidr"),
        _ => Vec::new(),
    },
    ..Provider::DEFAULT
};
