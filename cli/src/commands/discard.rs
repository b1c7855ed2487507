//! `discard`: drops the records of held clusters, touching no server and keeping their Secrets.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::outcome::Outcome;
use super::writing::{Ending, Session};
use crate::arguments::{Connection, Discard};
use crate::checks::waivers::Waivers;
use crate::checks::{self, coverage};
use crate::graph::cluster::Clusters;
use crate::graph::selection::{Selection, Wanted};
use crate::graph::{Graph, Key, Resource};
use crate::render::terminal;
use crate::steps;
use crate::words::{counted, listed};

pub async fn run(connection: &Connection, options: &Discard) -> Result<Outcome> {
    Session::run(connection, &options.writing, async |session| {
        discard(session, options).await
    })
    .await
}

async fn discard(session: &Session, options: &Discard) -> Result<Ending> {
    let graph = session.management.load().await?;
    let all = Clusters::find(&graph);
    let selection = Selection::to_change(&graph, &all, &Wanted::Named(options.clusters.clone()))?;
    let records = steps::discard::records(&all, &selection);
    let unseen = coverage::general(&graph).into_iter().chain(
        selection
            .clusters
            .iter()
            .flat_map(|cluster| coverage::check_cluster(&graph, cluster)),
    );
    let waivers = Waivers {
        accepted: &options.accept,
        force: options.force,
        ..Waivers::default()
    };
    let problems = waivers.apply(
        checks::discard::problems(records.iter().copied())
            .into_iter()
            .chain(unseen),
    );
    session.report.problems(&problems);
    if let Some(refusal) = Ending::if_blocked(&problems) {
        return Ok(refusal);
    }

    let what = format!(
        "{} of {}",
        counted(records.len(), "record"),
        listed(&options.clusters)
    );
    if !options.yes && !session.is_dry_run {
        match terminal::ask(&format!(
            "Drop {what}? The servers keep running, and nothing here will manage them."
        )) {
            Some(true) => {}
            Some(false) => return Ok(Ending::refused("Nothing was changed.")),
            None => {
                return Ok(Ending::refused(format!(
                    "Nothing was changed. To drop {what} with no terminal to ask on, pass --yes."
                )));
            }
        }
    }
    let left = session
        .drop_records(&graph, &records)
        .await
        .context("stopped halfway; run it again to finish")?;
    Ok(if left.is_empty() {
        Ending::fine(format!(
            "Discarded {what}. No server was touched; Secrets, templates and classes are kept."
        ))
    } else {
        Ending::refused(format!(
            "{} is still there; hold the cluster and discard it again.",
            listed(&left)
        ))
    })
}

impl Session {
    /// For a command that has made its own checks. A cluster that is not there is passed over.
    pub(super) async fn discard_held(&self, clusters: &BTreeSet<Key>) -> Result<()> {
        let graph = self.management.load().await?;
        if !graph.in_scope().any(|found| clusters.contains(&found.key)) {
            return Ok(());
        }
        let all = Clusters::find(&graph);
        let wanted = Wanted::Exactly(clusters.iter().cloned().collect());
        let selection = Selection::select(&graph, &all, &wanted)?;
        let records = steps::discard::records(&all, &selection);
        if let Some(running) = records.iter().find(|record| !record.is_held()) {
            bail!("{} is not held; hold the cluster there", running.key);
        }
        let left = self.drop_records(&graph, &records).await?;
        ensure!(left.is_empty(), "{} is still there", listed(&left));
        Ok(())
    }

    /// Returns the names of those that are still there afterwards.
    async fn drop_records(&self, graph: &Graph, records: &[&Resource]) -> Result<Vec<String>> {
        self.follow(&steps::discard::plan(graph, records)).await?;
        let keys = || records.iter().map(|record| &record.key);
        let after = self.management.load_like(keys()).await?;
        Ok(keys()
            .filter(|key| !self.is_dry_run && after.get(key).is_some())
            .map(Key::short)
            .collect())
    }
}
