//! A plan from two sets of manifests.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use capi_guard::internal::BeforeAfter;
use capi_guard::settings::Settings;
use k8s_openapi::jiff::Timestamp;

use super::notes;
use crate::arguments::Plan;
use crate::commands::written::{self, Written};
use crate::files::revision::Revision;
use crate::files::source::Source;
use crate::forecast::Forecaster;
use crate::forecast::effect::Forecast;
use crate::graph::Key;
use crate::render::terminal;

/// Reads the base and the new manifests.
pub fn read(options: &Plan) -> Result<BeforeAfter<Vec<Source>>> {
    let read = |paths: &[PathBuf]| written::read(paths, options.kustomize);
    let (Some(name), Some(first)) = (&options.since, options.paths.first()) else {
        let from_input = options
            .base
            .iter()
            .chain(&options.paths)
            .filter(|path| path.as_os_str() == "-");
        ensure!(
            from_input.count() <= 1,
            "standard input can be read only once"
        );
        let (base, new) = rayon::join(|| read(&options.base), || read(&options.paths));
        return Ok(BeforeAfter::new(base?, new?));
    };
    let revision = Revision::check_out(name, first)
        .with_context(|| format!("cannot read the revision {name}"))?;
    // A path may have been added or removed since.
    let mut old = Vec::new();
    let mut new = Vec::new();
    for path in &options.paths {
        let then = revision.locate(path)?;
        ensure!(
            then.exists() || path.exists(),
            "{} is neither here nor in {name}",
            path.display()
        );
        if then.exists() {
            old.push(then);
        }
        if path.exists() {
            new.push(path.clone());
        }
    }
    let mut base = read(&old).with_context(|| format!("in {name}"))?;
    let tree = revision.tree().join("").display().to_string();
    for source in &mut base {
        source.name = format!("{name}:{}", source.name.strip_prefix(&tree).unwrap_or(""));
    }
    Ok(BeforeAfter::new(base, read(&new)?))
}

pub fn forecast(base: &Written<'_>, new: &Written<'_>, settings: &Settings) -> Vec<Forecast> {
    let graphs = BeforeAfter::new(base.graph(), new.graph());
    if graphs.both().all(|graph| graph.guarded().next().is_none()) {
        terminal::note("Found no Cluster API object on either side.");
    }
    let mut changed: HashSet<&Key> = graphs
        .both()
        .flat_map(|graph| graph.all())
        .map(|resource| &resource.key)
        .collect();
    changed.retain(|key| {
        let versions = graphs
            .map(|graph| graph.first_with_key(key))
            .on_both_sides();
        versions.is_none_or(|objects| !objects.before.has_the_content_of(objects.after))
    });
    let mut forecasts = Forecaster::for_change(graphs, Timestamp::now())
        .all(&|resource| changed.contains(&resource.key));
    let mut changed: Vec<&Key> = changed.into_iter().collect();
    changed.sort();
    let mut notes = notes::by_the_policy(graphs, &changed, settings);
    notes.extend(notes::on_versions(graphs, &forecasts));
    notes::attach(&mut forecasts, graphs, notes);
    forecasts
}
