//! The packaging files against the code and each other.

use capi_guard::json::Json;
use capi_guard::settings::Settings;
use serde_json::{Value, json};

use crate::metadata::Metadata;
use crate::{artifacthub, project_file, project_yaml};

fn read(settings: &Value) -> Result<Settings, String> {
    Settings::read(Json::parse(settings.to_string().as_bytes()).unwrap().view()).map_err(|error| error.to_string())
}

fn set(settings: &mut Value, dotted: &str, value: Value) {
    *dotted.split('.').fold(settings, |parent, key| &mut parent[key]) = value;
}

/// What the policy itself offers when it refuses a key or a value.
fn offered(dotted: &str, value: Value) -> Vec<String> {
    let mut settings = json!({});
    set(&mut settings, dotted, value);
    let refusal = read(&settings).unwrap_err();
    refusal.split_once("use one of ").unwrap().1.split(", ").map(str::to_owned).collect()
}

fn every_setting() -> Vec<String> {
    let keys = |section: String| {
        offered(&format!("{section}.?"), json!(1)).into_iter().map(move |key| format!("{section}.{key}"))
    };
    offered("?", json!(1)).into_iter().flat_map(keys).collect()
}

fn questions() -> Vec<Value> {
    project_yaml("questions-ui.yml").unwrap()["questions"].as_array().unwrap().clone()
}

#[test]
fn every_file_has_the_crates_version() {
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(Metadata::read().unwrap().annotation("io.kubewarden.policy.version").unwrap(), version);
    assert_eq!(project_yaml("artifacthub-pkg.yml").unwrap()["version"], version);
    for file in ["policies/base/guard.yaml", "policies/base/namespaces.yaml", "policies/overlays/audit/policy.yaml"] {
        let module = &project_yaml(file).unwrap()["spec"]["module"];
        assert!(module.as_str().unwrap().ends_with(&format!(":v{version}")), "{file}: {module}");
    }
}

#[test]
fn the_metadata_has_the_main_policys_rules() {
    let (metadata, policy) = (Metadata::read().unwrap().0, project_yaml("policies/base/guard.yaml").unwrap());
    assert_eq!(metadata["rules"], policy["spec"]["rules"]);
    assert_eq!(metadata["mutating"], policy["spec"]["mutating"]);
}

#[test]
fn the_namespace_policy_names_the_same_namespaced_resources() {
    let mut expected = Metadata::read().unwrap().0["rules"].as_array().unwrap().clone();
    expected.retain(|rule| rule["resources"] != json!(["extensionconfigs"]));
    for rule in &mut expected {
        (rule["operations"], rule["scope"]) = (json!(["CREATE"]), json!("Namespaced"));
    }
    let policy = project_yaml("policies/base/namespaces.yaml").unwrap();
    assert_eq!(policy["spec"]["rules"], json!(expected));
    let settings = read(&policy["spec"]["settings"]).unwrap();
    assert!(capi_guard::rules::RULES.iter().all(|rule| settings.severity(rule.id).is_none()));
}

#[test]
fn the_match_conditions_name_every_restore_user() {
    let spec = &project_yaml("policies/base/guard.yaml").unwrap()["spec"];
    let (restore, conditions) = (read(&spec["settings"]).unwrap().restore, spec["matchConditions"].to_string());
    assert_eq!(restore.users.len(), 3);
    for name in restore.users.iter().chain([&restore.label]) {
        assert!(conditions.contains(&format!("'{name}'")), "{name}");
    }
}

#[test]
fn the_form_asks_for_every_setting_with_its_default_and_choices() {
    let mut defaults = json!({});
    let mut asked = Vec::new();
    for question in questions() {
        let variable = question["variable"].as_str().unwrap();
        set(&mut defaults, variable, question["default"].clone());
        if question["type"] == "enum" {
            assert_eq!(question["options"], json!(offered(variable, json!("?"))), "{variable}");
        }
        asked.push(variable.to_owned());
    }
    assert_eq!(asked, every_setting());
    assert_eq!(read(&defaults), Ok(Settings::default()));
}

#[test]
fn the_manual_has_every_setting() {
    let manual = project_file("docs/settings.md").unwrap();
    for setting in every_setting() {
        assert!(manual.contains(&format!("`{setting}`")), "{setting}");
    }
}

#[test]
fn the_artifact_hub_entry_is_up_to_date() {
    let (metadata, entry) = (Metadata::read().unwrap(), project_yaml("artifacthub-pkg.yml").unwrap());
    let expected = artifacthub::package(&metadata, entry["createdAt"].as_str().unwrap()).unwrap();
    assert_eq!(project_file("artifacthub-pkg.yml").unwrap(), expected, "run: make artifacthub-pkg.yml");
    let embedded =
        |key: &str| capi_guard_manifests::read_values(entry["annotations"][key].as_str().unwrap().as_bytes()).unwrap();
    assert_eq!(json!(embedded("kubewarden/rules")), metadata.0["rules"]);
    assert_eq!(embedded("kubewarden/questions-ui")[0]["questions"], json!(questions()));
}
