//! A plan from two sets of manifests.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use k8s_openapi::jiff::Timestamp;

use super::written::{self, Written};
use crate::arguments::Plan;
use crate::files::revision::Revision;
use crate::files::source::Source;
use crate::forecast::Forecaster;
use crate::forecast::effect::Forecast;
use crate::graph::Resource;
use crate::render::terminal;

/// The base, and the new manifests.
pub fn read(options: &Plan) -> Result<[Vec<Source>; 2]> {
    let read = |paths: &[PathBuf]| written::read(paths, options.kustomize);
    let (Some(name), Some(first)) = (&options.since, options.paths.first()) else {
        let from_input = options.base.iter().chain(&options.paths).filter(|path| path.as_os_str() == "-");
        ensure!(from_input.count() <= 1, "standard input can be read only once");
        let (base, new) = rayon::join(|| read(&options.base), || read(&options.paths));
        return Ok([base?, new?]);
    };
    let revision = Revision::check_out(name, first).with_context(|| format!("cannot read the revision {name}"))?;
    // A path may have been added or removed since.
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for path in &options.paths {
        let then = revision.locate(path)?;
        ensure!(then.exists() || path.exists(), "{} is neither here nor in {name}", path.display());
        old.extend(then.exists().then_some(then));
        new.extend(path.exists().then(|| path.clone()));
    }
    let (mut base, tree) =
        (read(&old).with_context(|| format!("in {name}"))?, revision.tree().join("").display().to_string());
    base.iter_mut()
        .for_each(|source| source.name = format!("{name}:{}", source.name.strip_prefix(&tree).unwrap_or("")));
    Ok([base, read(&new)?])
}

pub fn forecast(base: &Written<'_>, new: &Written<'_>) -> Vec<Forecast> {
    let graphs = [base.graph(), new.graph()];
    if graphs.iter().all(|graph| graph.guarded().next().is_none()) {
        terminal::note("Found no Cluster API object on either side.");
    }
    let is_changed = |resource: &Resource| {
        let [old, new] = graphs.map(|graph| graph.first_with_key(&resource.key).map(Resource::json));
        old != new
    };
    Forecaster::of_change(graphs, Timestamp::now()).all(&is_changed)
}
