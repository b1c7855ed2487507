//! `plan`: how many machines a change would create, replace and delete.

mod input;
mod live;
mod manifests;
mod notes;
mod offline;
mod pruning;

use anyhow::Result;

use super::outcome::Outcome;
use super::{folders, written};
use crate::arguments::{Connection, FailOn, Plan};
use crate::files::settings;
use crate::forecast::effect::{Action, Forecast};
use crate::render::plan::{self, PlanReport};
use crate::repository::blame::Blame;
use crate::repository::change::worlds::{Placed, placed};
use crate::repository::present;
use input::Input;
use manifests::Manifests;

pub fn run_offline(connection: &Connection, options: &Plan) -> Result<Outcome> {
    let settings = options
        .settings
        .as_deref()
        .map(settings::read)
        .transpose()?;
    let settings = settings.map(|read| read.settings).unwrap_or_default();
    let (report, forecasts) = offline::plan(options, connection.namespace.as_deref(), &settings)?;
    Ok(show(options, &report, &forecasts))
}

pub async fn run_live(connection: &Connection, options: &Plan) -> Result<Outcome> {
    let Input { tree, given } = Input::from_paths(&options.paths, options)?;
    let renderers = options.reading.renderers();
    let mut survey = input::survey(&tree, given, options, &renderers)?;
    present::open_all(&mut survey);
    let objects: Vec<Placed<'_>> = survey.applied().into_iter().flat_map(placed).collect();
    // Nothing says which of two definitions is for this cluster.
    let place = |found: &Placed<'_>| {
        found
            .unit
            .main_file()
            .map(|it| tree.name(it))
            .unwrap_or_default()
    };
    written::stop_at(written::defined_twice(
        objects.iter().map(|it| (it.item, it)),
        place,
    ))?;

    let blame = Blame {
        tree: &tree,
        other: None,
    };
    let namespace = connection.namespace.as_deref();
    let new = Manifests::new(&objects, namespace, blame, !options.kustomize)?;
    let forecasts = live::forecast(connection, options, &new.graph).await?;
    let mut report = PlanReport::new(&forecasts, &|place| new.locate(place));
    report.add_unread(present::unread(&survey, |_| true));
    Ok(show(options, &report, &forecasts))
}

fn show(options: &Plan, report: &PlanReport, forecasts: &[Forecast]) -> Outcome {
    folders::print_what_renderers_said(&report.unread);
    plan::print(report, options.output);
    let has_unknown_files = report.unread.iter().any(|file| file.is_unknown);
    let fails = |kind: &FailOn| {
        (matches!(kind, FailOn::Unknown) && has_unknown_files)
            || forecasts.iter().any(|forecast| has(forecast, *kind))
    };
    Outcome::fine_if(!options.fail_on.iter().any(fails))
}

fn has(forecast: &Forecast, kind: FailOn) -> bool {
    let mut effects = forecast.effects.iter();
    match kind {
        FailOn::Create => effects.any(|effect| effect.action == Action::Create),
        FailOn::Replace => effects.any(|effect| effect.action == Action::Replace),
        FailOn::Delete => effects.any(|effect| effect.action == Action::Delete),
        FailOn::Unknown => effects.any(|effect| effect.is_uncertain()),
        FailOn::Refused => forecast.notes.iter().any(|note| note.is_a_refusal()),
    }
}
