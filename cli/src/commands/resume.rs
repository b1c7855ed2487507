//! `resume`: checks first, and on a blocker changes nothing.

mod controllers;
mod followed;
mod gates;
mod hold_again;
mod life;
mod release;
mod run;
mod watch;
mod wave;

use anyhow::{Context, Result};

use super::examine::Examination;
use super::outcome::Outcome;
use super::writing::{Ending, Session};
use crate::arguments::{Connection, Resume};
use crate::checks::problem::{self, Level, Problem, TIMEOUT};
use crate::checks::{clusters as checks, coverage};
use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::selection::{Selection, Wanted};
use crate::render::terminal;
use crate::steps::release::{Options, Release, is_needed};
use crate::words::counted;
use followed::Followed;
use run::Run;

pub async fn run(connection: &Connection, options: &Resume) -> Result<Outcome> {
    Session::run(connection, &options.targets.writing, async |session| {
        resume(session, options, &connection.restore_label).await
    })
    .await
}

async fn resume(session: &Session, options: &Resume, restore_label: &str) -> Result<Ending> {
    let wanted = session
        .management
        .wanted(
            &options.targets.clusters,
            options.targets.selector.as_deref(),
        )
        .await?;
    resume_these(session, options, &wanted, restore_label).await
}

pub(super) async fn resume_these(
    session: &Session,
    options: &Resume,
    wanted: &Wanted,
    restore_label: &str,
) -> Result<Ending> {
    let management = &session.management;
    let waivers = options.waivers();
    let graph = management.load_for_checks().await?;
    let all = Clusters::find(&graph);
    let Selection {
        mut clusters,
        unattached,
    } = Selection::to_change(&graph, &all, wanted)?;
    // Unless it is named, a cluster that no restore has touched is left alone, whoever paused it.
    let are_named = !options.targets.clusters.is_empty();
    clusters.retain(|cluster| are_named || is_needed(cluster, restore_label));

    let examination = Examination {
        management,
        graph: &graph,
        options: &options.checking,
        restore_label,
        builds_new_clusters: options.new_cluster,
    };
    let (mut of_clusters, forecasts) = examination.examine(&clusters).await?;
    for findings in &mut of_clusters {
        findings.problems = waivers.apply(std::mem::take(&mut findings.problems));
    }
    let of_lists = waivers.apply(coverage::general(&graph));
    let of_unattached = waivers.apply(checks::check_unattached(&graph, &unattached));
    let problems = || {
        of_clusters
            .iter()
            .flat_map(|findings| &findings.problems)
            .chain(&of_lists)
            .chain(&of_unattached)
            .cloned()
    };
    let blocks = |problems: &[Problem]| problems.iter().any(Problem::blocks);
    let is_clear = !problems().any(|problem| problem.blocks());
    let (ready, blocked): (Vec<_>, Vec<_>) = clusters
        .iter()
        .zip(&of_clusters)
        .partition(|(_, findings)| !blocks(&findings.problems));
    let goes_on = is_clear || (options.keep_going && !blocks(&of_lists) && !ready.is_empty());

    let targets: Vec<&Cluster<'_>> = if goes_on {
        ready.iter().map(|(cluster, _)| **cluster).collect()
    } else {
        clusters.clone()
    };
    // Objects that belong to no cluster stay held if a cluster is blocked, since they may be that
    // cluster's.
    let takes_the_rest = is_clear || !goes_on;
    let release = Release {
        graph: &graph,
        clusters: &all,
        targets: &targets,
        unattached: if !takes_the_rest {
            &[]
        } else if wanted.is_everything() {
            &all.unattached
        } else {
            &unattached
        },
        options: Options {
            restore_label,
            are_named,
            is_of_everything: wanted.is_everything() && takes_the_rest,
            unpause: options.unpause,
            force_health_checks: waivers.accepts(TIMEOUT),
        },
    };
    let (plan, left_held) = release.plan();
    let shown = problem::sorted(problems().chain(left_held.iter().cloned()));
    session.report.forecasts(&forecasts);
    session.report.problems(&shown);
    if !goes_on && let Some(refusal) = Ending::if_blocked(&shown) {
        return Ok(refusal);
    }

    let mut ending = Ending::fine("Nothing to release.");
    if !plan.is_empty() {
        let risks = ready
            .iter()
            .flat_map(|(_, findings)| &findings.problems)
            .chain(&of_lists)
            .filter(|problem| problem.level == Level::Risk);
        if !options.yes
            && !session.is_dry_run
            && !are_accepted(session, "Resume", &problem::sorted(risks.cloned()))
        {
            return Ok(Ending::refused("Nothing was changed."));
        }
        let followed = ready
            .iter()
            .map(|(cluster, findings)| Followed::new(cluster, findings, options.unpause))
            .collect();
        ending = Run::new(session, options, &release, &plan)
            .carry_out(followed, left_held)
            .await
            .context("stopped halfway; run it again to finish")?;
    }
    if !is_clear {
        let rest = if blocked.is_empty() {
            "what belongs to no cluster".to_owned()
        } else {
            counted(blocked.len(), "cluster")
        };
        ending = Ending::refused(format!("{} Blockers keep {rest} held.", ending.summary));
    }
    Ok(ending)
}

/// With no terminal to ask on, a risk is only a warning.
pub(super) fn are_accepted(session: &Session, verb: &str, risks: &[Problem]) -> bool {
    if risks.is_empty() || !terminal::can_ask() {
        return true;
    }
    session.report.repeat_for_a_question(risks);
    terminal::ask(&format!("{verb} despite {}?", counted(risks.len(), "risk"))) == Some(true)
}
