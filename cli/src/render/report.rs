//! What a command that writes tells: as it happens in text, or at the end in JSON.

use std::cell::RefCell;

use capi_guard::text::escaped;
use serde::Serialize;
use serde_json::{Value, json};

use super::plan::{Shown, UNPLACED};
use super::{adoption, problems, terminal};
use crate::adoption::Row;
use crate::arguments::{AdoptFormat, Format};
use crate::checks::aftermath::Aftermath;
use crate::checks::problem::Problem;
use crate::forecast::effect::Forecast;
use crate::graph::{Key, Resource};
use crate::steps::{Stage, Step};
use crate::words::counted;

pub struct Report {
    format: Format,
    /// Standard output is for the objects that are made, so the text goes to standard error.
    prints_yaml: bool,
    told: RefCell<Told>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Told {
    ok: bool,
    dry_run: bool,
    problems: Vec<Value>,
    steps: Vec<Done>,
    #[serde(skip_serializing_if = "Option::is_none")]
    machines: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    forecast: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<Vec<Row>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    objects: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
struct Done {
    action: &'static str,
    objects: Vec<Key>,
}

impl Report {
    pub fn new(format: Format, dry_run: bool) -> Self {
        Report { format, prints_yaml: false, told: RefCell::new(Told { dry_run, ..Told::default() }) }
    }

    pub fn of_adoption(format: AdoptFormat, dry_run: bool) -> Self {
        let usual = Report::new(if format == AdoptFormat::Json { Format::Json } else { Format::Text }, dry_run);
        Report { prints_yaml: format == AdoptFormat::Yaml, ..usual }
    }

    pub fn is_of_a_dry_run(&self) -> bool {
        self.told.borrow().dry_run
    }

    fn print(&self, text: &str) {
        if self.prints_yaml { terminal::print_aside(text) } else { terminal::print(text) }
    }

    pub fn nodes(&self, rows: &[Row]) {
        self.told.borrow_mut().nodes = Some(rows.to_vec());
        if self.format == Format::Text && !rows.is_empty() {
            self.print(&adoption::table(rows).join("\n"));
        }
    }

    pub fn objects<'a>(&self, made: impl Iterator<Item = &'a Resource>) {
        self.told.borrow_mut().objects.get_or_insert_default().extend(made.map(adoption::without_keys));
    }

    pub fn say(&self, text: &str) {
        if self.format == Format::Text {
            self.print(&escaped(text));
        }
    }

    pub fn problems(&self, found: &[Problem]) {
        match self.format {
            Format::Json => self.told.borrow_mut().problems.extend(found.iter().map(problems::to_json)),
            Format::Text => problems::lines(found).iter().for_each(|line| self.print(line)),
        }
    }

    /// What the release would do to machines.
    pub fn forecasts(&self, forecasts: &[Forecast]) {
        let shown = Shown { forecasts, ..UNPLACED };
        let mut busy = forecasts.iter().filter(|forecast| !forecast.effects.is_empty()).peekable();
        match self.format {
            Format::Json => self.told.borrow_mut().forecast = Some(shown.to_json()),
            Format::Text if busy.peek().is_some() => {
                busy.for_each(|forecast| self.print(&shown.release_text(forecast)))
            }
            Format::Text if forecasts.is_empty() => {}
            Format::Text => self.print("Forecast: no machine is created, replaced or deleted."),
        }
    }

    /// Whoever is asked has to see these, even if the report goes to a file.
    pub fn repeat_for_a_question(&self, found: &[Problem]) {
        if self.format == Format::Json || !terminal::shows_output() {
            found.iter().for_each(|problem| terminal::note(&problem.to_string()));
        }
    }

    /// Announces a stage. A dry run names each object.
    pub fn stage(&self, stage: Stage, steps: &[&Step<'_>]) {
        if steps.is_empty() {
            return;
        }
        let (mut told, objects) = (self.told.borrow_mut(), steps.iter().map(|step| &step.resource.key));
        told.steps.push(Done { action: stage.title(), objects: objects.clone().cloned().collect() });
        let would = if told.dry_run { "would " } else { "" };
        self.say(&format!("{}. {would}{}: {}", told.steps.len(), stage.title(), counted(steps.len(), "object")));
        objects.filter(|_| told.dry_run).for_each(|key| self.say(&format!("     {key}")));
    }

    /// Notes what became of the Machines, and returns that as a sentence to follow another.
    pub fn machines(&self, watched: &[Aftermath<'_>]) -> String {
        let adopted: usize = watched.iter().map(|of| of.adopted).sum();
        let created: Vec<&Key> = watched.iter().flat_map(|of| &of.created).collect();
        let deleted: Vec<&Key> = watched.iter().flat_map(|of| &of.deleted).collect();
        self.told.borrow_mut().machines = Some(json!({"adopted": adopted, "created": created, "deleted": deleted}));
        let [created, deleted] =
            [created, deleted].map(|keys| if keys.is_empty() { "none".to_owned() } else { keys.len().to_string() });
        format!(" {} adopted, {created} created, {deleted} deleted.", counted(adopted, "Machine"))
    }

    pub fn finish(self, ok: bool, summary: &str) {
        self.say(if ok && self.told.borrow().dry_run { "Dry run: nothing was changed." } else { summary });
        self.print_json(|told| told.ok = ok);
    }

    /// A script gets what was done before the error.
    pub fn fail(self, error: anyhow::Error) -> anyhow::Error {
        self.print_json(|told| told.error = Some(terminal::describe(&error)));
        error
    }

    fn print_json(self, complete: impl FnOnce(&mut Told)) {
        let mut told = self.told.into_inner();
        complete(&mut told);
        if self.format == Format::Json {
            terminal::print_json(&told);
        } else if let Some(objects) = told.objects.filter(|_| self.prints_yaml) {
            terminal::print(&adoption::yaml(&objects));
        }
    }
}
