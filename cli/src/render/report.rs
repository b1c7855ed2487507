//! What a command that writes tells: as it happens in text, or at the end in JSON.

use std::cell::{Cell, RefCell};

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
    output: Output,
    /// Where the steps of a move are taking place.
    side: Cell<Option<Side>>,
    progress: RefCell<Progress>,
}

/// What standard output is for. Unless it is for the report, the text goes to standard error.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Output {
    Report,
    /// The objects that are made, as YAML.
    Objects,
    /// Something that the command writes itself.
    Stream,
}

/// One of the two management clusters of a move.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Source,
    Target,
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
    clusters: Option<Vec<Key>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    adoptions: Vec<OfCluster>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// What happened to one of several clusters that are taken in turn.
#[derive(Serialize)]
struct OfCluster {
    cluster: Key,
    #[serde(flatten)]
    progress: Progress,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    side: Option<Side>,
    objects: Vec<Key>,
}

impl Report {
    pub fn new(format: Format, dry_run: bool) -> Self {
        Report {
            format,
            output: Output::Report,
            side: Cell::new(None),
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
        let output = match format {
            AdoptFormat::Yaml => Output::Objects,
            AdoptFormat::Text | AdoptFormat::Json => Output::Report,
        };
        Report { output, ..usual }
    }

    pub fn beside_a_stream() -> Self {
        Report {
            output: Output::Stream,
            ..Report::new(Format::Text, false)
        }
    }

    pub fn is_of_a_dry_run(&self) -> bool {
        self.progress.borrow().dry_run
    }

    fn print(&self, text: &str) {
        if self.output == Output::Report {
            terminal::print(text)
        } else {
            terminal::print_aside(text)
        }
    }

    /// The Clusters that the command has worked on.
    pub fn clusters(&self, keys: Vec<Key>) {
        self.progress.borrow_mut().clusters = Some(keys);
    }

    pub fn turn_to(&self, side: Side) {
        if self.side.replace(Some(side)) != Some(side) {
            self.say(match side {
                Side::Source => "In the source:",
                Side::Target => "In the target:",
            });
        }
    }

    /// Files all that has happened since the last cluster under this one.
    pub fn end_cluster(&self, cluster: &Key, ok: bool, summary: &str) {
        if !summary.is_empty() {
            self.say(summary);
        }
        let mut own = self.progress.take();
        own.ok = ok;
        let mut whole = self.progress.borrow_mut();
        whole.dry_run = own.dry_run;
        whole.adoptions = std::mem::take(&mut own.adoptions);
        whole.adoptions.push(OfCluster {
            cluster: cluster.clone(),
            progress: own,
        });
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
            side: self.side.get(),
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

    pub fn finish(&self, ok: bool, summary: &str) {
        self.say(if ok && self.progress.borrow().dry_run {
            "Dry run: nothing was changed."
        } else {
            summary
        });
        self.print_json(|progress| progress.ok = ok);
    }

    /// A script gets what was done before the error.
    pub fn fail(&self, error: anyhow::Error) -> anyhow::Error {
        self.print_json(|progress| progress.error = Some(terminal::describe(&error)));
        error
    }

    fn print_json(&self, complete: impl FnOnce(&mut Progress)) {
        let mut progress = self.progress.take();
        complete(&mut progress);
        if self.format == Format::Json {
            terminal::print_json(&progress);
        } else if self.output == Output::Objects {
            let of_clusters = progress.adoptions.into_iter().map(|of| of.progress.objects);
            for objects in of_clusters.chain([progress.objects]).flatten() {
                terminal::print(objects::FOR_READING_ONLY);
                terminal::print(&objects::documents(&objects));
            }
        }
    }
}
