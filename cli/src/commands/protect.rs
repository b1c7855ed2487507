//! `protect` and `unprotect`: put the label on a cluster's parts, its class and its Namespace, or
//! take it off.

use anyhow::{Context, Result};
use capi_guard::internal::kubernetes::NAMESPACE;

use super::outcome::Outcome;
use super::writing::{Ending, Session};
use crate::arguments::{Connection, Protect};
use crate::checks::coverage;
use crate::checks::problem::{self, Problem};
use crate::graph::cluster::Clusters;
use crate::graph::protection::Protection;
use crate::graph::selection::Selection;
use crate::steps::protect::{self, Goal};
use crate::words::counted;

pub async fn run(connection: &Connection, options: &Protect, goal: Goal) -> Result<Outcome> {
    Session::run(connection, &options.targets.writing, async |session| {
        label(session, options, goal).await
    })
    .await
}

async fn label(
    session: &Session,
    Protect { targets, crds }: &Protect,
    goal: Goal,
) -> Result<Ending> {
    let management = &session.management;
    let wanted = management
        .wanted(&targets.clusters, targets.selector.as_deref())
        .await?;
    let graph = management.load().await?;
    let all = Clusters::find(&graph);
    let clusters = Selection::select_existing(&graph, &all, &wanted)?;
    let definitions = if *crds {
        management.definitions().await.context("cannot list CRDs")?
    } else {
        Vec::new()
    };
    let protection = Protection::under(&management.installed_policy().await, &graph);
    let plan = protect::plan(goal, protection, &all, &clusters, &definitions);
    session
        .follow(&plan)
        .await
        .context("stopped halfway; run it again to finish")?;

    let unseen = clusters
        .iter()
        .flat_map(|cluster| coverage::check_cluster(&graph, cluster));
    let problems = problem::sorted(coverage::general(&graph).into_iter().chain(unseen));
    session.report.problems(&problems);
    if problems
        .iter()
        .any(|problem: &Problem| problem.blocks() || problem.subject.kind() == NAMESPACE)
    {
        return Ok(Ending::refused("What could not be listed was not changed."));
    }
    let verb = if goal == Goal::Protected {
        "Protected"
    } else {
        "Unprotected"
    };
    let and_definitions = if *crds {
        format!(" and {}", counted(definitions.len(), "CRD"))
    } else {
        String::new()
    };
    Ok(Ending::fine(format!(
        "{verb} {}{and_definitions}.",
        counted(clusters.len(), "cluster")
    )))
}
