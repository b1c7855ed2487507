//! The command line keeps each command, flag, value and default that was released.

use std::collections::BTreeSet;

use capi_guard_fixtures::project::recorded;
use clap::{Command, CommandFactory};

use crate::arguments::Arguments;

/// One line for each thing that a script may rely on.
fn promises(command: &Command) -> Vec<String> {
    let mut lines = vec![command.get_name().to_owned()];
    for argument in command.get_arguments() {
        let flag = argument
            .get_long()
            .map_or("ARGUMENT".to_owned(), |long| format!("--{long}"));
        let start = format!("{} {flag}", command.get_name());
        if let Some(short) = argument.get_short() {
            lines.push(format!("{start} is also -{short}"));
        }
        if !argument.is_required_set() {
            lines.push(format!("{start} may be left out"));
        }
        if argument.get_action().takes_values() {
            lines.push(format!("{start} takes a value"));
            for value in argument.get_possible_values() {
                lines.push(format!("{start} takes {}", value.get_name()));
            }
        }
        for value in argument.get_default_values() {
            lines.push(format!("{start} defaults to {}", value.display()));
        }
    }
    lines.extend(command.get_subcommands().flat_map(promises));
    lines
}

#[test]
fn every_flag_of_16fcbca_is_still_there() {
    let now = promises(&Arguments::command());
    let released = recorded("16fcbca/flags.txt", &(now.join("\n") + "\n")).unwrap();
    let now: BTreeSet<&str> = now.iter().map(String::as_str).collect();
    let broken: Vec<&str> = released
        .lines()
        .filter(|line| !now.contains(line))
        .collect();
    assert!(broken.is_empty(), "{broken:#?}");
}
