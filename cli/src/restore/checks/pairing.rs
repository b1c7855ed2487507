//! A workload cluster's Nodes against its Machines. Cluster API pairs them by exact providerID.

use std::collections::{BTreeMap, HashSet};

use capi_guard::rules::provider_id::{hetzner, is_uuid};
use capi_guard::text::quoted;

use crate::restore::family::Family;
use crate::restore::problem::{Problem, Weight};
use crate::restore::record::Record;
use crate::terminal::listed;

#[derive(Debug, Clone)]
pub struct Node {
    pub name: String,
    pub provider_id: Option<String>,
    pub is_control_plane: bool,
}

pub fn compare(family: &Family<'_>, nodes: &[Node]) -> Vec<Problem> {
    let cluster = &family.cluster.key;
    let holders = family.of_kind("MachinePool").chain(family.of_kind("Machine"));
    let machine_ids: BTreeMap<&str, &Record> =
        holders.flat_map(|holder| holder.provider_ids.iter().map(move |id| (id.as_str(), holder))).collect();
    let node_ids: HashSet<&str> = nodes.iter().filter_map(|node| node.provider_id.as_deref()).collect();
    let unpaired = machine_ids.iter().filter(|(id, _)| !node_ids.contains(*id));
    let mut unpaired: BTreeMap<String, (&str, &Record)> =
        unpaired.map(|(id, holder)| (server_of(id), (*id, *holder))).collect();

    let mut problems = Vec::new();
    let (mut without_id, mut strays, mut stray_control_planes) = (Vec::new(), Vec::new(), Vec::new());
    for node in nodes {
        match node.provider_id.as_deref() {
            None => without_id.push(&node.name),
            Some(id) if machine_ids.contains_key(id) => {}
            Some(id) => match unpaired.remove(&server_of(id)) {
                Some((own, holder)) => {
                    let text = format!(
                        "has {} and Node {} has {}: one server in two spellings, so they never pair; \
                         make the provider and the cloud controller write one form",
                        quoted_in_full(own),
                        node.name,
                        quoted_in_full(id)
                    );
                    problems.push(Problem::warning("id-spelling", &holder.key, text));
                }
                None if node.is_control_plane => stray_control_planes.push(&node.name),
                None => strays.push(&node.name),
            },
        }
    }

    let has_own_control_plane = family.members.iter().any(|member| member.is_control_plane_with_machines());
    let etcd_at_risk = if has_own_control_plane && !family.is_running() { Weight::Blocker } else { Weight::Warning };
    let groups = [
        (
            "node-without-id",
            Weight::Warning,
            without_id,
            "no providerID",
            "no Machine can pair with it; is a cloud controller running?",
        ),
        (
            "node-without-machine",
            etcd_at_risk,
            stray_control_planes,
            "no Machine",
            "its etcd member would be removed; is the backup older than the cluster?",
        ),
        (
            "node-without-machine",
            Weight::Warning,
            strays,
            "no Machine",
            "nothing manages its server; is the backup older than the cluster?",
        ),
    ];
    for (check, weight, names, lack, consequence) in groups.into_iter().filter(|(_, _, names, ..)| !names.is_empty()) {
        let text = format!("Node {}: {lack}, so {consequence}", listed(&names));
        problems.push(Problem::blocker(check, cluster, text).weighing(weight));
    }
    for (id, holder) in unpaired.into_values() {
        let text = format!("no Node has {}, so a health check would replace its server", quoted_in_full(id));
        problems.push(Problem::warning("machine-without-node", &holder.key, text));
    }
    for machine in family.of_kind("Machine").filter(|machine| machine.provider_ids.is_empty()) {
        problems.push(Problem::warning("machine-without-node", &machine.key, "has no providerID yet, so no Node"));
    }
    problems
}

/// Azure's IDs differ only after their first hundred characters.
fn quoted_in_full(id: &str) -> String {
    if id.len() <= 512 { format!("\"{id}\"") } else { quoted(id) }
}

/// The same for every spelling of one server's ID.
fn server_of(id: &str) -> String {
    if let Some(number) = hetzner::server_number(id) {
        return format!("hrobot:/{number}");
    }
    let id = id.to_lowercase().replace(['"', '\''], "");
    let parts: Vec<&str> = id.split('/').filter(|part| !part.is_empty()).collect();
    match parts.last() {
        // These are unique on their own, whatever the scheme, region or zone before them.
        Some(last) if last.starts_with("i-") || last.starts_with("ocid1.") || is_uuid(last.as_bytes()) => {
            (*last).to_owned()
        }
        _ => parts.join("/"),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::server_of;

    #[rstest]
    #[case::hetzner("hcloud://bm-7", "hrobot://7", true)]
    #[case::hetzner_cloud_is_another_server("hcloud://7", "hrobot://7", false)]
    #[case::letter_case(
        "azure:///subscriptions/s/resourceGroups/RG/x/a",
        "azure:///subscriptions/s/resourcegroups/rg/x/a",
        true
    )]
    #[case::slashes("gce://p/z/a", "gce:///p/z/a", true)]
    #[case::zone("aws:///eu-west-1a/i-0abc", "aws:////i-0abc", true)]
    #[case::region(
        "openstack:///0b1c2d3e-4f50-6172-8394-a5b6c7d8e9f0",
        "openstack://r1/0b1c2d3e-4f50-6172-8394-a5b6c7d8e9f0",
        true
    )]
    #[case::quotes("x://'a'", "x://a", true)]
    #[case::one_name_in_two_zones("gce://p/y/a", "gce://p/z/a", false)]
    #[case::one_number_in_two_scale_sets("azure:///a/virtualMachines/0", "azure:///b/virtualMachines/0", false)]
    fn spellings(#[case] one: &str, #[case] other: &str, #[case] is_one_server: bool) {
        assert_eq!(server_of(one) == server_of(other), is_one_server);
    }
}
