//! The chart's alert rules, under promtool.

use std::fs;

use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::helm;
use capi_guard_e2e::project::{path, program, scratch};
use capi_guard_e2e::request::text;

use crate::*;

fn rules() -> Value {
    let values = helm::values(json!({
        "monitor": {"enabled": true, "alerts": {"manual": "https://manual.example/"}},
        "export": {"enabled": true, "recipients": ["age1x"], "volume": {"emptyDir": {}}},
    }));
    helm::rendered(&values, "PrometheusRule").unwrap()["spec"].take()
}

#[test]
fn each_fires_when_it_should_and_only_then() {
    if !has_programs(&["helm", "promtool"]) {
        return;
    }
    let folder = scratch("alerts").unwrap();
    fs::write(folder.join("rules.yml"), rules().to_string()).unwrap();
    fs::copy(
        path("e2e-tests/tests/cluster/alerts.yaml"),
        folder.join("cases.yml"),
    )
    .unwrap();
    for arguments in [
        ["check", "rules", "rules.yml"],
        ["test", "rules", "cases.yml"],
    ] {
        let mut promtool = program("promtool").unwrap();
        let printed = Printed::run(promtool.args(arguments).current_dir(&folder), b"");
        printed.unwrap().assert(0, &["SUCCESS"]);
    }
}

#[test]
fn each_has_a_case_and_links_to_its_entry() {
    if !has_programs(&["helm"]) {
        return;
    }
    let manual = fs::read_to_string(path("docs/monitor.md")).unwrap();
    let cases = fs::read_to_string(path("e2e-tests/tests/cluster/alerts.yaml")).unwrap();
    let rules = rules();
    let rules = rules["groups"][0]["rules"].as_array().unwrap();
    assert_eq!(rules.len(), manual.matches("\n### CapiGuard").count());
    for rule in rules {
        let name = text(rule, "/alert");
        let link = format!("https://manual.example/monitor.md#{}", name.to_lowercase());
        assert_eq!(rule["annotations"]["runbook_url"], link);
        assert!(
            manual.contains(&format!("\n### {name}\n")) && cases.contains(name),
            "{name}"
        );
    }
}
