//! `resume`: checks first, and on a blocker changes nothing.

mod run;

use anyhow::{Context, Result};

use super::examine::examine;
use super::{Outcome, finish};
use crate::api::management::Management;
use crate::arguments::{Connection, Resume};
use crate::checks::clusters::{self as checks, foreign_pause};
use crate::checks::problem::{self, Level, Problem};
use crate::graph::cluster::Clusters;
use crate::graph::selection::Selection;
use crate::render::report::Report;
use crate::steps::release::{self, Release};
use crate::words::counted;
use run::Run;

pub async fn run(connection: &Connection, options: &Resume) -> Result<Outcome> {
    let (names, restore_label) = (&options.targets.clusters, connection.restore_label.as_str());
    let management = Management::connect(connection).await?;
    let graph = management.load().await?;
    let all = Clusters::of(&graph);
    let mut selection = Selection::of(&graph, &all, names)?.unambiguous(names)?;
    // `--all` leaves alone the clusters that no restore has touched, whoever paused them.
    selection.clusters.retain(|cluster| !names.is_empty() || release::is_needed(cluster, restore_label));

    let is_of_everything = options.targets.all;
    let release = Release {
        graph: &graph,
        clusters: &all,
        targets: &selection.clusters,
        unattached: if is_of_everything { &all.unattached } else { &selection.unattached },
        options: release::Options {
            restore_label,
            is_of_everything,
            unpause: options.unpause,
            force_health_checks: options.force,
        },
    };
    let (plan, mut problems) = release.plan();
    problems.extend(checks::general(&graph, &selection.unattached));
    problems.extend(examine(&management, &graph, &selection.clusters, restore_label).await.into_iter().flatten());
    let problems = problem::sorted(problems.into_iter().filter_map(|problem| after_flags(problem, options)));

    let mut report = Report::new(&options.targets);
    report.problems(&problems);
    let blockers: Vec<&Problem> = problems.iter().filter(|problem| problem.blocks()).collect();
    if !blockers.is_empty() {
        return Ok(finish(report, false, &refusal(&blockers)));
    }
    if plan.is_empty() {
        return Ok(finish(report, true, "Nothing to release."));
    }
    let run = Run { management: &management, options, targets: &selection.clusters, report };
    run.carry_out(&plan).await.context("stopped halfway; run it again to finish")
}

fn after_flags(problem: Problem, options: &Resume) -> Option<Problem> {
    match problem.level {
        Level::NewCluster if options.new_cluster => {
            Some(Level::Warning.problem(problem.check, &problem.subject, "a new cluster will be built"))
        }
        Level::Blocker if options.force => Some(Problem { level: Level::Warning, ..problem }),
        _ if options.unpause && problem.check == foreign_pause::ID => None,
        _ => Some(problem),
    }
}

fn refusal(blockers: &[&Problem]) -> String {
    let advice = match blockers.iter().map(|blocker| blocker.level).min() {
        Some(Level::Blocker) => " Mend them, or pass --force to accept what they describe.",
        Some(Level::Fatal) => " --force does not override what always ends in damage.",
        _ => "",
    };
    format!("Nothing was changed: {}.{advice}", counted(blockers.len(), "blocker"))
}
