//! What `plan` says of a change: the reason that it gives, and the values that it keeps to itself.

use std::fs;

use rstest::rstest;

use crate::{Run, capi_guard_in, folder_of, project};

/// The drill's class cluster, with this in place of the marked text.
fn class_cluster(marked: &str, replacement: &str) -> String {
    edited("patched.yaml", marked, replacement)
}

fn edited(file: &str, marked: &str, replacement: &str) -> String {
    let text = fs::read_to_string(project().join("e2e-tests/tests/drill").join(file)).unwrap();
    assert!(text.contains(marked), "{marked}");
    text.replacen(marked, replacement, 1)
}

fn plan(old: &str, new: &str, format: &str) -> Run {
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
