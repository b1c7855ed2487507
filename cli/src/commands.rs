//! One file a command: load, decide, apply, show.

pub mod check;
mod examine;
pub mod hold;
pub mod resume;
pub mod status;

/// The exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// Fine, or only warnings.
    Fine = 0,
    /// A denial or a blocker.
    Refused = 1,
    /// Could not read, connect or write.
    Failed = 2,
}

impl Outcome {
    fn fine_if(is_fine: bool) -> Self {
        if is_fine { Outcome::Fine } else { Outcome::Refused }
    }
}

fn finish(report: crate::render::report::Report, is_fine: bool, summary: &str) -> Outcome {
    report.finish(is_fine, summary);
    Outcome::fine_if(is_fine)
}
