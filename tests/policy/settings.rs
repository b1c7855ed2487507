//! Reading the settings, and the messages for wrong ones.

use rstest::rstest;
use serde_json::{Value, json};

fn validate(settings: &str) -> Value {
    serde_json::from_slice(&capi_guard::validate_settings(settings.as_bytes())).unwrap()
}

#[rstest]
#[case::empty("{}")]
#[case::null_sections(r#"{"rules": null, "restore": {"users": null}}"#)]
#[case::everything(
    r#"{"rules": {"provider-id": "warn", "held-deletion": "ignore"}, "duplicateRefs": {"strict": true},
    "providerID": {"schemes": ["aws"], "exemptKinds": ["DOMachine"], "hetznerBareMetal": "hcloud-bm"},
    "restore": {"enabled": false, "label": "example.io/dr", "users": ["velero"], "holdAll": true},
    "maxSeverity": "warn", "protect": {"all": true, "maxScaleDown": 100, "controllers": ["a", "system:serviceaccount:*:b"]}}"#
)]
#[crate::test]
fn valid_settings_are_accepted(#[case] settings: &str) {
    assert_eq!(validate(settings), json!({"valid": true}));
}

#[rstest]
#[case::top_level_key(
    json!({"rule": {}}),
    "rule: unknown key, use one of rules, duplicateRefs, providerID, restore",
)]
#[case::nested_key(
    json!({"restore": {"holdall": true}}),
    "restore.holdall: unknown key, use one of enabled, label, users, holdAll",
)]
#[case::rule(
    json!({"rules": {"providerid": "warn"}}),
    "rules.providerid: unknown key, use one of duplicate-refs, provider-id,",
)]
#[case::action(
    json!({"rules": {"provider-id": "Deny"}}),
    "rules.provider-id: \"Deny\" is not valid, use one of deny, warn, ignore",
)]
#[case::form(
    json!({"providerID": {"hetznerBareMetal": true}}),
    "providerID.hetznerBareMetal: a boolean is not valid, use one of keep, hrobot, hcloud-bm",
)]
#[case::flag(
    json!({"restore": {"enabled": "yes"}}),
    "restore.enabled: \"yes\" is not valid, use true or false",
)]
#[case::list(
    json!({"restore": {"users": "velero"}}),
    "restore.users: \"velero\" is not valid, use a list",
)]
#[case::wildcard(
    json!({"restore": {"users": ["system:*"]}}),
    "restore.users: \"system:*\" is not valid, use an exact user name",
)]
#[case::empty_user(json!({"restore": {"users": [""]}}), "restore.users: \"\" is not valid")]
#[case::scheme(
    json!({"providerID": {"schemes": ["aws://"]}}),
    "providerID.schemes: \"aws://\" is not valid, use a scheme without ://",
)]
#[case::resource_for_kind(
    json!({"providerID": {"exemptKinds": ["awsmachines"]}}),
    "providerID.exemptKinds: \"awsmachines\" is not valid",
)]
#[case::label(
    json!({"restore": {"label": "a b"}}),
    "restore.label: \"a b\" is not valid, use a label key",
)]
#[case::marker_as_label(
    json!({"restore": {"label": "capi-guard/held"}}),
    "restore.label: \"capi-guard/held\" is not valid",
)]
#[case::cap(
    json!({"maxSeverity": "off"}),
    "maxSeverity: \"off\" is not valid, use one of deny, warn, ignore",
)]
#[case::above_all(
    json!({"protect": {"maxScaleDown": 101}}),
    "protect.maxScaleDown: a number is not valid, use a whole number from 0 to 100",
)]
#[case::negative(
    json!({"protect": {"maxScaleDown": -1}}),
    "protect.maxScaleDown: a number is not valid",
)]
#[case::with_a_sign(
    json!({"protect": {"maxScaleDown": "50%"}}),
    "protect.maxScaleDown: \"50%\" is not valid",
)]
#[case::any_account(
    json!({"protect": {"controllers": ["system:serviceaccount:a:*"]}}),
    "protect.controllers: \"system:serviceaccount:a:*\" is not valid",
)]
#[case::not_a_mapping(json!([]), "settings: a list is not valid, use a mapping")]
#[crate::test]
fn a_refusal_names_the_key_and_the_choices(#[case] settings: Value, #[case] expected: &str) {
    let response = validate(&settings.to_string());
    assert_eq!(response["valid"], false);
    assert!(
        response["message"].as_str().unwrap().starts_with(expected),
        "{response}"
    );
}

#[crate::test]
fn all_problems_are_reported_together() {
    let response = validate(r#"{"a": 1, "restore": {"b": 1}}"#);
    assert!(
        response["message"]
            .as_str()
            .unwrap()
            .contains("protect; restore.b: unknown key"),
        "{response}"
    );
    assert_eq!(
        validate("{")["message"],
        "the settings are not JSON: the text ends too early"
    );
}
