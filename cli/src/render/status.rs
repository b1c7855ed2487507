//! What `status` shows: each cluster as a tree, and whether it is ready to resume.

mod json;

use super::plan::{self, ClusterPlan, in_no_file};
use super::{problems, terminal, tree};
use crate::arguments::Format;
use crate::checks::problem::Problem;
use crate::forecast::effect::Forecast;
use crate::graph::Resource;
use crate::graph::cluster::Cluster;
use crate::graph::protection::Protection;

/// All that `status` has found.
pub struct Status<'a> {
    pub protection: Protection<'a>,
    pub clusters: Vec<Examined<'a>>,
    /// Held objects that belong to no cluster.
    pub unattached: &'a [&'a Resource],
    /// The problems that are not one cluster's.
    pub problems: &'a [Problem],
}

/// One cluster, with the results of its checks.
pub struct Examined<'a> {
    pub cluster: &'a Cluster<'a>,
    pub problems: Vec<Problem>,
    pub forecast: Forecast,
    pub is_ready: bool,
}

impl Status<'_> {
    pub fn print(&self, format: Format) {
        match format {
            Format::Json => terminal::print_json(&json::StatusReport::new(self)),
            Format::Text => match self.to_text().trim_end() {
                "" => terminal::note(
                    "No Cluster, and nothing held, here. Another namespace may have some: try -A.",
                ),
                text => terminal::print(text),
            },
        }
    }

    fn to_text(&self) -> String {
        let mut sections = Vec::new();
        for Examined {
            cluster,
            problems,
            forecast,
            is_ready,
        } in &self.clusters
        {
            let mut text = tree::draw_cluster(self.protection, cluster, *is_ready);
            if !cluster.is_running() || !forecast.effects.is_empty() {
                text += &plan::text::forecast(&ClusterPlan::new(forecast, &in_no_file));
                text += "\n";
            }
            sections.push(text + &problem_lines(problems));
        }
        sections.push(tree::draw_unattached(self.unattached) + &problem_lines(self.problems));
        sections.join("\n")
    }
}

fn problem_lines(found: &[Problem]) -> String {
    problems::lines(found)
        .into_iter()
        .map(|line| line + "\n")
        .collect()
}

pub fn print_failure(format: Format, error: &anyhow::Error) {
    if format == Format::Json {
        terminal::print_json(&json::Failure {
            error: terminal::describe(error),
        });
    }
}
