//! Output. Colour is dropped where it is not wanted, and a closed pipe is no error.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use capi_guard::text::escaped;
use serde_json::Value;

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();

/// Users' text in `text` must be escaped already.
pub fn print(text: &str) {
    let _ = writeln!(anstream::stdout(), "{text}");
}

pub fn print_json(value: &Value) {
    let _ = writeln!(std::io::stdout(), "{value:#}");
}

pub fn styled(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", escaped(text))
}

pub fn note(text: &str) {
    let _ = writeln!(anstream::stderr(), "{}", escaped(text));
}

pub fn report_error(error: &anyhow::Error) {
    // Many libraries' errors already quote their causes.
    let mut message = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    let _ = writeln!(anstream::stderr(), "{}: {}", styled(BAD, "error"), escaped(&message));
}
