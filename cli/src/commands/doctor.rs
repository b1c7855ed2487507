//! `doctor`: whether this management cluster is really guarded.

use anyhow::{Context, Result};
use k8s_openapi::jiff::Timestamp;
use serde_json::json;

use super::outcome::Outcome;
use crate::api::management::Management;
use crate::arguments::{Connection, Doctor};
use crate::checks::doctor::{self, Subject, long_hold, probes};
use crate::checks::problem::Problem;
use crate::checks::waivers::Waivers;
use crate::files::settings;
use crate::graph::cluster::Clusters;
use crate::graph::installation::Installation;
use crate::graph::selection::{Selection, Wanted};
use crate::render::report::Report;
use crate::words::counted;

pub async fn run(connection: &Connection, options: &Doctor) -> Result<Outcome> {
    let report = Report::new(options.output, false);
    let problems = match examine(connection, options).await {
        Ok(problems) => Waivers {
            accepted: &options.accept,
            strict: options.strict,
            ..Waivers::default()
        }
        .apply(problems),
        Err(error) => return Err(report.fail(error)),
    };
    report.problems(&problems);
    let blockers = problems.iter().filter(|problem| problem.blocks()).count();
    let warnings = counted(problems.len() - blockers, "warning");
    let summary = match blockers {
        0 if problems.is_empty() => {
            "Guarded: the policy answers, holds and denies, and every cluster is protected."
                .to_owned()
        }
        0 => format!("No blocker, and {warnings}."),
        _ => format!(
            "Not fully guarded: {}, {warnings}.",
            counted(blockers, "blocker")
        ),
    };
    report.finish(blockers == 0, &summary);
    Ok(Outcome::fine_if(blockers == 0))
}

async fn examine(connection: &Connection, options: &Doctor) -> Result<Vec<Problem>> {
    let given = options
        .settings
        .as_deref()
        .map(settings::read)
        .transpose()?;
    // The question is about the whole management cluster, unless a namespace is named.
    let all_namespaces = connection.all_namespaces || connection.namespace.is_none();
    let management = Management::connect(&Connection {
        all_namespaces,
        ..connection.clone()
    })
    .await?;
    let graph = management.load().await?;
    let clusters = Clusters::find(&graph);
    let selection = Selection::select(&graph, &clusters, &Wanted::Everything)?;

    let mut policy = management.installed_policy().await;
    policy.settings = given.map_or(policy.settings, |given| Ok(given.settings));
    let settings = match &policy.settings {
        Ok(settings) => settings.clone(),
        Err(_) => {
            let mut assumed = settings::shipped()?.settings;
            assumed.restore.label.clone_from(&connection.restore_label);
            assumed.protect.all = policy.protects_all();
            assumed
        }
    };
    let installation = Installation {
        policy,
        deployments: management.deployments().await,
        definitions: management
            .definitions()
            .await
            .map_err(|error| error.to_string()),
        mistake: management
            .probe(json!({}), Some(probes::BAD_ID))
            .await
            .context("cannot ask the policy")?,
        restore: management
            .probe(json!({&settings.restore.label: "true"}), None)
            .await
            .context("cannot ask the policy")?,
        held_since: management
            .held_since(&long_hold::witnesses(&selection))
            .await,
    };
    let now = Timestamp::now();
    let max_hold = options.max_hold;
    Ok(doctor::problems(&Subject {
        graph: &graph,
        selection: &selection,
        installation: &installation,
        settings: &settings,
        now,
        max_hold,
    }))
}
