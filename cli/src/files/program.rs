//! Runs another program for its output.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use capi_guard_manifests::MAX_FILE_BYTES;
use tempfile::tempfile;

const POLL: Duration = Duration::from_millis(2);

pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    ensure!(
        output.status.success(),
        "{program} failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}

/// Why a program that is given limits has no output.
pub enum Stopped {
    NotFound,
    PastTheLimits,
    /// With what it said.
    Failed(String),
}

impl From<io::Error> for Stopped {
    fn from(error: io::Error) -> Self {
        Stopped::Failed(error.to_string())
    }
}

/// Kills the program if it runs too long, or prints more than a file may have.
pub fn output_within(command: &mut Command, time_limit: Duration) -> Result<Vec<u8>, Stopped> {
    // Pipes would stay open for as long as any of its own children lives.
    let (mut output, mut errors) = (tempfile()?, tempfile()?);
    command.stdin(Stdio::null());
    command
        .stdout(output.try_clone()?)
        .stderr(errors.try_clone()?);
    let mut child = command.spawn().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Stopped::NotFound,
        _ => error.into(),
    })?;
    let started = Instant::now();
    let status = loop {
        let status = child.try_wait()?;
        let printed = output.metadata()?.len() + errors.metadata()?.len();
        if printed > MAX_FILE_BYTES as u64 || (status.is_none() && started.elapsed() > time_limit) {
            child.kill()?;
            child.wait()?;
            return Err(Stopped::PastTheLimits);
        }
        match status {
            Some(status) => break status,
            None => sleep(POLL),
        }
    };
    if !status.success() {
        let said = from_the_start(&mut errors)?;
        return Err(Stopped::Failed(
            String::from_utf8_lossy(&said).trim().to_owned(),
        ));
    }
    Ok(from_the_start(&mut output)?)
}

fn from_the_start(file: &mut File) -> io::Result<Vec<u8>> {
    file.rewind()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
