//! `plan`: how many machines a change would create, replace and delete.

mod live;
mod offline;
mod written;

use anyhow::Result;

use super::outcome::Outcome;
use crate::arguments::{Connection, FailOn, Plan};
use crate::forecast::effect::{Action, Effect, Forecast, Place};
use crate::render::plan::{self, Location, PlanReport};
use written::Written;

pub fn run_offline(connection: &Connection, options: &Plan) -> Result<Outcome> {
    let sources = offline::read(options)?;
    let namespace = connection.namespace.as_deref();
    let base = Written::new(&sources.before, namespace)?;
    let new = Written::new(&sources.after, namespace)?;
    Ok(show(
        options,
        &offline::forecast(&base, &new),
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
    let fails = |effect: &Effect| {
        options.fail_on.iter().any(|kind| match kind {
            FailOn::Create => effect.action == Action::Create,
            FailOn::Replace => effect.action == Action::Replace,
            FailOn::Delete => effect.action == Action::Delete,
            FailOn::Unknown => effect.is_uncertain(),
        })
    };
    Outcome::fine_if(
        !forecasts
            .iter()
            .flat_map(|forecast| &forecast.effects)
            .any(fails),
    )
}
