//! Kubewarden's payload and the answer to it, sound and broken.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

#[rstest]
#[case::empty(b"", "the payload is not JSON: the text ends too early")]
#[case::syntax(
    br#"{"request": SECRET}"#,
    "the payload is not JSON: syntax error at line 1, column 13"
)]
#[case::encoding(b"\xff", "the payload is not JSON: the text is not UTF-8")]
#[case::no_request(br#"["SECRET"]"#, "the payload has no request object")]
#[case::no_object(
    br#"{"request": {"operation": "CREATE"}}"#,
    "the payload has no request.object"
)]
#[case::object_is_a_string(
    br#"{"request": {"operation": "UPDATE", "object": "SECRET"}}"#,
    "the payload has no request.object"
)]
#[case::no_old_object(
    br#"{"request": {"operation": "DELETE"}}"#,
    "the payload has no request.oldObject"
)]
#[case::no_kind(
    br#"{"request": {"operation": "CREATE", "object": {}}}"#,
    "the payload has no kind for its object"
)]
#[case::operation(
    br#"{"request": {"operation": "SECRET"}}"#,
    "the payload has no request.operation of CREATE, UPDATE, DELETE or CONNECT"
)]
#[crate::test]
fn an_unreadable_payload_is_denied_without_being_quoted(
    #[case] payload: &[u8],
    #[case] cause: &str,
) {
    let message = format!("capi-guard cannot judge this request: {cause}");
    assert_eq!(
        send(payload),
        Verdict {
            code: 400,
            message,
            ..Verdict::default()
        }
    );
}

fn bad_machine() -> Value {
    object(INFRA, "AWSMachine", json!({"providerID": "x"}))
}

#[crate::test]
fn the_requests_kind_stands_in_for_the_objects() {
    let mut request = create(&without(bad_machine(), "/kind"));
    request.0["request"]["kind"] =
        json!({"group": "infrastructure.cluster.x-k8s.io", "kind": "AWSMachine"});
    request
        .send()
        .assert_denied("spec.providerID", "AWSMachine");
}

#[crate::test]
fn a_subresource_passes_untouched() {
    let mut request = create(&bad_machine()).by_velero();
    request.0["request"]["subResource"] = json!("status");
    request.send().assert_silent();
}

#[crate::test]
fn deep_nesting_neither_overflows_nor_hides_a_finding() {
    let nested = |depth: usize| {
        let deep = format!("{}1{}", r#"{"spec":"#.repeat(depth), "}".repeat(depth));
        let payload = create(&object(
            INFRA,
            "AWSMachine",
            json!({"providerID": "x", "spec": "DEEP"}),
        ))
        .0
        .to_string();
        send(payload.replace("\"DEEP\"", &deep).as_bytes())
    };
    nested(250).assert_denied("spec.providerID", "AWSMachine");
    nested(50_000).assert_denied(
        "capi-guard cannot judge this request",
        "nested more than 256 deep",
    );
}
