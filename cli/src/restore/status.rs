//! `status`: each cluster as a tree, and whether it is ready to resume.

use anyhow::Result;
use serde_json::{Value, json};

use super::api::Management;
use super::family::{Families, Family};
use super::problem::Problem;
use super::record::Record;
use super::report::{problem_json, problem_lines};
use super::{checks, survey, tree};
use crate::Outcome;
use crate::arguments::{Connection, Format, Status};
use crate::terminal;

pub async fn run(connection: &Connection, options: &Status) -> Result<Outcome> {
    let mut management = Management::connect(connection).await?;
    let inventory = management.load().await?;
    let families = Families::of(&inventory);
    let selection = survey::select(&inventory, &families, &options.clusters)?;
    let general = selection.general_problems(&inventory);
    let problems = survey::examine(&management, &inventory, &selection.families, &connection.restore_label).await;

    let is_blind = general.iter().any(|problem| problem.blocks() && problem.check == checks::FORBIDDEN);
    let is_ready = |problems: &[Problem]| !is_blind && !problems.iter().any(Problem::blocks);
    let clusters = selection.families.iter().zip(&problems);
    if options.output == Format::Json {
        terminal::print_json(&json!({
            "clusters": clusters.map(|(family, problems)| cluster_json(family, problems, is_ready(problems))).collect::<Vec<_>>(),
            "unattached": selection.strays.iter().copied().map(object_json).collect::<Vec<_>>(),
            "problems": general.iter().map(problem_json).collect::<Vec<_>>(),
        }));
    } else {
        let section = |tree: String, problems| {
            tree + &problem_lines(problems).iter().flat_map(|line| [line, "\n"]).collect::<String>()
        };
        let mut sections: Vec<String> = clusters
            .map(|(family, problems)| section(tree::of_cluster(&inventory, family, is_ready(problems)), problems))
            .collect();
        sections.push(section(tree::of_strays(&selection.strays), &general));
        match sections.join("\n").trim_end() {
            "" => terminal::note("No Cluster, and nothing held, here. Another namespace may have some: try -A."),
            text => terminal::print(text),
        }
    }
    let is_blocked = problems.iter().flatten().chain(&general).any(Problem::blocks);
    Ok(if is_blocked { Outcome::Refused } else { Outcome::Fine })
}

fn cluster_json(family: &Family<'_>, problems: &[Problem], is_ready: bool) -> Value {
    json!({
        "namespace": family.cluster.key.namespace,
        "name": family.cluster.key.name,
        "held": family.cluster.is_held(),
        "ready": is_ready,
        "objects": family.all().map(object_json).collect::<Vec<_>>(),
        "problems": problems.iter().map(problem_json).collect::<Vec<_>>(),
    })
}

fn object_json(record: &Record) -> Value {
    let mut object = json!(record.key);
    object["held"] = json!(record.is_held());
    object["pausedByOthers"] = json!(record.markers.has_foreign_pause());
    object
}
