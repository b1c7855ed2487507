//! What `status` shows: each cluster as a tree, and whether it is ready to resume.

use serde_json::{Value, json};

use super::plan::UNPLACED;
use super::{problems, terminal, tree};
use crate::arguments::Format;
use crate::checks::problem::Problem;
use crate::forecast::effect::Forecast;
use crate::graph::Resource;
use crate::graph::cluster::Cluster;
use crate::graph::protection::Protection;

pub struct Status<'a> {
    pub protection: Protection<'a>,
    pub clusters: Vec<Examined<'a>>,
    pub unattached: &'a [&'a Resource],
    pub problems: &'a [Problem],
}

pub struct Examined<'a> {
    pub cluster: &'a Cluster<'a>,
    pub problems: Vec<Problem>,
    pub forecast: Forecast,
    pub is_ready: bool,
}

impl Status<'_> {
    pub fn print(&self, format: Format) {
        match format {
            Format::Json => terminal::print_json(&self.to_json()),
            Format::Text => match self.to_text().trim_end() {
                "" => terminal::note("No Cluster, and nothing held, here. Another namespace may have some: try -A."),
                text => terminal::print(text),
            },
        }
    }

    fn to_text(&self) -> String {
        let section = |tree: String, found| problems::lines(found).iter().fold(tree, |text, line| text + line + "\n");
        let clusters = self.clusters.iter().map(|of| {
            let mut text = tree::of_cluster(self.protection, of.cluster, of.is_ready);
            if !of.cluster.is_running() || !of.forecast.effects.is_empty() {
                text += &(UNPLACED.release_text(&of.forecast) + "\n");
            }
            section(text, &of.problems)
        });
        clusters.chain([section(tree::of_unattached(self.unattached), self.problems)]).collect::<Vec<_>>().join("\n")
    }

    fn to_json(&self) -> Value {
        json!({
            "clusters": self.clusters.iter().map(|cluster| self.cluster_json(cluster)).collect::<Vec<_>>(),
            "unattached": self.unattached.iter().map(|held| self.object_json(held)).collect::<Vec<_>>(),
            "problems": self.problems.iter().map(problems::to_json).collect::<Vec<_>>(),
        })
    }

    fn cluster_json(&self, Examined { cluster, problems, forecast, is_ready }: &Examined<'_>) -> Value {
        json!({
            "namespace": cluster.key().namespace,
            "name": cluster.key().name,
            "held": cluster.root.is_held(),
            "protected": self.protection.covers(cluster.root),
            "ready": is_ready,
            "forecast": UNPLACED.cluster_json(forecast),
            "objects": cluster.all().map(|resource| self.object_json(resource)).collect::<Vec<_>>(),
            "problems": problems.iter().map(problems::to_json).collect::<Vec<_>>(),
        })
    }

    fn object_json(&self, resource: &Resource) -> Value {
        let mut object = json!(resource.key);
        object["held"] = json!(resource.is_held());
        object["protected"] = json!(self.protection.covers(resource));
        object["pausedByOthers"] = json!(resource.markers.has_foreign_pause());
        object
    }
}

pub fn print_failure(format: Format, error: &anyhow::Error) {
    if format == Format::Json {
        terminal::print_json(&json!({"error": terminal::describe(error)}));
    }
}
