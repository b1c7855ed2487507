//! How a command ends.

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
    pub(super) fn fine_if(is_fine: bool) -> Self {
        if is_fine {
            Outcome::Fine
        } else {
            Outcome::Refused
        }
    }
}
