//! The providerID grammars. An input is a kind, a space, and an ID.

use capi_guard::internal::providers::hetzner;
use serde_json::{Value, json};

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (kind, id) = text.split_once(' ').unwrap_or(("NewMachine", &text));
    let suffix = if kind.contains("Machine") {
        ""
    } else {
        "Machine"
    };
    let kind = kind
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .collect::<String>()
        + suffix;
    let denial = denial(&kind, id);
    if kind.ends_with("Template") {
        return assert_eq!(denial, None);
    }
    if id.chars().count() > 512 || id.contains(|c: char| c.is_whitespace() || c.is_control()) {
        assert!(denial.is_some());
    }
    // A correction that a denial offers is accepted.
    let offered = denial.as_ref().and_then(|message| {
        message
            .rsplit_once("; use \"")?
            .1
            .split_once("\" (the form is ")
    });
    if let Some((corrected, _)) = offered {
        assert_eq!(self::denial(&kind, corrected), None);
    }
    // One grammar is written out a second time, the plain way.
    let number = id
        .strip_prefix("hrobot://")
        .or_else(|| id.strip_prefix("hcloud://bm-"));
    let number = number.filter(|digits| {
        digits.bytes().all(|byte| byte.is_ascii_digit()) && digits.parse::<i64>().is_ok()
    });
    assert_eq!(hetzner::server_number(id), number);
}

fn denial(kind: &str, id: &str) -> Option<String> {
    let object = json!({
        "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2",
        "kind": kind,
        "spec": {"providerID": id},
    });
    let payload = json!({"request": {"operation": "CREATE", "object": object}}).to_string();
    let response: Value = serde_json::from_slice(&capi_guard::validate(payload.as_bytes()))
        .expect("the response is JSON");
    response["message"].as_str().map(str::to_owned)
}
