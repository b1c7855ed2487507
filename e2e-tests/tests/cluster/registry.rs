//! `make push` and `--fetch`, against a real registry on loopback.

use std::fs;
use std::process::Command;

use capi_guard_e2e::cluster::policies;
use capi_guard_e2e::host::Policy;
use capi_guard_e2e::module::Module;
use capi_guard_e2e::project::{self, has_on_path, has_programs, output_of, path, program};
use capi_guard_e2e::{registry, request};
use serde_json::{Value, json};

#[test]
fn what_is_pushed_comes_back_by_digest_and_runs() {
    if !has_programs(&["docker-registry", "helm", "oras", "kubectl"]) {
        return;
    }
    let folder = project::scratch("registry").unwrap();
    let (_registry, address) = registry::start(&folder).unwrap();

    output_of(
        Command::new("cp")
            .arg("-R")
            .arg(path("policies"))
            .arg(&folder),
    )
    .unwrap();
    let push = || {
        // The module is built already, and other tests are reading it.
        let mut make = Command::new("make");
        make.args([
            "--silent",
            "--assume-old=annotated-policy.wasm",
            "push",
            // That takes a release build, so `make dist-test` has it.
            "IMAGE=no",
            &format!("REGISTRY={address}/team"),
        ]);
        output_of(
            make.current_dir(path(""))
                .env("POLICIES", folder.join("policies"))
                .env("PUSHED", &folder),
        )
        .unwrap()
        .trim()
        .to_owned()
    };
    let reference = push();
    assert!(
        reference.starts_with(&format!("{address}/team/capi-guard@sha256:")),
        "{reference}"
    );
    assert_eq!(push(), reference);
    let mut built = policies::build(folder.join("policies").to_str().unwrap()).unwrap();
    built.retain(|manifest| manifest["kind"] == "ClusterAdmissionPolicy");
    assert!(!built.is_empty());
    for policy in built {
        assert_eq!(policy["spec"]["module"], format!("registry://{reference}"));
    }

    let oras = |arguments: &[&str]| {
        output_of(
            program("oras")
                .unwrap()
                .args(arguments)
                .arg("--plain-http")
                .current_dir(&folder),
        )
    };
    let tagged = format!("{address}/team/capi-guard:v{}", env!("CARGO_PKG_VERSION"));
    let manifest: Value =
        serde_json::from_str(&oras(&["manifest", "fetch", &tagged]).unwrap()).unwrap();
    assert_eq!(
        manifest["config"]["mediaType"],
        "application/vnd.wasm.config.v1+json"
    );
    assert_eq!(manifest["layers"].as_array().unwrap().len(), 1);
    assert_eq!(
        manifest["layers"][0]["mediaType"],
        "application/vnd.wasm.content.layer.v1+wasm"
    );
    assert_eq!(
        manifest["annotations"]["io.kubewarden.policy.title"],
        "capi-guard"
    );

    oras(&["pull", &reference]).unwrap();
    let pulled = folder.join("annotated-policy.wasm");
    assert!(fs::read(&pulled).unwrap() == fs::read(path("annotated-policy.wasm")).unwrap());
    let class = project::read_objects(&path("examples/duplicate-refs.yaml"))
        .unwrap()
        .remove(0);
    let verdict = Policy::new(Module::load(&pulled).unwrap(), json!({}), true)
        .unwrap()
        .review(&request::create(&class));
    assert!(verdict.message.ends_with("[duplicate-refs]"), "{verdict:?}");
}

#[test]
fn a_chart_is_downloaded_only_with_fetch() {
    if !has_programs(&["docker-registry"]) || !has_on_path(&["helm"]) {
        return;
    }
    let folder = project::scratch("chart-registry").unwrap();
    let (_registry, address) = registry::start(&folder).unwrap();
    let write = |name: &str, text: &str| {
        let file = folder.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    };
    let run = |command: &mut Command, arguments: &str| {
        output_of(command.args(arguments.split(' ')).current_dir(&folder)).unwrap()
    };
    let cluster = fs::read_to_string(path("e2e-tests/tests/drill/plain.yaml")).unwrap();
    let template = cluster.replace("replicas: 2", "replicas: {{ .Values.machineCount }}");
    write(
        "site/Chart.yaml",
        "{apiVersion: v2, name: site, version: 1.0.0}",
    );
    write("site/templates/all.yaml", &template);
    let helm = |arguments: &str| run(&mut program("helm").unwrap(), arguments);
    helm("package site");
    helm(&format!(
        "push --plain-http site-1.0.0.tgz oci://{address}/charts"
    ));

    for (side, count) in [("old", 5), ("new", 2)] {
        let source = json!({
            "apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "HelmRepository",
            "metadata": {"name": "charts"},
            "spec": {"type": "oci", "url": format!("oci://{address}/charts"), "insecure": true},
        });
        let reference = json!({"kind": "HelmRepository", "name": "charts"});
        let release = json!({
            "apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
            "metadata": {"name": "shop"},
            "spec": {
                "chart": {"spec": {"chart": "site", "version": "1.x", "sourceRef": reference}},
                "values": {"machineCount": count},
            },
        });
        write(
            &format!("{side}/shop.yaml"),
            &format!("{source}\n---\n{release}"),
        );
    }
    let plan = |arguments: &str| run(&mut Command::new(project::cli().unwrap()), arguments);
    let has_pulled = || {
        let log = fs::read_to_string(folder.join("log")).unwrap();
        log.contains("/tags/list")
    };
    let without = plan("plan --base old new");
    assert!(
        without.contains("1 unknown") && without.contains("pass --fetch"),
        "{without}"
    );
    assert!(!has_pulled());
    let with = plan("plan --base old new --fetch");
    assert!(with.contains("3 to delete, 0 unknown"), "{with}");
    assert!(has_pulled());
}
