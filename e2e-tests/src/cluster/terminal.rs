//! kubectl and the CLI, run as an operator would against one namespace.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;

use super::Cluster;
use crate::project::{self, program};

/// Runs commands against one namespace of a cluster.
pub struct Terminal<'a> {
    pub cluster: &'a Cluster,
    pub namespace: String,
}

/// What a command printed, and how it ended.
#[derive(Debug)]
pub struct Printed {
    /// `None` if it was killed.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl<'a> Terminal<'a> {
    /// Creates the namespace.
    pub fn open(cluster: &'a Cluster, namespace: &str) -> Result<Self> {
        cluster.create_namespace(namespace)?;
        Ok(Terminal {
            cluster,
            namespace: namespace.to_owned(),
        })
    }

    /// Arguments are split at spaces.
    pub fn kubectl(&self, arguments: &str) -> Result<Printed> {
        self.kubectl_with(arguments, &Value::Null)
    }

    /// With an object on standard input.
    pub fn kubectl_with(&self, arguments: &str, input: &Value) -> Result<Printed> {
        let mut kubectl = self.command(program("kubectl")?, arguments);
        Printed::run(
            kubectl
                .arg("--cache-dir")
                .arg(self.cluster.folder.join("cache")),
            input.to_string().as_bytes(),
        )
    }

    pub fn cli(&self, arguments: &str) -> Result<Printed> {
        Printed::run(&mut self.cli_command(arguments)?, b"")
    }

    pub fn cli_command(&self, arguments: &str) -> Result<Command> {
        Ok(self.command(Command::new(project::cli()?), arguments))
    }

    pub(crate) fn command(&self, mut command: Command, arguments: &str) -> Command {
        command
            .args(arguments.split(' '))
            .args(["-n", &self.namespace])
            .current_dir(project::path(""));
        command.env("KUBECONFIG", self.cluster.folder.join("kubeconfig"));
        for proxy in ["HTTPS_PROXY", "https_proxy"] {
            command.env_remove(proxy);
        }
        command
    }
}

impl Printed {
    pub fn run(command: &mut Command, input: &[u8]) -> Result<Self> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        // A program that reads no input may be gone already.
        let _ = child
            .stdin
            .take()
            .context("no standard input")?
            .write_all(input);
        let output = child.wait_with_output()?;
        let stdout = String::from_utf8(output.stdout)?;
        let stderr = String::from_utf8(output.stderr)?;
        Ok(Printed {
            code: output.status.code(),
            stdout,
            stderr,
        })
    }

    /// Checks the exit code, and that each fragment was printed on either stream.
    #[track_caller]
    pub fn assert(&self, code: i32, fragments: &[&str]) -> &Self {
        let printed = self.whole();
        assert_eq!(self.code, Some(code), "{printed}");
        for fragment in fragments {
            assert!(
                printed.contains(fragment),
                "{fragment:?} is not in:\n{printed}"
            );
        }
        self
    }

    /// Standard output, and then standard error.
    pub fn whole(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        assert_eq!(
            (self.code, self.stderr.as_str()),
            (Some(0), ""),
            "{}",
            self.stdout
        );
    }
}
