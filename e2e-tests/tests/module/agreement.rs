//! `capi-guard check` against the module, and on providers' real files.

use std::collections::BTreeMap;
use std::process::Command;

use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::project::{self, path, read_objects};
use capi_guard_e2e::request::{create, text};
use capi_guard_e2e::{corpus, store};
use serde_json::{Value, json};

use crate::{policy, provider_ids};

fn findings(objects: &[Value]) -> Vec<Value> {
    let lines: Vec<String> = objects.iter().map(Value::to_string).collect();
    let mut check = Command::new(project::cli().unwrap());
    let printed = Printed::run(check.args(["check", "-", "-o", "json"]), lines.join("\n").as_bytes()).unwrap();
    assert_ne!(printed.code, Some(2), "{}", printed.stderr);
    serde_json::from_value(serde_json::from_str::<Value>(&printed.stdout).unwrap()["findings"].take()).unwrap()
}

#[test]
fn check_and_the_module_agree_on_every_single_object() {
    let examples = store::EXAMPLES.iter().flat_map(|name| read_objects(&path("examples").join(name)).unwrap());
    let real = corpus::entries().unwrap().into_iter().map(|entry| entry.object);
    let samples = provider_ids::samples().into_iter().map(|(object, _)| object);
    // The hold comes first, and makes this pause effective.
    let paused_and_held = json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "metadata": {
        "labels": {"capi-guard/restore-mode": ""}, "annotations": {"cluster.x-k8s.io/paused": ""}}});
    let policy = policy(json!({}));
    for object in examples.chain(real).chain(samples).chain([paused_and_held]) {
        let verdict = policy.review(&create(&object));
        let found = findings(std::slice::from_ref(&object));
        let of = |severity| found.iter().filter(move |finding| finding["severity"] == severity);
        assert_eq!(of("deny").map(|finding| text(finding, "/message")).collect::<Vec<_>>().join("; "), verdict.message);

        // The module splits a long warning in two, each half with the field and the rule.
        let place = |message: &str| format!("{:?} {:?}", message.split(": ").next(), message.rsplit('[').next());
        let mut warned: Vec<String> =
            verdict.warnings.iter().filter(|text| !text.ends_with("[hold]")).map(|text| place(text)).collect();
        warned.dedup();
        assert_eq!(of("warn").map(|finding| place(text(finding, "/message"))).collect::<Vec<_>>(), warned, "{object}");
    }
}

#[test]
fn providers_real_files_get_no_denial_and_only_the_known_warnings() {
    let mut files: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for entry in corpus::entries().unwrap() {
        files.entry(entry.source).or_default().push(entry.object);
    }
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for finding in files.values().flat_map(|objects| findings(objects)) {
        *counts.entry(format!("{} {}", text(&finding, "/severity"), text(&finding, "/rule"))).or_default() += 1;
    }
    let known = json!({"warn cloud-provider": 8, "warn externally-managed": 1, "warn machine-selector": 1});
    assert!(files.is_empty() || json!(counts) == known, "{counts:?}");
}
