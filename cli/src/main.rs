//! `capi-guard`, also linked as the kubectl plugin `kubectl-capi_guard`.
#![forbid(unsafe_code)]

mod arguments;
mod check;
mod key;
mod links;
mod restore;
mod terminal;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use arguments::{Arguments, Command};

/// The exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outcome {
    /// Fine, or only warnings.
    Fine = 0,
    /// A denial or a blocker.
    Refused = 1,
    /// Could not read or connect.
    Failed = 2,
}

fn main() -> ExitCode {
    let outcome = run(Arguments::parse()).unwrap_or_else(|error| {
        terminal::report_error(&error);
        Outcome::Failed
    });
    ExitCode::from(outcome as u8)
}

fn run(Arguments { command, connection }: Arguments) -> Result<Outcome> {
    match command {
        Command::Check(options) => check::run(&options),
        Command::Hold(options) => block_on(restore::hold::run(&connection, &options)),
        Command::Status(options) => block_on(restore::status::run(&connection, &options)),
        Command::Resume(options) => block_on(restore::resume::run(&connection, &options)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "capi-guard", &mut script);
            terminal::print(String::from_utf8_lossy(&script).trim_end());
            Ok(Outcome::Fine)
        }
    }
}

fn block_on(command: impl Future<Output = Result<Outcome>>) -> Result<Outcome> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(command);
    // A workload cluster's name may still be waiting for DNS.
    runtime.shutdown_background();
    outcome
}
