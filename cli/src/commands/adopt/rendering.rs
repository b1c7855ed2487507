//! Releases a class cluster for just as long as its topology takes to render.
//!
//! Two things keep a server from being built, even if the command is killed meanwhile. The
//! infrastructure cluster stays held, and the policy holds whatever is created in the namespace.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use capi_guard::internal::contract::entry::EntryKind;
use capi_guard::internal::contract::kinds::{
    CLUSTER_CLASS, EXTENSION_CONFIG, MACHINE_DEPLOYMENT, MACHINE_POOL,
};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::contract::status::topology_complaint;
use capi_guard::internal::policy::hold::trigger::RestoreMode;
use serde_json::{Value, json};

use super::Run;
use crate::adoption::topology::is_rendered;
use crate::graph::Graph;
use crate::graph::cluster::Clusters;
use crate::graph::installation::Answer;
use crate::steps::change::Change;
use crate::steps::{Plan, Stage};

/// The API server matches a webhook to a Namespace's labels through a cache.
const CACHE_DELAY: Duration = Duration::from_secs(10);
/// The controller may report success once before it has written everything.
const QUIET: Duration = Duration::from_secs(2);

impl Run<'_> {
    /// Returns the graph once all is held again.
    pub(super) async fn render(&self) -> Result<Graph> {
        let graph = self.hold_everything().await?;
        let earlier = graph
            .namespace(&self.cluster.namespace)
            .and_then(|namespace| namespace.label(self.restore_label));
        let needs_label = RestoreMode::from_value(earlier) != RestoreMode::Always;
        if needs_label {
            self.label_namespace(&graph, Stage::HoldNewObjects, json!("true"))
                .await?;
        }
        let rendered = self.release_and_wait(&graph).await;
        let held = self.hold_everything().await?;
        if needs_label {
            self.label_namespace(&held, Stage::LetNewObjectsRun, json!(earlier))
                .await?;
        }
        rendered.map(|()| held)
    }

    async fn label_namespace(&self, graph: &Graph, stage: Stage, value: Value) -> Result<()> {
        let namespace = graph
            .namespace(&self.cluster.namespace)
            .context("cannot read the Namespace")?;
        let mut plan = Plan::default();
        plan.add(
            stage,
            namespace,
            Change::Set(json!({"metadata": {"labels": {self.restore_label: value}}})),
        );
        self.session.follow(&plan).await
    }

    async fn release_and_wait(&self, graph: &Graph) -> Result<()> {
        self.wait_until_new_objects_are_held().await?;
        let all = Clusters::find(graph);
        let cluster = self.find(&all)?;
        let infrastructure = cluster
            .root
            .link(Purpose::Infrastructure)
            .and_then(|key| graph.get(key));
        ensure!(
            infrastructure.is_some_and(|found| found.is_held()),
            "the infrastructure cluster is not held"
        );

        let mut plan = Plan::default();
        let needed = cluster
            .shared
            .iter()
            .filter(|shared| shared.is(CLUSTER_CLASS) || shared.is(EXTENSION_CONFIG));
        for resource in needed.chain([&cluster.root]) {
            plan.add(
                Stage::that_releases(resource.kind()),
                resource,
                Change::Release {
                    restore_label: self.restore_label,
                    unpause: false,
                },
            );
        }
        self.session.follow(&plan).await?;

        self.session
            .announce_wait("the topology to render", self.options.timeout);
        let mut keys = vec![
            self.cluster.clone(),
            self.cluster.beside(MACHINE_DEPLOYMENT, ""),
        ];
        let workers = cluster
            .root
            .topology()
            .map_or(&[][..], |topology| &topology.workers);
        if workers.iter().any(|entry| entry.kind == EntryKind::Pool) {
            keys.push(self.cluster.beside(MACHINE_POOL, ""));
        }
        let mut since = None;
        let mut complaint = None;
        let is_over = |now: &Graph, waited| {
            since = is_rendered(now, &self.cluster).then(|| since.unwrap_or(waited));
            complaint = now
                .get(&self.cluster)
                .and_then(|root| topology_complaint(root.object()));
            since.is_some_and(|since| waited >= since + QUIET)
        };
        self.session
            .poll(
                &keys.iter().collect::<Vec<_>>(),
                self.options.timeout,
                is_over,
            )
            .await?;
        ensure!(
            since.is_some(),
            "the topology was not rendered in time: {}",
            complaint
                .as_deref()
                .filter(|text| !text.is_empty())
                .unwrap_or("is Cluster API running?")
        );
        Ok(())
    }

    async fn wait_until_new_objects_are_held(&self) -> Result<()> {
        let started = Instant::now();
        loop {
            match self
                .session
                .management
                .probe_in(&self.cluster.namespace, json!({}), None)
                .await?
            {
                Answer::Accepted { is_held: true, .. } => return Ok(()),
                Answer::Refused(refusal) => {
                    bail!("a dry run of a Machine was refused: {}", refusal.message)
                }
                _ if started.elapsed() > CACHE_DELAY => {
                    bail!(
                        "the policy does not hold what is created in a Namespace that has the \
                         label {}; run doctor",
                        self.restore_label
                    )
                }
                _ => tokio::time::sleep(Duration::from_millis(200)).await,
            }
        }
    }
}
