//! `.pre-commit-hooks.yaml`, under the real pre-commit.

use std::path::Path;
use std::{env, fs};

use capi_guard_fixtures::project::{git, has_programs, program};
use rstest::rstest;
use serde_json::json;

use crate::{example, folder_of, project};

fn commit(folder: &Path) -> String {
    let git = |arguments: &str| git(folder, arguments).unwrap();
    git("init --quiet");
    git("add .");
    git("commit --quiet --no-gpg-sign --message=test");
    git("rev-parse HEAD").trim().to_owned()
}

#[rstest]
fn a_hook_passes_sound_manifests_and_stops_a_mistake(
    #[values("capi-guard", "capi-guard-repository")] hook: &str,
) {
    if !has_programs(&["pre-commit"]) {
        return;
    }
    let hooks = fs::read_to_string(project().join(".pre-commit-hooks.yaml")).unwrap();
    let ours = folder_of(&[(".pre-commit-hooks.yaml", &hooks)]);
    let source = json!({"repo": ours.path(), "rev": commit(ours.path()), "hooks": [{"id": hook}]});
    let theirs = folder_of(&[
        (
            ".pre-commit-config.yaml",
            &json!({"repos": [source]}).to_string(),
        ),
        ("prod/metal 1.yaml", &example("hetzner/1-created.yaml")),
        ("package.json", "{}"),
    ]);
    commit(theirs.path());
    let cache = folder_of(&[]);
    let run = || {
        let cli = Path::new(env!("CARGO_BIN_EXE_capi-guard"))
            .parent()
            .unwrap();
        let path = format!("{}:{}", cli.display(), env::var("PATH").unwrap());
        let mut pre_commit = program("pre-commit").unwrap();
        pre_commit
            .args(["run", "--all-files"])
            .current_dir(theirs.path());
        let output = pre_commit
            .env("PATH", path)
            .env("PRE_COMMIT_HOME", cache.path())
            .output()
            .unwrap();
        (
            output.status.code(),
            String::from_utf8(output.stdout).unwrap(),
        )
    };
    let (code, printed) = run();
    assert!(code == Some(0) && printed.contains("Passed"), "{printed}");
    fs::write(
        theirs.path().join("prod/metal 1.yaml"),
        example("provider-id.yaml"),
    )
    .unwrap();
    let (code, printed) = run();
    assert!(
        code == Some(1) && printed.contains("error[provider-id]"),
        "{printed}"
    );
}
