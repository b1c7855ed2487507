//! The typed model reads both API versions alike, and keeps the fields that it does not know.

use capi_guard::internal::contract::class::ClusterClass;
use capi_guard::internal::contract::group::MachineGroup;
use capi_guard::internal::contract::topology::Topology;
use capi_guard::internal::kubernetes::Object;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{CORE, object};

fn topology(fields: Value) -> Topology {
    serde_json::from_value(fields).unwrap()
}

fn class(spec: Value) -> ClusterClass {
    let class = object(CORE, "ClusterClass", spec);
    ClusterClass::from_object(&Object::from_value(&class).unwrap())
}

fn deployment(spec: Value) -> MachineGroup {
    let deployment = object(CORE, "MachineDeployment", spec);
    MachineGroup::from_object(&Object::from_value(&deployment).unwrap())
}

#[crate::test]
fn a_topology_is_the_same_in_either_version() {
    let old = topology(json!({
        "class": "standard",
        "classNamespace": "shared",
        "workers": {
            "machineDeployments": [{
                "name": "a",
                "nodeDrainTimeout": "1m30s",
                "strategy": {"type": "OnDelete"},
            }],
        },
    }));
    let new = topology(json!({
        "classRef": {"name": "standard", "namespace": "shared"},
        "workers": {
            "machineDeployments": [{
                "name": "a",
                "deletion": {"nodeDrainTimeoutSeconds": 90},
                "rollout": {"strategy": {"type": "OnDelete"}},
            }],
        },
    }));
    assert_eq!(old.workers, new.workers);
    for topology in [old, new] {
        assert_eq!(topology.class_name.unwrap().value, "standard");
        assert_eq!(topology.class_namespace.unwrap(), "shared");
        assert!(topology.workers[0].settings.rollout.strategy.is_on_delete());
        assert!(topology.unknown.is_empty() && topology.workers[0].unknown.is_empty());
    }
}

#[crate::test]
fn unknown_fields_are_kept_where_they_were() {
    let topology = topology(json!({
        "version": "v1.34.0",
        "future": 1,
        "controlPlane": {"replicas": 3, "future": 2},
        "workers": {"machineDeployments": [{"name": "a", "rollout": {"future": 3}}]},
    }));
    assert_eq!(json!(topology.unknown), json!({"future": 1}));
    assert_eq!(json!(topology.control_plane.unknown), json!({"future": 2}));
    assert_eq!(
        json!(topology.workers[0].unknown),
        json!({"rollout": {"future": 3}})
    );

    let class = class(
        json!({"future": 4, "workers": {"machineDeployments": [{"class": "a", "future": 5}]}}),
    );
    assert_eq!(json!(class.unknown), json!({"future": 4}));
    let worker = class
        .part_for(&topology_with_entry(json!({})).workers[0])
        .unwrap();
    assert_eq!(json!(worker.unknown), json!({"future": 5}));

    let group = deployment(
        json!({"replicas": 2, "template": {"spec": {"version": "v1.34.0", "future": 6}}}),
    );
    assert_eq!(
        json!(group.unknown),
        json!({"template": {"spec": {"future": 6}}})
    );
}

fn topology_with_entry(mut entry: Value) -> Topology {
    entry["name"] = json!("workers");
    entry["class"] = json!("a");
    topology(json!({"workers": {"machineDeployments": [entry]}}))
}

#[rstest]
#[case::silent_entry(json!({}), true)]
#[case::strategy_of_v1beta1(json!({"strategy": {"type": "RollingUpdate"}}), false)]
#[case::strategy_of_v1beta2(json!({"rollout": {"strategy": {"type": "RollingUpdate"}}}), false)]
#[case::only_a_time(json!({"rollout": {"after": "2026-01-01T00:00:00Z"}}), false)]
#[crate::test]
fn an_entrys_rollout_replaces_its_classs(
    #[case] entry: Value,
    #[case] is_on_delete: bool,
    #[values(
        json!({"class": "a", "strategy": {"type": "OnDelete"}}),
        json!({"class": "a", "rollout": {"strategy": {"type": "OnDelete"}}})
    )]
    worker_class: Value,
) {
    let class = class(json!({"workers": {"machineDeployments": [worker_class]}}));
    let entry = topology_with_entry(entry).workers.remove(0);
    let part = class.part_for(&entry).unwrap();
    let settings = entry.settings.over(&part.settings);
    assert_eq!(settings.rollout.strategy.is_on_delete(), is_on_delete);
}
