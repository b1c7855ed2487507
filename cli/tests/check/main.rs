//! The commands that need no cluster, run as a user runs them.

mod across;
mod backups;
mod classes;
mod fleet;
mod folders;
mod groups;
mod input;
mod manifests;
mod manual;
mod output;
mod plan;
mod plan_wording;
mod pre_commit;
mod pruning;
mod repositories;
#[cfg(unix)]
mod unread;
mod untrusted;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// How one run of the CLI ended.
struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn example(name: &str) -> String {
    std::fs::read_to_string(project().join("examples").join(name)).unwrap()
}

fn capi_guard(arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
    capi_guard_in(project(), arguments, input)
}

/// A folder with these files.
fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap())
            .and_then(|()| std::fs::write(file, text))
            .unwrap();
    }
    folder
}

fn capi_guard_in(folder: &Path, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_capi-guard"));
    command
        .args(arguments)
        .current_dir(folder)
        .env_remove("CLICOLOR_FORCE");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // Past a limit, it stops reading.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run {
        code: output.status.code().unwrap(),
        stdout,
        stderr,
    }
}

/// Checks standard input, with JSON output.
fn check(input: impl AsRef<[u8]>, flags: &[&str]) -> Run {
    capi_guard(&[&["check", "-", "-o", "json"], flags].concat(), input)
}

impl Run {
    fn findings(&self) -> Vec<Value> {
        serde_json::from_str::<Value>(&self.stdout).unwrap()["findings"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// "severity rule Kind name field" for each finding.
    fn summary(&self) -> Vec<String> {
        let line = |finding: &Value| {
            ["severity", "rule", "kind", "name", "field"]
                .map(|key| finding[key].as_str().unwrap())
                .join(" ")
        };
        self.findings().iter().map(line).collect()
    }

    #[track_caller]
    fn assert_silent(&self) {
        assert_eq!(
            (self.code, self.findings()),
            (0, Vec::new()),
            "{}",
            self.stderr
        );
    }

    #[track_caller]
    fn assert_one(&self, summary: &str, reason: &str) {
        assert_eq!(self.summary(), [summary], "{}", self.stderr);
        assert!(
            self.findings()[0]["message"]
                .as_str()
                .unwrap()
                .contains(reason),
            "{}",
            self.stdout
        );
        assert_eq!(self.code, i32::from(summary.starts_with("deny")));
    }
}
