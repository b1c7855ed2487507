//! Each overlay: its schema, what it does, and what happens while the policy is down.

use capi_guard_e2e::cluster::policies::{self, Installation};
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::host::Policy;
use capi_guard_e2e::module::Module;
use capi_guard_e2e::project::{self, has_programs};
use capi_guard_e2e::samples;
use serde_json::json;

use crate::*;

fn folders() -> Vec<String> {
    let overlays = std::fs::read_dir(project::path("policies/overlays")).unwrap();
    let overlays =
        overlays.map(|entry| format!("policies/overlays/{}", entry.unwrap().file_name().display()));
    overlays.chain(["policies".to_owned()]).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn every_overlay_fits_the_shared_copy_of_kubewardens_schema() {
    let schema = samples::shared("reference/clusteradmissionpolicy-crd.yaml").unwrap();
    let Some(terminal) = terminal("schema") else {
        return;
    };
    terminal
        .cluster
        .api
        .create(&project::read_objects(&schema).unwrap()[0])
        .unwrap();
    terminal
        .kubectl(
            "wait --for condition=Established crd/clusteradmissionpolicies.policies.kubewarden.io",
        )
        .unwrap()
        .assert_silent();
    for folder in folders() {
        let printed = terminal
            .kubectl(&format!(
                "apply -k {folder} --dry-run=server --validate=strict"
            ))
            .unwrap();
        printed.assert(
            0,
            &["clusteradmissionpolicy.policies.kubewarden.io/capi-guard created"],
        );
    }
}

#[test]
fn every_overlay_has_settings_that_the_module_accepts() {
    if !has_programs(&["kubectl"]) {
        return;
    }
    for folder in folders() {
        let manifests = policies::build(&folder).unwrap();
        for manifest in manifests
            .iter()
            .filter(|manifest| manifest["kind"] == "ClusterAdmissionPolicy")
        {
            let policy = Policy::new(
                Module::annotated().unwrap(),
                manifest["spec"]["settings"].clone(),
                true,
            );
            assert!(policy.is_ok(), "{folder}: {:?}", policy.err());
        }
    }
}

const BAD_CLASS: &str = "apply -f examples/duplicate-refs.yaml --dry-run=server";
const LABELLED_CLUSTER: &str = "apply -f examples/hold/1-restored.yaml --dry-run=server";

fn install(terminal: &Terminal<'_>, folder: &str) -> Installation {
    policies::install(terminal.cluster, &policies::build(folder).unwrap()).unwrap()
}

/// One after the other, since webhooks apply to a whole cluster.
#[test]
fn each_overlay_does_what_it_says() {
    let Some(cluster) = bare_cluster("overlays") else {
        return;
    };
    let terminal = Terminal::open(&cluster, "prod").unwrap();
    for check in [
        warn_only,
        validating_only,
        hetzner_hrobot,
        hold_all,
        audit,
        outage,
    ] {
        check(&terminal);
    }
}

fn warn_only(terminal: &Terminal<'_>) {
    let Installation {
        server,
        registration,
    } = install(terminal, "policies/overlays/warn-only");
    terminal
        .kubectl(BAD_CLASS)
        .unwrap()
        .assert(0, &["Warning: spec.infrastructure.ref"]);
    terminal.kubectl(LABELLED_CLUSTER).unwrap().assert_silent();
    drop(server);
    terminal.kubectl(BAD_CLASS).unwrap().assert_silent();
    registration.remove().unwrap();
}

fn validating_only(terminal: &Terminal<'_>) {
    let installation = install(terminal, "policies/overlays/validating-only");
    terminal
        .kubectl("get validatingwebhookconfiguration clusterwide-capi-guard")
        .unwrap()
        .assert_silent();
    terminal
        .kubectl(BAD_CLASS)
        .unwrap()
        .assert(1, &["[duplicate-refs]"]);
    terminal.kubectl(LABELLED_CLUSTER).unwrap().assert_silent();
    installation.registration.remove().unwrap();
}

fn hetzner_hrobot(terminal: &Terminal<'_>) {
    let installation = install(terminal, "policies/overlays/hetzner-hrobot");
    terminal
        .kubectl("apply -f examples/hetzner/1-created.yaml")
        .unwrap()
        .assert_silent();
    let printed = terminal
        .kubectl("apply -f examples/hetzner/2-provisioned.yaml -o yaml")
        .unwrap();
    printed.assert(
        0,
        &[
            "Warning: spec.providerID: rewritten",
            "providerID: hrobot://4711",
        ],
    );
    installation.registration.remove().unwrap();
}

fn hold_all(terminal: &Terminal<'_>) {
    let installation = install(terminal, "policies/overlays/hold-all");
    let extension = named(
        "runtime.cluster.x-k8s.io/v1beta2",
        "ExtensionConfig",
        "",
        "a",
    );
    for manifest in [
        extension,
        object(terminal, CORE, "MachineSet", "a", json!({})),
    ] {
        terminal
            .kubectl_with("create -f -", &manifest)
            .unwrap()
            .assert(0, &["held (restore.holdAll applies here)"]);
        assert!(is_held(terminal, &manifest));
    }
    installation.registration.remove().unwrap();
}

/// The scanner's conditions: no wildcard, a literal CREATE, and the right to list each resource.
fn audit(terminal: &Terminal<'_>) {
    let installation = install(terminal, "policies/overlays/audit");
    terminal
        .kubectl("apply -f policies/overlays/audit/rbac.yaml")
        .unwrap()
        .assert_silent();
    let policy = project::read_objects(&project::path("policies/overlays/audit/policy.yaml"))
        .unwrap()
        .remove(0);
    let rule = &policy["spec"]["rules"][0];
    assert!(!rule.to_string().contains('*') && rule["operations"] == json!(["CREATE"]));
    for resource in rule["resources"].as_array().unwrap() {
        let list = format!(
            "get {}.v1beta2.cluster.x-k8s.io -A",
            resource.as_str().unwrap()
        );
        terminal
            .kubectl(&format!(
                "{list} --as system:serviceaccount:kubewarden:audit-scanner"
            ))
            .unwrap()
            .assert(0, &[]);
    }
    let webhook = format!(
        "clusterwide-{}",
        policy["metadata"]["name"].as_str().unwrap()
    );
    let arrivals = installation.server.arrivals();
    assert!(arrivals.iter().all(|arrival| arrival.policy != webhook));
    installation.registration.remove().unwrap();
}

fn outage(terminal: &Terminal<'_>) {
    let Installation {
        server,
        registration,
    } = install(terminal, "policies");
    terminal
        .kubectl("apply -f examples/hold/1-restored.yaml")
        .unwrap()
        .assert(0, &["held"]);
    drop(server);
    let set = object(terminal, CORE, "MachineSet", "b", json!({}));
    terminal
        .kubectl_with("create -f -", &set)
        .unwrap()
        .assert(1, &["failed calling webhook"]);
    terminal
        .kubectl(r#"patch cluster shop --type merge -p {"spec":{"paused":false}}"#)
        .unwrap()
        .assert(1, &["failed calling webhook"]);
    terminal
        .kubectl("label cluster shop team=a")
        .unwrap()
        .assert_silent();
    terminal
        .kubectl("delete hetznerbaremetalmachine metal-1")
        .unwrap()
        .assert_silent();

    registration.remove().unwrap();
    terminal
        .kubectl_with("create -f -", &set)
        .unwrap()
        .assert_silent();
}
