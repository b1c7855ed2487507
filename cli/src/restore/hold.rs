//! `hold`: puts the policy's markers on live clusters, the Cluster first.

use anyhow::{Result, bail};

use super::api::Management;
use super::family::Families;
use super::plan::Plan;
use super::problem::Problem;
use super::report::Report;
use super::{checks, execute, survey};
use crate::Outcome;
use crate::arguments::{Connection, Targets};
use crate::terminal::counted;

/// A controller that was at work as the Cluster paused may still create an object or two.
const MAX_ROUNDS: usize = 5;

pub async fn run(connection: &Connection, targets: &Targets) -> Result<Outcome> {
    let mut management = Management::connect(connection).await?;
    let mut report = Report::new(targets);
    for _ in 0..MAX_ROUNDS {
        let inventory = management.load().await?;
        let families = Families::of(&inventory);
        let selection = survey::select(&inventory, &families, &targets.clusters)?;
        selection.ensure_unambiguous(&targets.clusters)?;
        if let (Some(stray), false) = (selection.strays.first(), targets.all) {
            bail!("{} names a Cluster that is not there", stray.key);
        }
        let plan = Plan::hold(&inventory, &families, &selection.families);
        for (stage, steps) in &plan.stages {
            let steps: Vec<_> = steps.values().collect();
            report.stage(*stage, &steps);
            if !targets.dry_run {
                execute::apply(&management, &steps).await?;
            }
        }
        if plan.stages.is_empty() || targets.dry_run {
            let problems = checks::of_listings(&inventory);
            report.problems(&problems);
            if problems.iter().any(Problem::blocks) {
                return Ok(report.finish(Outcome::Refused, "Some objects may not be held."));
            }
            return Ok(report.finish(Outcome::Fine, &format!("Held {}.", counted(selection.families.len(), "cluster"))));
        }
    }
    Ok(report.finish(Outcome::Refused, "New objects keep appearing: some controller ignores the pause."))
}
