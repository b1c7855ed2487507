//! The module answers as the released one did.

use std::fmt::Write;

use capi_guard_e2e::cluster::VELERO;
use capi_guard_e2e::host::{Policy, Verdict};
use capi_guard_e2e::project::recorded;
use capi_guard_e2e::request::{create, delete, text, update};
use capi_guard_e2e::samples;
use serde_json::{Value, json};

use crate::policy;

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
            "metadata": {"annotations": {"cluster.x-k8s.io/paused": "false", "cluster.x-k8s.io/managed-by": "x"}},
            "spec": {
                "providerID": "aws://eu-west-1a/i-0a1b",
                "infrastructure": object["spec"]["controlPlane"],
                "selector": {"matchLabels": {"cluster.x-k8s.io/cluster-name": "a"}},
                "kubeadmConfigSpec": {"joinConfiguration": {"nodeRegistration": null}},
            },
        }),
    );
    let unreadable = json!({"spec": {"providerIDList": 7, "selector": [], "workers": "a", "machineTemplate": true}});
    [
        ("create", create(object)),
        ("label", create(&labelled(object, json!({"capi-guard/restore-mode": "on-create"})))),
        ("restore", restore),
        ("overwrite", update(&held, object)),
        ("release", update(&held, &labelled(&held, json!({"capi-guard/held": "false"})))),
        ("delete", delete(&held)),
        ("mistake", update(object, &mistaken)),
        ("old mistake", update(&mistaken, &mistaken)),
        ("wrong type", create(&merged(object, unreadable))),
    ]
}

/// The released module wrongly denied these an ID that their Node may have.
fn carries_any_id(object: &Value) -> bool {
    let kinds = ["/kind", "/spec/infrastructureRef/kind"].map(|at| text(object, at));
    kinds
        .iter()
        .any(|kind| ["Remote", "Custom", "Metal3", "Kubevirt", "Harvester"].iter().any(|start| kind.starts_with(start)))
}

/// One line for each answer that is not a silent yes.
fn transcript(samples: &[samples::Sample]) -> String {
    let policy = policy(json!({"restore": {"users": [VELERO]}}));
    let mut lines = String::new();
    for samples::Sample { object, .. } in samples {
        for (action, request) in requests(&policy, object) {
            let verdict = policy.review(&request);
            if verdict != Verdict::silent() && !(action == "mistake" && carries_any_id(object)) {
                let Verdict { code, message, warnings, patch, .. } = verdict;
                let (kind, name) = (text(object, "/kind"), text(object, "/metadata/name"));
                writeln!(lines, "{kind} {name}, {action}: {}", json!([code, message, warnings, patch])).unwrap();
            }
        }
    }
    lines
}

#[test]
fn the_projects_manifests_get_the_released_answers() {
    let now = transcript(&samples::own().unwrap());
    let released = recorded("module.txt", &now).unwrap();
    now.lines().zip(released.lines()).for_each(|(now, released)| assert_eq!(now, released));
    assert_eq!(now.lines().count(), released.lines().count());
}

/// Only a digest is kept, since the answers quote the corpus.
#[test]
#[ignore = "needs ../shared"]
fn the_shared_corpus_gets_the_released_answers() {
    let now = transcript(&samples::corpus().unwrap());
    let digest = ring::digest::digest(&ring::digest::SHA256, now.as_bytes());
    let now = format!("{} answers, {digest:?}\n", now.lines().count());
    assert_eq!(now, recorded("corpus.txt", &now).unwrap());
}
