//! Tests that each rule reads no more than it declares. The `matchConditions` rely on that.

use fastrand::Rng;
use serde_json::{Value, json};

use super::finding::{Report, Tallies};
use super::review::{Review, Verb};
use super::rule::{Kinds, On, Reads, Rule};
use super::rules::RULES;
use super::settings::Settings;
use crate::kubernetes::Object;
use crate::providers::flag_lists;

/// A change of these alone need not reach the policy. No write to the object changes its status,
/// and the others can only spare a finding.
const CONSULTED: &[&[&str]] = &[
    &["status"],
    &["metadata", "annotations", "cluster.x-k8s.io/delete-machine"],
    &[
        "metadata",
        "annotations",
        "machine.cluster.x-k8s.io/exclude-node-draining",
    ],
    &["spec", "controlPlaneRef"],
    &["spec", "network"],
    &["spec", "serverConfig", "disableComponents"],
];

/// `old` is given only to the rules that judge nothing but changes, since the others run on it to
/// excuse it.
fn mistakes(rule: &Rule, object: &Value, old: &Value) -> Tallies {
    let object = Object::from_value(object).unwrap();
    let old = Object::from_value(old).unwrap();
    let user = Default::default();
    let settings = Settings::default();
    let mut report = Report::new(usize::MAX);
    let is_update = rule.on.contains(&On::UpdateOfProtected) || rule.on.contains(&On::Update);
    let verb = if is_update || rule.judges_every_write() {
        Verb::Write
    } else {
        Verb::Delete
    };
    let review = Review {
        old: is_update.then_some(&old),
        ..Review::new(verb, &object, &user, &settings)
    };
    let result = (rule.check)(&review, &mut report);
    report.readable(result);
    report.into_tallies()
}

/// The object with its identity and the declared fields alone. `None` if the rule does not judge
/// its kind.
fn as_declared(rule: &Rule, object: &Value) -> Option<Value> {
    let text = object.to_string();
    let parsed = Object::parse(text.as_bytes()).unwrap();
    let mut declared = Vec::new();
    for Reads(kinds, fields) in rule
        .reads
        .iter()
        .filter(|Reads(kinds, _)| kinds.contains(parsed.kind()))
    {
        declared.extend(fields.iter().map(|field| field.to_vec()));
        if *kinds == Kinds::WithFlags {
            let template = parsed
                .kind()
                .is_template()
                .then(|| vec!["spec", "template"]);
            declared.extend(
                flag_lists(parsed.kind())
                    .iter()
                    .map(|list| [&["spec"], list.keys].concat())
                    .chain(template),
            );
        }
    }
    let identity: [&[&str]; 4] = [
        &["apiVersion"],
        &["kind"],
        &["metadata", "name"],
        &["metadata", "namespace"],
    ];
    let mut kept = json!({});
    let declared = declared.iter().map(Vec::as_slice);
    for keys in declared.chain(identity).chain(CONSULTED.iter().copied()) {
        *keys.iter().fold(&mut kept, |parent, key| &mut parent[key]) =
            keys.iter().fold(object, |parent, key| &parent[key]).clone();
    }
    rule.judges(parsed.kind()).then_some(kept)
}

fn manifests() -> Vec<Value> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/manifests")).unwrap();
    let mut files: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
        .iter()
        .flat_map(|file| capi_guard_manifests::read_values(&std::fs::read(file).unwrap()).unwrap())
        .collect()
}

/// Mixes working manifests with each other and with mistakes, so that every rule has something to
/// find.
#[test]
fn a_rule_finds_the_same_without_the_fields_that_it_does_not_declare() {
    let mut parts = manifests();
    let subjects = parts.clone();
    let mistaken = [
        json!({
            "metadata": {
                "annotations": {"cluster.x-k8s.io/paused": "", "cluster.x-k8s.io/managed-by": "x"},
            },
        }),
        json!({
            "spec": {
                "paused": true,
                "providerID": "hcloud://7",
                "workers": {"machinePools": [{"class": "a"}, {"class": "a"}]},
            },
        }),
        json!({
            "spec": {
                "selector": {"matchLabels": {"cluster.x-k8s.io/set-name": "other"}},
                "kubeadmConfigSpec": {},
            },
        }),
        json!({
            "metadata": {
                "ownerReferences": [{
                    "apiVersion": "cluster.x-k8s.io/v1beta2",
                    "kind": "Cluster",
                    "name": "a",
                }],
            },
        }),
        json!({
            "spec": {
                "replicas": 0,
                "template": {"spec": {"infrastructureRef": {"kind": "AWSMachine"}}},
            },
        }),
        json!({"spec": {"version": "v1.34.0", "kubeadmConfigSpec": {"joinConfiguration": {"nodeRegistration":
            {"kubeletExtraArgs": {"cloud-config": "a", "register-node": "false"}}}}}}),
        json!({
            "spec": {
                "clusterNetwork": {"services": {"cidrBlocks": ["10.0.0.0/24", "10.1.0.0/24"]}},
            },
        }),
        json!({
            "metadata": {
                "annotations": {"cluster.k8s.io/cluster-api-autoscaler-node-group-min-size": "3"},
            },
            "spec": {"controlPlaneEndpoint": {"host": "192.0.2.99", "port": 6443}},
        }),
    ];
    parts.extend(mistaken.iter().cycle().take(70).cloned());
    for rule in RULES {
        let mut random = Rng::with_seed(1);
        let mut found = 0;
        for subject in subjects.iter().cycle().take(1500) {
            let mut object = subject.clone();
            for part in (0..3).filter_map(|_| random.choice(&parts)) {
                for section in ["metadata", "spec"] {
                    for (key, value) in part[section].as_object().into_iter().flatten() {
                        object[section][key] = value.clone();
                    }
                }
            }
            let Some(declared) = as_declared(rule, &object) else {
                continue;
            };
            let tallies = mistakes(rule, &object, subject);
            assert_eq!(
                mistakes(rule, &declared, &as_declared(rule, subject).unwrap()),
                tallies,
                "{}: {object}",
                rule.id
            );
            found += tallies.certain.described.len();
        }
        assert!(found > 0, "no sample gives {} anything to find", rule.id);
    }
}
