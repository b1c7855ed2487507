//! The steps of `action.yml`, and the manual's job for GitLab. The runners are imitated.

use std::fs;
use std::process::Command;

use capi_guard_e2e::cluster::terminal::Printed;
use capi_guard_e2e::project::{git, path, read_objects};
use capi_guard_e2e::request::text;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::web::{BOT, Comments, Server, TOKEN};
use crate::{RELEASE, VERSION};

/// A checkout whose last commit is the change, with the comments on it.
struct PullRequest {
    checkout: TempDir,
    temp: TempDir,
    comments: Comments,
    github: Server,
}

impl PullRequest {
    fn open(comments: Vec<Value>) -> Self {
        let comments = Comments::new(comments.into());
        let request = PullRequest {
            checkout: TempDir::new().unwrap(),
            temp: TempDir::new().unwrap(),
            github: Server::of_comments(comments.clone()),
            comments,
        };
        request.git("init --quiet");
        request.commit(2, "");
        request
    }

    fn git(&self, arguments: &str) -> String {
        git(self.checkout.path(), arguments).unwrap()
    }

    fn commit(&self, workers: usize, other_file: &str) {
        let cluster = fs::read_to_string(path("e2e-tests/tests/drill/plain.yaml")).unwrap();
        let resized = cluster.replace("replicas: 2", &format!("replicas: {workers}"));
        fs::write(self.checkout.path().join("shop.yaml"), resized).unwrap();
        fs::write(self.checkout.path().join("other.yaml"), other_file).unwrap();
        self.git("add .");
        self.git("commit --quiet --no-gpg-sign --message=change");
    }

    fn bash(&self, script: &str) -> Command {
        let mut bash = Command::new("bash");
        bash.args(["-eo", "pipefail", "-c", script])
            .current_dir(&self.checkout);
        bash.env("no_proxy", "127.0.0.1");
        bash
    }

    /// Returns the first code that is not 0, and all that was printed.
    fn run_action(&self, inputs: Value) -> Printed {
        let action = read_objects(&path("action.yml")).unwrap().remove(0);
        let mut whole = Printed {
            code: Some(0),
            stdout: String::new(),
            stderr: String::new(),
        };
        for step in action["runs"]["steps"].as_array().unwrap() {
            if whole.code != Some(0) && step["if"] != "${{ !cancelled() }}" {
                continue;
            }
            let mut bash = self.bash(text(step, "/run"));
            for (name, expression) in step["env"].as_object().unwrap() {
                bash.env(name, evaluate(expression, &action, &inputs));
            }
            bash.env("GITHUB_ACTION_PATH", path(""))
                .env("RUNNER_TEMP", self.temp.path());
            bash.env("GITHUB_STEP_SUMMARY", self.temp.path().join("summary"));
            bash.env("GITHUB_SERVER_URL", &RELEASE.downloads.url);
            bash.env("GITHUB_API_URL", &self.github.url)
                .env("GITHUB_REPOSITORY", "team/fleet");
            let printed = Printed::run(&mut bash, b"").unwrap();
            whole.stdout += &printed.whole();
            if whole.code == Some(0) {
                whole.code = printed.code;
            }
        }
        whole
    }

    fn own_comments(&self) -> Vec<String> {
        let comments = self.comments.lock().unwrap();
        let own = comments
            .iter()
            .filter(|comment| comment["user"]["login"] == BOT);
        own.map(|comment| text(comment, "/body").to_owned())
            .collect()
    }

    #[track_caller]
    fn assert_one_comment(&self, fragment: &str) {
        let own = self.own_comments();
        assert!(own.len() == 1 && own[0].contains(fragment), "{own:?}");
    }
}

fn evaluate(written: &Value, action: &Value, inputs: &Value) -> String {
    let written = written.as_str().unwrap();
    let Some(expression) = written
        .strip_prefix("${{ ")
        .and_then(|rest| rest.strip_suffix(" }}"))
    else {
        return written.to_owned();
    };
    match expression {
        "github.token" => TOKEN.to_owned(),
        "github.action_repository" => "team/capi-guard".to_owned(),
        "github.event.pull_request.number" => "7".to_owned(),
        _ => {
            let name = expression.strip_prefix("inputs.").unwrap();
            let value = inputs
                .get(name)
                .unwrap_or(&action["inputs"][name]["default"]);
            evaluate(value, action, inputs)
        }
    }
}

#[test]
fn the_action_keeps_one_comment_up_to_date() {
    let chatter = |id| json!({"id": id, "user": {"login": "someone"}, "body": "fine"});
    let request = PullRequest::open((0..100).map(chatter).collect());
    request.commit(3, "");
    request.run_action(json!({})).assert(0, &["Checked "]);
    request.assert_one_comment("1 to create, 0 to replace, 0 to delete");

    let copied = json!(request.own_comments()[0]);
    request.comments.lock().unwrap()[0]["body"] = copied.clone();
    request.commit(1, "");
    request.run_action(json!({})).assert(1, &[]);
    request.assert_one_comment("2 to delete");
    assert_eq!(request.comments.lock().unwrap()[0]["body"], copied);
    request.run_action(json!({"fail-on": ""})).assert(0, &[]);

    request.commit(
        1,
        &fs::read_to_string(path("examples/provider-id.yaml")).unwrap(),
    );
    request
        .run_action(json!({"fail-on": ""}))
        .assert(1, &["error[provider-id]"]);
    request.assert_one_comment("The policy would deny");
    request
        .run_action(json!({"since": "HEAD~9"}))
        .assert(2, &[]);
    request.assert_one_comment("There is no plan");
}

#[test]
fn from_a_fork_the_plan_is_only_in_the_summary() {
    let request = PullRequest::open(Vec::new());
    request.commit(3, "");
    request
        .run_action(json!({"token": "may-read"}))
        .assert(0, &["::warning::"]);
    assert_eq!(request.own_comments(), [""; 0]);
    let summary = fs::read_to_string(request.temp.path().join("summary")).unwrap();
    assert!(summary.contains("1 to create"), "{summary}");
}

#[test]
fn a_download_with_another_checksum_is_never_unpacked() {
    let request = PullRequest::open(Vec::new());
    request.commit(3, "");
    let altered = TempDir::new().unwrap();
    let mut archive = fs::read(RELEASE.files.join(&RELEASE.archive)).unwrap();
    archive.push(0);
    fs::write(altered.path().join(&RELEASE.archive), archive).unwrap();
    fs::copy(
        RELEASE.files.join("checksums.txt"),
        altered.path().join("checksums.txt"),
    )
    .unwrap();
    let mirror = Server::of_files(altered.path().to_owned());
    for inputs in [
        json!({"download-url": mirror.url}),
        json!({"sha256": "0".repeat(64)}),
    ] {
        request
            .run_action(inputs)
            .assert(2, &["It was not unpacked"]);
        assert!(!request.temp.path().join("capi-guard/capi-guard").exists());
        request.assert_one_comment("There is no plan");
    }
}

#[test]
fn the_manuals_job_for_gitlab_runs() {
    let manual = fs::read_to_string(path("docs/ci.md")).unwrap();
    let section = manual.split_once("## GitLab").unwrap().1;
    let block = section
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("yaml")
        .unwrap();
    let job = capi_guard_manifests::read_values(block.as_bytes()).unwrap()[0]["capi-guard"].take();
    let lines: Vec<String> = serde_json::from_value(job["script"].clone()).unwrap();
    // The job names its runner's platform, and this machine may have another.
    let script = lines
        .join("\n")
        .replace("capi-guard-linux-amd64.tar.gz", &RELEASE.archive);

    let request = PullRequest::open(Vec::new());
    let base = request.git("rev-parse HEAD");
    for (workers, code, plan) in [(3, 0, "1 to create"), (1, 1, "1 to delete")] {
        request.commit(workers, "");
        let mut bash = request.bash(&script);
        bash.env(
            "CAPI_GUARD_URL",
            format!("{}/v{VERSION}", RELEASE.downloads.url),
        );
        bash.env("CI_MERGE_REQUEST_DIFF_BASE_SHA", base.trim())
            .env("TMPDIR", request.temp.path());
        Printed::run(&mut bash, b"").unwrap().assert(code, &[]);
        let artifact = request
            .checkout
            .path()
            .join(text(&job, "/artifacts/paths/0"));
        assert!(fs::read_to_string(&artifact).unwrap().contains(plan));
        fs::remove_file(artifact).unwrap();
    }
}
