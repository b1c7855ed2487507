//! `import`: creates an export's objects, held. It checks first, and on a blocker writes nothing.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use capi_guard::internal::kubernetes::NAMESPACE;
use capi_guard::text::argument;

use super::outcome::Outcome;
use super::writing::{Ending, Session};
use crate::arguments::{Connection, Import};
use crate::checks::import::{self as checks, Existing};
use crate::checks::problem::Problem;
use crate::checks::waivers::Waivers;
use crate::files;
use crate::files::encryption::Identities;
use crate::graph::export::Export;
use crate::graph::{Graph, Key, Resource};
use crate::render::report::Report;
use crate::steps;
use crate::words::counted;

/// What an import would create, and what stands in its way.
pub(super) struct Preparation {
    pub missing: Vec<Resource>,
    pub problems: Vec<Problem>,
}

pub async fn run(connection: &Connection, options: &Import) -> Result<Outcome> {
    let report = Report::new(options.writing.output, options.writing.dry_run.is_on());
    let export = match read(connection, options) {
        Ok(export) => export,
        Err(error) => return Err(report.fail(error)),
    };
    Session::run_with(connection, report, async |session| {
        import(session, &export, options, &connection.restore_label).await
    })
    .await
}

/// The part of the file that was asked for. Every namespace counts unless `-n` is given.
fn read(connection: &Connection, options: &Import) -> Result<Export> {
    let identities = Identities::read(&options.identities)?;
    let mut export = files::export::read(&options.file, &identities)?;
    let namespace = connection.namespace.as_ref();
    let namespace = namespace.filter(|_| !connection.all_namespaces);
    let is_in_scope = |key: &Key| namespace.is_none_or(|wanted| key.namespace == *wanted);
    let place = namespace.map_or(String::new(), |name| format!(" in namespace {name}"));
    export.clusters.retain(|key, _| is_in_scope(key));
    export.spare.retain(is_in_scope);
    if !options.clusters.is_empty() {
        export.spare.clear();
        export
            .clusters
            .retain(|key, _| options.clusters.contains(&key.name));
    }
    for name in &options.clusters {
        match export
            .clusters
            .keys()
            .filter(|key| key.name == *name)
            .count()
        {
            0 => bail!("the export has no Cluster {name}{place}"),
            1 => {}
            _ => bail!("the export has a Cluster {name} in several namespaces; choose one with -n"),
        }
    }
    ensure!(
        !export.clusters.is_empty(),
        "the export has no Cluster{place}"
    );
    export.tidy();
    Ok(export)
}

async fn import(
    session: &Session,
    export: &Export,
    options: &Import,
    restore_label: &str,
) -> Result<Ending> {
    let waivers = Waivers {
        accepted: &options.accept,
        ..Waivers::default()
    };
    let Preparation { missing, problems } = session.prepare_import(export, restore_label).await?;
    let problems = waivers.apply(problems);
    session
        .report
        .clusters(export.clusters.keys().cloned().collect());
    session.report.problems(&problems);
    if let Some(refusal) = Ending::if_blocked_without_force(&problems) {
        return Ok(refusal);
    }
    session
        .import(export, &missing)
        .await
        .context("stopped halfway, with all of it held; run it again to finish")?;
    Ok(Ending::fine(summary(export, &missing)))
}

fn summary(export: &Export, created: &[Resource]) -> String {
    let clusters: Vec<&Key> = export.clusters.keys().collect();
    let targets = match clusters[..] {
        [only] if export.spare.is_empty() => format!(
            "{} -n {}",
            argument(&only.name, "CLUSTER"),
            argument(&only.namespace, "NAMESPACE")
        ),
        [first, ..] if clusters.iter().all(|key| key.namespace == first.namespace) => {
            format!("--all -n {}", argument(&first.namespace, "NAMESPACE"))
        }
        _ => "--all -A".to_owned(),
    };
    format!(
        "Imported {}: {} created, held. Next: kubectl capi-guard resume {targets} --strict",
        counted(clusters.len(), "cluster"),
        counted(created.len(), "object")
    )
}

impl Session {
    /// Reads, and makes dry runs. It stores nothing.
    pub(super) async fn prepare_import(
        &self,
        export: &Export,
        restore_label: &str,
    ) -> Result<Preparation> {
        let management = &self.management;
        let fetched = management.fetch_namesakes(export.objects.values()).await?;
        let mut existing = fetched.found;
        let namespaces = steps::import::unexported_namespaces(export);
        existing.extend(management.fetch(&namespaces).await?.found);
        let missing = steps::import::missing_objects(export, &existing)?;

        let mut problems = checks::conflicts(export, &existing, restore_label);
        problems.extend(fetched.forbidden.iter().map(checks::unread));
        problems.extend(self.missing_providers(&missing, &existing).await?);
        Ok(Preparation { missing, problems })
    }

    /// Tries one object of each of the providers' kinds.
    async fn missing_providers(
        &self,
        missing: &[Resource],
        existing: &Existing,
    ) -> Result<Vec<Problem>> {
        let mut examples = BTreeMap::new();
        for resource in missing.iter().filter(|found| found.kind().is_guarded()) {
            examples.insert((resource.api_version(), &resource.key.kind), resource);
        }
        let try_one = async |example: &Resource| {
            let namespace = Key::new(NAMESPACE, "", &example.key.namespace);
            let has_a_place = namespace.name.is_empty() || existing.contains_key(&namespace);
            let lack = self.management.try_kind(example, has_a_place).await?;
            anyhow::Ok(lack.map(|lack| checks::missing_provider(&example.key, &lack)))
        };
        let found = futures::future::try_join_all(examples.into_values().map(try_one)).await?;
        Ok(found.into_iter().flatten().collect())
    }

    pub(super) async fn import(&self, export: &Export, missing: &[Resource]) -> Result<()> {
        self.follow(&steps::import::creation(missing)).await?;
        if self.is_dry_run {
            return Ok(());
        }
        let management = &self.management;
        let fetched = management.fetch_namesakes(export.objects.values()).await?;
        let mut stored = Graph::default();
        for resource in fetched.found.into_values() {
            stored.add(resource);
        }
        self.follow(&steps::import::completion(export, &stored))
            .await
    }
}
