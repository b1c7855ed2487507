//! What the user's flags make of each problem.

use super::clusters::foreign_pause;
use super::problem::{self, Level, Problem};

/// The flags that raise or lower the level of a problem.
#[derive(Debug, Clone, Copy, Default)]
pub struct Waivers<'a> {
    /// The IDs of checks.
    pub accepted: &'a [String],
    /// Accepts every check.
    pub force: bool,
    /// A risk that is not accepted blocks.
    pub strict: bool,
    pub new_cluster: bool,
    pub unpause: bool,
}

impl Waivers<'_> {
    pub fn accepts(&self, check: &str) -> bool {
        self.force || self.accepted.iter().any(|accepted| accepted == check)
    }

    /// The worst first, and each once.
    pub fn apply(&self, problems: impl IntoIterator<Item = Problem>) -> Vec<Problem> {
        problem::sorted(
            problems
                .into_iter()
                .filter_map(|problem| match problem.level {
                    Level::NewCluster if self.new_cluster => Some(Level::Warning.problem(
                        problem.check,
                        &problem.subject,
                        "a new cluster will be built",
                    )),
                    Level::Blocker | Level::Risk if self.accepts(problem.check) => Some(Problem {
                        level: Level::Warning,
                        ..problem
                    }),
                    Level::Risk if self.strict => Some(Problem {
                        level: Level::RefusedRisk,
                        ..problem
                    }),
                    _ if self.unpause && problem.check == foreign_pause::ID => None,
                    _ => Some(problem),
                }),
        )
    }
}
