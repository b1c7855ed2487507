//! Output. Colour is dropped where it is not wanted, and a closed pipe is no error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use capi_guard::text::escaped;
use serde::Serialize;

use crate::words::printable_json;

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();

static FAILURE: OnceLock<io::Error> = OnceLock::new();

/// A command that writes to a cluster is not stopped halfway by this.
fn note_failure(written: io::Result<()>) {
    if let Some(error) = written
        .err()
        .filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
    {
        FAILURE.get_or_init(|| error);
    }
}

/// Fails if any output was lost, as on a full disk.
pub fn finish() -> anyhow::Result<()> {
    note_failure(io::stdout().flush());
    FAILURE.get().map_or(Ok(()), |error| {
        Err(anyhow::anyhow!("cannot write the output: {error}"))
    })
}

/// Users' text in `text` must be escaped already.
pub fn print(text: &str) {
    note_failure(writeln!(anstream::stdout(), "{text}"));
}

/// As `print`, to standard error.
pub fn print_aside(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn print_json(value: &impl Serialize) {
    note_failure(writeln!(std::io::stdout(), "{}", printable_json(value)));
}

pub fn shows_output() -> bool {
    std::io::stdout().is_terminal()
}

pub fn can_ask() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// `None` if there is no terminal to ask on. Anything but yes is no.
pub fn ask(question: &str) -> Option<bool> {
    can_ask().then(|| {
        let _ = write!(std::io::stderr(), "{} [y/N] ", escaped(question));
        let answer = std::io::stdin()
            .lines()
            .next()
            .and_then(Result::ok)
            .unwrap_or_default();
        matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
    })
}

pub fn styled(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", escaped(text))
}

pub fn note(text: &str) {
    print_aside(&escaped(text));
}

pub fn report_error(error: &anyhow::Error) {
    report_problem(&describe(error));
}

pub fn report_problem(problem: &impl Display) {
    print_aside(&format!(
        "{}: {}",
        styled(BAD, "error"),
        escaped(&problem.to_string())
    ));
}

pub fn describe(error: &anyhow::Error) -> String {
    // Many libraries' errors already quote their causes.
    let mut message = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message
}
