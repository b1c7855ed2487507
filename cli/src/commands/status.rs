//! `status`: what is held, what is missing, and whether Machines and Nodes pair.

use anyhow::Result;

use super::Outcome;
use super::examine::examine;
use crate::api::management::Management;
use crate::arguments::{self, Connection};
use crate::checks::clusters::{self as checks, FORBIDDEN};
use crate::checks::problem::Problem;
use crate::graph::cluster::Clusters;
use crate::graph::selection::Selection;
use crate::render::status::{Examined, Status};

pub async fn run(connection: &Connection, options: &arguments::Status) -> Result<Outcome> {
    let management = Management::connect(connection).await?;
    let graph = management.load().await?;
    let all = Clusters::of(&graph);
    let Selection { clusters, unattached } = Selection::of(&graph, &all, &options.clusters)?;
    let general = checks::general(&graph, &unattached);
    let problems = examine(&management, &graph, &clusters, &connection.restore_label).await;

    let is_fine = !problems.iter().flatten().chain(&general).any(Problem::blocks);
    let sees_everything = !general.iter().any(|problem| problem.blocks() && problem.check == FORBIDDEN);
    let examined = clusters.into_iter().zip(problems).map(|(cluster, problems)| Examined {
        cluster,
        is_ready: sees_everything && !problems.iter().any(Problem::blocks),
        problems,
    });
    Status { graph: &graph, clusters: examined.collect(), unattached: &unattached, problems: &general }
        .print(options.output);
    Ok(Outcome::fine_if(is_fine))
}
