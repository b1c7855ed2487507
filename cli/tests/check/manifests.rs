//! `manifests`, which prints the policies for some settings.

use capi_guard_manifests::read_values;
use rstest::rstest;
use serde_json::{Value, json};

use crate::{Run, capi_guard, project};

const MODULE: &str = concat!(
    "registry://registry.example/capi-guard:v",
    env!("CARGO_PKG_VERSION")
);

fn manifests(settings: &str) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, settings).unwrap();
    capi_guard(
        &[
            "manifests",
            "--module",
            MODULE,
            "--settings",
            file.path().to_str().unwrap(),
        ],
        "",
    )
}

fn objects(yaml: &str) -> Vec<Value> {
    read_values(yaml.as_bytes()).unwrap()
}

#[test]
fn with_no_settings_it_prints_the_shipped_policies_and_can_read_them_again() {
    let read = |name| {
        objects(
            &std::fs::read_to_string(project().join(format!("policies/base/{name}.yaml"))).unwrap(),
        )
    };
    let printed = capi_guard(&["manifests", "--module", MODULE], "").stdout;
    assert_eq!(
        objects(&printed),
        ["guard", "protect", "namespaces", "lookups"]
            .map(read)
            .concat()
    );
    assert_eq!(manifests(&printed).stdout, printed);
}

#[rstest]
fn a_users_name_stays_text(
    #[values(
        "no",
        "1e3",
        "0o7",
        "~",
        "a: b",
        "# a",
        "a\nb",
        "a\n\n---\nb",
        "'\"\\",
        "$CONDITIONS",
        "é\u{202e}\u{85}\u{1b}[2J"
    )]
    user: &str,
) {
    let settings = json!({"restore": {"users": [user]}, "protect": {"controllers": [user]}});
    let printed = manifests(&settings.to_string()).stdout;
    assert!(!printed.contains(['\u{1b}', '\u{202e}']), "{printed}");
    let policies = objects(&printed);
    assert_eq!(
        (policies.len(), &policies[0]["spec"]["settings"]),
        (3, &settings)
    );
}

#[test]
fn without_holds_no_policy_watches_namespaces_for_them() {
    let policies = objects(&manifests("restore: {enabled: false}").stdout);
    assert_eq!(
        policies
            .iter()
            .map(|policy| &policy["metadata"]["name"])
            .collect::<Vec<_>>(),
        ["capi-guard", "capi-guard-protect"]
    );
}

#[test]
fn only_one_policy_makes_lookups_and_it_holds_nothing() {
    let flags = [
        "manifests",
        "--module",
        MODULE,
        "--policy-server-account",
        "cattle:1",
    ];
    let printed = objects(&capi_guard(&flags, "").stdout);
    let mut looking_up = printed.clone();
    looking_up.retain(|policy| policy["spec"]["settings"]["protect"]["lookups"] == true);
    let [policy] = &looking_up[..] else {
        panic!("{looking_up:?}")
    };
    assert_eq!(policy["metadata"]["name"], "capi-guard-lookups");
    assert_eq!(policy["spec"]["settings"]["restore"]["enabled"], false);
    assert_eq!(
        printed.last().unwrap()["subjects"],
        json!([{"kind": "ServiceAccount", "namespace": "cattle", "name": "1"}])
    );
}

#[test]
fn bad_input_prints_no_policy() {
    for (run, cause) in [
        (
            manifests("protect: {maxScaleDown: 101}"),
            "protect.maxScaleDown",
        ),
        (
            capi_guard(&["manifests", "--module", "a\nb"], ""),
            "no white space",
        ),
    ] {
        assert!(
            run.code == 2 && run.stdout.is_empty() && run.stderr.contains(cause),
            "{}",
            run.stderr
        );
    }
}
