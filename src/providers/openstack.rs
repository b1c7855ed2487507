//! OpenStack.

use super::adoption::{Adoption, Recipe, Running, ZONE_LABEL, without_random_suffix};
use super::id_form::Form;
use super::provider::{Machines, Provider, in_each};

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["OpenStackMachine"],
        &[Form("openstack://<region?>/<uuid>")],
    )
    .needing_a_cloud_controller()],
    subnets: |cluster| match cluster.kind().kind {
        "OpenStackCluster" => in_each(cluster, &["spec", "managedSubnets"], "cidr"),
        _ => Vec::new(),
    },
    adoptions: &[Adoption::new("OpenStackMachine", adopt)],
    ..Provider::DEFAULT
};

/// The server and its ports are found by the machine's name, or else created. A server names its
/// host, and before Cluster API v1.7 that name was generated from the template's and not the
/// Machine's.
fn adopt(server: &Running<'_>) -> Result<Recipe, &'static str> {
    let is_servers_name = server.old_machine_name == Some(server.host_name)
        || without_random_suffix(server.host_name).is_some();
    let doubt = (!is_servers_name).then(|| {
        let assumed = server.old_machine_name.unwrap_or(server.host_name);
        format!(
            "its name does not tell its server's, and unless that is {assumed} another server \
             would be created"
        )
    });
    let name = is_servers_name.then(|| server.host_name.to_owned());
    Ok(Recipe {
        name,
        failure_domain: server.label(ZONE_LABEL),
        doubt,
        ..Recipe::default()
    })
}
