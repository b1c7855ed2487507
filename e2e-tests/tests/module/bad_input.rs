//! The module answers broken and oversized input, and never traps.

use std::collections::BTreeMap;

use anyhow::Result;
use capi_guard_e2e::module::Module;
use capi_guard_e2e::project::{path, read_objects};
use capi_guard_e2e::request::{create, text, update};
use capi_guard_e2e::samples::{self, Sample};
use capi_guard_e2e::store;
use rstest::rstest;
use serde_json::{Value, json};

use crate::policy;

const SECRET: &str = "hunter2-do-not-print";

#[rstest]
#[case::empty("", "ends too early")]
#[case::not_json("password: hunter2", "not JSON")]
#[case::cut_short(r#"{"request":{"object":{"password":"hunter2"#, "ends too early")]
#[case::no_object(
    r#"{"request":{"operation":"CREATE","name":"hunter2"},"settings":{}}"#,
    "no request.object"
)]
#[case::very_deep(&"[".repeat(500_000), "not JSON")]
fn an_unreadable_payload_is_denied_without_being_quoted(
    #[case] payload: &str,
    #[case] cause: &str,
) {
    let response = Module::annotated()
        .unwrap()
        .call("validate", payload.as_bytes())
        .unwrap();
    let response: Value = serde_json::from_slice(&response).unwrap();
    assert_eq!(
        (&response["accepted"], &response["code"]),
        (&json!(false), &json!(400))
    );
    assert!(
        text(&response, "/message").contains(cause) && !response.to_string().contains("hunter2"),
        "{response}"
    );
}

#[test]
fn a_denial_for_10_000_bad_ids_is_under_4_kb() {
    let ids: Vec<String> = (0..10_000)
        .map(|number| format!("\u{1b}[2J{number:0>100}"))
        .collect();
    let pool = json!({
        "apiVersion": "cluster.x-k8s.io/v1beta2",
        "kind": "MachinePool",
        "spec": {"providerIDList": ids},
    });
    let verdict = policy(json!({})).review(&create(&pool));
    assert!(
        verdict.to_admission_response(&json!("")).to_string().len() < 4000,
        "{verdict:?}"
    );
    assert!(
        verdict.message.ends_with("more not shown") && !verdict.message.contains('\u{1b}'),
        "{verdict:?}"
    );
}

fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(members) => members
            .iter()
            .map(|(key, child)| (key.replace('~', "~0").replace('/', "~1"), child))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(index, child)| (index.to_string(), child))
            .collect(),
        _ => Vec::new(),
    };
    for (key, child) in children {
        let pointer = format!("{at}/{key}");
        pointers(child, &pointer, found);
        found.push(pointer);
    }
}

fn is_bootstrap_data(object: &Value, pointer: &str) -> bool {
    let in_config =
        text(object, "/apiVersion").starts_with("bootstrap.") && pointer.starts_with("/spec/");
    in_config || pointer.contains("ConfigSpec/")
}

/// The largest object of each kind and version.
fn largest(samples: Vec<Sample>) -> Vec<Value> {
    let examples = store::EXAMPLES
        .iter()
        .flat_map(|name| read_objects(&path("examples").join(name)).unwrap());
    let mut all: Vec<Value> = samples
        .into_iter()
        .map(|entry| entry.object)
        .chain(examples)
        .collect();
    all.sort_by_cached_key(|object| object.to_string().len());
    let by_kind = all.into_iter().map(|object| {
        (
            format!("{}{}", object["apiVersion"], object["kind"]),
            object,
        )
    });
    by_kind.collect::<BTreeMap<_, _>>().into_values().collect()
}

const REPLACEMENTS: [fn(&Value) -> Value; 4] = [
    |_| Value::Null,
    |value| {
        if value.is_string() {
            json!([SECRET])
        } else {
            json!(7)
        }
    },
    |value| match value {
        Value::Object(_) => json!({}),
        Value::Array(_) => json!([]),
        _ => json!(""),
    },
    |_| json!("é\u{1b}".repeat(2000)),
];

#[rstest]
#[case::own(samples::own())]
#[ignore = "needs ../shared"]
#[case::shared(samples::corpus())]
fn no_field_can_trap_the_module_or_leak_bootstrap_data(
    #[case] samples: Result<Vec<Sample>>,
    #[values(0, 1, 2, 3)] replacement: usize,
) {
    let replace = REPLACEMENTS[replacement];
    let policy = policy(
        json!({"duplicateRefs": {"strict": true}, "providerID": {"hetznerBareMetal": "hrobot"}}),
    );
    for mut sample in largest(samples.unwrap()) {
        sample["metadata"]["labels"]["capi-guard/restore-mode"] = json!("true");
        let mut fields = Vec::new();
        pointers(&sample, "", &mut fields);
        for field in &fields {
            if is_bootstrap_data(&sample, field) && sample.pointer(field).unwrap().is_string() {
                *sample.pointer_mut(field).unwrap() = json!(SECRET);
            }
        }
        for (turn, field) in fields.iter().enumerate() {
            let mut object = sample.clone();
            let value = object.pointer_mut(field).unwrap();
            *value = replace(value);
            let verdict = policy.review(&if turn % 2 == 0 {
                create(&object)
            } else {
                update(&sample, &object)
            });
            let said = format!("{} {}", verdict.message, verdict.warnings.join(" "));
            let is_fine = (verdict.allowed || verdict.code == Some(400)) && said.len() < 4096;
            assert!(
                is_fine && !said.contains(SECRET) && !said.contains('\u{1b}'),
                "{} {field}: {said}",
                sample["kind"]
            );
        }
    }
}
