//! The packaging files against the code and each other.

use capi_guard::settings::Settings;
use regex::Regex;
use serde_json::{Value, json};

use crate::metadata::Metadata;
use crate::{artifacthub, policies, project_file, project_path, project_yaml};

fn read(settings: &Value) -> Result<Settings, String> {
    Settings::parse(settings.to_string().as_bytes()).map_err(|error| error.to_string())
}

fn set(settings: &mut Value, dotted: &str, value: Value) {
    *dotted
        .split('.')
        .fold(settings, |parent, key| &mut parent[key]) = value;
}

/// What the policy itself offers when it refuses a key or a value.
fn offered(dotted: &str, value: Value) -> Vec<String> {
    let mut settings = json!({});
    set(&mut settings, dotted, value);
    let refusal = read(&settings).unwrap_err();
    refusal
        .split_once("use one of ")
        .unwrap()
        .1
        .split(", ")
        .map(str::to_owned)
        .collect()
}

fn every_setting() -> Vec<String> {
    let keys = |key: String| match read(&json!({&key: {}})) {
        Ok(_) => offered(&format!("{key}.?"), json!(1))
            .into_iter()
            .map(|inner| format!("{key}.{inner}"))
            .collect(),
        Err(_) => vec![key],
    };
    offered("?", json!(1)).into_iter().flat_map(keys).collect()
}

fn questions() -> Vec<Value> {
    project_yaml("questions-ui.yml").unwrap()["questions"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn the_generated_files_are_up_to_date() {
    for file in policies::generate().unwrap() {
        assert_eq!(
            project_file(file.path).unwrap(),
            file.text,
            "run: make policies"
        );
    }
}

#[test]
fn another_user_or_label_reaches_every_place_that_names_it_as_text() {
    let written = r#"{"restore": {"label": "example.io/dr", "users": ["o'neil\\$VERSION\nx"]}}"#;
    let files = policies::generate_from(&serde_json::from_str(written).unwrap()).unwrap();
    let spec = |path: &str| {
        let file = files.iter().find(|file| file.path == path).unwrap();
        assert!(
            !file.text.contains("capi-guard/restore-mode") && !file.text.contains("velero"),
            "{path}"
        );
        capi_guard_manifests::read_values(file.text.as_bytes()).unwrap()[0]["spec"].take()
    };
    let guard = spec("policies/base/guard.yaml");
    assert_eq!(
        read(&guard["settings"]).unwrap().restore.users,
        ["o'neil\\$VERSION\nx"]
    );
    let on_update = guard["matchConditions"][1]["expression"].as_str().unwrap();
    assert!(
        on_update.contains(r"'o\'neil\\$VERSION\U0000000ax'")
            && on_update.contains("'example.io/dr'"),
        "{on_update}"
    );
    assert_eq!(
        spec("policies/base/namespaces.yaml")["namespaceSelector"]["matchExpressions"][0]["key"],
        "example.io/dr"
    );
}

#[test]
fn the_form_asks_for_every_setting_with_its_default_and_choices() {
    let mut defaults = json!({});
    let mut asked = Vec::new();
    for question in questions() {
        let variable = question["variable"].as_str().unwrap();
        set(&mut defaults, variable, question["default"].clone());
        if question["type"] == "enum" {
            assert_eq!(
                question["options"],
                json!(offered(variable, json!("?"))),
                "{variable}"
            );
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
    let metadata = Metadata::read().unwrap();
    let entry = project_yaml("artifacthub-pkg.yml").unwrap();
    let expected = artifacthub::package(&metadata, entry["createdAt"].as_str().unwrap()).unwrap();
    assert_eq!(
        project_file("artifacthub-pkg.yml").unwrap(),
        expected,
        "run: make policies"
    );
    let embedded = |key: &str| {
        capi_guard_manifests::read_values(entry["annotations"][key].as_str().unwrap().as_bytes())
            .unwrap()
    };
    assert_eq!(json!(embedded("kubewarden/rules")), metadata.0["rules"]);
    assert_eq!(
        embedded("kubewarden/questions-ui")[0]["questions"],
        json!(questions())
    );
}

#[test]
fn the_architectures_examples_are_the_code() {
    let page = project_file("docs/architecture.md").unwrap();
    let examples: Vec<_> = page
        .split("```rust\n// ")
        .skip(1)
        .filter_map(|block| block.split_once("```")?.0.split_once('\n'))
        .collect();
    assert_eq!(examples.len(), 3);
    for (file, code) in examples {
        assert!(project_file(file).unwrap().contains(code), "{file}");
    }
}

fn pages() -> Vec<(std::path::PathBuf, String)> {
    let in_docs = std::fs::read_dir(project_path("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = in_docs.chain(["README.md", "SECURITY.md"].map(project_path));
    pages
        .map(|page| (page.clone(), std::fs::read_to_string(page).unwrap()))
        .collect()
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let link = Regex::new(r"\]\(([^):#]*)#?([^):]*)\)").unwrap();
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(['`', '\'', ':', ','], "")
    };
    for (page, text) in pages() {
        for (_, [file, wanted]) in link.captures_iter(&text).map(|found| found.extract()) {
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            assert!(
                target.exists() && (wanted.is_empty() || has_heading()),
                "{}: {file}#{wanted}",
                page.display()
            );
        }
    }
}

#[test]
fn a_test_writes_every_transcript() {
    let files = ["cli/tests", "e2e-tests/tests"]
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(project_path(folder)));
    let tests: Vec<String> = files
        .filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok())
        .collect();
    let block = Regex::new(r"(?:<!-- transcript (\S+) -->\n)?```console").unwrap();
    for (page, text) in pages() {
        for found in block.captures_iter(&text) {
            let name = found.get(1).map_or("", |name| name.as_str());
            let as_first_argument = Regex::new(&format!(r#"\(\s*"{name}""#)).unwrap();
            assert!(
                found.get(1).is_some() && tests.iter().any(|test| as_first_argument.is_match(test)),
                "{}: {name}",
                page.display()
            );
        }
    }
}
