//! `monitor`: repeats the checks of `doctor` and `status`, and serves what they find.

use anyhow::{Context, Result};
use axum::Router;
use axum::routing::get;
use http::header::CONTENT_TYPE;
use k8s_openapi::jiff::Timestamp;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::doctor::Examiner;
use super::examine::Examination;
use super::outcome::Outcome;
use crate::api::config;
use crate::arguments::{Checking, Connection, Monitor};
use crate::checks::clusters::check_unattached;
use crate::checks::problem::{self, Problem};
use crate::checks::waivers::Waivers;
use crate::graph::cluster::Clusters;
use crate::graph::selection::{Selection, Wanted};
use crate::render::doctor::summary;
use crate::render::metrics::{self, Reading};
use crate::render::terminal;

pub fn run(connection: &Connection, options: &Monitor) -> Result<Outcome> {
    // The checks keep this thread busy for seconds, so scrapes are answered on another.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(until_stopped(connection, options));
    runtime.shutdown_background();
    outcome
}

async fn until_stopped(connection: &Connection, options: &Monitor) -> Result<Outcome> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let examiner = Examiner::new(connection, &options.diagnosis)?;
    // An outage passes, and a wrong flag does not.
    config::for_management_cluster(connection)
        .await
        .context("cannot load a kubeconfig")?;
    let listener = TcpListener::bind(options.listen)
        .await
        .with_context(|| format!("cannot listen on {}", options.listen))?;
    terminal::note(&format!(
        "Serving http://{}/metrics",
        listener.local_addr()?
    ));

    let (page, latest) = watch::channel(metrics::render(&Reading::default(), None)?);
    let answer = async move || {
        (
            [(CONTENT_TYPE, metrics::MEDIA_TYPE)],
            latest.borrow().clone(),
        )
    };
    let routes = Router::new().route("/metrics", get(answer));
    let server = tokio::spawn(axum::serve(listener, routes).into_future());
    let rounds = Rounds {
        examiner,
        options,
        restore_label: &connection.restore_label,
    };
    tokio::select! {
        ended = rounds.repeat(&page) => ended?,
        ended = server => ended??,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    terminal::note("Stopped.");
    Ok(Outcome::Fine)
}

/// What each round of checks needs.
struct Rounds<'a> {
    examiner: Examiner<'a>,
    options: &'a Monitor,
    restore_label: &'a str,
}

impl Rounds<'_> {
    async fn repeat(&self, page: &watch::Sender<String>) -> Result<()> {
        let mut last_success = None;
        let mut last_news = String::new();
        loop {
            let (reading, news) = match self.once().await {
                Ok(found) => {
                    last_success = Some(Timestamp::now());
                    found
                }
                Err(error) => {
                    let cause = terminal::describe(&error);
                    (Reading::of_a_failure(), format!("Not examined: {cause}"))
                }
            };
            page.send_replace(metrics::render(&reading, last_success)?);
            if news != last_news {
                terminal::note(&news);
                last_news = news;
            }
            tokio::time::sleep(self.options.interval).await;
        }
    }

    /// Connects anew each time, since providers come and go. Also returns `doctor`'s last line.
    async fn once(&self) -> Result<(Reading, String)> {
        let management = self.examiner.connect().await?;
        let graph = management.load_for_checks().await?;
        let all = Clusters::find(&graph);
        let selection = Selection::select(&graph, &all, &Wanted::Everything)?;
        let waivers = Waivers {
            accepted: &self.options.accept,
            strict: self.options.strict,
            ..Waivers::default()
        };
        let diagnosed = self
            .examiner
            .examine(&management, &graph, &selection)
            .await?;
        let of_doctor = waivers.apply(diagnosed.problems);
        let is_guarded = !of_doctor.iter().any(Problem::blocks);
        let news = summary(&of_doctor, &diagnosed.standings);

        let examination = Examination {
            management: &management,
            graph: &graph,
            options: &Checking::default(),
            restore_label: self.restore_label,
            builds_new_clusters: false,
        };
        let (findings, _) = examination.examine(&selection.clusters).await?;
        let of_clusters = findings.into_iter().flat_map(|found| found.problems);
        let of_status = of_clusters.chain(check_unattached(&graph, &selection.unattached));
        let problems = problem::sorted([of_doctor, waivers.apply(of_status)].concat());
        let reading = Reading {
            is_guarded,
            problems: problems
                .iter()
                .map(|found| (found.check, found.level))
                .collect(),
            clusters: diagnosed.clusters,
        };
        Ok((reading, news))
    }
}
