//! The module on the files of `examples/`.

use std::fs;
use std::process::Command;

use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::host::Verdict;
use capi_guard_e2e::project::{self, output_of, path, read_objects};
use capi_guard_e2e::store::{EXAMPLES, Store};
use capi_guard_e2e::transcript::Transcript;
use serde_json::{Value, json};

use crate::policy;

/// Each example's last request and its verdict.
fn applied() -> Vec<(&'static str, Value, Verdict)> {
    let policy = policy(
        read_objects(&path("examples/settings.yaml"))
            .unwrap()
            .remove(0),
    );
    let mut store = Store::default();
    let mut all = Vec::new();
    for name in EXAMPLES {
        for manifest in read_objects(&path("examples").join(name)).unwrap() {
            let (request, verdict) = store.apply(&policy, &manifest).unwrap();
            all.push((name, request, verdict));
        }
    }
    all
}

fn demo(arguments: &[&str]) -> Printed {
    let demo = project::cli().unwrap().with_file_name("examples/demo");
    Printed::run(
        Command::new(demo).args(arguments).current_dir(path("")),
        b"",
    )
    .unwrap()
}

#[test]
fn the_examples_get_the_verdicts_that_their_comments_promise() {
    let all = applied();
    let outcome = |example| {
        let (_, request, verdict) = all.iter().find(|(name, ..)| *name == example).unwrap();
        (verdict, verdict.patched(&request["object"]).unwrap())
    };
    for (example, ending) in [
        ("duplicate-refs.yaml", "[duplicate-refs]"),
        ("provider-id.yaml", "[provider-id]"),
    ] {
        let (verdict, _) = outcome(example);
        assert!(
            !verdict.allowed && verdict.code == Some(400) && verdict.message.ends_with(ending),
            "{verdict:?}"
        );
    }
    assert_eq!(
        outcome("hetzner/2-provisioned.yaml").1["spec"]["providerID"],
        "hrobot://4711"
    );
    assert_eq!(outcome("hold/1-restored.yaml").1["spec"]["paused"], true);
    assert_eq!(
        outcome("hold/2-released.yaml").1,
        read_objects(&path("examples/hold/1-restored.yaml")).unwrap()[0]
    );
}

#[test]
fn the_manual_shows_what_the_demo_prints() {
    let printed = demo(&[]);
    Transcript::default()
        .add("make demo", printed.assert(0, &[]).whole())
        .compare("demo")
        .unwrap();
}

#[test]
fn the_demo_takes_a_users_file_and_names_what_it_cannot_read() {
    demo(&["examples/provider-id.yaml"]).assert(0, &["CREATE AWSMachine worker-1: DENIED"]);
    demo(&["examples/settings.yaml"]).assert(
        2,
        &["examples/settings.yaml: object 1 has no apiVersion and kind"],
    );
    demo(&["absent.yaml"]).assert(2, &["absent.yaml: No such file"]);
}

const REQUEST_FILES: [(&str, &str); 5] = [
    ("duplicate-refs.yaml", "duplicate-refs"),
    ("provider-id.yaml", "provider-id"),
    ("hetzner/2-provisioned.yaml", "hetzner"),
    ("hold/1-restored.yaml", "hold"),
    ("hold/2-released.yaml", "release"),
];

#[test]
fn the_request_files_are_those_of_the_examples() {
    let all = applied();
    for (example, name) in REQUEST_FILES {
        let (_, request, _) = all.iter().find(|(name, ..)| *name == example).unwrap();
        let review = json!({
            "apiVersion": "admission.k8s.io/v1",
            "kind": "AdmissionReview",
            "request": request,
        });
        let file = path(&format!("examples/requests/{name}.json"));
        if std::env::var_os("REWRITE").is_some() {
            fs::write(&file, format!("{review:#}\n")).unwrap();
        }
        assert_eq!(
            read_objects(&file).unwrap(),
            [review],
            "to update it, run this test with REWRITE=1"
        );
    }
}

#[test]
#[ignore = "needs kwctl on PATH"]
fn kwctl_annotates_the_module_and_agrees_with_our_host() {
    let kwctl = project::find_program("kwctl").unwrap();
    let folder = project::scratch("kwctl").unwrap();
    let kwctl = |arguments: &[&str]| {
        let mut command = Command::new(&kwctl);
        output_of(
            command
                .args(arguments)
                .current_dir(path(""))
                .envs([("XDG_CACHE_HOME", &folder), ("XDG_CONFIG_HOME", &folder)]),
        )
        .unwrap()
    };
    let theirs = folder.join("annotated.wasm");
    let request_file = folder.join("request.json");
    let theirs = theirs.to_str().unwrap();
    let request_file = request_file.to_str().unwrap();
    kwctl(&[
        "annotate",
        "-m",
        "metadata.yml",
        "-o",
        theirs,
        "policy.wasm",
    ]);
    // Given no trust config, `run` downloads Sigstore's. Given a missing one, it only warns.
    let offline = kwctl(&["run", "--help"])
        .contains("--sigstore-trust-config")
        .then_some("--sigstore-trust-config=absent");
    for (example, request, ours) in applied() {
        fs::write(request_file, request.to_string()).unwrap();
        let module = if example == EXAMPLES[0] {
            theirs
        } else {
            "annotated-policy.wasm"
        };
        let printed = kwctl(
            &[
                &[
                    "run",
                    "-r",
                    request_file,
                    "-s",
                    "examples/settings.yaml",
                    module,
                ],
                offline.as_slice(),
            ]
            .concat(),
        );
        assert_eq!(
            Verdict::from_admission_response(&serde_json::from_str(&printed).unwrap()).unwrap(),
            ours
        );
    }
}
