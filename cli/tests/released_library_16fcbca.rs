//! A program written against what 16fcbca added to the two libraries. It must compile and pass
//! unchanged, as must the one for d0bef02 beside it.

use std::borrow::Cow;

use capi_guard::finding::{FieldPath, Finding, Mistake, Severity};
use capi_guard::object::{GroupKind, NotAnObject, Object};
use capi_guard::settings::{
    InvalidSettings, ProtectSettings, ProviderIdSettings, RestoreSettings, Settings,
};
use capi_guard_manifests as manifests;
use serde_json::json;

const MACHINE: &[u8] = br#"{
    "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2", "kind": "AWSMachine",
    "metadata": {"name": "a"}, "spec": {"providerID": "aws://eu-west-1a/i-0a1b"}
}"#;

#[test]
fn an_object_is_parsed_and_previewed() {
    let machine = Object::parse(MACHINE).unwrap();
    assert_eq!(
        machine.kind(),
        GroupKind {
            group: "infrastructure.cluster.x-k8s.io",
            kind: "AWSMachine"
        }
    );
    let findings: Vec<Finding> = capi_guard::preview(&machine, &Settings::parse(b"{}").unwrap());
    let Finding {
        rule,
        severity,
        mistake,
    } = &findings[0];
    let Mistake { path, .. } = mistake;
    let path: &FieldPath = path;
    assert_eq!((*rule, *severity), ("provider-id", Severity::Deny));
    assert_eq!(path.to_string(), "spec.providerID");
}

#[test]
fn what_is_no_object_says_why() {
    assert_eq!(Object::parse(b"{}").unwrap_err(), NotAnObject::NoKind);
    let cause = Object::parse(b"{").unwrap_err();
    assert!(matches!(cause, NotAnObject::NotJson(_)));
    let error: &dyn std::error::Error = &cause;
    assert_eq!(error.to_string(), "not JSON: the text ends too early");
}

#[test]
fn protection_is_set_and_asked_about() {
    let text = br#"{"protect": {"all": true, "maxScaleDown": 10, "controllers": ["system:serviceaccount:*:a"]}}"#;
    let protect: ProtectSettings = Settings::parse(text).unwrap().protect;
    let (all, percentage): (bool, u8) = (protect.all, protect.max_scale_down);
    let controllers: &Cow<'static, [Cow<'static, str>]> = &protect.controllers;
    assert_eq!((all, percentage, controllers.len()), (true, 10, 1));
    assert!(protect.is_controller("system:serviceaccount:any:a"));
    assert!(!ProtectSettings::default().is_controller("operator"));
    assert_eq!(InvalidSettings::default().to_string(), "");
}

#[test]
fn settings_are_serde_types() {
    let settings: Settings = serde_json::from_value(json!({"maxSeverity": "warn"})).unwrap();
    assert_eq!(settings.severity("provider-id"), Some(Severity::Warn));
    let ids: ProviderIdSettings = serde_json::from_value(json!({"schemes": ["aws"]})).unwrap();
    let restore: RestoreSettings = serde_json::from_value(json!({"holdAll": true})).unwrap();
    let protect: ProtectSettings = serde_json::from_value(json!({"all": true})).unwrap();
    assert!(ids.schemes == ["aws"] && restore.hold_all && restore.enabled && protect.all);
}

#[test]
fn manifests_are_filtered_and_searched_for_variables() {
    let is_wanted: manifests::Filter = |json| json.contains("kept");
    assert_eq!(
        manifests::read_where("a: kept\n---\na: dropped\n", is_wanted).len(),
        1
    );
    assert_eq!(manifests::variables_in("${A}-$B").count(), 2);
    assert_eq!(manifests::ENCRYPTED, "ENC[");
}
