//! The part of a move that can be undone: all that comes before the source loses a record.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use capi_guard::internal::names::DELETE_FOR_MOVE_ANNOTATION;
use serde_json::json;

use super::{Move, clusters_and_namespaces, exactly, origin};
use crate::checks::coverage;
use crate::checks::export::MID_ROLLOUT;
use crate::checks::moving as checks;
use crate::checks::problem::{self, Level, Problem};
use crate::commands::examine::Examination;
use crate::commands::hold::Extent;
use crate::commands::import::Preparation;
use crate::commands::writing::{Ending, Session};
use crate::commands::{resume, snapshot};
use crate::graph::cluster::Clusters;
use crate::graph::export::Export;
use crate::graph::moving::{ARRIVING, is_leaving};
use crate::graph::selection::Selection;
use crate::graph::{Graph, Key};
use crate::render::report::Side;
use crate::render::terminal;
use crate::steps::change::Change;
use crate::steps::release::STILL_HELD;
use crate::steps::{Plan, Stage};
use crate::words::counted;

/// How far a copy got.
enum Attempt {
    Ready,
    /// The target was not written to.
    NotImported(Stop),
    Imported(Stop),
}

/// Why a copy went no further.
enum Stop {
    /// The reason has been reported, and this sums it up.
    Refused(String),
    Failed(anyhow::Error),
}

impl Move<'_> {
    /// `None` once the clusters are held on both sides, and are the target's. `before` has the
    /// source's Clusters and Namespaces.
    pub(super) async fn copy(
        &self,
        clusters: &BTreeSet<Key>,
        before: &Graph,
    ) -> Result<Option<Ending>> {
        let has_begun = clusters
            .iter()
            .any(|key| before.first_with_key(key).is_some_and(is_leaving));
        if self.source.is_dry_run {
            return self.announce(clusters).await;
        }
        // Most of what can go wrong shows while the clusters still run.
        if !has_begun {
            let (_, Preparation { problems, .. }) = self.read(clusters).await?;
            if let Some(refusal) = Ending::if_blocked_without_force(&problems) {
                self.source.report.problems(&problems);
                return Ok(Some(refusal));
            }
        }

        let stop = match self.attempt(clusters).await {
            Attempt::Ready => return self.commit(clusters, before).await.map(|()| None),
            Attempt::NotImported(stop) => stop,
            Attempt::Imported(stop) => {
                self.drop_copy(clusters).await;
                stop
            }
        };
        let state = self.release_source(clusters).await?;
        match stop {
            Stop::Refused(why) => Ok(Some(Ending::refused(format!("Not moved: {why}. {state}")))),
            Stop::Failed(error) => {
                self.source.report.say(&state);
                Err(error.context("not moved"))
            }
        }
    }

    /// For a dry run, whose sessions only name their steps.
    async fn announce(&self, clusters: &BTreeSet<Key>) -> Result<Option<Ending>> {
        let (export, Preparation { missing, problems }) = self.read(clusters).await?;
        self.source.report.problems(&problems);
        if let Some(refusal) = Ending::if_blocked_without_force(&problems) {
            return Ok(Some(refusal));
        }
        self.hold(clusters).await?;
        self.target.report.turn_to(Side::Target);
        self.target.import(&export, &missing).await?;
        let rest = "   would then check the copy, discard the original, and resume the copy";
        self.source.report.say(rest);
        Ok(None)
    }

    /// The clusters as they are now, and what an import of them would do.
    async fn read(&self, clusters: &BTreeSet<Key>) -> Result<(Export, Preparation)> {
        let management = &self.source.management;
        let wanted = exactly(clusters);
        let snapshot = snapshot::take(management, &wanted, self.options.timeout).await?;
        let mut export = snapshot.export;
        let mut problems = [snapshot.general, snapshot.problems].concat();
        // The target's checks report a rollout, in words that suit a move.
        problems.retain(|problem| problem.check != MID_ROLLOUT);

        let graph = management.load().await?;
        let all = Clusters::find(&graph);
        for cluster in Selection::select(&graph, &all, &wanted)?.clusters {
            problems.extend(checks::in_the_source(cluster));
            for shared in &cluster.shared {
                if checks::stays_behind(shared) {
                    export.objects.remove(&shared.key);
                }
            }
        }
        export.tidy();
        let target = self.target;
        let mut preparation = target.prepare_import(&export, self.restore_label).await?;
        problems.append(&mut preparation.problems);
        preparation.problems = self.options.waivers().apply(problems);
        Ok((export, preparation))
    }

    async fn attempt(&self, clusters: &BTreeSet<Key>) -> Attempt {
        let (export, preparation) = match self.hold_and_read(clusters).await {
            Ok(read) => read,
            Err(stop) => return Attempt::NotImported(stop),
        };
        match self.import_and_check(clusters, &export, preparation).await {
            Ok(()) => Attempt::Ready,
            Err(stop) => Attempt::Imported(stop),
        }
    }

    async fn hold(&self, clusters: &BTreeSet<Key>) -> Result<Ending> {
        self.source.report.turn_to(Side::Source);
        let timeout = self.options.timeout;
        let wanted = exactly(clusters);
        self.source.hold(&wanted, Extent::ForAMove, timeout).await
    }

    async fn hold_and_read(&self, clusters: &BTreeSet<Key>) -> Result<(Export, Preparation), Stop> {
        if !self.hold(clusters).await?.is_fine {
            return Err(Stop::Refused("not all of it could be held".to_owned()));
        }
        let (export, preparation) = self.read(clusters).await?;
        self.source.report.problems(&preparation.problems);
        stop_on_blockers(&preparation.problems)?;
        Ok((export, preparation))
    }

    async fn import_and_check(
        &self,
        clusters: &BTreeSet<Key>,
        export: &Export,
        preparation: Preparation,
    ) -> Result<(), Stop> {
        let target = self.target;
        target.report.turn_to(Side::Target);
        target.import(export, &preparation.missing).await?;

        let graph = target.management.load_for_checks().await?;
        let all = Clusters::find(&graph);
        let copies = Selection::select_existing(&graph, &all, &exactly(clusters))?;
        let checking = self.options.for_resume(false).checking;
        let examination = Examination {
            management: &target.management,
            graph: &graph,
            options: &checking,
            restore_label: self.restore_label,
            builds_new_clusters: false,
        };
        let (findings, _) = examination.examine(&copies).await?;
        let found = findings.into_iter().flat_map(|findings| findings.problems);
        let waivers = self.options.waivers();
        let problems = waivers.apply(found.chain(coverage::general(&graph)));
        // If there is no blocker, the release reports the rest.
        if problems.iter().any(Problem::blocks) {
            target.report.problems(&problems);
        }
        stop_on_blockers(&problems)?;

        let mut risks = problem::sorted(problems.into_iter().chain(preparation.problems));
        risks.retain(|problem| problem.level == Level::Risk);
        if !self.options.yes && !resume::are_accepted(target, "Move", &risks) {
            return Err(Stop::Refused("you declined".to_owned()));
        }
        Ok(())
    }

    /// After the second of these writes, the source refuses to resume and a second run goes on.
    async fn commit(&self, clusters: &BTreeSet<Key>, source: &Graph) -> Result<()> {
        let commit = async {
            let arriving = |cluster: &Key| {
                let origin = origin(cluster, source).context("cannot read the Namespace")?;
                Ok(json!({ARRIVING: origin}))
            };
            annotate(self.target, clusters, Stage::MarkArrival, arriving).await?;
            self.source.report.turn_to(Side::Source);
            let leaving = |_: &Key| Ok(json!({DELETE_FOR_MOVE_ANNOTATION: ""}));
            annotate(self.source, clusters, Stage::MarkDeparture, leaving).await
        };
        commit
            .await
            .context("stopped halfway, held on both sides; run it again to finish")
    }

    /// The copy is held, so the source may run again even if this fails.
    async fn drop_copy(&self, clusters: &BTreeSet<Key>) {
        if let Err(error) = self.target.discard_held(clusters).await {
            let cause = terminal::describe(&error);
            let text = format!("its copy stays in the target, held; discard it there: {cause}");
            let warn = |cluster| Level::Warning.problem(STILL_HELD, cluster, &text);
            let warnings: Vec<Problem> = clusters.iter().map(warn).collect();
            self.target.report.problems(&warnings);
        }
    }

    /// Releases only what a move has held. Returns a sentence on how that went.
    async fn release_source(&self, clusters: &BTreeSet<Key>) -> Result<String> {
        let release = async {
            let now = clusters_and_namespaces(self.source).await?;
            let mut leaving = clusters.clone();
            leaving.retain(|key| now.first_with_key(key).is_some_and(is_leaving));
            if leaving.is_empty() {
                return Ok("The source is as it was.".to_owned());
            }
            self.source.report.turn_to(Side::Source);
            let ending = self.resume(self.source, &leaving, true).await?;
            anyhow::Ok(if ending.is_fine {
                format!(
                    "The source runs {} again.",
                    counted(leaving.len(), "cluster")
                )
            } else {
                format!("The source is still held. {}", ending.summary)
            })
        };
        release
            .await
            .context("not moved, and the source is still held; resume it there")
    }
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Stop::Failed(error)
    }
}

fn stop_on_blockers(problems: &[Problem]) -> Result<(), Stop> {
    match problems.iter().filter(|problem| problem.blocks()).count() {
        0 => Ok(()),
        blockers => Err(Stop::Refused(counted(blockers, "blocker"))),
    }
}

async fn annotate(
    side: &Session,
    clusters: &BTreeSet<Key>,
    stage: Stage,
    annotations: impl Fn(&Key) -> Result<serde_json::Value>,
) -> Result<()> {
    let graph = side.management.load_like(clusters.iter()).await?;
    let mut plan = Plan::default();
    for key in clusters {
        let held = graph.first_with_key(key).filter(|found| found.is_held());
        let held = held.with_context(|| format!("{key} has gone, or has been released"))?;
        let patch = json!({"metadata": {"annotations": annotations(key)?}});
        plan.add(stage, held, Change::Set(patch));
    }
    side.follow(&plan).await
}
