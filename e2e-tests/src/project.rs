//! The project's files, and what to do when something that a test needs is not there.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub fn path(relative: &str) -> PathBuf {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    here.parent().unwrap_or(here).join(relative)
}

pub fn read_objects(file: &Path) -> Result<Vec<Value>> {
    let read = || capi_guard_manifests::read_values(&fs::read(file)?).map_err(anyhow::Error::msg);
    read().with_context(|| file.display().to_string())
}

/// An empty folder that outlives its test, so that logs can be read after a failure.
pub fn scratch(name: &str) -> Result<PathBuf> {
    let folder = path("target/e2e").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// The CLI that was built along with the running test or benchmark.
pub fn cli() -> Result<PathBuf> {
    let own = env::current_exe()?;
    let beside = own.ancestors().skip(1).take(2).map(|folder| folder.join("capi-guard")).find(|cli| cli.is_file());
    beside.context("the CLI is not built: run make test")
}

pub fn find_program(name: &str) -> Option<PathBuf> {
    let search = env::var_os("PATH").unwrap_or_default();
    let assets = env::var_os("KUBEBUILDER_ASSETS").map(PathBuf::from);
    let folders = assets.into_iter().chain([path(".tools/bin")]).chain(env::split_paths(&search));
    folders.map(|folder| folder.join(name)).find(|program| program.is_file())
}

pub fn program(name: &str) -> Result<Command> {
    Ok(Command::new(find_program(name).with_context(|| format!("{name} is not installed"))?))
}

/// Whether a test can run. In CI a missing program fails it.
pub fn has_programs(names: &[&str]) -> bool {
    let missing: Vec<&str> = names.iter().copied().filter(|name| find_program(name).is_none()).collect();
    if !missing.is_empty() {
        let reason = format!("needs {}; install micromamba and run make test, or put it on PATH", missing.join(", "));
        assert!(env::var_os("CI").is_none(), "{reason}");
        say_skipped(&reason);
    }
    missing.is_empty()
}

fn say_skipped(reason: &str) {
    let test = std::thread::current();
    // Written past the test runner, which hides what a passing test prints.
    let _ = writeln!(std::io::stderr(), "SKIPPED {}: {reason}", test.name().unwrap_or_default());
}

/// Standard output of a command that has to succeed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// What a released commit answered, from a file such as `16fcbca/module.txt` in `tests/released/`.
///
/// To pin a new release, check it out and set `RECORD_RELEASED` to its commit. `now` is then saved first.
pub fn recorded(name: &str, now: &str) -> Result<String> {
    let file = path("tests/released").join(name);
    if env::var("RECORD_RELEASED").is_ok_and(|commit| name.starts_with(&format!("{commit}/"))) {
        fs::write(&file, now)?;
    }
    Ok(fs::read_to_string(&file).with_context(|| file.display().to_string())?.replace("\r\n", "\n"))
}
