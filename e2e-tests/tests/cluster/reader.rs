//! The CLI's YAML reader against kubectl's own.

use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::project::{has_programs, program};
use serde_json::Value;

const MANIFEST: &str = r#"
apiVersion: example.com/v1
kind: Sample
metadata: {name: a, labels: {a: b}}
booleans: [y, Yes, ON, n, no, Off, True, tRUE, "yes", !!str no]
nulls: [~, null, NULL, nULL, ""]
numbers: [010, 0o10, 0x1F, 0b11, 1_000, +7, -0, 08, 1e3, 1.50, .5, 1., 12e03, 1:30, 1.2.3, 0x, 9223372036854775807]
texts: [2026-01-02, hcloud://7, "a\tb\u00e9", 'it''s', =, "<<"]
keys: {1: a, yes: b, 1.5: c}
folded: >-
  one
  two
literal: |+
  one

base: &base {a: 1, b: 1}
other: &other {b: 2, c: 2}
merged: {<<: [*base, *other], c: 3}
overridden: {a: 0, <<: *base}
"#;

#[test]
fn scalars_anchors_and_merges_are_read_as_kubectl_reads_them() {
    if !has_programs(&["kubectl"]) {
        return;
    }
    let mut kubectl = program("kubectl").unwrap();
    kubectl.args([
        "label",
        "--local",
        "--overwrite",
        "-f",
        "-",
        "a=b",
        "-o",
        "json",
    ]);
    let printed = Printed::run(&mut kubectl, MANIFEST.as_bytes()).unwrap();
    let theirs: Value = serde_json::from_str(&printed.assert(0, &[]).stdout).unwrap();
    assert_eq!(
        capi_guard_manifests::read_values(MANIFEST.as_bytes()).unwrap(),
        [theirs]
    );
}
