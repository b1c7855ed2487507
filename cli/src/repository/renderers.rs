//! Runs kustomize and Helm on recipes, each once.

use std::collections::HashMap;
use std::fs;
use std::hash::Hash;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use capi_guard_manifests::read_values;
use tempfile::TempDir;

use super::job::{RemoteChart, Setting};
use super::obstacle::{Obstacle, Program};
use super::recipes::recipe::{File, Recipe, Run};
use super::tree::Bytes;
use super::{hints, random};
use crate::files::program::{Stopped, output_within};

/// No connection can be made to port 0.
const DEAD_PROXY: &str = "http://127.0.0.1:0";

type Outcome = Result<Bytes, Obstacle>;

/// The programs, and what they have given so far.
pub struct Renderers {
    pub may_fetch: bool,
    time_limit: Duration,
    rendered: Memory<Recipe>,
    downloaded: Memory<RemoteChart>,
}

/// Outcomes, by what led to them.
struct Memory<K>(Mutex<HashMap<K, Outcome>>);

impl<K: Clone + Eq + Hash> Memory<K> {
    fn recall(&self, key: &K, work: impl FnOnce() -> Outcome) -> Outcome {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(outcome) = known().get(key) {
            return outcome.clone();
        }
        let outcome = work();
        known().entry(key.clone()).or_insert(outcome).clone()
    }
}

impl Renderers {
    pub fn new(may_fetch: bool, time_limit: Duration) -> Self {
        Renderers {
            may_fetch,
            time_limit,
            rendered: Memory(Mutex::default()),
            downloaded: Memory(Mutex::default()),
        }
    }

    pub(super) fn render(&self, recipe: &Recipe) -> Outcome {
        self.rendered.recall(recipe, || match &recipe.run {
            Run::Kustomize { folder } => {
                let scratch = self.lay_out(recipe, Program::Kustomize)?;
                self.kustomize(scratch.path(), folder)
            }
            Run::Helm {
                release,
                namespace,
                chart,
                values,
                settings,
            } => {
                let scratch = self.lay_out(recipe, Program::Helm)?;
                let mut helm = command("helm", scratch.path(), false);
                // A schema can refer to any file or address.
                helm.args(["template", "--skip-tests", "--skip-schema-validation"]);
                let namespace = namespace.as_deref().unwrap_or("default");
                helm.arg(format!("--namespace={namespace}"));
                helm.args(values.iter().map(|file| format!("--values={file}")));
                helm.args(settings.iter().map(as_argument));
                helm.args(["--", release, chart]);
                let first = self.run(Program::Helm, &mut helm)?;
                if !recipe.may_have(&|text| hints::DRAWS_AT_RANDOM.is_match(text)) {
                    return Ok(first);
                }
                Ok(without_chance(first, &self.run(Program::Helm, &mut helm)?))
            }
        })
    }

    fn lay_out(&self, recipe: &Recipe, program: Program) -> Result<TempDir, Obstacle> {
        let scratch = TempDir::new().map_err(|cause| failure(program, cause))?;
        for (name, file) in &recipe.files {
            let bytes = match file {
                File::Copied(bytes) => Arc::clone(bytes),
                File::Downloaded(chart) => self.downloaded.recall(chart, || self.pull(chart))?,
                File::Rendered(inner) => self.render(inner)?,
            };
            let path = scratch.path().join(name);
            fs::create_dir_all(path.parent().unwrap_or(&path))
                .and_then(|()| fs::write(&path, bytes))
                .map_err(|cause| failure(program, cause))?;
        }
        Ok(scratch)
    }

    fn kustomize(&self, scratch: &Path, folder: &str) -> Outcome {
        let run = |name: &str, verb: &str| {
            let mut command = command(name, scratch, self.may_fetch);
            self.run(Program::Kustomize, command.args([verb, folder]))
        };
        match run("kustomize", "build") {
            Err(Obstacle::NoProgram(_)) => run("kubectl", "kustomize"),
            outcome => outcome,
        }
    }

    fn pull(&self, chart: &RemoteChart) -> Outcome {
        let failed = |cause| failure(Program::Helm, cause);
        let scratch = TempDir::new().map_err(failed)?;
        let mut helm = command("helm", scratch.path(), self.may_fetch);
        helm.arg("pull");
        helm.args(chart.version.iter().map(|it| format!("--version={it}")));
        if chart.is_plain_http {
            helm.arg("--plain-http");
        }
        let repository = chart.repository.trim_end_matches('/');
        match repository.split_once("://") {
            Some(("oci", _)) => helm.args(["--", &format!("{repository}/{}", chart.name)]),
            Some(("http" | "https", _)) => {
                helm.args([&format!("--repo={repository}"), "--", &chart.name])
            }
            _ => return Err(Obstacle::Unsupported("chart's repository".to_owned())),
        };
        self.run(Program::Helm, &mut helm)?;
        let mut saved = fs::read_dir(scratch.path()).map_err(failed)?.flatten();
        let archive = saved.next().map(|entry| entry.path()).unwrap_or_default();
        Ok(fs::read(archive).map_err(failed)?.into())
    }

    fn run(&self, program: Program, command: &mut Command) -> Outcome {
        match output_within(command, self.time_limit) {
            Ok(output) => Ok(output.into()),
            Err(Stopped::NotFound) => Err(Obstacle::NoProgram(program)),
            Err(Stopped::PastTheLimits) => Err(Obstacle::PastTheLimits(program)),
            Err(Stopped::Failed(detail)) => Err(Obstacle::Fails { program, detail }),
        }
    }
}

fn command(name: &str, folder: &Path, may_fetch: bool) -> Command {
    let mut command = Command::new(name);
    command.current_dir(folder).env("GIT_TERMINAL_PROMPT", "0");
    if may_fetch {
        command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh");
    } else {
        // No recipe has an address then. This is in case that one is overlooked.
        command.envs([
            ("GIT_ALLOW_PROTOCOL", "none"),
            ("HTTP_PROXY", DEAD_PROXY),
            ("HTTPS_PROXY", DEAD_PROXY),
        ]);
        command.env_remove("NO_PROXY").env_remove("no_proxy");
    }
    command
}

fn as_argument(setting: &Setting) -> String {
    let flag = if setting.is_string {
        "--set-string"
    } else {
        "--set"
    };
    format!("{flag}={}={}", setting.path, setting.value)
}

fn failure(program: Program, cause: std::io::Error) -> Obstacle {
    Obstacle::Fails {
        program,
        detail: cause.to_string(),
    }
}

fn without_chance(first: Bytes, second: &[u8]) -> Bytes {
    let (Ok(mut objects), Ok(others)) = (read_values(&first), read_values(second)) else {
        return first;
    };
    let mut text = String::new();
    for (object, other) in objects.iter_mut().zip(&others) {
        random::mask(object, other);
        text += &format!("---\n{object}\n");
    }
    if objects.len() == others.len() {
        text.into_bytes().into()
    } else {
        first
    }
}
