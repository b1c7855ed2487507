//! Signs that the controllers have done all that they are going to do. None of them is a span of
//! time.

use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::site::{Site, Style};

/// Whether a controller has set this condition, having seen the object's present spec.
pub fn has_condition(object: &Value, name: &str) -> bool {
    let mut conditions = object["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten();
    conditions.any(|condition| {
        condition["type"] == name
            && condition["status"] == "True"
            && condition["observedGeneration"] == object["metadata"]["generation"]
    })
}

fn is_observed(object: &Value) -> bool {
    object["status"]["observedGeneration"] == object["metadata"]["generation"]
}

/// Gives an object a new generation, through a field that costs no machine.
///
/// Once its controller reports that generation, it has been through all of its work one more time.
pub fn nudge(site: &Site<'_>, object: &Value) {
    let fresh = object["metadata"]["generation"].as_u64().unwrap() + 1;
    let deletion = json!({"deletion": {"nodeVolumeDetachTimeoutSeconds": fresh}});
    let spec = match text(object, "/kind") {
        "Cluster" => json!({"topology": {"controlPlane": deletion}}),
        "KubeadmControlPlane" => json!({"remediation": {"maxRetry": fresh}}),
        "MachineDeployment" => json!({"remediation": {"maxInFlight": fresh}}),
        "MachineSet" => json!({"template": {"spec": deletion}}),
        other => panic!("cannot nudge a {other}"),
    };
    site.lab
        .cluster
        .api
        .patch(object, &json!({"spec": spec}))
        .unwrap();
}

/// Until every controller has seen the last change, and has nothing left to do.
pub fn wait_for_rest(site: &Site<'_>) {
    nudge_the_topology(site);
    // The pass that notices a change may report counts from before it, so a later pass has to
    // agree.
    let has_come_to_rest = || {
        nudge_failed_passes(site);
        is_at_rest(site)
    };
    site.wait("the controllers to finish", has_come_to_rest);
    for group in groups(site) {
        nudge(site, &group);
    }
    site.wait(
        "the controllers to find nothing more to do",
        has_come_to_rest,
    );
}

/// An edit of the class leaves no trace on the Cluster, so only a nudge shows that it was applied.
fn nudge_the_topology(site: &Site<'_>) {
    if site.style == Style::Patched {
        site.wait("the class", || {
            site.list("ClusterClass").iter().all(is_observed)
        });
        nudge(site, &site.list("Cluster")[0]);
    }
}

/// Until every controller has been through the last change, whether or not it is done with it.
pub fn wait_until_seen(site: &Site<'_>) {
    let has_seen = |object: &Value, name: &str| {
        let mut conditions = object["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten();
        conditions.any(|condition| {
            condition["type"] == name
                && condition["observedGeneration"] == object["metadata"]["generation"]
        }) || has_condition(object, "Paused")
    };
    nudge_the_topology(site);
    site.wait("the topology", || {
        site.style != Style::Patched || has_seen(&site.list("Cluster")[0], "TopologyReconciled")
    });
    for _ in 0..2 {
        for group in groups(site) {
            nudge(site, &group);
        }
        site.wait("the groups", || {
            groups(site)
                .iter()
                .all(|group| has_seen(group, "MachinesUpToDate"))
        });
    }
}

/// A pass that fails writes its conditions and not `observedGeneration`. Cluster API writes nothing
/// after a pass that changes nothing else, so that field then stays behind for good.
fn nudge_failed_passes(site: &Site<'_>) {
    for group in groups(site) {
        let is_going = !group["metadata"]["deletionTimestamp"].is_null();
        if has_condition(&group, "MachinesUpToDate") && !is_observed(&group) && !is_going {
            nudge(site, &group);
        }
    }
}

fn groups(site: &Site<'_>) -> Vec<Value> {
    [
        site.list("KubeadmControlPlane"),
        site.list("MachineDeployment"),
    ]
    .concat()
}

fn replicas(group: &Value) -> u64 {
    group["spec"]["replicas"].as_u64().unwrap()
}

fn is_at_rest(site: &Site<'_>) -> bool {
    if site.style != Style::Plain && !has_condition(&site.list("Cluster")[0], "TopologyReconciled")
    {
        return false;
    }
    let groups = groups(site);
    if !groups.iter().all(is_done) {
        return false;
    }
    let wanted: u64 = groups.iter().map(replicas).sum();
    let machine_owners = [site.list("KubeadmControlPlane"), site.list("MachineSet")].concat();
    let machines = site.list("Machine");
    machine_owners.iter().map(replicas).sum::<u64>() == wanted
        && machines.len() as u64 == wanted
        && machines
            .iter()
            .all(|machine| has_condition(machine, "UpToDate"))
}

fn is_done(group: &Value) -> bool {
    let is_full = |count: &str| group["status"][count].as_u64().unwrap_or(0) == replicas(group);
    is_observed(group)
        && is_full("replicas")
        && is_full("upToDateReplicas")
        && is_full("readyReplicas")
        && group["metadata"]["deletionTimestamp"].is_null()
}
