//! The manual's transcripts of the commands that need no cluster.

use capi_guard_fixtures::transcript::Transcript;

use crate::{Run, capi_guard};

pub fn compare(name: &str, arguments: &str, run: &Run) {
    Transcript::default()
        .add(
            &format!("capi-guard {arguments}"),
            format!("{}{}", run.stdout, run.stderr),
        )
        .compare(name)
        .unwrap();
}

#[test]
fn the_manual_shows_what_they_print() {
    for (name, arguments) in [
        ("check", "check examples/provider-id.yaml"),
        ("explain", "explain stale-backup"),
    ] {
        compare(
            name,
            arguments,
            &capi_guard(&arguments.split(' ').collect::<Vec<_>>(), ""),
        );
    }
}

#[test]
fn explain_lists_the_ids_and_suggests_the_nearest() {
    assert!(
        capi_guard(&["explain"], "")
            .stdout
            .lines()
            .any(|id| id == "provider-id")
    );
    assert!(
        capi_guard(&["explain", "[rollout]"], "")
            .stdout
            .contains("docs/checks.md#rollout")
    );
    let run = capi_guard(&["explain", "stale-bakup"], "");
    assert!(
        run.code == 2 && run.stderr.contains("the nearest is stale-backup"),
        "{}",
        run.stderr
    );
}

#[test]
fn explain_prints_text_and_not_markdown() {
    for id in capi_guard(&["explain"], "").stdout.lines() {
        let entry = capi_guard(&["explain", id], "").stdout;
        for markup in ["`", "](", "**", "|---"] {
            assert!(!entry.contains(markup), "{markup} is in:\n{entry}");
        }
    }
}
