//! The module on IDs that providers really write.

use capi_guard_e2e::request::{create, text};
use capi_guard_e2e::{project, samples};
use serde_json::{Value, json};

use crate::policy;

/// Each case as an object, with the field at which it must be denied, if it must.
pub fn cases() -> Vec<(Value, Option<&'static str>)> {
    let cases =
        project::read_objects(&samples::shared("reference/provider-ids.jsonl").unwrap()).unwrap();
    let sample = |case: Value| {
        let (spec, field) = match text(&case, "/field") {
            "providerIDList" => (
                json!({"providerIDList": [case["providerID"]]}),
                "spec.providerIDList[0]: ",
            ),
            _ => (
                json!({"providerID": case["providerID"]}),
                "spec.providerID: ",
            ),
        };
        let api_version = format!("{}/v1beta1", text(&case, "/group"));
        let object = json!({
            "apiVersion": api_version,
            "kind": case["kind"],
            "metadata": {"name": "a"},
            "spec": spec,
        });
        (object, (case["valid"] == false).then_some(field))
    };
    cases
        .into_iter()
        .filter(|case| case["kind"] != "Node")
        .map(sample)
        .collect()
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_case_gets_its_model_labelled_verdict() {
    let policy = policy(json!({}));
    for (object, denied_at) in cases() {
        let verdict = policy.review(&create(&object));
        let is_right = denied_at.map_or(verdict.allowed, |field| {
            !verdict.allowed && verdict.message.starts_with(field)
        });
        assert!(is_right, "{object}: {verdict:?}");
    }
}
