//! `adopt`: checks first, and on a blocker writes nothing.

mod fleet;
mod rendering;

use anyhow::{Context, Result, bail};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::providers::Content;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::outcome::Outcome;
use super::writing::{Ending, Session};
use crate::adoption::certificates::{self, Keys};
use crate::adoption::topology::{FOR_ADOPTION, Rendering, SKIP_VERSION_CHECK};
use crate::adoption::{Action, Adoption, Evidence, Row};
use crate::api::workload::WorkloadKubeconfig;
use crate::arguments::{Adopt, Connection};
use crate::checks::clusters::{half_adopted, unreachable};
use crate::checks::discard::NOT_HELD;
use crate::checks::problem::{Level, Problem};
use crate::files;
use crate::forecast::Forecaster;
use crate::graph::cluster::{Cluster, Clusters};
use crate::graph::selection::{Selection, Wanted};
use crate::graph::workload::WorkloadFacts;
use crate::graph::{Graph, Key};
use crate::pki::KeyPair;
use crate::render::report::Report;
use crate::steps::change::Change;
use crate::steps::{self, Plan, Stage};
use crate::words::counted;

pub async fn run(connection: &Connection, options: &Adopt) -> Result<Outcome> {
    let report = Report::for_adoption(options.output, options.dry_run.is_on());
    Session::run_with(connection, report, async |session| {
        let restore_label = &connection.restore_label;
        match &options.cluster {
            Some(name) => {
                let wanted = Wanted::Named(vec![name.clone()]);
                adopt(session, options, &wanted, restore_label).await
            }
            None => fleet::adopt_all(session, options, restore_label).await,
        }
    })
    .await
}

/// One run of `adopt`.
struct Run<'a> {
    session: &'a Session,
    options: &'a Adopt,
    restore_label: &'a str,
    cluster: Key,
    kubeconfig: WorkloadKubeconfig,
    facts: WorkloadFacts,
}

async fn adopt(
    session: &Session,
    options: &Adopt,
    wanted: &Wanted,
    restore_label: &str,
) -> Result<Ending> {
    let management = &session.management;
    let given_kubeconfig = match &options.workload_kubeconfig {
        Some(file) => Some(WorkloadKubeconfig::read(file).await?),
        None => None,
    };
    let graph = management
        .with_other_machines(management.load().await?)
        .await;
    let graph = management
        .with_templates_as_classes_name_them(graph)
        .await?;
    let all = Clusters::find(&graph);
    let selected = Selection::select_existing(&graph, &all, wanted)?;
    let Some(cluster) = selected.first() else {
        bail!("cannot list the Clusters")
    };
    if !cluster.root.is_held() && !is_being_rendered(&graph, cluster) {
        let text = "is not held, so its controllers may be building servers now; hold it, and \
            look at what they have made";
        return Ok(refusal(
            session,
            &[Level::Fatal.problem(NOT_HELD, cluster.key(), text)],
        ));
    }
    let kubeconfig = match given_kubeconfig {
        Some(given) => Ok(given),
        None => management.own_kubeconfig(&graph, cluster).await,
    };
    let kubeconfig = match kubeconfig {
        Ok(kubeconfig) => kubeconfig,
        Err(cause) => {
            let text = format!(
                "its Nodes cannot be listed: {cause}; adopt it by name, with --workload-kubeconfig"
            );
            let problem = Level::Fatal.problem(unreachable::ID, cluster.key(), text);
            return Ok(refusal(session, &[problem]));
        }
    };
    let facts = management.workload_facts(&kubeconfig).await?;
    let run = Run {
        session,
        options,
        restore_label,
        cluster: cluster.key().clone(),
        kubeconfig,
        facts,
    };

    let rendering = Rendering::work_out(
        &graph,
        cluster,
        &run.facts.nodes,
        options.infrastructure_name.as_deref(),
        Timestamp::now(),
    )?;
    if !rendering.problems.is_empty() {
        return Ok(refusal(session, &rendering.problems));
    }
    let preview = rendering.preview(&graph)?;
    let adoption = run.decide(&preview).await?;
    session.report.nodes(&adoption.rows);
    if adoption.problems.iter().any(Problem::blocks) {
        return Ok(refusal(session, &adoption.problems));
    }
    session.report.problems(&adoption.problems);
    session.report.objects(rendering.preparation.created());
    if session.is_dry_run {
        run.announce(&graph, &rendering, &preview, &adoption)
            .await?;
        return Ok(Ending::fine(""));
    }
    let is_begun = cluster
        .root
        .object()
        .annotation(half_adopted::ANNOTATION)
        .is_some();
    if is_begun || rendering.is_needed || !adoption.edits.plan(&preview).is_empty() {
        // Objects that are derived from the topology's preview are not dry-run, since the API
        // server might refuse them and accept the real ones.
        let made = adoption
            .edits
            .created()
            .filter(|made| !rendering.is_needed || !made.kind().is_guarded());
        management
            .try_creating(rendering.preparation.created().chain(made))
            .await
            .context("nothing was changed")?;
        run.carry_out(&graph, &rendering)
            .await
            .context("stopped halfway, with no server touched; run it again to finish")?;
    }
    run.forecast(&management.load().await?)?;
    let mut summary = summary(&adoption.rows);
    if !options.all {
        let Key {
            name, namespace, ..
        } = &run.cluster;
        summary += &format!(
            " All is held; next: kubectl capi-guard resume {name} -n {namespace} --strict"
        );
    }
    Ok(Ending::fine(summary))
}

impl Run<'_> {
    fn find<'c>(&self, clusters: &'c Clusters<'c>) -> Result<&'c Cluster<'c>> {
        clusters
            .all
            .iter()
            .find(|cluster| *cluster.key() == self.cluster)
            .with_context(|| format!("{} has gone", self.cluster))
    }

    async fn decide(&self, graph: &Graph) -> Result<Adoption> {
        let all = Clusters::find(graph);
        let cluster = self.find(&all)?;
        let management = &self.session.management;
        let mut keys = Keys::default();
        for files in certificates::needed(cluster) {
            let secret = cluster.secret(files.purpose);
            let folder = self.options.pki.as_ref();
            let from_files = folder.map(|folder| files::pki::read(folder, &files));
            if graph.get(&secret).is_some() {
                let data = management.secret(&secret).await;
                let data = data.with_context(|| format!("cannot read {secret}"))?;
                let content = if files.key.is_some() {
                    Content::KeyPair
                } else {
                    Content::Certificate
                };
                if let Ok(pair) = KeyPair::from_secret(&data, content) {
                    keys.stored.insert(files.purpose, pair);
                }
                // The `--pki` folder may lack the keys that are in Secrets already.
                keys.from_files.extend(
                    from_files
                        .and_then(Result::ok)
                        .map(|pair| (files.purpose, pair)),
                );
            } else {
                keys.from_files
                    .extend(from_files.transpose()?.map(|pair| (files.purpose, pair)));
            }
        }
        let evidence = Evidence {
            facts: &self.facts,
            keys: &keys,
            access: &management.access(graph, cluster, &self.kubeconfig).await?,
            network_id: self.options.network_id.as_deref(),
            placements: &self.options.nodes,
        };
        let adoption = Adoption::work_out(graph, cluster, &evidence)?;
        Ok(Adoption {
            problems: self.options.waivers().apply(adoption.problems),
            ..adoption
        })
    }

    async fn announce(
        &self,
        graph: &Graph,
        rendering: &Rendering,
        preview: &Graph,
        adoption: &Adoption,
    ) -> Result<()> {
        self.session
            .follow(&rendering.preparation.plan(graph))
            .await?;
        if rendering.is_needed {
            self.session.report.say(
                "   would let the topology render, with all that it makes held; its names will \
                 differ from those below",
            );
        }
        self.session.follow(&adoption.edits.plan(preview)).await?;
        self.session.report.objects(adoption.edits.created());
        self.forecast(&adoption.edits.applied_to(preview)?)
    }

    async fn carry_out(&self, graph: &Graph, rendering: &Rendering) -> Result<()> {
        let session = self.session;
        self.mark(graph, Stage::BeginAdoption, json!("true"))
            .await?;
        let mut graph = self.hold_everything().await?;
        if rendering.is_needed {
            session.follow(&rendering.preparation.plan(&graph)).await?;
            graph = self.render().await?;
        }
        let adoption = self.decide(&graph).await?;
        if let Some(blocker) = adoption.problems.iter().find(|problem| problem.blocks()) {
            bail!("{blocker}");
        }
        session
            .management
            .try_creating(adoption.edits.created())
            .await?;
        session.follow(&adoption.edits.plan(&graph)).await?;
        session.report.objects(adoption.edits.created());

        let graph = session.management.load().await?;
        let mut plan = Plan::default();
        for member in self
            .find(&Clusters::find(&graph))?
            .members
            .iter()
            .filter_map(|member| graph.get(&member.key))
        {
            steps::repair::repair_status(&mut plan, &graph, member);
        }
        session.follow(&plan).await?;
        self.mark(&graph, Stage::EndAdoption, Value::Null).await
    }

    async fn mark(&self, graph: &Graph, stage: Stage, value: Value) -> Result<()> {
        let mut plan = Plan::default();
        let root = graph
            .get(&self.cluster)
            .with_context(|| format!("{} has gone", self.cluster))?;
        let mut annotations = json!({half_adopted::ANNOTATION: value});
        if value.is_null()
            && root.object().annotation(SKIP_VERSION_CHECK).as_deref() == Some(FOR_ADOPTION)
        {
            annotations[SKIP_VERSION_CHECK] = Value::Null;
        }
        plan.add(
            stage,
            root,
            Change::Set(json!({"metadata": {"annotations": annotations}})),
        );
        self.session.follow(&plan).await
    }

    /// Returns the graph once nothing in the cluster is left to hold.
    async fn hold_everything(&self) -> Result<Graph> {
        for _ in 0..super::hold::MAX_ROUNDS {
            let graph = self.session.management.load().await?;
            let is_held = {
                let all = Clusters::find(&graph);
                let plan = steps::hold::plan(&graph, &all, &[self.find(&all)?]);
                self.session.follow(&plan).await?;
                plan.is_empty()
            };
            if is_held {
                return Ok(graph);
            }
        }
        bail!("new objects keep appearing: some controller ignores the pause")
    }

    fn forecast(&self, graph: &Graph) -> Result<()> {
        let forecast = Forecaster::for_release(graph, Timestamp::now())
            .cluster(self.find(&Clusters::find(graph))?);
        self.session.report.forecasts(&[forecast]);
        Ok(())
    }
}

/// Whether an earlier run was killed while it had the Cluster released for its topology to render.
fn is_being_rendered(graph: &Graph, cluster: &Cluster<'_>) -> bool {
    let infrastructure = cluster
        .root
        .link(Purpose::Infrastructure)
        .and_then(|key| graph.get(key));
    cluster
        .root
        .object()
        .annotation(half_adopted::ANNOTATION)
        .is_some()
        && infrastructure.is_some_and(|found| found.is_held())
}

fn refusal(session: &Session, problems: &[Problem]) -> Ending {
    session.report.problems(problems);
    let blockers: Vec<&Problem> = problems.iter().filter(|problem| problem.blocks()).collect();
    let mut checks: Vec<&str> = blockers.iter().map(|blocker| blocker.check).collect();
    checks.dedup();
    let advice = if blockers
        .iter()
        .all(|blocker| blocker.level == Level::Blocker)
    {
        format!(
            " Mend them, or accept what they describe with --accept {}.",
            checks.join(",")
        )
    } else {
        String::new()
    };
    Ending::refused(format!(
        "Nothing was changed: {}.{advice}",
        counted(blockers.len(), "blocker")
    ))
}

fn summary(rows: &[Row]) -> String {
    let count = |action| rows.iter().filter(|row| row.action == action).count();
    format!(
        "Adopted {}, kept {} and dropped {}.",
        counted(count(Action::Adopt), "Node"),
        counted(count(Action::Keep), "Machine"),
        count(Action::Drop),
    )
}
