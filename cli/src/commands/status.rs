//! `status`: what is held, what is missing, and whether Machines and Nodes pair.

mod backup;

use anyhow::Result;

use super::examine::Examination;
use super::outcome::Outcome;
use crate::api::management::Management;
use crate::arguments::{self, Connection};
use crate::checks::problem::Problem;
use crate::checks::{clusters as checks, coverage, protection};
use crate::graph::cluster::Clusters;
use crate::graph::protection::Protection;
use crate::graph::selection::Selection;
use crate::render::status::{self, Examined, Status};

pub async fn run(connection: &Connection, options: &arguments::Status) -> Result<Outcome> {
    show(connection, options)
        .await
        .inspect_err(|error| status::print_failure(options.output, error))
}

pub fn run_on_backup(connection: &Connection, options: &arguments::Status) -> Result<Outcome> {
    backup::show(connection, options)
        .inspect_err(|error| status::print_failure(options.output, error))
}

async fn show(connection: &Connection, options: &arguments::Status) -> Result<Outcome> {
    let management = Management::connect(connection).await?;
    let wanted = management
        .wanted(&options.clusters, options.selector.as_deref())
        .await?;
    let graph = management.load_for_checks().await?;
    let all = Clusters::find(&graph);
    let Selection {
        clusters,
        unattached,
    } = Selection::select(&graph, &all, &wanted)?;
    let waivers = options.checking.waivers();
    let restore_label = &connection.restore_label;
    let examination = Examination {
        management: &management,
        graph: &graph,
        options: &options.checking,
        restore_label,
        builds_new_clusters: false,
    };
    let (findings, forecasts) = examination.examine(&clusters).await?;

    let protection = Protection::under(&management.installed_policy().await, &graph);
    let of_lists = waivers.apply(coverage::general(&graph));
    let sees_enough = !of_lists.iter().any(Problem::blocks);
    let general = waivers.apply(
        checks::check_unattached(&graph, &unattached)
            .into_iter()
            .chain(of_lists),
    );
    let examined =
        clusters
            .into_iter()
            .zip(findings)
            .zip(forecasts)
            .map(|((cluster, findings), forecast)| {
                let problems = [
                    waivers.apply(findings.problems),
                    protection::check_cluster(protection, cluster),
                ]
                .concat();
                Examined {
                    cluster,
                    is_ready: sees_enough && !problems.iter().any(Problem::blocks),
                    problems,
                    forecast,
                }
            });
    let status = Status {
        protection,
        clusters: examined.collect(),
        unattached: &unattached,
        problems: &general,
    };
    status.print(options.output);
    Ok(Outcome::fine_if(
        status.clusters.iter().all(|cluster| cluster.is_ready)
            && !general.iter().any(Problem::blocks),
    ))
}
