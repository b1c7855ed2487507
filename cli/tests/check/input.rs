//! Files as people really save them, and files that are broken.

use std::fs;

use rstest::rstest;
use serde_json::{Value, json};

use crate::{capi_guard, check, example};

fn examples() -> String {
    [
        "duplicate-refs.yaml",
        "provider-id.yaml",
        "openstack-stall.yaml",
    ]
    .map(example)
    .join("---\n")
}

fn objects(yaml: &str) -> Vec<Value> {
    capi_guard_manifests::read_values(yaml.as_bytes()).unwrap()
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(to_bytes)
        .collect()
}

#[rstest]
#[case::crlf(|yaml: &str| yaml.replace('\n', "\r\n").into(), true)]
#[case::byte_order_mark(|yaml: &str| format!("\u{feff}{yaml}").into(), true)]
#[case::powershell(|yaml: &str| utf16(yaml, u16::to_le_bytes), true)]
#[case::big_endian(|yaml: &str| utf16(yaml, u16::to_be_bytes), true)]
#[case::comments(|yaml: &str| yaml.replace('\n', " # note\n").into(), true)]
#[case::no_last_newline(|yaml: &str| yaml.trim_end().into(), true)]
#[case::empty_documents(
    |yaml: &str| {
        format!(
            "---\n---\n{}---\n...\n",
            yaml.replace("---\n", "---\n# Source: a\n---\n")
        )
        .into()
    },
    false,
)]
#[case::other_kinds(
    |yaml: &str| format!("apiVersion: v1\nkind: ConfigMap\n---\nreplicas: 3\n---\n{yaml}").into(),
    false,
)]
#[case::merge_key(
    |yaml: &str| {
        yaml.replace("  providerID: ", "  <<: &id\n    providerID: ")
            .into()
    },
    false,
)]
#[case::list(
    |yaml: &str| {
        format!(
            "{:#}",
            json!({"apiVersion": "v1", "kind": "List", "items": objects(yaml)})
        )
        .into()
    },
    false,
)]
#[case::json_lines(
    |yaml: &str| {
        objects(yaml)
            .iter()
            .flat_map(|object| format!("{object}\n").into_bytes())
            .collect()
    },
    false,
)]
#[case::json_stream(
    |yaml: &str| {
        objects(yaml)
            .iter()
            .flat_map(|object| format!("{object:#}\n").into_bytes())
            .collect()
    },
    false,
)]
fn each_spelling_gives_the_same_findings(
    #[case] respell: fn(&str) -> Vec<u8>,
    #[case] keeps_lines: bool,
) {
    let [mut expected, mut found] =
        [examples().into_bytes(), respell(&examples())].map(|input| check(input, &[]).findings());
    if !keeps_lines {
        for finding in expected.iter_mut().chain(&mut found) {
            finding["line"].take();
        }
    }
    assert_eq!((found.len(), found), (4, expected));
}

#[test]
fn variables_are_not_judged() {
    let machine = example("provider-id.yaml").replace("aws://eu-west-1a/", "aws://${ZONE:=a}/")
        + "  subnets: [${SUBNET}]\n";
    check(machine, &[]).assert_silent();
    check(
        "apiVersion: cluster.x-k8s.io/v1beta1\nkind: MachinePool\nspec:\n  providerIDList: \
         ${IDS}\n",
        &[],
    )
    .assert_silent();
}

#[rstest]
#[case::syntax("a: b\nc: [d\n", "<stdin>:2: invalid YAML")]
#[case::no_kind(
    "# a\napiVersion: cluster.x-k8s.io/v1beta1\n",
    "<stdin>:2: not an object with an apiVersion and a kind"
)]
#[case::kind_in_lower_case(
    "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Clusterclass\n",
    "<stdin>:1: \"Clusterclass\" is not a kind"
)]
#[case::kind_with_a_space(
    "{apiVersion: cluster.x-k8s.io/v1beta1, kind: 'Cluster '}\n",
    "<stdin>:1: \"Cluster \" is not a kind"
)]
#[case::no_spaces(
    "apiVersion:cluster.x-k8s.io/v1beta1\nkind:Cluster\n",
    "<stdin>:1: not an object"
)]
#[case::deep(
    &format!("a: {}{}\n", "[".repeat(200), "]".repeat(200)),
    "<stdin>:1: nested more than 100 deep",
)]
#[case::aliases(
    &(1..40).fold("a0: &a0 x\n".to_owned(), |all, n| {
        format!("{all}a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)
    }),
    "aliases expand past",
)]
fn a_broken_document_costs_only_itself(#[case] broken: &str, #[case] error: &str) {
    let run = check(format!("{broken}---\n{}", example("provider-id.yaml")), &[]);
    assert_eq!((run.code, run.findings().len()), (2, 1));
    assert!(run.stderr.contains(error), "{}", run.stderr);
}

#[rstest]
#[case::too_large(vec![b'#'; (64 << 20) + 1], "larger than the limit of 64 MiB")]
#[case::binary(vec![0xc3, 0x28], "not UTF-8")]
fn a_file_that_is_no_text_of_a_sane_size_is_refused(#[case] bytes: Vec<u8>, #[case] error: &str) {
    let run = check(bytes, &[]);
    assert!(
        run.code == 2 && run.stderr.contains(error),
        "{}",
        run.stderr
    );
}

#[test]
fn a_folder_is_searched_for_manifests_once_each() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    fs::write(folder.path().join("values.yaml"), "replicas: 3").unwrap();
    let run = capi_guard(&["check", path], "");
    assert_eq!(
        (run.code, run.stderr.as_str()),
        (0, "Found no Cluster API object in 1 file.\n")
    );

    for file in ["a/b/machine.YML", ".git/machine.yaml", "a/notes.txt"] {
        fs::create_dir_all(folder.path().join(file).parent().unwrap()).unwrap();
        fs::write(folder.path().join(file), example("provider-id.yaml")).unwrap();
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink(path, folder.path().join("a/loop")).unwrap();
    let run = capi_guard(
        &[
            "check",
            "-o",
            "json",
            path,
            &format!("{path}/a"),
            "absent.yaml",
        ],
        "",
    );
    assert_eq!(
        run.findings()
            .iter()
            .map(|finding| &finding["file"])
            .collect::<Vec<_>>(),
        [&format!("{path}/a/b/machine.YML")]
    );
    assert!(
        run.code == 2 && run.stderr.starts_with("error: absent.yaml: No such file"),
        "{}",
        run.stderr
    );
}

const WARN: &str = "{rules: {provider-id: warn}}";

fn policy(name: &str, settings: &str) -> String {
    format!(
        "---\nkind: ClusterAdmissionPolicy\nmetadata: {{name: {name}}}\nspec: {{settings: \
         {settings}}}\n"
    )
}

#[rstest]
#[case::plain(WARN.to_owned(), 0, "1 warning")]
#[case::empty("# nothing\n".to_owned(), 1, "1 denial")]
#[case::a_policy(policy("mine", WARN), 0, "1 warning")]
#[case::the_main_policy_among_several(
    policy("capi-guard-namespaces", "{}") + &policy("capi-guard", WARN),
    0,
    "1 warning",
)]
#[case::no_main_policy(policy("a", "{}") + &policy("b", "{}"), 2, "none is named capi-guard")]
#[case::misspelled("rule: {}".to_owned(), 2, "<stdin>: rule: unknown key, use one of rules")]
fn settings_come_plain_or_in_a_policy(
    #[case] settings: String,
    #[case] code: i32,
    #[case] said: &str,
) {
    let run = capi_guard(
        &["check", "examples/provider-id.yaml", "--settings", "-"],
        settings,
    );
    assert!(
        run.code == code && run.stderr.contains(said),
        "{}: {}",
        run.code,
        run.stderr
    );
}
