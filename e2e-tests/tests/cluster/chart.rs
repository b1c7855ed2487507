//! What the real Helm renders of the chart, against `manifests` and the policy's own validation.

use std::process::Command;

use capi_guard::settings::Settings;
use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::helm::{self, MODULE};
use capi_guard_e2e::project;
use fastrand::Rng;
use rstest::rstest;

use crate::*;

const USERS: [&str; 7] = [
    "system:serviceaccount:backup:velero",
    "o'neil\\",
    "zoë 😀@example.io",
    "two\nlines\t\u{1}.",
    "{{ .Values.module }}",
    "<users>, \"$VERSION\"] # x",
    "true",
];
const LABELS: [&str; 5] = ["a.io/dr", "capi-guard/held-too", "capi-guard/h", "z", "1e3"];

fn by_manifests(settings: Option<&Value>, flags: &[&str]) -> Vec<Value> {
    let mut cli = Command::new(project::cli().unwrap());
    cli.args(["manifests", "--module", MODULE]).args(flags);
    cli.args(settings.map(|_| "--settings=-"));
    let input = settings.map(Value::to_string).unwrap_or_default();
    let printed = Printed::run(&mut cli, input.as_bytes()).unwrap();
    printed.assert_silent();
    sorted(capi_guard_manifests::read_values(printed.stdout.as_bytes()).unwrap())
}

fn by_helm(values: Value) -> Vec<Value> {
    sorted(helm::render(&helm::values(values)).unwrap())
}

fn sorted(mut objects: Vec<Value>) -> Vec<Value> {
    objects.sort_by_key(|object| format!("{} {}", object["kind"], object["metadata"]["name"]));
    objects
}

fn drawn_settings(rng: &mut Rng) -> Value {
    let mut users = |more: &[&'static str]| -> Vec<&str> {
        let choices = [&USERS[..], more].concat();
        (0..rng.usize(..4))
            .map(|_| choices[rng.usize(..choices.len())])
            .collect()
    };
    let restore_users = users(&[]);
    let controllers = users(&["system:serviceaccount:*:capi", "system:serviceaccount:*:é'"]);
    let choices = [
        ("restore", "users", json!(restore_users)),
        ("restore", "label", json!(rng.choice(LABELS))),
        ("restore", "enabled", json!(rng.bool())),
        ("restore", "holdAll", json!(rng.bool())),
        ("protect", "controllers", json!(controllers)),
        ("protect", "all", json!(rng.bool())),
        ("protect", "lookups", json!(rng.bool())),
        ("protect", "maxScaleDown", json!(rng.u8(..=100))),
        ("rules", "rollout", json!(rng.choice(["deny", "ignore"]))),
        ("providerID", "schemes", json!(["aws"])),
    ];
    let mut settings = json!({});
    for (section, key, value) in choices {
        if rng.u8(..3) > 0 {
            settings[section][key] = value;
        }
    }
    settings
}

#[test]
fn its_policies_are_those_of_manifests_for_any_settings() {
    if !has_programs(&["helm"]) {
        return;
    }
    assert_eq!(by_helm(json!({})), by_manifests(None, &[]));
    let elsewhere = json!({"policyServer": "capi", "policyServerAccount": "kw:1234"});
    let flags = ["--policy-server=capi", "--policy-server-account=kw:1234"];
    let moved = by_helm(elsewhere);
    assert_eq!(moved, by_manifests(None, &flags));
    assert_eq!(moved[0]["spec"]["policyServer"], "capi");

    let mut rng = Rng::with_seed(23);
    let drawn = (0..60).map(|_| drawn_settings(&mut rng));
    for settings in drawn.chain([json!({}), json!({"protect": {}, "restore": {}})]) {
        let expected = by_manifests(Some(&settings), &[]);
        assert_eq!(
            by_helm(json!({"settings": settings})),
            expected,
            "{settings}"
        );
    }
}

#[test]
fn a_null_keeps_its_default_as_in_a_settings_file() {
    if !has_programs(&["helm"]) {
        return;
    }
    let conditions = |objects: Vec<Value>| -> Vec<Value> {
        objects
            .iter()
            .map(|object| object["spec"]["matchConditions"].clone())
            .collect()
    };
    for settings in [
        json!({"restore": null, "protect": null, "rules": null}),
        json!({"restore": {"label": null, "users": null, "enabled": null}, "protect": {"controllers": null, "all": null, "lookups": true}}),
    ] {
        let expected = conditions(by_manifests(Some(&settings), &[]));
        assert_eq!(conditions(by_helm(json!({"settings": settings}))), expected);
    }
}

#[test]
fn its_schema_refuses_just_the_settings_that_the_policy_refuses() {
    if !has_programs(&["helm"]) {
        return;
    }
    let (long_name, long_prefix) = ("a".repeat(63), "a.".repeat(126));
    let labels = [
        "",
        "a/b/c",
        "A.io/b",
        "a.io/B_c",
        "-a",
        "a/",
        "capi-guard/held",
        "capi-guard/paused-spec",
        "a\n",
        &long_name,
        &format!("{long_name}a"),
        &format!("{long_prefix}a/b"),
        &format!("{long_prefix}aa/b"),
    ];
    let users = [
        "",
        "a",
        " a",
        "a\n",
        "a\u{a0}",
        "\u{85}a",
        "a b",
        "*",
        "a*b",
        "system:serviceaccount:*:",
        "system:serviceaccount:*:a",
    ];
    let mut cases = vec![
        json!([]),
        json!({"restor": {}}),
        json!({"rules": {"rolout": "deny"}}),
        json!({"rules": {"rollout": "Deny"}}),
        json!({"maxSeverity": true}),
        json!({"restore": {"users": "velero"}}),
        json!({"restore": {"users": [null]}}),
        json!({"restore": {"enabled": "false"}}),
        json!({"duplicateRefs": {"strict": true}}),
        json!({"providerID": {"hetznerBareMetal": "hrobot"}}),
    ];
    cases.extend(
        [
            json!(0),
            json!(100),
            json!(101),
            json!(-1),
            json!(0.5),
            json!("50"),
        ]
        .map(|size| json!({"protect": {"maxScaleDown": size}})),
    );
    cases.extend(labels.map(|label| json!({"restore": {"label": label}})));
    cases.extend(users.map(|user| json!({"restore": {"users": [user]}})));
    cases.extend(users.map(|user| json!({"protect": {"controllers": [user]}})));
    for text in ["aws", "aws://", "1a", "AWSMachine", "a+b_c", ""] {
        cases.push(json!({"providerID": {"schemes": [text]}}));
        cases.push(json!({"providerID": {"exemptKinds": [text]}}));
    }
    for settings in cases {
        let is_valid = Settings::parse(settings.to_string().as_bytes()).is_ok();
        let printed = helm::template(&helm::values(json!({"settings": settings}))).unwrap();
        assert_eq!(
            printed.code == Some(0),
            is_valid,
            "{settings}: {}",
            printed.stderr
        );
        assert_eq!(printed.stderr.contains("schema"), !is_valid, "{settings}");
    }
}

#[rstest]
#[case(json!({"module": ""}), "set module")]
#[case(json!({"setings": {}}), "setings")]
#[case(json!({"policyServerAccount": "policy-server"}), "policyServerAccount")]
#[case(json!({"image": "", "monitor": {"enabled": true}}), "set image")]
#[case(json!({"monitor": {"enabled": true, "probeNamespace": "kubewarden"}}), "exempts its own")]
#[case(json!({"export": {"enabled": true, "volume": {"emptyDir": {}}}}), "export.recipients")]
#[case(json!({"export": {"recipients": ["AGE-SECRET-KEY-1"]}}), "recipients")]
#[case(json!({"export": {"enabled": true, "recipients": ["age1x"]}}), "export.volume")]
fn a_wrong_value_is_named(#[case] values: Value, #[case] cause: &str) {
    if has_programs(&["helm"]) {
        helm::template(&helm::values(values))
            .unwrap()
            .assert(1, &[cause]);
    }
}
