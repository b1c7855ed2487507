//! `capi-guard`, also linked as the kubectl plugin `kubectl-capi_guard`.
#![forbid(unsafe_code)]

mod adoption;
mod api;
mod arguments;
mod checks;
mod commands;
mod files;
mod forecast;
mod go_template;
mod graph;
mod manual;
mod pki;
mod render;
mod repository;
mod secrecy;
mod secret_data;
mod steps;
#[cfg(test)]
mod tests;
mod words;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use arguments::{Arguments, Command};
use commands::Outcome;
use render::terminal;
use steps::protect::Goal;

fn main() -> ExitCode {
    let outcome = run(Arguments::parse())
        .and_then(|outcome| terminal::finish().map(|()| outcome))
        .unwrap_or_else(|error| {
            terminal::report_error(&error);
            Outcome::Failed
        });
    ExitCode::from(outcome as u8)
}

fn run(
    Arguments {
        command,
        connection,
    }: Arguments,
) -> Result<Outcome> {
    match command {
        Command::Check(options) => commands::check::run(&options),
        Command::Plan(options) if options.is_offline() => {
            commands::plan::run_offline(&connection, &options)
        }
        Command::Plan(options) => block_on(commands::plan::run_live(&connection, &options)),
        Command::Render(options) => commands::render::run(&connection, &options),
        Command::Hold(options) => block_on(commands::hold::run(&connection, &options)),
        Command::Status(options) if !options.from.is_empty() => {
            commands::status::run_on_backup(&connection, &options)
        }
        Command::Status(options) => block_on(commands::status::run(&connection, &options)),
        Command::Resume(options) => block_on(commands::resume::run(&connection, &options)),
        Command::Adopt(options) => block_on(commands::adopt::run(&connection, &options)),
        Command::Discard(options) => block_on(commands::discard::run(&connection, &options)),
        Command::Export(options) => block_on(commands::export::run(&connection, &options)),
        Command::Import(options) => block_on(commands::import::run(&connection, &options)),
        Command::Move(options) => block_on(commands::moving::run(&connection, &options)),
        Command::Protect(options) => block_on(commands::protect::run(
            &connection,
            &options,
            Goal::Protected,
        )),
        Command::Unprotect(options) => block_on(commands::protect::run(
            &connection,
            &options,
            Goal::Unprotected,
        )),
        Command::Manifests(options) => commands::manifests::run(&options),
        Command::Doctor(options) => block_on(commands::doctor::run(&connection, &options)),
        Command::Monitor(options) => commands::monitor::run(&connection, &options),
        Command::Explain { id } => commands::explain::run(id.as_deref()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "capi-guard", &mut script);
            terminal::print(String::from_utf8_lossy(&script).trim_end());
            Ok(Outcome::Fine)
        }
    }
}

fn block_on(command: impl Future<Output = Result<Outcome>>) -> Result<Outcome> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(command);
    // A workload cluster's name may still be waiting for DNS.
    runtime.shutdown_background();
    outcome
}
