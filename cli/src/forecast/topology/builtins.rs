//! The variables that a class's patches see, with those that Cluster API puts under `builtin`.

use capi_guard::internal::contract::entry::EntryKind;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::names::{CLUSTER_NAME_LABEL, TOPOLOGY_OWNED_LABEL};
use capi_guard::internal::policy::markers::{HELD_LABEL, OUR_PAUSE, PAUSED_SPEC_LABEL};
use serde_json::{Value, json};

use super::blueprint::{Blueprint, ResolvedEntry};
use crate::go_template::Scope;
use crate::go_template::budget::Budget;
use crate::graph::Resource;
use crate::graph::difference::set;
use crate::graph::fields::LAST_APPLIED;

/// The names of generated objects come from `existing`, or else are stand-ins.
pub fn scope(entry: &ResolvedEntry<'_>, existing: Option<&Resource>) -> Scope {
    let mut builtin = json!({"cluster": for_cluster(entry.blueprint)});
    let key = match entry.written.kind {
        EntryKind::ControlPlane => Some("controlPlane"),
        EntryKind::Deployment => Some("machineDeployment"),
        EntryKind::Pool => Some("machinePool"),
        EntryKind::InfrastructureCluster => None,
    };
    if let Some(key) = key {
        builtin[key] = for_group(entry, existing);
    }
    // Defaults that are too large leave the budget spent.
    let budget = Budget::default();
    let mut variables = entry.variables(&budget).unwrap_or_default();
    variables.insert("builtin".to_owned(), without_nulls(&builtin));
    Scope::new(Value::Object(variables), budget)
}

fn for_group(entry: &ResolvedEntry<'_>, existing: Option<&Resource>) -> Value {
    let stand_in = entry.stand_in_name();
    let template = |purpose: Purpose| {
        let key = existing.and_then(|group| group.link(purpose));
        json!({"name": key.map_or(&stand_in, |key| &key.name)})
    };
    let mut group = json!({
        "name": existing.map_or(&stand_in, |group| &group.key.name),
        "version": entry.blueprint.version(),
        "replicas": entry.written.replicas.to_value(),
        "metadata": entry.settings.in_place.metadata,
    });
    add_topology_labels(&mut group, entry.blueprint);
    match entry.written.kind.worker_list() {
        None => {
            group["machineTemplate"] =
                json!({"infrastructureRef": template(Purpose::Infrastructure)})
        }
        Some(list) => {
            set(
                &mut group,
                &["metadata", "labels", list.label],
                json!(entry.written.name),
            );
            group["class"] = json!(entry.written.class);
            group["topologyName"] = json!(entry.written.name);
            group["infrastructureRef"] = template(Purpose::Infrastructure);
            group["bootstrap"] = json!({"configRef": template(Purpose::Bootstrap)});
        }
    }
    group
}

fn for_cluster(blueprint: &Blueprint<'_>) -> Value {
    let cluster = blueprint.cluster;
    let class = cluster.link(Purpose::Class).unwrap_or(&cluster.key);
    let mut builtins = json!({
        "name": cluster.key.name,
        "namespace": cluster.key.namespace,
        "uid": cluster.metadata().uid.as_deref().unwrap_or("uid"),
        "metadata": {
            "labels": once_released(cluster, "labels"),
            "annotations": once_released(cluster, "annotations"),
        },
        "topology": {
            "version": blueprint.topology.version,
            "class": class.name,
            "classNamespace": class.namespace,
            "classRef": {"name": class.name, "namespace": class.namespace},
        },
    });
    let network = cluster.value(&["spec", "clusterNetwork"]);
    if !network.is_null() {
        builtins["network"] = json!({
            "serviceDomain": network["serviceDomain"],
            "services": network["services"]["cidrBlocks"],
            "pods": network["pods"]["cidrBlocks"],
        });
    }
    add_topology_labels(&mut builtins, blueprint);
    builtins
}

/// The Cluster's labels or annotations as patches see them. They run only once a hold has been
/// lifted.
fn once_released(cluster: &Resource, section: &str) -> Value {
    let mut members = cluster.value(&["metadata", section]);
    if let Value::Object(members) = &mut members {
        members.retain(|key, value| {
            ![HELD_LABEL, PAUSED_SPEC_LABEL, LAST_APPLIED].contains(&key.as_str())
                && value != OUR_PAUSE
        });
    }
    members
}

fn add_topology_labels(builtins: &mut Value, blueprint: &Blueprint<'_>) {
    set(
        builtins,
        &["metadata", "labels", CLUSTER_NAME_LABEL],
        json!(blueprint.cluster.key.name),
    );
    set(
        builtins,
        &["metadata", "labels", TOPOLOGY_OWNED_LABEL],
        json!(""),
    );
}

fn without_nulls(value: &Value) -> Value {
    let mut merged = json!({});
    json_patch::merge(&mut merged, value);
    merged
}
