//! Tests that each rule reads no more than it declares. The `matchConditions` rely on that.

use fastrand::Rng;
use serde_json::{Value, json};

use super::finding::{Mistake, Report};
use super::rule::{Reads, Review, Rule};
use super::rules::RULES;
use super::settings::Settings;
use crate::kubernetes::Object;

fn mistakes(rule: &Rule, object: &Value) -> Vec<Mistake> {
    let text = object.to_string();
    let (object, mut report) = (Object::parse(text.as_bytes()).unwrap(), Report::new(usize::MAX));
    let review = Review {
        is_deletion: !rule.judges_every_write(),
        is_mutated: false,
        object: &object,
        old: None,
        user: &Default::default(),
        settings: &Settings::default(),
    };
    let result = (rule.check)(&review, &mut report);
    report.readable(result);
    report.into_mistakes()
}

/// The object with its identity and the declared fields alone. `None` if the rule does not judge its kind.
fn as_declared(rule: &Rule, object: &Value) -> Option<Value> {
    let text = object.to_string();
    let parsed = Object::parse(text.as_bytes()).unwrap();
    let declared = rule.reads.iter().filter(|Reads(kinds, _)| kinds.contains(parsed.kind())).flat_map(|reads| reads.1);
    let identity: [&[&str]; 4] = [&["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];
    let mut kept = json!({});
    for keys in declared.copied().chain(identity) {
        *keys.iter().fold(&mut kept, |parent, key| &mut parent[key]) =
            keys.iter().fold(object, |parent, key| &parent[key]).clone();
    }
    rule.judges(parsed.kind()).then_some(kept)
}

fn manifests() -> Vec<Value> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/manifests")).unwrap();
    let mut files: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files.iter().flat_map(|file| capi_guard_manifests::read_values(&std::fs::read(file).unwrap()).unwrap()).collect()
}

/// Mixes working manifests with each other and with mistakes, so that every rule has something to find.
#[test]
fn a_rule_finds_the_same_without_the_fields_that_it_does_not_declare() {
    let mut parts = manifests();
    let subjects = parts.clone();
    let mistaken = [
        json!({"metadata": {"annotations": {"cluster.x-k8s.io/paused": "", "cluster.x-k8s.io/managed-by": "x"}}}),
        json!({"spec": {"paused": true, "providerID": "hcloud://7", "workers": {"machinePools": [{"class": "a"}, {"class": "a"}]}}}),
        json!({"spec": {"selector": {"matchLabels": {"cluster.x-k8s.io/set-name": "other"}}, "kubeadmConfigSpec": {}}}),
    ];
    parts.extend(mistaken.iter().cycle().take(30).cloned());
    for rule in RULES {
        let (mut random, mut found) = (Rng::with_seed(1), 0);
        for subject in subjects.iter().cycle().take(1500) {
            let mut object = subject.clone();
            for part in (0..3).filter_map(|_| random.choice(&parts)) {
                for section in ["metadata", "spec"] {
                    part[section]
                        .as_object()
                        .into_iter()
                        .flatten()
                        .for_each(|(key, value)| object[section][key] = value.clone());
                }
            }
            let Some(declared) = as_declared(rule, &object) else { continue };
            assert_eq!(mistakes(rule, &declared), mistakes(rule, &object), "{}: {object}", rule.id);
            found += mistakes(rule, &object).len();
        }
        assert!(found > 0, "no sample gives {} anything to find", rule.id);
    }
}
