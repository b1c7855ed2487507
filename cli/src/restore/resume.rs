//! `resume`: checks first, and on a blocker changes nothing.

mod run;

use anyhow::{Context, Result};

use super::api::Management;
use super::change::Change;
use super::family::Families;
use super::plan::{Plan, Release};
use super::problem::{Problem, Weight};
use super::record::Record;
use super::report::Report;
use super::{checks, survey};
use crate::Outcome;
use crate::arguments::{Connection, Resume};
use crate::terminal::counted;
use run::Run;

pub async fn run(connection: &Connection, options: &Resume) -> Result<Outcome> {
    let (names, restore_label) = (&options.targets.clusters, connection.restore_label.as_str());
    let mut management = Management::connect(connection).await?;
    let inventory = management.load().await?;
    let families = Families::of(&inventory);
    let mut selection = survey::select(&inventory, &families, names)?;
    selection.ensure_unambiguous(names)?;
    // `--all` leaves alone the clusters that no restore has touched, whoever paused them.
    let release = Change::Release { restore_label, unpause: false };
    let is_touched = |record: &Record| record.key.kind().is_guarded() && release.patch(record).is_some();
    selection.families.retain(|family| !names.is_empty() || family.all().any(is_touched));

    let plan = Plan::release(&Release {
        inventory: &inventory,
        families: &families,
        targets: &selection.families,
        unattached: if options.targets.all { &families.unattached } else { &selection.strays },
        restore_label,
        options,
    });
    let mut problems = selection.general_problems(&inventory);
    problems.extend(
        survey::examine(&management, &inventory, &selection.families, restore_label).await.into_iter().flatten(),
    );
    problems.extend(plan.notes.iter().cloned());
    let problems = survey::tidied(problems.into_iter().filter_map(|problem| after_flags(problem, options)).collect());

    let mut report = Report::new(&options.targets);
    report.problems(&problems);
    let blockers: Vec<&Problem> = problems.iter().filter(|problem| problem.blocks()).collect();
    if !blockers.is_empty() {
        return Ok(report.finish(Outcome::Refused, &refusal(&blockers)));
    }
    if plan.stages.is_empty() {
        return Ok(report.finish(Outcome::Fine, "Nothing to release."));
    }
    let run = Run { management: &management, options, targets: &selection.families, report };
    run.carry_out(&plan).await.context("stopped halfway; run it again to finish")
}

fn after_flags(problem: Problem, options: &Resume) -> Option<Problem> {
    match problem.weight {
        Weight::NewCluster if options.new_cluster => {
            Some(Problem::warning(problem.check, &problem.subject, "a new cluster will be built"))
        }
        Weight::Blocker if options.force => Some(problem.weighing(Weight::Warning)),
        _ if options.unpause && problem.check == checks::FOREIGN_PAUSE => None,
        _ => Some(problem),
    }
}

fn refusal(blockers: &[&Problem]) -> String {
    let advice = match blockers.iter().map(|blocker| blocker.weight).min() {
        Some(Weight::Blocker) => " Mend them, or pass --force to accept what they describe.",
        Some(Weight::Fatal) => " --force does not override what always ends in damage.",
        _ => "",
    };
    format!("Nothing was changed: {}.{advice}", counted(blockers.len(), "blocker"))
}
