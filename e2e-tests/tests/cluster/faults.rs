//! The CLI against a management cluster in which something is broken.

use std::sync::Mutex;

use capi_guard_e2e::cluster::VELERO;
use capi_guard_e2e::cluster::api::collection_path;
use capi_guard_e2e::cluster::relay::{Fault, Inject, Relay};
use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::daemon::wait_until;
use rstest::rstest;
use serde_json::{Value, json};

use crate::restored::Backup;
use crate::*;

fn through_faults(backup: &Backup<'_>, arguments: &str, inject: Inject<'_>) -> Printed {
    let relay = Relay::start(&backup.terminal).unwrap();
    let arguments = format!("{arguments} --kubeconfig {}", relay.kubeconfig.display());
    relay
        .serve(inject, || backup.terminal.cli(&arguments))
        .unwrap()
}

#[rstest]
#[case::server_error("500", || Fault::Answer(500))]
#[case::reset("reset", || Fault::Reset)]
#[case::not_found("404", || Fault::Answer(404))]
fn a_passing_fault_is_tried_again(#[case] name: &str, #[case] fault: fn() -> Fault) {
    let Some(backup) = terminal(&format!("fault-{name}")).map(Backup::take) else {
        return;
    };
    backup.restore();
    let seen = Mutex::new(std::collections::HashSet::new());
    let once_each = |request: &str| {
        let is_affected =
            request.starts_with("PATCH ") || (request.starts_with("GET ") && name != "404");
        (is_affected
            && seen
                .lock()
                .unwrap()
                .insert(request.lines().next()?.to_owned()))
        .then(fault)
    };
    through_faults(&backup, "resume shop", &once_each).assert(0, &["Resumed 1 cluster."]);
    assert!(seen.lock().unwrap().len() >= 14);
    backup.assert_as_backed_up();
}

#[test]
fn a_lasting_fault_still_gives_json_with_what_was_done() {
    let Some(backup) = terminal("fault-lasting").map(Backup::take) else {
        return;
    };
    backup.restore();
    let on_sets = |request: &str| {
        (request.starts_with("PATCH ") && request.contains("/machinesets/"))
            .then_some(Fault::Answer(500))
    };
    let report: Value = serde_json::from_str(
        &through_faults(&backup, "resume shop -o json", &on_sets)
            .assert(2, &["injected"])
            .stdout,
    )
    .unwrap();
    assert_eq!(
        (&report["ok"], &report["steps"][3]["action"]),
        (&json!(false), &json!("release MachineSets"))
    );
    assert!(
        report["error"]
            .as_str()
            .unwrap()
            .contains("cannot change MachineSet fault-lasting/shop"),
        "{report}"
    );
    backup
        .cli("status absent -o json")
        .assert(2, &[r#""error": "there is no Cluster absent"#]);
}

#[test]
fn an_object_that_comes_during_the_release_is_no_success() {
    let Some(backup) = terminal("fault-late").map(Backup::take) else {
        return;
    };
    backup.restore();
    let late = object(
        &backup.terminal,
        CORE,
        "MachineHealthCheck",
        "late",
        json!({"clusterName": "shop"}),
    );
    let velero = backup.terminal.cluster.api.impersonating(VELERO);
    let arrive = |request: &str| {
        if request.starts_with("PATCH ") && request.contains("/clusters/") {
            velero.create(&late).unwrap();
        }
        None
    };
    through_faults(&backup, "resume shop", &arrive).assert(
        1,
        &[
            "MachineHealthCheck fault-late/late: is still held",
            "but for 1 object",
        ],
    );
}

/// Leaves one that is stored as v1beta1 and listed as v1beta2, through a webhook whose Service is
/// not there.
fn break_conversion_of_hcloud_machines(cluster: &Cluster) {
    let definition = named(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "",
        "hcloudmachines.infrastructure.cluster.x-k8s.io",
    );
    let mut versions = cluster.api.get(&definition).unwrap()["spec"]["versions"].take();
    versions[0]["storage"] = json!(false);
    versions[1]["storage"] = json!(true);
    // The API server takes up a changed definition a moment later. This default shows when.
    versions[1]["schema"]["openAPIV3Schema"]["properties"] =
        json!({"storedAs": {"type": "string", "default": "v1beta1"}});
    let change = |spec: Value| cluster.api.patch(&definition, &json!({"spec": spec}));
    change(json!({"versions": versions})).unwrap();
    let old_version = "infrastructure.cluster.x-k8s.io/v1beta1";
    let machine = named(old_version, "HCloudMachine", "prod", "other");
    let dry_run = format!("{}?dryRun=All", collection_path(&machine));
    wait_until("the other storage version", || {
        let answer = cluster.api.call("POST", &dry_run, Some(&machine))?;
        Ok(answer["storedAs"] == "v1beta1")
    })
    .unwrap();
    cluster.api.create(&machine).unwrap();

    let webhook = json!({
        "conversionReviewVersions": ["v1"],
        "clientConfig": {"service": {"namespace": "default", "name": "absent"}},
    });
    change(json!({"conversion": {"strategy": "Webhook", "webhook": webhook}})).unwrap();
    wait_until("the list to fail", || {
        Ok(cluster.api.list(INFRA, "HCloudMachine", "prod").is_err())
    })
    .unwrap();
}

#[test]
fn another_providers_broken_webhook_or_api_service_stops_nothing() {
    let Some((cluster, _installation)) = own_guarded_cluster("broken-provider") else {
        return;
    };
    let mut backup = Backup::take(Terminal::open(&cluster, "prod").unwrap());
    backup.restore();
    let mut service = named(
        "apiregistration.k8s.io/v1",
        "APIService",
        "",
        "v1.other.infrastructure.cluster.x-k8s.io",
    );
    service["spec"] = json!({
        "group": "other.infrastructure.cluster.x-k8s.io", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1,
        "insecureSkipTLSVerify": true, "service": {"namespace": "default", "name": "absent"},
    });
    cluster.api.create(&service).unwrap();
    break_conversion_of_hcloud_machines(&cluster);

    backup.cli("resume shop").assert(
        0,
        &[
            "HCloudMachine prod: could not be listed",
            "Resumed 1 cluster.",
        ],
    );
    backup.cli("hold shop").assert(0, &["Held 1 cluster."]);
    let reference = json!({"spec": {"infrastructureRef": {"kind": "HCloudMachine"}}});
    cluster
        .api
        .patch(
            backup.find("Machine", "shop-1"),
            &json!({"metadata": {"labels": {"a": "b"}}, "spec": {"providerID": null}}),
        )
        .unwrap();
    cluster
        .api
        .patch(backup.find("Machine", "shop-1"), &reference)
        .unwrap();
    backup.assert_refused(
        "resume shop",
        &["nobody can tell what is missing or held", "[unlisted]"],
    );
}
