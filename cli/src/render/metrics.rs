//! What a round of `monitor` has found, for Prometheus.

use anyhow::Result;
use k8s_openapi::jiff::Timestamp;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::checks::doctor::UNREAD;
use crate::checks::doctor::health::ClusterHealth;
use crate::checks::problem::Level;

pub const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type WithTwoLabels = Family<[(&'static str, String); 2], Gauge>;

/// One round's results. Before the first, nothing counts as guarded.
#[derive(Debug, Default)]
pub struct Reading {
    pub is_guarded: bool,
    /// The check and the level of each.
    pub problems: Vec<(&'static str, Level)>,
    pub clusters: Vec<ClusterHealth>,
}

impl Reading {
    /// What an earlier round saw may no longer be true, so none of it is kept.
    pub fn of_a_failure() -> Self {
        Reading {
            problems: vec![(UNREAD, Level::Blocker)],
            ..Reading::default()
        }
    }
}

/// Each round gets a new registry, so that a cluster that has gone leaves no series behind.
pub fn render(reading: &Reading, last_success: Option<Timestamp>) -> Result<String> {
    let guarded: Gauge = Gauge::default();
    guarded.set(reading.is_guarded.into());
    let time: Gauge = Gauge::default();
    time.set(last_success.map_or(0, Timestamp::as_second));
    let problems = WithTwoLabels::default();
    for (check, level) in &reading.problems {
        let labels = [
            ("check", (*check).to_owned()),
            ("level", name_of(*level).to_owned()),
        ];
        problems.get_or_create(&labels).inc();
    }
    let protected = WithTwoLabels::default();
    let held = WithTwoLabels::default();
    for cluster in &reading.clusters {
        let labels = [
            ("namespace", cluster.key.namespace.clone()),
            ("cluster", cluster.key.name.clone()),
        ];
        protected
            .get_or_create(&labels)
            .set(cluster.is_protected.into());
        held.get_or_create(&labels).set(cluster.held_seconds);
    }

    let mut registry = Registry::with_prefix("capi_guard");
    registry.register(
        "guarded",
        "1 if doctor found no blocker in the last round",
        guarded,
    );
    registry.register("problems", "How many problems each check found", problems);
    registry.register(
        "cluster_protected",
        "1 if its protection has no gap",
        protected,
    );
    registry.register(
        "cluster_held_seconds",
        "How long it has been held, or 0",
        held,
    );
    registry.register(
        "last_success_timestamp_seconds",
        "When a round last got to its end, or 0",
        time,
    );
    let mut text = String::new();
    encode(&mut text, &registry)?;
    Ok(text)
}

fn name_of(level: Level) -> &'static str {
    match level {
        Level::Fatal | Level::NewCluster | Level::Blocker | Level::RefusedRisk => "blocker",
        Level::Risk => "risk",
        Level::Warning => "warning",
    }
}
