//! `plan`: how many machines a change would create, replace and delete.

mod live;
mod notes;
mod offline;

use anyhow::Result;

use super::outcome::Outcome;
use super::written::{self, Written};
use crate::arguments::{Connection, FailOn, Plan};
use crate::files::settings;
use crate::forecast::effect::{Action, Forecast, Place};
use crate::render::plan::{self, Location, PlanReport};

pub fn run_offline(connection: &Connection, options: &Plan) -> Result<Outcome> {
    let settings = options
        .settings
        .as_deref()
        .map(settings::read)
        .transpose()?;
    let settings = settings.map(|read| read.settings).unwrap_or_default();
    let sources = offline::read(options)?;
    let namespace = connection.namespace.as_deref();
    let base = Written::new(&sources.before, namespace)?;
    let new = Written::new(&sources.after, namespace)?;
    Ok(show(
        options,
        &offline::forecast(&base, &new, &settings),
        &[&new, &base],
    ))
}

pub async fn run_live(connection: &Connection, options: &Plan) -> Result<Outcome> {
    let sources = written::read(&options.paths, options.kustomize)?;
    let new = Written::new(&sources, connection.namespace.as_deref())?;
    Ok(show(
        options,
        &live::forecast(connection, options, &new).await?,
        &[&new],
    ))
}

fn show(options: &Plan, forecasts: &[Forecast], inputs: &[&Written<'_>]) -> Outcome {
    let locate = |place: &Place| {
        let (file, line) = inputs.iter().find_map(|input| input.locate(place))?;
        // A line of kustomize's output is in no file.
        Some(Location {
            file,
            line: if options.kustomize { None } else { Some(line) },
        })
    };
    plan::print(&PlanReport::new(forecasts, &locate), options.output);
    let fails = |forecast: &Forecast| options.fail_on.iter().any(|kind| has(forecast, *kind));
    Outcome::fine_if(!forecasts.iter().any(fails))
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
