//! The built file: its imports, its metadata and its size.

use capi_guard_e2e::host::Policy;
use capi_guard_e2e::module::Module;
use capi_guard_e2e::project;
use serde_json::{Value, json};
use wasmparser::{Parser, Payload};

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(project::path(name)).unwrap()
}

#[test]
fn it_imports_from_wapc_alone() {
    let module = wasmtime::Module::new(&wasmtime::Engine::default(), bytes("policy.wasm")).unwrap();
    let mut sources: Vec<&str> = module.imports().map(|import| import.module()).collect();
    sources.dedup();
    assert_eq!(sources, ["wapc"]);
}

#[test]
fn it_speaks_protocol_v1() {
    assert_eq!(
        Module::annotated()
            .unwrap()
            .call("protocol_version", b"")
            .unwrap(),
        br#""v1""#
    );
}

#[test]
fn it_refuses_a_misspelled_setting() {
    let refusal = Policy::new(
        Module::annotated().unwrap(),
        json!({"restore": {"user": []}}),
        true,
    )
    .err()
    .unwrap();
    assert!(
        refusal
            .to_string()
            .contains("restore.user: unknown key, use one of enabled, label, users"),
        "{refusal}"
    );
}

#[test]
fn annotating_adds_one_metadata_section_and_changes_nothing_else() {
    let annotated = bytes("annotated-policy.wasm");
    assert!(annotated.starts_with(&bytes("policy.wasm")));
    let sections =
        Parser::new(0)
            .parse_all(&annotated)
            .filter_map(|payload| match payload.unwrap() {
                Payload::CustomSection(section) if section.name() == "io.kubewarden.metadata" => {
                    Some(section.data())
                }
                _ => None,
            });
    let [section] = sections.collect::<Vec<_>>()[..] else {
        panic!("expected one section")
    };
    let metadata: Value = serde_json::from_slice(section).unwrap();
    assert_eq!(
        (&metadata["protocolVersion"], &metadata["mutating"]),
        (&json!("v1"), &json!(true))
    );
    assert_eq!(
        metadata["rules"],
        project::read_objects(&project::path("metadata.yml")).unwrap()[0]["rules"]
    );
}

#[test]
fn it_is_under_one_megabyte() {
    assert!(bytes("annotated-policy.wasm").len() < 1_000_000);
}

#[test]
fn it_names_no_folder_of_the_machine_that_built_it() {
    let module = String::from_utf8_lossy(&bytes("policy.wasm")).into_owned();
    assert!(module.contains("/cargo/registry/"));
    for folder in [
        project::path(""),
        std::env::home_dir().unwrap().join(".cargo"),
    ] {
        assert!(
            !module.contains(folder.to_str().unwrap()),
            "{}",
            folder.display()
        );
    }
}
