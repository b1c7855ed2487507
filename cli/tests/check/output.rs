//! What `check` prints, in each format.

use serde_json::{Value, json};

use crate::{capi_guard, check, example};

#[test]
fn text_points_at_the_line() {
    let run = capi_guard(&["check", "examples/duplicate-refs.yaml"], "");
    let expected = "\
error[duplicate-refs]: ClusterClass eks: spec.infrastructure.ref: AWSManagedControlPlaneTemplate is also the control plane (spec.controlPlane.ref)
  --> examples/duplicate-refs.yaml:14:5
   |
14 |     ref:
   |     ^^^^ each cluster would get two
   |
   = help: use an infrastructure cluster template here

";
    assert_eq!((run.code, run.stdout.as_str()), (1, expected));
    assert_eq!(
        run.stderr,
        "Checked 1 Cluster API object in 1 file: 1 denial, 0 warnings.\n"
    );
}

#[test]
fn json_has_exactly_the_documented_keys() {
    let mut findings = check(example("provider-id.yaml"), &[]).findings();
    assert!(
        findings[0]["message"]
            .take()
            .as_str()
            .unwrap()
            .ends_with("[provider-id]")
    );
    let expected = json!({
        "rule": "provider-id", "severity": "deny", "file": "<stdin>", "line": 9,
        "kind": "AWSMachine", "name": "worker-1", "field": "spec.providerID", "message": null,
    });
    assert_eq!(findings, [expected]);
}

#[test]
fn sarif_has_the_rule_level_and_place() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a #1.yaml");
    std::fs::write(&file, example("provider-id.yaml")).unwrap();
    let log: Value = serde_json::from_str(
        &capi_guard(&["check", file.to_str().unwrap(), "-o", "sarif"], "").stdout,
    )
    .unwrap();
    let run = &log["runs"][0];
    let result = &log["runs"][0]["results"][0];
    assert_eq!(
        [
            &log["version"],
            &run["tool"]["driver"]["rules"][0]["id"],
            &result["level"]
        ],
        ["2.1.0", "provider-id", "error"]
    );
    let place = &result["locations"][0]["physicalLocation"];
    assert!(
        place["artifactLocation"]["uri"]
            .as_str()
            .unwrap()
            .ends_with("/a%20%231.yaml"),
        "{place}"
    );
    assert_eq!(place["region"]["startLine"], 9);
}

#[test]
fn control_characters_reach_no_terminal() {
    let machine = example("provider-id.yaml")
        .replace("worker-1", "\"a\\e[2J\"")
        .replace("60718", "60718 # \u{202e}");
    let printed = capi_guard(&["check", "-"], machine).stdout;
    assert!(
        printed.contains("a\\u{1b}[2J") && printed.contains("# \\u{202e}"),
        "{printed}"
    );
    assert!(!printed.contains(['\u{1b}', '\u{202e}']));
}

#[test]
fn an_object_on_one_line_is_not_quoted() {
    let machine = r#"{"apiVersion":"cluster.x-k8s.io/v1","kind":"Machine","spec":{"providerID":"a","token":"hunter2"}}"#;
    let printed = capi_guard(&["check", "-"], machine).stdout;
    assert!(
        printed.contains("<stdin>:1") && !printed.contains("hunter2"),
        "{printed}"
    );
}

#[test]
fn completions_know_the_flags() {
    assert!(
        capi_guard(&["completions", "bash"], "")
            .stdout
            .contains("--new-cluster")
    );
}

#[test]
fn an_excerpt_ends_where_another_field_starts() {
    let spec = r#""kubeadmConfigSpec": {"preKubeadmCommands": ["hunter2"]}"#;
    let template =
        r#""machineTemplate": {"infrastructureRef": {"kind": "AWSMachineTemplate", "name": "a"}}"#;
    let head =
        r#""apiVersion": "controlplane.cluster.x-k8s.io/v1beta1", "kind": "KubeadmControlPlane""#;
    let json = format!("{{{head}, \"spec\": {{{template},\n{spec}\n}}}}");
    let flow = "apiVersion: cluster.x-k8s.io/v1\nkind: Machine\nspec: {\n  providerID: a b, \
        token: hunter2\n  }";
    for input in [json.clone(), format!("# as YAML\n{json}"), flow.to_owned()] {
        let printed = capi_guard(&["check", "-"], input).stdout;
        assert!(
            printed.contains("<stdin>:") && !printed.contains("hunter2"),
            "{printed}"
        );
    }
}

#[test]
fn sarif_escapes_braces_and_says_what_could_not_be_read() {
    let input = example("provider-id.yaml").replace("60718", "{0}") + "---\na: [\n";
    let log: Value =
        serde_json::from_str(&capi_guard(&["check", "-", "-o", "sarif"], input).stdout).unwrap();
    let run = &log["runs"][0];
    let invocation = &log["runs"][0]["invocations"][0];
    assert!(
        run["results"][0]["message"]["text"]
            .as_str()
            .unwrap()
            .contains("{{0}}")
    );
    assert!(
        run["tool"]["driver"]["rules"][0]["help"]["text"]
            .as_str()
            .unwrap()
            .contains("docs/rules.md#provider-id")
    );
    let line = &invocation["toolExecutionNotifications"][0]["locations"][0]["physicalLocation"]["region"]
        ["startLine"];
    assert_eq!(
        (&invocation["executionSuccessful"], line),
        (&json!(false), &json!(11))
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let mut check = std::process::Command::new(env!("CARGO_BIN_EXE_capi-guard"));
    check
        .args(["check", "examples/hold", "-o", "json"])
        .current_dir(crate::project());
    let output = check
        .stdout(
            std::fs::File::options()
                .write(true)
                .open("/dev/full")
                .unwrap(),
        )
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(2)
            && String::from_utf8_lossy(&output.stderr).contains("cannot write the output")
    );
}
