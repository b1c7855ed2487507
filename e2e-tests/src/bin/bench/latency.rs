//! What the policy adds to a write behind a real kube-apiserver, beside one check in CEL.

use anyhow::{Result, ensure};
use capi_guard_e2e::cluster::api::{Api, named, object_path};
use capi_guard_e2e::cluster::{Cluster, crds, policies};
use capi_guard_e2e::daemon::wait_until;
use capi_guard_e2e::fleet::Fleet;
use serde_json::{Value, json};

use crate::measure::{Timings, heading};

const ROUNDS: usize = 2000;

pub fn run() -> Result<()> {
    let cluster = Cluster::start("bench-latency", false)?;
    crds::install(&cluster.api, &["v1beta2"], crds::COMMON_KINDS)?;
    let mut manifests = policies::build("policies")?;
    let only_guarded = json!([{
        "key": "kubernetes.io/metadata.name",
        "operator": "NotIn",
        "values": ["bare", "cel"],
    }]);
    manifests[0]["spec"]["namespaceSelector"] = json!({"matchExpressions": only_guarded});
    let installation = policies::install(&cluster, &manifests)?;

    let routine = json!({"metadata": {"annotations": {"a": "b"}}});
    let judged = json!({"spec": {"providerID": "aws:///z/i-0b"}});
    let [bare, cel, guarded] =
        ["bare", "cel", "guarded"].map(|namespace| machine_in(&cluster, namespace));
    let bare = bare?;
    let cel = cel?;
    let guarded = guarded?;
    install_cel_policy(&cluster.api, &cel)?;
    let cases = [
        ("no policy", &bare, &judged),
        ("a ValidatingAdmissionPolicy with one check", &cel, &judged),
        ("capi-guard, skipped by matchConditions", &guarded, &routine),
        ("capi-guard, reached", &guarded, &judged),
    ];

    let before = installation.server.arrivals().len();
    let mut timings = cases.map(|_| Timings::default());
    for _ in 0..ROUNDS {
        for ((_, path, patch), timings) in cases.iter().zip(&mut timings) {
            timings.time(|| cluster.api.call("PATCH", path, Some(patch)))?;
        }
    }
    ensure!(
        installation.server.arrivals().len() - before == ROUNDS,
        "exactly one case must reach the policy"
    );
    heading(&[
        "Update of a Machine",
        "Median ms",
        "p99 ms",
        "Added to the median",
    ]);
    for ((name, ..), times) in cases.iter().zip(&timings) {
        println!(
            "| {name} | {:.2} | {:.2} | {:.2} |",
            times.millis(50),
            times.millis(99),
            times.millis(50) - timings[0].millis(50)
        );
    }
    Ok(())
}

/// The path of a dry run, which goes through admission and leaves out the disk's noise.
fn machine_in(cluster: &Cluster, namespace: &str) -> Result<String> {
    cluster.create_namespace(namespace)?;
    let objects = Fleet {
        namespace,
        name: "a",
        version: "v1beta2",
        workers: 0,
        kubeconfig: "",
    }
    .objects();
    let machine = objects
        .into_iter()
        .find(|object| object["kind"] == "Machine")
        .unwrap_or_default();
    Ok(format!(
        "{}?dryRun=All",
        object_path(&cluster.api.create(&machine)?)
    ))
}

fn install_cel_policy(api: &Api, path: &str) -> Result<()> {
    let manifest = |kind: &str, spec: Value| {
        let mut manifest = named("admissionregistration.k8s.io/v1", kind, "", "one-check");
        manifest["spec"] = spec;
        api.create(&manifest)
    };
    let machines = json!([{
        "apiGroups": ["cluster.x-k8s.io"],
        "apiVersions": ["*"],
        "resources": ["machines"],
        "operations": ["UPDATE"],
    }]);
    let scope = json!({
        "resourceRules": machines,
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "cel"}},
    });
    let check = json!([{"expression": "object.spec.providerID.startsWith('aws:///')"}]);
    manifest(
        "ValidatingAdmissionPolicy",
        json!({"matchConstraints": scope, "validations": check}),
    )?;
    manifest(
        "ValidatingAdmissionPolicyBinding",
        json!({"policyName": "one-check", "validationActions": ["Deny"]}),
    )?;
    wait_until("the CEL policy", || {
        Ok(api
            .send("PATCH", path, Some(&json!({"spec": {"providerID": "bad"}})))?
            .status
            == 422)
    })
}
