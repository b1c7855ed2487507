//! Sprig's `durationRound`, for a text of whole hours, minutes and seconds.

use crate::go_template::Failure;
use crate::go_template::call::{Answer, Arguments, Functions};
use crate::go_template::values::text;

pub const FUNCTIONS: Functions = &[(&["durationRound"], round)];

const DAY: u64 = 24 * 3600;
const UNITS: [(u64, &str); 6] = [
    (365 * DAY, "y"),
    (30 * DAY, "mo"),
    (DAY, "d"),
    (3600, "h"),
    (60, "m"),
    (1, "s"),
];
/// Go counts nanoseconds in 63 bits.
const LONGEST: u64 = 290 * 365 * DAY;

/// A unit counts only if there is more than one of it, so `1h` is `60m`.
fn round(given: Arguments<'_>) -> Answer {
    let written = given.one()?.as_str();
    let seconds = written.and_then(seconds_in).ok_or(Failure::Doubtful)?;
    match UNITS.iter().find(|(size, _)| seconds > *size) {
        Some((size, name)) => text(format!("{}{name}", seconds / size)),
        None => text("0s"),
    }
}

/// humantime knows more units than Go, and takes spaces.
fn seconds_in(written: &str) -> Option<u64> {
    let mut units = written.split(|next: char| next.is_ascii_digit());
    if !units.all(|unit| matches!(unit, "" | "h" | "m" | "s")) {
        return None;
    }
    let seconds = humantime::parse_duration(written).ok()?.as_secs();
    (seconds <= LONGEST).then_some(seconds)
}
