//! The module answers as each released one did.

use std::fmt::Write;

use capi_guard_e2e::cluster::VELERO;
use capi_guard_e2e::host::{Policy, Verdict};
use capi_guard_e2e::project::{path, read_objects, recorded};
use capi_guard_e2e::request::{create, delete, text, update};
use capi_guard_e2e::samples;
use serde_json::{Value, json};

use crate::policy;

/// Under released settings these may warn, and must not deny.
const LATER_RULES: [&str; 3] = ["[fixed-field]", "[version-fit]", "[ignored-annotation]"];

fn merged(object: &Value, patch: Value) -> Value {
    let mut object = object.clone();
    json_patch::merge(&mut object, &patch);
    object
}

/// The object's life under the policy, and the mistakes that it could have.
fn requests(policy: &Policy, object: &Value) -> [(&'static str, Value); 9] {
    let labelled = |object, labels| merged(object, json!({"metadata": {"labels": labels}}));
    let mut restore = create(object);
    restore["userInfo"]["username"] = json!(VELERO);
    let held = policy.review(&restore).patched(object).unwrap();
    let mistaken = merged(
        object,
        json!({
            "metadata": {
                "annotations": {
                    "cluster.x-k8s.io/paused": "false",
                    "cluster.x-k8s.io/managed-by": "x",
                },
            },
            "spec": {
                "providerID": "aws://eu-west-1a/i-0a1b",
                "infrastructure": object["spec"]["controlPlane"],
                "selector": {"matchLabels": {"cluster.x-k8s.io/cluster-name": "a"}},
                "kubeadmConfigSpec": {"joinConfiguration": {"nodeRegistration": null}},
            },
        }),
    );
    let unreadable = json!({
        "spec": {"providerIDList": 7, "selector": [], "workers": "a", "machineTemplate": true},
    });
    [
        ("create", create(object)),
        (
            "label",
            create(&labelled(
                object,
                json!({"capi-guard/restore-mode": "on-create"}),
            )),
        ),
        ("restore", restore),
        ("overwrite", update(&held, object)),
        (
            "release",
            update(&held, &labelled(&held, json!({"capi-guard/held": "false"}))),
        ),
        ("delete", delete(&held)),
        ("mistake", update(object, &mistaken)),
        ("old mistake", update(&mistaken, &mistaken)),
        ("wrong type", create(&merged(object, unreadable))),
    ]
}

/// The released module wrongly denied these an ID that their Node may have.
fn carries_any_id(object: &Value) -> bool {
    let kinds = ["/kind", "/spec/infrastructureRef/kind"].map(|at| text(object, at));
    kinds.iter().any(|kind| {
        ["Remote", "Custom", "Metal3", "Kubevirt", "Harvester"]
            .iter()
            .any(|start| kind.starts_with(start))
    })
}

/// One line for each answer that is not a silent yes.
fn transcript(
    policy: &Policy,
    samples: &[samples::Sample],
    requests_for: impl Fn(&Value) -> Vec<(&'static str, Value)>,
) -> String {
    let mut lines = String::new();
    for samples::Sample { object, .. } in samples {
        for (action, request) in requests_for(object) {
            let mut verdict = policy.review(&request);
            let is_new = |warning: &String| LATER_RULES.iter().any(|tag| warning.ends_with(tag));
            verdict.warnings.retain(|warning| !is_new(warning));
            if verdict != Verdict::silent() {
                let Verdict {
                    code,
                    message,
                    warnings,
                    patch,
                    ..
                } = verdict;
                let kind = text(object, "/kind");
                let name = text(object, "/metadata/name");
                writeln!(
                    lines,
                    "{kind} {name}, {action}: {}",
                    json!([code, message, warnings, patch])
                )
                .unwrap();
            }
        }
    }
    // The released wording was untrue where an in-tree provider is set.
    lines.replace(
        "this kubelet lacks the cloud provider that is set",
        "no cloud provider is set",
    )
}

fn answers_like_d0bef02(samples: &[samples::Sample]) -> String {
    let policy = policy(json!({"restore": {"users": [VELERO]}}));
    transcript(&policy, samples, |object| {
        let mut requests = requests(&policy, object).to_vec();
        if carries_any_id(object) {
            requests.retain(|(action, _)| *action != "mistake");
        }
        requests
    })
}

/// With the settings that it shipped, and with the requests that its new rules judge.
fn answers_like_16fcbca(samples: &[samples::Sample]) -> String {
    let manifests = read_objects(&path("tests/released/16fcbca/policies.yaml")).unwrap();
    let main = manifests
        .iter()
        .find(|found| found["metadata"]["name"] == "capi-guard")
        .unwrap();
    let policy = policy(main["spec"]["settings"].clone());
    transcript(&policy, samples, |object| {
        [requests(&policy, object).to_vec(), accidents(object)].concat()
    })
}

/// What can go wrong with an object that is protected.
fn accidents(object: &Value) -> Vec<(&'static str, Value)> {
    let mut protected = merged(
        object,
        json!({"metadata": {"labels": {"capi-guard/protect": "true"}}}),
    );
    protected["spec"]["replicas"] = json!(6);
    let with_spec = |spec: Value| update(&protected, &merged(&protected, json!({"spec": spec})));
    // The released module took a hosted control plane's Pods for Machines, so its answers are
    // those for one that has Machines.
    let resized = |replicas: Value| {
        let mut old = protected.clone();
        if old["kind"] == "K0smotronControlPlane" {
            old["kind"] = json!("K0sControlPlane");
        }
        update(&old, &merged(&old, json!({"spec": {"replicas": replicas}})))
    };
    let in_topology = |topology: Value| {
        if object["spec"]["topology"].is_null() {
            with_spec(json!({}))
        } else {
            with_spec(json!({"topology": topology}))
        }
    };
    let approved =
        json!({"metadata": {"annotations": {"capi-guard/approved": "1"}}, "spec": {"replicas": 0}});
    let flags = json!({
        "nodeRegistration": {"kubeletExtraArgs": {"cloud-config": "a", "register-node": "false"}},
    });
    let same_range = json!({"cidrBlocks": ["10.0.0.0/16"]});
    vec![
        ("protected delete", delete(&protected)),
        ("scale to 2", resized(json!(2))),
        ("drop replicas", resized(Value::Null)),
        ("approve", update(&protected, &merged(&protected, approved))),
        (
            "upgrade",
            with_spec(json!({"version": "v1.40.0", "template": {"spec": {"version": "v1.40.0"}}})),
        ),
        (
            "deadline",
            with_spec(json!({"rolloutAfter": "2030-01-01T00:00:00Z"})),
        ),
        (
            "topology upgrade",
            in_topology(json!({"version": "v1.40.0"})),
        ),
        (
            "topology without workers",
            in_topology(json!({"workers": null})),
        ),
        (
            "flags",
            with_spec(json!({"kubeadmConfigSpec": {"joinConfiguration": flags}})),
        ),
        (
            "no template",
            with_spec(json!({"template": {"spec": {"infrastructureRef": {"kind": "AWSMachine"}}}})),
        ),
        (
            "selector",
            with_spec(json!({"selector": {"matchLabels": {"new": "label"}}})),
        ),
        (
            "ranges",
            with_spec(json!({"clusterNetwork": {"pods": same_range, "services": same_range}})),
        ),
    ]
}

/// Gives the module's answers in the form in which one release's were recorded.
type Answers = fn(&[samples::Sample]) -> String;

const RELEASES: [(&str, Answers); 2] = [
    ("d0bef02", answers_like_d0bef02),
    ("16fcbca", answers_like_16fcbca),
];

#[test]
fn the_projects_manifests_get_the_released_answers() {
    for (release, answers) in RELEASES {
        let now = answers(&samples::own().unwrap());
        let released = recorded(&format!("{release}/module.txt"), &now).unwrap();
        for (now, released) in now.lines().zip(released.lines()) {
            assert_eq!(now, released, "{release}");
        }
        assert_eq!(now.lines().count(), released.lines().count(), "{release}");
    }
}

/// Only a digest is kept, since the answers quote the corpus.
#[test]
#[ignore = "needs ../shared"]
fn the_shared_corpus_gets_the_released_answers() {
    for (release, answers) in RELEASES {
        let now = answers(&samples::corpus().unwrap());
        let digest = ring::digest::digest(&ring::digest::SHA256, now.as_bytes());
        let now = format!("{} answers, {digest:?}\n", now.lines().count());
        assert_eq!(
            now,
            recorded(&format!("{release}/corpus.txt"), &now).unwrap(),
            "{release}"
        );
    }
}
