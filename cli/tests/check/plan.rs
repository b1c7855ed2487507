//! `plan` on files.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Run, capi_guard, project};

/// A repository whose last commit has the drill's class cluster in `prod/shop.yaml`.
struct Repository(TempDir);

impl Repository {
    fn new() -> Self {
        let repository = Repository(TempDir::new().unwrap());
        fs::create_dir(repository.path("prod")).unwrap();
        fs::copy(
            project().join("e2e-tests/tests/drill/patched.yaml"),
            repository.path("prod/shop.yaml"),
        )
        .unwrap();
        fs::write(
            repository.path("prod/kustomization.yaml"),
            "namespace: prod\nresources: [shop.yaml]\n",
        )
        .unwrap();
        for arguments in [
            "init",
            "add .",
            "-c user.name=a -c user.email=a@example.com -c commit.gpgSign=false commit -m a",
        ] {
            assert!(
                Command::new("git")
                    .args(arguments.split(' '))
                    .current_dir(&repository.0)
                    .output()
                    .unwrap()
                    .status
                    .success()
            );
        }
        repository
    }

    fn path(&self, relative: &str) -> String {
        self.0.path().join(relative).display().to_string()
    }

    fn edit(&self, old: &str, new: &str) -> &Self {
        let text = fs::read_to_string(self.path("prod/shop.yaml")).unwrap();
        assert!(text.contains(old), "{old}");
        fs::write(self.path("prod/shop.yaml"), text.replace(old, new)).unwrap();
        self
    }

    fn plan(&self, flags: &[&str]) -> Run {
        let mut run = capi_guard(
            &[&["plan", "--since", "HEAD", &self.path("prod")], flags].concat(),
            "",
        );
        run.stdout = run.stdout.replace(&self.path(""), "");
        run
    }

    fn effects(&self, flags: &[&str]) -> Value {
        let run = self.plan(&[flags, &["-o", "json"]].concat());
        serde_json::from_str::<Value>(&run.stdout).expect(&run.stderr)["clusters"][0]["effects"]
            .take()
    }

    /// The line of the new file that the first effect points to.
    fn blamed_line(&self) -> String {
        let line = self.effects(&[])[0]["line"].as_u64().unwrap() as usize;
        fs::read_to_string(self.path("prod/shop.yaml"))
            .unwrap()
            .lines()
            .nth(line - 1)
            .unwrap()
            .trim()
            .to_owned()
    }
}

#[test]
fn the_manual_shows_a_real_plan() {
    let repository = Repository::new();
    let run = repository
        .edit("      image: first\n", "      image: second\n")
        .edit("replicas: 2}", "replicas: 3}")
        .plan(&["-n", "prod"]);
    assert!(
        run.stdout.contains("1 to create, 2 to replace"),
        "{}",
        run.stdout
    );
    crate::manual::compare("plan", "plan --since HEAD prod -n prod", &run);
    let codes = ["create", "delete,unknown", "delete,replace"]
        .map(|actions| repository.plan(&["--fail-on", actions]).code);
    assert_eq!((run.code, codes), (0, [1, 0, 1]));
}

#[test]
fn an_effect_points_to_the_line_that_was_edited() {
    for (old, new) in [
        ("version: v1.34.0", "version: v1.35.0"),
        (
            "- {name: owner, value: sales}",
            "- {name: size, value: large}",
        ),
        (
            "- {name: owner, value: sales}",
            "- {name: audit, value: true}",
        ),
        (
            "- {op: replace, path: /spec/template/spec/size, valueFrom: {variable: size}}",
            "- {op: replace, path: /spec/template/spec/size, value: large}",
        ),
        (
            "- {class: worker, name: workers, replicas: 2}",
            "- {class: gpu-worker, name: workers, replicas: 2}",
        ),
    ] {
        assert_eq!(Repository::new().edit(old, new).blamed_line(), new);
    }
}

#[test]
fn what_has_left_git_is_pruned_and_found_in_the_old_revision() {
    let repository = Repository::new();
    assert_eq!(
        repository.plan(&[]).stdout,
        "Machines: 0 to create, 0 to replace, 0 to delete, 0 unknown.\n"
    );
    fs::remove_dir_all(repository.path("prod")).unwrap();
    let effect = repository.effects(&[])[1].take();
    assert_eq!(
        ["action", "machines", "file"].map(|key| effect[key].clone()),
        [json!("delete"), json!(2), json!("HEAD:prod/shop.yaml")]
    );
}

#[test]
fn both_sides_are_rendered_with_kustomize() {
    if !capi_guard_fixtures::project::has_on_path(&["kubectl"]) {
        return;
    }
    let repository = Repository::new();
    let patch = "patches: [{target: {kind: Cluster}, patch: '- {op: replace, path: \
        /spec/topology/controlPlane/replicas, value: 3}'}]";
    fs::write(
        repository.path("prod/kustomization.yaml"),
        format!("namespace: prod\nresources: [shop.yaml]\n{patch}"),
    )
    .unwrap();
    let effect = repository.effects(&["-k"])[0].take();
    assert_eq!(
        (
            &effect["machines"],
            &effect["object"]["namespace"],
            &effect["line"]
        ),
        (&json!(2), &json!("prod"), &Value::Null)
    );
}

#[test]
fn no_bootstrap_data_is_printed_and_users_text_stays_text() {
    let repository = Repository::new();
    repository
        .edit(
            "preKubeadmCommands: [\"true\"]",
            "preKubeadmCommands: [hunter2]",
        )
        .edit("size: small, image", "userData: hunter2, image");
    repository.edit(
        "name: workers, replicas: 2}",
        "name: workers, replicas: 2}\n        - {class: worker, name: \"`@all\\n# <b>\\e[2J\"}",
    );
    let [text, json, markdown] =
        ["text", "json", "markdown"].map(|format| repository.plan(&["-o", format]).stdout);
    assert!(
        [&text, &json, &markdown]
            .iter()
            .all(|printed| !printed.contains("hunter2") && !printed.contains('\u{1b}')),
        "{text}"
    );
    assert!(
        text.contains("preKubeadmCommands[0], at prod/shop.yaml:")
            && text.contains("touches the control plane"),
        "{text}"
    );
    assert!(
        markdown.contains("\n- `` MachineDeployment shop-`@all\\n# <b>"),
        "{markdown}"
    );
}

#[test]
fn input_that_cannot_be_planned_whole_gives_no_plan() {
    let failure = |run: Run, cause: &str| {
        assert!(
            run.code == 2 && run.stdout.is_empty() && run.stderr.contains(cause),
            "{}",
            run.stderr
        )
    };
    let repository = Repository::new();
    failure(
        capi_guard(&["plan", "--since", "absent", &repository.path("prod")], ""),
        "cannot read the revision absent",
    );
    failure(
        capi_guard(&["plan", "--since", "HEAD", &repository.path("typo")], ""),
        "is neither here nor in HEAD",
    );
    failure(capi_guard(&["plan", "--base", "-", "-"], ""), "only once");
    fs::copy(
        repository.path("prod/shop.yaml"),
        repository.path("prod/copy.yaml"),
    )
    .unwrap();
    failure(
        repository
            .edit("replicas: 2}", "replicas: 3}")
            .plan(&["--raw"]),
        "Cluster shop is also defined at",
    );
    failure(
        repository
            .edit("replicas: 3}", "replicas: [3}")
            .plan(&["--raw"]),
        "shop.yaml:",
    );
}

#[test]
fn check_renders_a_kustomization_too() {
    if !capi_guard_fixtures::project::has_on_path(&["kubectl"]) {
        return;
    }
    let patch = "{target: {kind: AWSMachine}, patch: '- {op: replace, path: /spec/providerID, \
        value: \"aws://a\"}'}";
    let machine = crate::example("provider-id.yaml").replace("aws://", "aws:///");
    let folder = crate::folder_of(&[
        (
            "kustomization.yaml",
            &format!("resources: [a.yaml]\npatches: [{patch}]"),
        ),
        ("a.yaml", &machine),
    ]);
    let codes = [
        &["check", "--raw", "."][..],
        &["check", "."],
        &["check", "-k", "."],
    ]
    .map(|arguments| crate::capi_guard_in(folder.path(), arguments, "").code);
    assert_eq!(codes, [0, 1, 1]);
}
