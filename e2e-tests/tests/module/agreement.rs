//! `capi-guard check` against the module, and on providers' real files.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::Result;
use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::project::{self, path, read_objects};
use capi_guard_e2e::request::{create, text};
use capi_guard_e2e::samples::{self, Sample};
use capi_guard_e2e::store;
use rstest::rstest;
use serde_json::{Value, json};

use crate::{policy, provider_ids};

fn findings(objects: &[Value]) -> Vec<Value> {
    let lines: Vec<String> = objects.iter().map(Value::to_string).collect();
    let mut check = Command::new(project::cli().unwrap());
    let printed = Printed::run(
        check.args(["check", "-", "-o", "json"]),
        lines.join("\n").as_bytes(),
    )
    .unwrap();
    assert_ne!(printed.code, Some(2), "{}", printed.stderr);
    serde_json::from_value(
        serde_json::from_str::<Value>(&printed.stdout).unwrap()["findings"].take(),
    )
    .unwrap()
}

#[test]
fn check_and_the_module_agree_on_every_single_object() {
    let examples = store::EXAMPLES
        .iter()
        .flat_map(|name| read_objects(&path("examples").join(name)).unwrap());
    let own = samples::own()
        .unwrap()
        .into_iter()
        .map(|sample| sample.object);
    // The hold comes first, and makes this pause effective.
    let paused_and_held = json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "metadata": {
        "labels": {
            "capi-guard/restore-mode": "",
        }, "annotations": {"cluster.x-k8s.io/paused": ""}}});
    assert_agreement(examples.chain(own).chain([paused_and_held]));
}

#[test]
#[ignore = "needs ../shared"]
fn check_and_the_module_agree_on_every_shared_object() {
    let real = samples::corpus()
        .unwrap()
        .into_iter()
        .map(|sample| sample.object);
    assert_agreement(real.chain(provider_ids::cases().into_iter().map(|(object, _)| object)));
}

fn assert_agreement(objects: impl Iterator<Item = Value>) {
    let policy = policy(json!({}));
    for object in objects {
        let verdict = policy.review(&create(&object));
        let found = findings(std::slice::from_ref(&object));
        let of = |severity| {
            found
                .iter()
                .filter(move |finding| finding["severity"] == severity)
        };
        assert_eq!(
            of("deny")
                .map(|finding| text(finding, "/message"))
                .collect::<Vec<_>>()
                .join("; "),
            verdict.message
        );

        // The module splits a long warning in two, each half with the field and the rule.
        let place = |message: &str| {
            format!(
                "{:?} {:?}",
                message.split(": ").next(),
                message.rsplit('[').next()
            )
        };
        let mut warned: Vec<String> = verdict
            .warnings
            .iter()
            .filter(|text| !text.ends_with("[hold]"))
            .map(|text| place(text))
            .collect();
        warned.dedup();
        assert_eq!(
            of("warn")
                .map(|finding| place(text(finding, "/message")))
                .collect::<Vec<_>>(),
            warned,
            "{object}"
        );
    }
}

#[rstest]
#[case::own(samples::own(), json!({}))]
#[ignore = "needs ../shared"]
#[case::shared(samples::corpus(), json!({"warn cloud-provider": 8, "warn externally-managed": 1}))]
fn working_files_get_no_denial_and_only_the_known_warnings(
    #[case] samples: Result<Vec<Sample>>,
    #[case] known: Value,
) {
    let mut files: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for entry in samples.unwrap() {
        files.entry(entry.source).or_default().push(entry.object);
    }
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for finding in files.values().flat_map(|objects| findings(objects)) {
        *counts
            .entry(format!(
                "{} {}",
                text(&finding, "/severity"),
                text(&finding, "/rule")
            ))
            .or_default() += 1;
    }
    assert_eq!(json!(counts), known);
}
