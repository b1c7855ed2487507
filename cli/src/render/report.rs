//! What a command that writes tells: as it happens in text, or at the end in JSON.

use std::cell::RefCell;

use capi_guard::text::escaped;
use serde::Serialize;
use serde_json::Value;

use super::plan::{self, PlanReport, in_no_file};
use super::problems::ProblemReport;
use super::{adoption, objects, problems, terminal};
use crate::adoption::Row;
use crate::arguments::{AdoptFormat, Format};
use crate::checks::aftermath::Aftermath;
use crate::checks::problem::Problem;
use crate::forecast::effect::Forecast;
use crate::graph::{Key, Resource};
use crate::steps::{Stage, Step};
use crate::words::counted;

/// The output of a command that writes.
pub struct Report {
    format: Format,
    /// Standard output is for the objects that are made, so the text goes to standard error.
    prints_yaml: bool,
    progress: RefCell<Progress>,
}

/// All that has happened so far, which is the JSON.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Progress {
    ok: bool,
    dry_run: bool,
    problems: Vec<ProblemReport>,
    steps: Vec<Done>,
    #[serde(skip_serializing_if = "Option::is_none")]
    machines: Option<MachineReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    forecast: Option<PlanReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<Vec<Row>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    objects: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// What became of the Machines after a release.
#[derive(Serialize)]
struct MachineReport {
    adopted: usize,
    created: Vec<Key>,
    deleted: Vec<Key>,
}

/// A stage that was carried out, or would be.
#[derive(Serialize)]
struct Done {
    action: &'static str,
    objects: Vec<Key>,
}

impl Report {
    pub fn new(format: Format, dry_run: bool) -> Self {
        Report {
            format,
            prints_yaml: false,
            progress: RefCell::new(Progress {
                dry_run,
                ..Progress::default()
            }),
        }
    }

    pub fn for_adoption(format: AdoptFormat, dry_run: bool) -> Self {
        let usual = Report::new(
            if format == AdoptFormat::Json {
                Format::Json
            } else {
                Format::Text
            },
            dry_run,
        );
        Report {
            prints_yaml: format == AdoptFormat::Yaml,
            ..usual
        }
    }

    pub fn is_of_a_dry_run(&self) -> bool {
        self.progress.borrow().dry_run
    }

    fn print(&self, text: &str) {
        if self.prints_yaml {
            terminal::print_aside(text)
        } else {
            terminal::print(text)
        }
    }

    pub fn nodes(&self, rows: &[Row]) {
        self.progress.borrow_mut().nodes = Some(rows.to_vec());
        if self.format == Format::Text && !rows.is_empty() {
            self.print(&adoption::table(rows).join("\n"));
        }
    }

    pub fn objects<'a>(&self, made: impl Iterator<Item = &'a Resource>) {
        self.progress
            .borrow_mut()
            .objects
            .get_or_insert_default()
            .extend(made.map(objects::without_secrets));
    }

    pub fn say(&self, text: &str) {
        if self.format == Format::Text {
            self.print(&escaped(text));
        }
    }

    pub fn problems(&self, found: &[Problem]) {
        match self.format {
            Format::Json => self
                .progress
                .borrow_mut()
                .problems
                .extend(found.iter().map(ProblemReport::new)),
            Format::Text => {
                for line in problems::lines(found).iter() {
                    self.print(line);
                }
            }
        }
    }

    /// What the release would do to machines.
    pub fn forecasts(&self, forecasts: &[Forecast]) {
        let report = PlanReport::new(forecasts, &in_no_file);
        if self.format == Format::Json {
            self.progress.borrow_mut().forecast = Some(report);
            return;
        }
        let touched: Vec<_> = report
            .clusters
            .iter()
            .filter(|cluster| cluster.has_effects())
            .collect();
        if touched.is_empty() && !forecasts.is_empty() {
            self.print("Forecast: no machine is created, replaced or deleted.");
        }
        for cluster in touched {
            self.print(&plan::text::forecast(cluster));
        }
    }

    /// Repeats the problems on the terminal before a question, in case the report goes to a file.
    pub fn repeat_for_a_question(&self, found: &[Problem]) {
        if self.format == Format::Json || !terminal::shows_output() {
            for problem in found.iter() {
                terminal::note(&problem.to_string());
            }
        }
    }

    /// Announces a stage. A dry run names each object.
    pub fn stage(&self, stage: Stage, steps: &[&Step<'_>]) {
        if steps.is_empty() {
            return;
        }
        let mut progress = self.progress.borrow_mut();
        let objects = steps.iter().map(|step| &step.resource.key);
        progress.steps.push(Done {
            action: stage.title(),
            objects: objects.clone().cloned().collect(),
        });
        let would = if progress.dry_run { "would " } else { "" };
        self.say(&format!(
            "{}. {would}{}: {}",
            progress.steps.len(),
            stage.title(),
            counted(steps.len(), "object")
        ));
        if progress.dry_run {
            for key in objects {
                self.say(&format!("     {key}"));
            }
        }
    }

    /// Notes what became of the Machines, and returns that as a sentence to follow another.
    pub fn machines(&self, watched: &[&Aftermath<'_>]) -> String {
        let machines = MachineReport {
            adopted: watched.iter().map(|aftermath| aftermath.adopted).sum(),
            created: watched
                .iter()
                .flat_map(|aftermath| &aftermath.created)
                .cloned()
                .collect(),
            deleted: watched
                .iter()
                .flat_map(|aftermath| &aftermath.deleted)
                .cloned()
                .collect(),
        };
        let number = |keys: &[Key]| {
            if keys.is_empty() {
                "none".to_owned()
            } else {
                keys.len().to_string()
            }
        };
        let sentence = format!(
            " {} adopted, {} created, {} deleted.",
            counted(machines.adopted, "Machine"),
            number(&machines.created),
            number(&machines.deleted)
        );
        self.progress.borrow_mut().machines = Some(machines);
        sentence
    }

    pub fn finish(self, ok: bool, summary: &str) {
        self.say(if ok && self.progress.borrow().dry_run {
            "Dry run: nothing was changed."
        } else {
            summary
        });
        self.print_json(|progress| progress.ok = ok);
    }

    /// A script gets what was done before the error.
    pub fn fail(self, error: anyhow::Error) -> anyhow::Error {
        self.print_json(|progress| progress.error = Some(terminal::describe(&error)));
        error
    }

    fn print_json(self, complete: impl FnOnce(&mut Progress)) {
        let mut progress = self.progress.into_inner();
        complete(&mut progress);
        if self.format == Format::Json {
            terminal::print_json(&progress);
        } else if self.prints_yaml
            && let Some(objects) = progress.objects
        {
            terminal::print(objects::FOR_READING_ONLY);
            terminal::print(&objects::documents(&objects));
        }
    }
}
