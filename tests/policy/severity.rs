//! `maxSeverity`, and the annotation that silences warnings.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

fn bad_machine() -> Value {
    object(
        INFRA,
        "AWSMachine",
        json!({"providerID": "aws://eu-west-1a/i-0a1b"}),
    )
}

#[crate::test]
fn the_cap_holds_for_defaults_and_for_raised_rules() {
    let capped = |cap| json!({"maxSeverity": cap, "rules": {"ineffective-pause": "deny"}});
    let paused = annotated(
        object(CORE, "Machine", json!({})),
        "cluster.x-k8s.io/paused",
        "false",
    );
    for mistaken in [bad_machine(), paused] {
        assert!(!create(&mistaken).settings(capped("deny")).send().accepted);
        create(&mistaken)
            .settings(capped("warn"))
            .send()
            .assert_warned("", "");
        create(&mistaken)
            .settings(capped("ignore"))
            .send()
            .assert_silent();
    }
}

#[crate::test]
fn the_cap_leaves_holds_alone() {
    let restored = labelled(bad_machine(), "capi-guard/restore-mode", "true");
    let stored = create(&restored)
        .settings(json!({"maxSeverity": "ignore"}))
        .stored();
    assert_eq!(stored["metadata"]["labels"]["capi-guard/held"], "true");
}

#[rstest]
#[case("provider-id", true)]
#[case("rollout, provider-id ", true)]
#[case("provider", false)]
#[case("*", false)]
#[crate::test]
fn the_annotation_silences_a_warning_and_never_a_denial(
    #[case] rules: &str,
    #[case] is_silenced: bool,
) {
    let machine = annotated(bad_machine(), "capi-guard/ignore", rules);
    create(&machine)
        .send()
        .assert_denied("spec.providerID", "[provider-id]");
    assert_eq!(
        create(&machine)
            .settings(json!({"maxSeverity": "warn"}))
            .send()
            .warnings
            .is_empty(),
        is_silenced
    );
}
