//! `hold`: puts the policy's markers on live clusters, the Cluster first.

use anyhow::{Result, bail};

use super::{Outcome, finish};
use crate::api::management::Management;
use crate::arguments::{Connection, Targets};
use crate::checks::clusters as checks;
use crate::checks::problem::Problem;
use crate::graph::cluster::Clusters;
use crate::graph::selection::Selection;
use crate::render::report::Report;
use crate::steps;
use crate::words::counted;

/// A controller that was at work as the Cluster paused may still create an object or two.
const MAX_ROUNDS: usize = 5;

pub async fn run(connection: &Connection, targets: &Targets) -> Result<Outcome> {
    let management = Management::connect(connection).await?;
    let mut report = Report::new(targets);
    for _ in 0..MAX_ROUNDS {
        let graph = management.load().await?;
        let all = Clusters::of(&graph);
        let selection = Selection::of(&graph, &all, &targets.clusters)?.unambiguous(&targets.clusters)?;
        if let (Some(held), false) = (selection.unattached.first(), targets.all) {
            bail!("{} names a Cluster that is not there", held.key);
        }
        let plan = steps::hold::plan(&graph, &all, &selection.clusters);
        for (stage, steps) in plan.stages() {
            report.stage(stage, &steps);
            if !targets.dry_run {
                management.apply(&steps).await?;
            }
        }
        if plan.is_empty() || targets.dry_run {
            let problems = checks::general(&graph, &[]);
            report.problems(&problems);
            if problems.iter().any(Problem::blocks) {
                return Ok(finish(report, false, "Some objects may not be held."));
            }
            return Ok(finish(report, true, &format!("Held {}.", counted(selection.clusters.len(), "cluster"))));
        }
    }
    Ok(finish(report, false, "New objects keep appearing: some controller ignores the pause."))
}
