//! Manifests that work are accepted, and a hold leaves no trace on them.

use anyhow::Result;
use capi_guard_e2e::host::Verdict;
use capi_guard_e2e::project;
use capi_guard_e2e::request::{create, delete, group_and_version, text, update};
use capi_guard_e2e::samples::{self, Sample};
use rstest::rstest;
use serde_json::{Value, json};

use crate::policy;

#[rstest]
#[case::own(samples::own())]
#[ignore = "needs ../shared"]
#[case::shared(samples::corpus())]
fn every_object_is_accepted_unchanged(#[case] samples: Result<Vec<Sample>>) {
    let main = project::read_objects(&project::path("policies/base/guard.yaml")).unwrap();
    let policy = policy(main[0]["spec"]["settings"].clone());
    for Sample { source, object } in samples.unwrap() {
        let verdict = policy.review(&create(&object));
        assert!(
            verdict.allowed && verdict.patch.is_empty(),
            "{source}: {verdict:?}"
        );
        assert_eq!(
            policy.review(&update(&object, &object)),
            Verdict::silent(),
            "{source}"
        );
        let Verdict {
            allowed, warnings, ..
        } = policy.review(&delete(&object));
        assert!(
            allowed
                && warnings
                    .iter()
                    .all(|warning| warning.ends_with("[deletion-order]")),
            "{source}"
        );
    }
}

/// The design's markers, spelled out here so that the policy's own code is not the oracle.
fn held(mut object: Value) -> Value {
    let group = group_and_version(&object).0.to_owned();
    let kind = text(&object, "/kind").to_owned();
    let is_ours =
        group.ends_with("cluster.x-k8s.io") || group == "rke.cattle.io" || kind == "BareMetalHost";
    if kind.ends_with("Template") || kind == "PooledRemoteMachine" || !is_ours {
        return object;
    }
    object["metadata"]["labels"]["capi-guard/held"] = json!("true");
    let pause = if kind == "BareMetalHost" {
        "baremetalhost.metal3.io/paused"
    } else {
        "cluster.x-k8s.io/paused"
    };
    if object["metadata"]["annotations"][pause].is_null() {
        object["metadata"]["annotations"][pause] = json!("capi-guard");
    }
    if (group.as_str(), kind.as_str()) == ("cluster.x-k8s.io", "Cluster")
        && object["spec"]["paused"] != true
    {
        object["spec"]["paused"] = json!(true);
        object["metadata"]["labels"]["capi-guard/paused-spec"] = json!("true");
    }
    object
}

/// The API server stores neither an empty nor a null map of labels or annotations.
fn as_stored(mut object: Value) -> Value {
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.retain(|_, value| !value.is_null() && *value != json!({}));
    object
}

#[rstest]
#[case::own(samples::own())]
#[ignore = "needs ../shared"]
#[case::shared(samples::corpus())]
fn every_object_is_held_once_and_released_to_what_it_was(#[case] samples: Result<Vec<Sample>>) {
    let policy = policy(json!({}));
    let stored = |request: Value| policy.review(&request).patched(&request["object"]).unwrap();
    for Sample {
        source,
        object: original,
    } in samples.unwrap()
    {
        let mut labelled = original.clone();
        labelled["metadata"]["labels"]["capi-guard/restore-mode"] = json!("true");
        let object = stored(create(&labelled));
        assert_eq!(object, held(labelled.clone()), "{source}");
        assert!(policy.review(&create(&object)).patch.is_empty(), "{source}");
        assert_eq!(
            policy.review(&update(&object, &object)),
            Verdict::silent(),
            "{source}"
        );
        if object == labelled {
            continue;
        }

        let mut release = object.clone();
        release["metadata"]["labels"]["capi-guard/held"] = json!("false");
        release["metadata"]["labels"]
            .as_object_mut()
            .unwrap()
            .remove("capi-guard/restore-mode");
        assert_eq!(
            as_stored(stored(update(&object, &release))),
            as_stored(original),
            "{source}"
        );
    }
}
