//! What becomes of each Node in an adoption.

use capi_guard::text::escaped;

use crate::adoption::{Action, Row};

pub fn table(rows: &[Row]) -> Vec<String> {
    let cells = |row: &Row| {
        let action = match row.action {
            Action::Adopt => "adopt",
            Action::Keep => "keep",
            Action::Drop => "drop",
        };
        let or_dash =
            |text: Option<&str>| escaped(text.filter(|text| !text.is_empty()).unwrap_or("-"));
        [
            row.node.as_deref(),
            Some(&row.group),
            row.version.as_deref(),
            Some(&row.machine),
            Some(action),
        ]
        .map(or_dash)
    };
    let lines: Vec<[String; 5]> =
        [["NODE", "GROUP", "VERSION", "MACHINE", "ACTION"].map(str::to_owned)]
            .into_iter()
            .chain(rows.iter().map(cells))
            .collect();
    let widths: [usize; 5] = std::array::from_fn(|column| {
        lines
            .iter()
            .map(|line| line[column].chars().count())
            .max()
            .unwrap_or(0)
    });
    let padded = |line: &[String; 5]| {
        line.iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}"))
            .collect::<Vec<_>>()
            .join("  ")
    };
    lines
        .iter()
        .map(|line| padded(line).trim_end().to_owned())
        .collect()
}
