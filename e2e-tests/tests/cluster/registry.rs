//! What `make push` runs, against a real registry on loopback.

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use capi_guard_e2e::cluster::policies;
use capi_guard_e2e::daemon::Daemon;
use capi_guard_e2e::host::Policy;
use capi_guard_e2e::module::Module;
use capi_guard_e2e::port::ReservedPort;
use capi_guard_e2e::project::{self, has_programs, output_of, path, program};
use capi_guard_e2e::request;
use serde_json::{Value, json};

#[test]
fn what_is_pushed_comes_back_by_digest_and_runs() {
    if !has_programs(&["docker-registry", "oras", "kubectl"]) {
        return;
    }
    let folder = project::scratch("registry").unwrap();
    let port = ReservedPort::new().unwrap();
    let address = port.address.to_string();
    let config = json!({"version": "0.1", "storage": {"inmemory": {}}, "http": {"addr": address}});
    fs::write(folder.join("config.yml"), config.to_string()).unwrap();
    let mut serve = program("docker-registry").unwrap();
    let mut registry = Daemon::start(
        serve.arg("serve").arg(folder.join("config.yml")),
        &folder.join("log"),
    )
    .unwrap();
    registry
        .wait_until_ready(|| Ok(TcpStream::connect(&address).is_ok()))
        .unwrap();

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
            &format!("REGISTRY={address}/team"),
        ]);
        output_of(
            make.current_dir(path(""))
                .env("POLICIES", folder.join("policies")),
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
