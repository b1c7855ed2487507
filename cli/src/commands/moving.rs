//! `move`: hold, export, import, check, discard and resume.
//!
//! The copy is held from its creation until the source has no record of the cluster, so the two
//! sides never both run it. Each run first finds out how far an earlier one got.

mod copy;

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use capi_guard::internal::contract::kinds::CLUSTER;
use capi_guard::internal::kubernetes::NAMESPACE;

use super::outcome::Outcome;
use super::resume;
use super::writing::{Ending, Session};
use crate::arguments::{self, Connection};
use crate::checks::moving::{self as checks, Phase, Sides};
use crate::graph::selection::Wanted;
use crate::graph::{Graph, Key};
use crate::render::report::Side;
use crate::words::counted;

pub async fn run(connection: &Connection, options: &arguments::Move) -> Result<Outcome> {
    Session::run(connection, &options.writing, async |source| {
        let to_target = Connection {
            kubeconfig: Some(options.to_kubeconfig.clone()),
            context: options.to_context.clone(),
            namespace: source.management.scope.clone(),
            impersonate: None,
            impersonate_groups: Vec::new(),
            ..connection.clone()
        };
        let target = source.beside(&to_target).await;
        let run = Move {
            source,
            target: &target.context("cannot reach the target")?,
            options,
            restore_label: &connection.restore_label,
        };
        run.carry_out().await
    })
    .await
}

/// One run of `move`.
struct Move<'a> {
    source: &'a Session,
    target: &'a Session,
    options: &'a arguments::Move,
    restore_label: &'a str,
}

impl Move<'_> {
    async fn carry_out(&self) -> Result<Ending> {
        let in_source = clusters_and_namespaces(self.source).await?;
        let in_target = clusters_and_namespaces(self.target).await?;
        let mut uncopied = BTreeSet::new();
        let mut copied = BTreeSet::new();
        let mut problems = Vec::new();
        for name in &self.options.clusters {
            let key = find(name, &in_source, &in_target)?;
            let sides = Sides {
                key,
                source: in_source.first_with_key(key),
                target: in_target.first_with_key(key),
                origin: origin(key, &in_source).unwrap_or_default(),
            };
            match checks::phase(&sides) {
                Ok(Phase::Copy) => {
                    uncopied.insert(key.clone());
                }
                Ok(Phase::Finish) => {
                    copied.insert(key.clone());
                }
                Err(problem) => problems.push(*problem),
            }
        }
        self.source.report.problems(&problems);
        if let Some(refusal) = Ending::if_blocked_without_force(&problems) {
            return Ok(refusal);
        }

        let mut refusal = None;
        if !uncopied.is_empty() {
            refusal = self.copy(&uncopied, &in_source).await?;
            if refusal.is_none() {
                copied.append(&mut uncopied);
            }
        }
        if self.source.is_dry_run {
            return Ok(refusal.unwrap_or(Ending::fine("")));
        }
        // What an earlier run has copied is finished in any case, since the source cannot run it.
        match refusal {
            Some(refusal) if copied.is_empty() => Ok(refusal),
            Some(refusal) => {
                let finished = self.finish(&copied).await?;
                let summary = format!("{} {}", refusal.summary, finished.summary);
                Ok(Ending::refused(summary))
            }
            None => self.finish(&copied).await,
        }
    }

    async fn finish(&self, clusters: &BTreeSet<Key>) -> Result<Ending> {
        self.source
            .report
            .clusters(clusters.iter().cloned().collect());
        self.source.report.turn_to(Side::Source);
        self.source
            .discard_held(clusters)
            .await
            .context("stopped halfway, held on both sides; run it again to finish")?;

        self.target.report.turn_to(Side::Target);
        let released = self.resume(self.target, clusters, false).await?;
        let moved = format!("Moved {}.", counted(clusters.len(), "cluster"));
        Ok(if released.is_fine {
            Ending::fine(format!("{moved} {}", released.summary))
        } else {
            Ending::refused(format!(
                "{moved} Only the target has the records now; go on there with resume. {}",
                released.summary
            ))
        })
    }

    async fn resume(
        &self,
        side: &Session,
        clusters: &BTreeSet<Key>,
        undoes_a_hold: bool,
    ) -> Result<Ending> {
        let options = self.options.for_resume(undoes_a_hold);
        resume::resume_these(side, &options, &exactly(clusters), self.restore_label).await
    }
}

fn exactly(clusters: &BTreeSet<Key>) -> Wanted {
    Wanted::Exactly(clusters.iter().cloned().collect())
}

async fn clusters_and_namespaces(side: &Session) -> Result<Graph> {
    let scope = side.management.scope.as_deref().unwrap_or_default();
    let kinds = [Key::new(CLUSTER, scope, ""), Key::new(NAMESPACE, "", "")];
    side.management.load_like(kinds.iter()).await
}

/// The target counts only once the source has no Cluster of this name.
fn find<'a>(name: &str, source: &'a Graph, target: &'a Graph) -> Result<&'a Key> {
    for side in [source, target] {
        let keys = side.in_scope().map(|found| &found.key);
        let mut namesakes = keys.filter(|key| key.kind() == CLUSTER && key.name == name);
        if let Some(key) = namesakes.next() {
            ensure!(
                namesakes.next().is_none(),
                "there is a Cluster {name} in several namespaces; choose one with -n"
            );
            return Ok(key);
        }
    }
    match &source.coverage.scope {
        Some(namespace) => bail!("there is no Cluster {name} in namespace {namespace}"),
        None => bail!("there is no Cluster {name} in any namespace"),
    }
}

fn origin<'a>(cluster: &Key, source: &'a Graph) -> Option<&'a str> {
    Some(source.namespace(&cluster.namespace)?.uid())
}
