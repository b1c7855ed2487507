//! How kubeadm's control plane compares its config with a Machine's.

use serde_json::{Map, Value, json};

use super::provider::{ControlPlane, MachineConfigs, noted_on};
use crate::kubernetes::{View, seconds};

const SPEC: &str = "kubeadmConfigSpec";
const CLUSTER: &str = "clusterConfiguration";
const INIT: &str = "initConfiguration";
const JOIN: &str = "joinConfiguration";
/// Up to v1.11, only the first Machine's config has a `clusterConfiguration`.
const CLUSTER_ANNOTATION: &str = "controlplane.cluster.x-k8s.io/kubeadm-cluster-configuration";
/// v1.11 adds this key to the annotation, to say which API version the rest is written in.
const ANNOTATION_VERSION: &str = "marshalVersion";

/// A config's spec as v1beta2 spells it, without the defaults that Cluster API fills in before it
/// compares.
pub fn respell(config: &mut Value) {
    let timeout = config[JOIN]["discovery"]["timeout"]
        .as_str()
        .and_then(seconds);
    if let Some((timeout, Value::Object(join))) = timeout.zip(config.get_mut(JOIN)) {
        join.entry("timeouts")
            .or_insert_with(|| json!({"tlsBootstrapSeconds": timeout}));
    }
    let gone: [(&str, &[&str]); 5] = [
        ("", &["useExperimentalRetryJoin"]),
        (
            "/clusterConfiguration",
            &[
                "apiVersion",
                "kind",
                "networking",
                "kubernetesVersion",
                "clusterName",
            ],
        ),
        ("/initConfiguration", &["apiVersion", "kind"]),
        ("/joinConfiguration", &["apiVersion", "kind"]),
        ("/joinConfiguration/discovery", &["timeout"]),
    ];
    for (pointer, keys) in gone {
        if let Some(Value::Object(members)) = config.pointer_mut(pointer) {
            members.retain(|key, _| !keys.contains(&key.as_str()));
        }
    }
    respell_within(config);
}

fn respell_within(part: &mut Value) {
    if let Value::Array(items) = part {
        for item in items.iter_mut() {
            respell_within(item);
        }
    }
    let Value::Object(members) = part else { return };
    if let Some(lifetime) = members.remove("ttl") {
        members.insert(
            "ttlSeconds".to_owned(),
            lifetime
                .as_str()
                .and_then(seconds)
                .map_or(lifetime, Value::from),
        );
    }
    for (key, value) in members {
        match (key.as_str(), &*value) {
            // The conversion sorts them by name, and from then on their order counts.
            ("extraArgs" | "kubeletExtraArgs", Value::Object(arguments)) => {
                let mut list = Vec::new();
                for (name, value) in arguments {
                    let place =
                        list.partition_point(|other: &Value| other["name"].as_str() < Some(name));
                    list.insert(place, json!({"name": name, "value": value}));
                }
                *value = Value::Array(list);
            }
            ("ControlPlaneKubeletLocalMode", Value::Bool(true)) => *value = Value::Null,
            ("format", text) if text == "cloud-config" => *value = Value::Null,
            ("imagePullPolicy", text) if text == "IfNotPresent" => *value = Value::Null,
            _ => respell_within(value),
        }
    }
}

/// A copy of a mapping with one member set.
fn with(mapping: &Value, key: &str, value: Value) -> Value {
    let mut members = mapping.as_object().cloned().unwrap_or_default();
    members.insert(key.to_owned(), value);
    Value::Object(members)
}

pub fn first_and_later_config(spec: &Value) -> Option<MachineConfigs<Value>> {
    let config = &spec[SPEC];
    let role = config[JOIN]["controlPlane"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    let join = with(&config[JOIN], "controlPlane", Value::Object(role));
    let first = with(config, JOIN, Value::Null);
    let later = with(&with(config, INIT, Value::Null), JOIN, join);
    Some(MachineConfigs {
        first: json!({"spec": first}),
        later: json!({"spec": later}),
    })
}

/// The spec of a config that the control plane takes to be up to date. `minor` is of the control
/// plane's version.
pub fn config_of_a_joined_machine(spec: &Value, minor: Option<u64>) -> Value {
    const GATE: &str = "ControlPlaneKubeletLocalMode";
    let config = first_and_later_config(spec)
        .map_or(Value::Null, |mut configs| configs.later["spec"].take());
    let gates = &config[CLUSTER]["featureGates"];
    match minor {
        Some(31..=35) if gates[GATE].is_null() => with(
            &config,
            CLUSTER,
            with(
                &config[CLUSTER],
                "featureGates",
                with(gates, GATE, json!(true)),
            ),
        ),
        _ => config,
    }
}

pub fn built_from(
    known: &ControlPlane,
    spec: &Value,
    machine: View<'_>,
    config: View<'_>,
) -> Option<Value> {
    // A Machine that has no config counts as up to date.
    let Some(mut found) = config
        .get("spec")
        .typed::<Map<String, Value>>()
        .map(Value::Object)
    else {
        return Some(spec.clone());
    };
    let wanted = &spec[SPEC];
    if let Some(mut noted) = noted_on(machine, CLUSTER_ANNOTATION, &wanted[CLUSTER]) {
        if let Value::Object(members) = &mut noted {
            members.remove(ANNOTATION_VERSION);
        }
        found[CLUSTER] = noted;
    } else if found[CLUSTER].is_null()
        && config
            .get("apiVersion")
            .text()
            .is_some_and(|version| version.ends_with("v1beta1"))
    {
        found[CLUSTER] = wanted[CLUSTER].clone();
    }
    let has_joined = !found[JOIN]["controlPlane"].is_null()
        || !found[JOIN]["nodeRegistration"]["kubeletExtraArgs"].is_null();
    if has_joined || starts_as_others_join(known, &found[INIT], &wanted[JOIN]) {
        found[INIT] = wanted[INIT].clone();
    }
    if !has_joined {
        found[JOIN] = wanted[JOIN].clone();
    }
    Some(with(spec, SPEC, found))
}

/// The first Machine also stays if it was started with what is now asked of those that join.
fn starts_as_others_join(known: &ControlPlane, init: &Value, join: &Value) -> bool {
    let mut as_join = json!({
        "controlPlane": {"localAPIEndpoint": init["localAPIEndpoint"]},
        "caCertPath": join["caCertPath"],
    });
    for key in ["timeouts", "patches", "skipPhases", "nodeRegistration"] {
        as_join[key] = init[key].clone();
    }
    let compared = |join: Value| known.as_compared(json!({JOIN: join}));
    compared(as_join) == compared(join.clone())
}
