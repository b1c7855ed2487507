//! `plan` on the shared cases.

use std::path::Path;
use std::process::Command;

use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::{project, samples};
use serde_json::{Value, json};

const TOTALS: [&str; 4] = ["create", "replace", "delete", "unknown"];

fn plan(folder: &Path, old: &str, new: &str, format: &str) -> String {
    let mut plan = Command::new(project::cli().unwrap());
    plan.args(["plan", "--base", old, new, "-o", format]);
    let printed = Printed::run(plan.current_dir(folder), b"").unwrap();
    printed.assert(0, &[]).stdout.clone()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

#[test]
#[ignore = "needs ../shared"]
fn each_shared_change_is_planned_as_labelled() {
    if !project::has_on_path(&["helm", "kubectl"]) {
        return;
    }
    let folders = ["cases/open/plan", "cases/open/gitops"]
        .into_iter()
        .flat_map(|cases| std::fs::read_dir(samples::shared(cases).unwrap()).unwrap());
    for folder in folders.map(|entry| entry.unwrap().path()) {
        let want = project::read_objects(&folder.join("want.json"))
            .unwrap()
            .remove(0);
        let text = plan(&folder, "old", "new", "text");
        let printed = plan(&folder, "old", "new", "json");
        let report: Value = serde_json::from_str(&printed).unwrap();
        let has_note = |id: &str| printed.contains(&format!("\"check\": {}", json!(id)));
        let is_right = TOTALS
            .iter()
            .all(|total| want["counts"].is_null() || report[total] == want["counts"][total])
            && (want["harmless"] != false || TOTALS.iter().any(|total| report[total] != 0))
            && texts(&want["notes"]).all(has_note)
            && !texts(&want["absent_from_text"]).any(|secret| text.contains(secret));
        assert!(is_right, "{}\n{text}", folder.display());
    }
}

#[test]
#[ignore = "needs ../shared"]
fn each_shared_template_with_no_end_is_unknown() {
    let folder = samples::shared("cases/open/templates").unwrap();
    for entry in std::fs::read_dir(&folder).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        let text = plan(&folder, "old.yaml", &file, "text");
        assert_eq!(
            text.contains("past the limits"),
            file != "old.yaml",
            "{file}\n{text}"
        );
    }
}
