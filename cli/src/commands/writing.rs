//! What the commands that write have in common.

use std::rc::Rc;

use anyhow::Result;

use super::outcome::Outcome;
use crate::api::management::Management;
use crate::arguments::{Connection, Writing};
use crate::checks::problem::{Level, Problem};
use crate::render::report::Report;
use crate::steps::{Plan, Stage, Step};
use crate::words::counted;

/// Whether a command did all that was asked, and its last line.
pub struct Ending {
    pub is_fine: bool,
    pub summary: String,
}

impl Ending {
    pub fn fine(summary: impl Into<String>) -> Self {
        Ending {
            is_fine: true,
            summary: summary.into(),
        }
    }

    pub fn refused(summary: impl Into<String>) -> Self {
        Ending {
            is_fine: false,
            summary: summary.into(),
        }
    }

    /// For a command that changes nothing because of these problems, if any of them blocks.
    pub fn if_blocked(problems: &[Problem]) -> Option<Self> {
        Ending::refusal(problems, " (or --force)")
    }

    /// The same for a command that has no `--force`.
    pub fn if_blocked_without_force(problems: &[Problem]) -> Option<Self> {
        Ending::refusal(problems, "")
    }

    fn refusal(problems: &[Problem], or_force: &str) -> Option<Self> {
        let blockers: Vec<&Problem> = problems.iter().filter(|problem| problem.blocks()).collect();
        let mut checks: Vec<&str> = blockers.iter().map(|blocker| blocker.check).collect();
        checks.sort();
        checks.dedup();
        let advice = match blockers.iter().map(|blocker| blocker.level).min()? {
            Level::Fatal if or_force.is_empty() => String::new(),
            Level::Fatal => " --force does not override what always ends in damage.".to_owned(),
            Level::NewCluster => String::new(),
            _ => format!(
                " Mend them, or accept what they describe with --accept {}{or_force}.",
                checks.join(",")
            ),
        };
        Some(Ending::refused(format!(
            "Nothing was changed: {}.{advice}",
            counted(blockers.len(), "blocker")
        )))
    }
}

/// The connection and the report of a command that writes.
pub struct Session {
    pub management: Management,
    pub report: Rc<Report>,
    pub is_dry_run: bool,
}

impl Session {
    /// Connects and runs a command. The report is printed however that ends.
    pub async fn run(
        connection: &Connection,
        writing: &Writing,
        command: impl AsyncFnOnce(&Session) -> Result<Ending>,
    ) -> Result<Outcome> {
        Session::run_with(
            connection,
            Report::new(writing.output, writing.dry_run.is_on()),
            command,
        )
        .await
    }

    pub async fn run_with(
        connection: &Connection,
        report: Report,
        command: impl AsyncFnOnce(&Session) -> Result<Ending>,
    ) -> Result<Outcome> {
        let is_dry_run = report.is_of_a_dry_run();
        let session = match Management::connect(connection).await {
            Ok(management) => Session {
                management,
                report: Rc::new(report),
                is_dry_run,
            },
            Err(error) => return Err(report.fail(error)),
        };
        match command(&session).await {
            Ok(Ending { is_fine, summary }) => {
                session.report.finish(is_fine, &summary);
                Ok(Outcome::fine_if(is_fine))
            }
            Err(error) => Err(session.report.fail(error)),
        }
    }

    /// A session with a second management cluster, which goes into the same report.
    pub async fn beside(&self, connection: &Connection) -> Result<Session> {
        Ok(Session {
            management: Management::connect(connection).await?,
            report: self.report.clone(),
            is_dry_run: self.is_dry_run,
        })
    }

    pub async fn follow(&self, plan: &Plan<'_>) -> Result<()> {
        for (stage, steps) in plan.stages() {
            self.carry_out(stage, &steps).await?;
        }
        Ok(())
    }

    /// Announces a stage and, unless this is a dry run, carries it out.
    pub async fn carry_out(&self, stage: Stage, steps: &[&Step<'_>]) -> Result<()> {
        self.report.stage(stage, steps);
        if self.is_dry_run {
            Ok(())
        } else {
            self.management.apply(steps).await
        }
    }
}
