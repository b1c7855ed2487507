//! `plan`: how many machines a change would create, replace and delete.

mod live;
mod offline;
mod written;

use anyhow::Result;

use super::outcome::Outcome;
use crate::arguments::{Connection, FailOn, Plan};
use crate::forecast::effect::{Action, Effect, Forecast, Place};
use crate::render::plan::{Location, Shown};
use written::Written;

pub fn run_offline(connection: &Connection, options: &Plan) -> Result<Outcome> {
    let [base, new] = offline::read(options)?;
    let namespace = connection.namespace.as_deref();
    let [base, new] = [Written::of(&base, namespace)?, Written::of(&new, namespace)?];
    Ok(show(options, offline::forecast(&base, &new), &[&new, &base]))
}

pub async fn run_live(connection: &Connection, options: &Plan) -> Result<Outcome> {
    let sources = written::read(&options.paths, options.kustomize)?;
    let new = Written::of(&sources, connection.namespace.as_deref())?;
    Ok(show(options, live::forecast(connection, options, &new).await?, &[&new]))
}

fn show(options: &Plan, mut forecasts: Vec<Forecast>, inputs: &[&Written<'_>]) -> Outcome {
    forecasts.retain(|forecast| !forecast.is_empty());
    let locate = |place: &Place| {
        let (file, line) = inputs.iter().find_map(|input| input.locate(place))?;
        // A line of kustomize's output is in no file.
        Some(Location { file, line: Some(line).filter(|_| !options.kustomize) })
    };
    Shown { forecasts: &forecasts, locate: &locate }.print(options.output);
    let fails = |effect: &Effect| {
        options.fail_on.iter().any(|kind| match kind {
            FailOn::Create => effect.action == Action::Create,
            FailOn::Replace => effect.action == Action::Replace,
            FailOn::Delete => effect.action == Action::Delete,
            FailOn::Unknown => effect.is_uncertain(),
        })
    };
    Outcome::fine_if(!forecasts.iter().flat_map(|forecast| &forecast.effects).any(fails))
}
