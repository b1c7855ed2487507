//! A plan from two sets of manifests.

use std::collections::HashSet;

use anyhow::{Context, Result};
use capi_guard::internal::BeforeAfter;
use capi_guard::settings::Settings;
use k8s_openapi::jiff::Timestamp;

use super::manifests::Manifests;
use super::{input, notes, pruning};
use crate::arguments::Plan;
use crate::files::revision::Revision;
use crate::forecast::Forecaster;
use crate::forecast::effect::{Forecast, Place};
use crate::graph::{Graph, Key};
use crate::render::plan::PlanReport;
use crate::render::terminal;
use crate::repository::blame::Blame;
use crate::repository::change::worlds::World;
use crate::repository::change::{self, Change, Judging};
use crate::repository::obstacle::Obstacle;
use crate::repository::tree::Tree;
use crate::repository::unread::Unread;

const DEFAULT_NAMESPACE: &str = "default";

/// Plans the worlds of one change.
struct Planner<'a> {
    options: &'a Plan,
    settings: &'a Settings,
    namespace: Option<&'a str>,
    trees: BeforeAfter<&'a Tree>,
    change: &'a Change<'a>,
}

pub fn plan(
    options: &Plan,
    namespace: Option<&str>,
    settings: &Settings,
) -> Result<(PlanReport, Vec<Forecast>)> {
    let revision = match (&options.since, options.paths.first()) {
        (Some(name), Some(first)) => {
            let copy = Revision::check_out(name, first);
            Some((
                name,
                copy.with_context(|| format!("cannot read the revision {name}"))?,
            ))
        }
        _ => None,
    };
    let BeforeAfter { before, after } = match &revision {
        Some((name, copy)) => input::against_a_revision(options, name, copy)?,
        None => input::against_a_base(options)?,
    };
    let renderers = options.reading.renderers();
    let (old, new) = rayon::join(
        || input::survey(&before.tree, before.given, options, &renderers),
        || input::survey(&after.tree, after.given, options, &renderers),
    );
    let mut surveys = BeforeAfter::new(old?, new?);
    let judging = Judging {
        is_strict: options.strict,
        has_a_renderer: options.reading.render.is_some(),
    };
    let change = change::between(&mut surveys, &judging);
    if !change.has_cluster_api {
        terminal::note("Found no Cluster API object on either side.");
    }
    for file in &change.unapplied {
        terminal::note(&format!(
            "{file} is not applied, since no kustomization lists it."
        ));
    }

    let planner = Planner {
        options,
        settings,
        namespace,
        trees: BeforeAfter::new(&before.tree, &after.tree),
        change: &change,
    };
    let mut report = PlanReport::default();
    let mut forecasts = Vec::new();
    for (number, world) in change.worlds.iter().enumerate() {
        forecasts.extend(planner.plan(world, number == 0, &mut report)?);
    }
    report.add_unread(change.unread.clone());
    if let Some((_, copy)) = &revision {
        report.add_unread(lost_submodules(copy, &after.tree));
    }
    Ok((report, forecasts))
}

fn lost_submodules(revision: &Revision, tree: &Tree) -> Vec<Unread> {
    let all = revision
        .lost_submodules
        .iter()
        .map(|it| revision.root().join(it));
    all.filter(|folder| tree.folders().next().is_some() && !tree.is_excluded(folder))
        .map(|folder| Unread {
            file: tree.name(&folder),
            reason: Obstacle::Submodule,
            is_unknown: true,
        })
        .collect()
}

impl Planner<'_> {
    fn plan(
        &self,
        world: &World<'_>,
        is_first: bool,
        report: &mut PlanReport,
    ) -> Result<Vec<Forecast>> {
        let namespace = self.namespace.or(implied_namespace(world));
        let manifests = |objects, tree, other| {
            let blame = Blame {
                tree,
                other: Some(other),
            };
            Manifests::new(objects, namespace, blame, !self.options.kustomize)
        };
        let old = manifests(&world.objects.before, self.trees.before, self.trees.after)?;
        let new = manifests(&world.objects.after, self.trees.after, self.trees.before)?;
        let mut forecasts = self.forecast(BeforeAfter::new(&old.graph, &new.graph));

        let worlds = &self.change.worlds;
        forecasts.retain(|forecast| {
            concerns(forecast, world)
                || (is_first && !worlds.iter().any(|it| concerns(forecast, it)))
        });
        report.add(&forecasts, &|place: &Place| {
            new.locate(place).or_else(|| old.locate(place))
        });
        Ok(forecasts)
    }

    fn forecast(&self, graphs: BeforeAfter<&Graph>) -> Vec<Forecast> {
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
        let mut notes = notes::by_the_policy(graphs, &changed, self.settings);
        notes.extend(notes::on_versions(graphs, &forecasts));
        notes.extend(pruning::notes(&self.change.fates, graphs));
        notes::attach(&mut forecasts, graphs, notes);
        pruning::add_forced_edits(&mut forecasts, &self.change.forced);
        forecasts
    }
}

/// `default`, if a change writes that out for an object or takes it away.
fn implied_namespace(world: &World<'_>) -> Option<&'static str> {
    let objects = world.objects.both().flatten();
    let keys: HashSet<&Key> = objects.map(|found| &found.item.resource.key).collect();
    let is_spelled_both_ways =
        |key: &&Key| key.namespace == DEFAULT_NAMESPACE && keys.contains(&key.in_no_namespace());
    keys.iter()
        .any(is_spelled_both_ways)
        .then_some(DEFAULT_NAMESPACE)
}

fn concerns(forecast: &Forecast, world: &World<'_>) -> bool {
    let effects = forecast.effects.iter();
    let mut objects = effects
        .flat_map(|effect| [&effect.object, &effect.cause.place.object])
        .chain(forecast.notes.iter().map(|note| &note.object))
        .chain([&forecast.cluster]);
    objects.any(|key| world.own.contains(key) || world.own.contains(&key.in_no_namespace()))
}
