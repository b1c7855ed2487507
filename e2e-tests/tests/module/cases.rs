//! The reduced public reports, and their near misses.

use std::process::Command;

use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::host::Verdict;
use capi_guard_e2e::request::{create, delete, text, update};
use capi_guard_e2e::{project, samples};
use serde_json::{Value, json};

use crate::policy;

fn found_by_check(objects: &Value) -> Vec<String> {
    let mut check = Command::new(project::cli().unwrap());
    let printed = Printed::run(
        check.args(["check", "-", "-o", "json"]),
        objects.to_string().as_bytes(),
    )
    .unwrap();
    let report: Value = serde_json::from_str(&printed.stdout).unwrap();
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| text(finding, "/rule").to_owned())
        .collect()
}

fn found_by_policy(
    Verdict {
        message, warnings, ..
    }: Verdict,
) -> Vec<String> {
    let rule = |message: &String| Some(message.strip_suffix(']')?.rsplit_once('[')?.1.to_owned());
    warnings.iter().chain([&message]).filter_map(rule).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn each_shared_case_is_found_by_its_rule_and_no_other() {
    let policy = policy(json!({}));
    let files = samples::admission_cases().unwrap();
    let mut wrong = Vec::new();
    for file in &files {
        let case = project::read_objects(file).unwrap().remove(0);
        let reviewed = |mut request: Value| {
            request["userInfo"]["username"] = json!(case["user"].as_str().unwrap_or("operator"));
            found_by_policy(policy.review(&request))
        };
        let mut found = match text(&case, "/operation") {
            "CREATE" => reviewed(create(&case["object"])),
            "UPDATE" => reviewed(update(&case["old"], &case["object"])),
            "DELETE" => reviewed(delete(&case["old"])),
            _ => found_by_check(&case["objects"]),
        };
        found.dedup();
        if found != Vec::from_iter(Some(text(&case, "/want")).filter(|want| *want != "silent")) {
            wrong.push(format!("{}: {found:?}", file.display()));
        }
    }
    assert!(!files.is_empty() && wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs ../shared"]
fn shared_folders_are_checked_as_labelled() {
    let folders: Vec<_> = ["cases/check", "cases/open/check"]
        .into_iter()
        .flat_map(|folder| std::fs::read_dir(samples::shared(folder).unwrap()).unwrap())
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let want = project::read_objects(&folder.join("want.json"))
            .unwrap()
            .remove(0);
        let run = |format| {
            let mut check = Command::new(project::cli().unwrap());
            check.args(["check", ".", "-o", format]).args(
                want["args"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .filter_map(Value::as_str),
            );
            Printed::run(check.current_dir(&folder), b"").unwrap()
        };
        let printed = run("json");
        let report: Value = serde_json::from_str(&printed.stdout).unwrap();
        let rules: std::collections::BTreeSet<&str> = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| text(found, "/rule"))
            .collect();
        assert_eq!(
            json!([printed.code, rules]),
            json!([want["exit"], want["rules"]]),
            "{}",
            folder.display()
        );
        assert!(
            want["absent_from_text"]
                .as_str()
                .is_none_or(|secret| !run("text").stdout.contains(secret))
        );
    }
}
