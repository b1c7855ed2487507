//! `doctor`: whether this management cluster is really guarded.

use anyhow::{Context, Result};
use capi_guard::settings::Settings;
use k8s_openapi::jiff::Timestamp;
use serde_json::json;

use super::outcome::Outcome;
use crate::api::management::Management;
use crate::arguments::{Connection, Diagnosis, Doctor};
use crate::checks::doctor::accidents::{Accident, Targets, Trial};
use crate::checks::doctor::guards::{self, Standing};
use crate::checks::doctor::health::{self, ClusterHealth};
use crate::checks::doctor::{self, Subject, long_hold, probes};
use crate::checks::problem::Problem;
use crate::checks::waivers::Waivers;
use crate::files::settings;
use crate::graph::Graph;
use crate::graph::cluster::Clusters;
use crate::graph::installation::{CONTAINERS_POLICY, Installation, LOOKUPS_POLICY, PolicySpec};
use crate::graph::selection::{Selection, Wanted};
use crate::render::doctor::summary;
use crate::render::report::Report;

/// Runs the checks of an installation, once or many times.
pub(super) struct Examiner<'a> {
    connection: &'a Connection,
    options: &'a Diagnosis,
    /// Those of `--settings`.
    given: Option<Settings>,
}

/// All that `doctor` has found out.
pub(super) struct Diagnosed {
    pub problems: Vec<Problem>,
    pub standings: Vec<(Accident, Standing)>,
    pub clusters: Vec<ClusterHealth>,
}

pub async fn run(connection: &Connection, options: &Doctor) -> Result<Outcome> {
    let report = Report::new(options.output, false);
    let diagnosed = match examine_once(connection, &options.diagnosis).await {
        Ok(diagnosed) => diagnosed,
        Err(error) => return Err(report.fail(error)),
    };
    let waivers = Waivers {
        accepted: &options.accept,
        strict: options.strict,
        ..Waivers::default()
    };
    let problems = waivers.apply(diagnosed.problems);
    report.problems(&problems);
    let is_fine = !problems.iter().any(Problem::blocks);
    report.finish(is_fine, &summary(&problems, &diagnosed.standings));
    Ok(Outcome::fine_if(is_fine))
}

async fn examine_once(connection: &Connection, options: &Diagnosis) -> Result<Diagnosed> {
    let examiner = Examiner::new(connection, options)?;
    let management = examiner.connect().await?;
    let graph = management.load().await?;
    let clusters = Clusters::find(&graph);
    let selection = Selection::select(&graph, &clusters, &Wanted::Everything)?;
    examiner.examine(&management, &graph, &selection).await
}

impl<'a> Examiner<'a> {
    pub fn new(connection: &'a Connection, options: &'a Diagnosis) -> Result<Self> {
        let given = options
            .settings
            .as_deref()
            .map(settings::read)
            .transpose()?;
        Ok(Examiner {
            connection,
            options,
            given: given.map(|written| written.settings),
        })
    }

    /// The question is about the whole management cluster, unless a namespace is named.
    pub async fn connect(&self) -> Result<Management> {
        let connection = self.connection;
        Management::connect(&Connection {
            all_namespaces: connection.all_namespaces || connection.namespace.is_none(),
            ..connection.clone()
        })
        .await
    }

    pub async fn examine(
        &self,
        management: &Management,
        graph: &Graph,
        selection: &Selection<'_>,
    ) -> Result<Diagnosed> {
        let mut policy = management.installed_policy().await;
        policy.settings = self.given.clone().map_or(policy.settings, Ok);
        let settings = match &policy.settings {
            Ok(settings) => settings.clone(),
            Err(_) => {
                let mut assumed = settings::shipped()?.settings;
                assumed
                    .restore
                    .label
                    .clone_from(&self.connection.restore_label);
                assumed.protect.all = policy.protects_all();
                assumed
            }
        };
        let spec_of = async |name: &str| {
            let as_given = self.given.clone().map(|settings| PolicySpec {
                settings,
                is_enforced: true,
            });
            let stored = management.policy_spec(name).await;
            stored.or_else(|cause| as_given.ok_or(cause))
        };
        let installation = Installation {
            policy,
            lookups_policy: spec_of(LOOKUPS_POLICY).await,
            containers_policy: spec_of(CONTAINERS_POLICY).await,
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
                .held_since(&long_hold::witnesses(selection))
                .await,
        };
        let untried = Subject {
            graph,
            selection,
            installation: &installation,
            settings: &settings,
            trials: &[],
            now: Timestamp::now(),
            max_hold: self.options.max_hold,
            max_backup_hold: self.options.max_backup_hold,
        };
        let trials = try_accidents(management, &untried).await?;
        let subject = Subject {
            trials: &trials,
            ..untried
        };
        let problems = doctor::problems(&subject);
        Ok(Diagnosed {
            standings: guards::standings(&subject, &problems),
            clusters: health::of_clusters(&subject),
            problems,
        })
    }
}

async fn try_accidents(management: &Management, subject: &Subject<'_>) -> Result<Vec<Trial>> {
    // Without the user's name, nobody can say which writes are meant to pass.
    let Some(user) = management.user_name().await else {
        return Ok(Vec::new());
    };
    let targets = Targets {
        protection: subject.protection(),
        clusters: &subject.selection.clusters,
        definitions: subject
            .installation
            .definitions
            .as_deref()
            .unwrap_or_default(),
    };
    let mut trials = Vec::new();
    for attempt in targets.attempts(&user, &subject.settings.protect) {
        let refusal = management
            .rehearse(&attempt.object, &attempt.write)
            .await
            .context("cannot ask the policy")?;
        trials.push(Trial { attempt, refusal });
    }
    Ok(trials)
}
