//! The whole request path, against plain `serde_json`.

use capi_guard::internal::kubernetes::{Json, View};
use capi_guard::text::is_unprintable;
use serde_json::Value;
use serde_json::value::RawValue;

/// All that a mutation may touch.
const OURS: [&str; 6] = [
    "/metadata/labels/capi-guard~1held",
    "/metadata/labels/capi-guard~1paused-spec",
    "/metadata/annotations/cluster.x-k8s.io~1paused",
    "/metadata/annotations/baremetalhost.metal3.io~1paused",
    "/spec/paused",
    "/spec/providerID",
];

pub fn check(payload: &[u8]) {
    let response = capi_guard::validate(payload);
    assert!(serde_json::from_slice::<&RawValue>(&response).is_ok());
    assert!(Json::parse(payload).is_err() || serde_json::from_slice::<&RawValue>(payload).is_ok());
    // The host sends only what serde_json has written.
    let Ok(parsed) = serde_json::from_slice::<Value>(payload) else {
        return;
    };
    assert_reads_as(
        Json::parse(payload).expect("serde_json reads it").view(),
        &parsed,
    );

    let mut response: Value = serde_json::from_slice(&response).expect("the response is JSON");
    let mut canonical: Value =
        serde_json::from_slice(&capi_guard::validate(parsed.to_string().as_bytes()))
            .expect("so is this");
    for said in response["warnings"]
        .as_array()
        .into_iter()
        .flatten()
        .chain([&response["message"]])
        .filter_map(Value::as_str)
    {
        assert!(
            said.len() < 4096 && !said.contains(is_unprintable),
            "{said}"
        );
    }
    // Unknown settings are named in the order in which they were written, and a repeated key
    // outside the objects is refused. The host sends neither.
    if response["message"]
        .as_str()
        .is_some_and(|message| message.starts_with("capi-guard cannot judge"))
    {
        return;
    }
    let mutated = response["mutated_object"].take();
    assert_eq!(
        mutated.is_null(),
        canonical["mutated_object"].take().is_null()
    );
    assert_eq!(response, canonical);
    if !mutated.is_null() {
        assert_eq!(
            without_ours(mutated),
            without_ours(parsed["request"]["object"].clone())
        );
    }
}

fn assert_reads_as(view: View<'_>, expected: &Value) {
    assert_eq!(
        (view.text().as_deref(), view.boolean(), view.is_null()),
        (expected.as_str(), expected.as_bool(), expected.is_null())
    );
    assert_eq!(
        (view.members().is_some(), view.items().map(Iterator::count)),
        (expected.is_object(), expected.as_array().map(Vec::len))
    );
    for (key, member) in expected.as_object().into_iter().flatten() {
        assert_reads_as(view.get(key), member);
    }
    for (item, expected) in view
        .items()
        .into_iter()
        .flatten()
        .zip(expected.as_array().into_iter().flatten())
    {
        assert_reads_as(item, expected);
    }
}

/// Also without the mappings that hold nothing else.
fn without_ours(mut object: Value) -> Value {
    let parents = [
        "/metadata/labels",
        "/metadata/annotations",
        "/metadata",
        "/spec",
    ];
    for pointer in OURS.iter().chain(&parents) {
        let is_empty = object.pointer(pointer).is_some_and(|value| {
            value.is_null() || value.as_object().is_some_and(|members| members.is_empty())
        });
        if (is_empty || OURS.contains(pointer))
            && let Some((parent, key)) = pointer.rsplit_once('/')
            && let Some(Value::Object(members)) = object.pointer_mut(parent)
        {
            members.remove(&key.replace("~1", "/"));
        }
    }
    object
}
