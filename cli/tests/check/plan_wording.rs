//! What `plan` says of a change: the reason that it gives, and the values that it keeps to itself.

use std::fs;

use rstest::rstest;

use crate::{Run, capi_guard_in, folder_of, project};

/// The drill's class cluster, with this in place of the marked text.
pub fn class_cluster(marked: &str, replacement: &str) -> String {
    edited("patched.yaml", marked, replacement)
}

fn edited(file: &str, marked: &str, replacement: &str) -> String {
    let text = fs::read_to_string(project().join("e2e-tests/tests/drill").join(file)).unwrap();
    assert!(text.contains(marked), "{marked}");
    text.replacen(marked, replacement, 1)
}

pub fn plan(old: &str, new: &str, format: &str) -> Run {
    let folder = folder_of(&[("old.yaml", old), ("new.yaml", new)]);
    let run = capi_guard_in(
        folder.path(),
        &["plan", "--base", "old.yaml", "new.yaml", "-o", format],
        "",
    );
    assert_eq!(run.code, 0, "{}", run.stderr);
    run
}

#[rstest]
#[case::root_password("rootPass", "VALUE")]
#[case::passphrase("passphrase", "VALUE")]
#[case::field_that_nobody_knows("unlock", "VALUE")]
#[case::password_in_a_url("imageURL", "https://user:VALUE@images.example/a")]
#[case::signature_in_a_url("imageURL", "https://images.example/a?sig=VALUE")]
#[case::address_with_no_scheme("host", "user:VALUE@images.example")]
fn a_credential_is_not_printed(
    #[case] field: &str,
    #[case] value: &str,
    #[values("text", "json", "markdown")] format: &str,
) {
    let with = |secret: &str| {
        let line = format!("      {field}: {:?}\n", value.replace("VALUE", secret));
        class_cluster("      image: first\n", &line)
    };
    let printed = plan(&with("hunter1"), &with("hunter2"), format).stdout;
    assert!(printed.contains(field), "{printed}");
    assert!(!printed.contains("hunter"), "{printed}");
}

#[test]
fn a_url_with_no_credential_is_printed() {
    let with = |image: &str| {
        class_cluster(
            "      image: first\n",
            &format!("      imageURL: https://images.example/{image}\n"),
        )
    };
    let printed = plan(&with("a"), &with("b"), "text").stdout;
    assert!(printed.contains("https://images.example/b"), "{printed}");
}

#[rstest]
#[case::gate_named_like_a_deadline(
    "kubeadmConfigSpec: {clusterConfiguration: {featureGates: {RetryAfter: true}}}",
    false
)]
#[case::deadline("rollout: {after: '2999-01-01T00:00:00Z'}", true)]
fn only_a_deadline_waits_for_its_time(#[case] field: &str, #[case] waits: bool) {
    let old = edited("plain.yaml", "  replicas: 1\n", "  replicas: 1\n");
    let new = edited(
        "plain.yaml",
        "  replicas: 1\n",
        &format!("  replicas: 1\n  {field}\n"),
    );
    let printed = plan(&old, &new, "text").stdout;
    assert!(printed.contains("replace 1 machine"), "{printed}");
    assert_eq!(printed.contains("when that time comes"), waits, "{printed}");
}

#[test]
fn each_field_that_differs_is_shown_and_its_machines_are_counted_once() {
    let old = class_cluster(
        "      image: first\n",
        "      image: first\n      zone: a\n",
    );
    let new = class_cluster(
        "      image: first\n",
        "      image: second\n      zone: b\n",
    );
    let printed = plan(&old, &new, "text").stdout;
    for part in [
        "0 to create, 2 to replace",
        "image: \"first\" -> \"second\"",
        "zone: \"a\" -> \"b\"",
    ] {
        assert!(printed.contains(part), "{printed}");
    }
    let report: serde_json::Value = serde_json::from_str(&plan(&old, &new, "json").stdout).unwrap();
    assert_eq!(report["clusters"][0]["effects"][0]["also"][0]["new"], "b");
}

#[rstest]
#[case::by_the_policy("plain.yaml", "replicas: 2", "replicas: 0", 1)]
#[case::by_a_webhook(
    "patched.yaml",
    "preKubeadmCommands: [\"true\"]",
    "preKubeadmCommands: []",
    1
)]
#[case::by_nobody("plain.yaml", "replicas: 2", "replicas: 3", 0)]
fn fail_on_refused(#[case] file: &str, #[case] marked: &str, #[case] new: &str, #[case] code: i32) {
    let protected = |text: String| {
        text.replace(
            "{name: shop-workers}",
            "{name: shop-workers, labels: {capi-guard/protect: 'true'}}",
        )
    };
    let folder = folder_of(&[
        ("old.yaml", &protected(edited(file, marked, marked))),
        ("new.yaml", &protected(edited(file, marked, new))),
    ]);
    let arguments = [
        "plan",
        "--base",
        "old.yaml",
        "new.yaml",
        "--fail-on",
        "refused",
    ];
    let run = capi_guard_in(folder.path(), &arguments, "");
    assert_eq!(run.code, code, "{}{}", run.stdout, run.stderr);
}

#[rstest]
#[case::plain("plain.yaml")]
#[case::class("patched.yaml")]
fn a_version_that_leaves_its_image_behind_is_noted(#[case] file: &str) {
    let on_hetzner = |version: &str| {
        edited(
            file,
            "size: small",
            "imageName: node-kube-v1.34.0, size: small",
        )
        .replace("DrillMachine", "HCloudMachine")
        .replace("version: v1.34.0", version)
    };
    let old = on_hetzner("version: v1.34.0");
    let is_noted = |version| {
        plan(&old, &on_hetzner(version), "text")
            .stdout
            .contains("[version-fit]")
    };
    assert_eq!(
        ["version: v1.34.1", "version: v1.35.0"].map(is_noted),
        [false, true]
    );
}
