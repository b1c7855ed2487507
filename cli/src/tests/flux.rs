//! The cases that Flux's own library is held to in `e2e-tests/controllers/flux`.

use std::fs;
use std::time::Duration;

use capi_guard_fixtures::project::{has_on_path, path, read_objects};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::files::walk::Walk;
use crate::repository::present;
use crate::repository::renderers::Renderers;
use crate::repository::survey::Survey;
use crate::repository::tree::Tree;

#[test]
fn each_kustomization_gives_what_flux_builds() {
    if !has_on_path(&["kubectl"]) {
        return;
    }
    let file = read_objects(&path("e2e-tests/controllers/flux/cases.yaml")).unwrap();
    for case in file[0]["cases"].as_array().unwrap() {
        let root = TempDir::new().unwrap();
        for (name, text) in case["files"].as_object().unwrap() {
            let file = root.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text.as_str().unwrap()).unwrap();
        }
        let sync = json!({
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
            "metadata": {"name": "all", "namespace": "flux-system"},
            "spec": case["spec"],
        });
        fs::write(root.path().join("sync.json"), sync.to_string()).unwrap();
        fs::write(
            root.path().join("sources.json"),
            case["sources"].to_string(),
        )
        .unwrap();

        let mut tree = Tree::new(Walk::ignoring_nothing());
        tree.add_folder(root.path()).unwrap();
        let renderers = Renderers::new(false, Duration::from_secs(600));
        let mut survey = Survey::new(&tree, &renderers);
        present::open_all(&mut survey);
        let mut built = Map::new();
        for unit in survey.applied().into_iter().filter(|unit| unit.is_synced()) {
            assert_eq!(unit.failure(), None, "{}", case["name"]);
            let objects = unit.items().iter().map(|item| &item.resource);
            built.extend(objects.map(|object| (object.key.name.clone(), object.whole())));
        }
        assert_eq!(Value::Object(built), case["want"], "{}", case["name"]);
    }
}
