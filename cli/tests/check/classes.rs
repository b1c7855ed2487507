//! What `render`, `check` and `plan` make of a class.

use rstest::rstest;
use serde_json::{Value, json};

use crate::plan_wording::{class_cluster, plan};
use crate::{Run, capi_guard, check};

const GREETING: &str = "path: /spec/template/spec/preKubeadmCommands/-";
const TEMPLATE: &str = "echo {{ .greeting | lower | trunc 5 }} {{ .builtin.cluster.name }}";

fn unchanged() -> String {
    class_cluster(GREETING, GREETING)
}

fn render(input: &str, flags: &[&str]) -> Run {
    capi_guard(&[&["render", "-"], flags].concat(), input)
}

fn objects(run: &Run) -> Vec<Value> {
    capi_guard_manifests::read_values(run.stdout.as_bytes()).unwrap()
}

#[test]
fn render_prints_each_object_and_hides_bootstrap_data() {
    let hidden = render(&unchanged(), &["-n", "prod"]);
    let shown = render(&unchanged(), &["--cluster", "shop", "--show-secrets"]);
    let name = |object: &Value| {
        format!(
            "{} {}",
            object["kind"].as_str().unwrap(),
            object["metadata"]["name"].as_str().unwrap()
        )
    };
    assert_eq!(
        objects(&hidden).iter().map(name).collect::<Vec<_>>(),
        [
            "DrillMachineTemplate shop",
            "KubeadmControlPlane shop",
            "DrillCluster shop",
            "DrillMachineTemplate shop-workers",
            "KubeadmConfigTemplate shop-workers",
            "MachineDeployment shop-workers",
        ]
    );
    assert!(
        !hidden.stdout.contains("echo") && !hidden.stdout.contains("null"),
        "{}",
        hidden.stdout
    );
    assert_eq!(
        objects(&shown)[4]["spec"]["template"]["spec"]["preKubeadmCommands"],
        json!(["true", "echo hello shop"])
    );
    assert_eq!((hidden.code, shown.code), (0, 0));
}

#[test]
fn render_names_what_it_leaves_out() {
    let run = render(&class_cluster(TEMPLATE, "{{ randInt 1 9 }}"), &[]);
    assert_eq!((run.code, objects(&run).len()), (1, 5));
    assert!(
        run.stderr
            .contains("KubeadmConfigTemplate shop-workers is left out"),
        "{}",
        run.stderr
    );
    assert!(
        run.stderr.contains("randInt is not supported"),
        "{}",
        run.stderr
    );

    let run = render(&unchanged(), &["--cluster", "mail"]);
    assert!(
        run.code == 2 && run.stderr.contains("no Cluster mail"),
        "{}",
        run.stderr
    );
}

#[rstest]
#[case::missing_parent(GREETING, "path: /spec/template/spec/ntp/enabled", Some("no \"ntp\""))]
#[case::missing_list(GREETING, "path: /spec/template/spec/files/-", Some("no \"files\""))]
#[case::unset_variable("{variable: size}", "{variable: disk.gigabytes}", Some("has no value"))]
#[case::failing_template(TEMPLATE, "{{ upper .absent }}", Some("template fails"))]
#[case::beyond_us(TEMPLATE, "{{ randInt 1 9 }}", None)]
#[case::providers_default(
    "path: /spec/template/spec/size,",
    "path: /spec/template/spec/a/b,",
    None
)]
#[case::turned_off(
    "path: /spec/template/spec/kubeadmConfigSpec/post",
    "path: /spec/a/b/post",
    None
)]
fn check_and_plan_report_a_patch_that_is_sure_to_fail(
    #[case] marked: &str,
    #[case] replacement: &str,
    #[case] reason: Option<&str>,
) {
    let edited = class_cluster(marked, replacement);
    let planned = plan(&unchanged(), &edited, "json").stdout;
    assert_eq!(
        planned.contains("\"class-patch\""),
        reason.is_some(),
        "{planned}"
    );
    let checked = check(&edited, &[]);
    let findings = checked.findings();
    let mut messages = findings
        .iter()
        .map(|finding| finding["message"].as_str().unwrap());
    match reason {
        Some(reason) => assert!(messages.next().unwrap().contains(reason), "{findings:?}"),
        None => checked.assert_silent(),
    }
}

#[rstest]
#[case::long_path(GREETING, format!("path: /spec{}", "/a".repeat(30_000)))]
#[case::doubling(TEMPLATE, "{{$a := list 1}}{{range 40}}{{$a = list $a $a}}{{end}}".to_owned())]
#[case::defaults_that_multiply("  patches:", format!("    - {}\n  patches:", multiplying_variable(30)))]
fn what_has_no_end_is_unknown(#[case] marked: &str, #[case] replacement: String) {
    let printed = plan(&unchanged(), &class_cluster(marked, &replacement), "text").stdout;
    assert!(
        printed.contains("unknown; ") && printed.contains("past the limits"),
        "{printed}"
    );
}

fn multiplying_variable(depth: usize) -> Value {
    let schema = (0..depth).fold(
        json!({}),
        |inner, _| json!({"default": [{}, {}], "items": {"properties": {"a": inner}}}),
    );
    json!({"name": "many", "schema": {"openAPIV3Schema": schema}})
}
