//! A plan as a report. The JSON is this type; `text` and `markdown` render it for people.

mod markdown;
pub mod text;
mod wording;

use serde::Serialize;
use serde_json::Value;

use super::terminal;
use crate::arguments::PlanFormat;
use crate::forecast::effect::{Action, Cause, DENIED, Effect, Forecast, Note, Place, Totals};
use crate::graph::Key;
use crate::repository::unread::Unread;

/// What a change would do to every cluster that it touches.
#[derive(Default, Serialize)]
pub struct PlanReport {
    #[serde(flatten)]
    totals: Totals,
    pub clusters: Vec<ClusterPlan>,
    pub unread: Vec<Unread>,
}

/// What a change would do to one cluster.
#[derive(Serialize)]
pub struct ClusterPlan {
    namespace: String,
    /// Empty for objects that name no Cluster.
    name: String,
    #[serde(flatten)]
    totals: Totals,
    effects: Vec<EffectReport>,
    notes: Vec<NoteReport>,
}

/// One effect, with the edits that cause it.
#[derive(Serialize)]
struct EffectReport {
    action: Action,
    object: Key,
    machines: Option<usize>,
    reason: String,
    #[serde(flatten)]
    first: FieldReport,
    /// The other fields that would have the same effect.
    also: Vec<FieldReport>,
}

/// A field that differs, and the line at which it is written.
#[derive(Serialize)]
struct FieldReport {
    field: String,
    /// Both values are `None` unless anyone may read them.
    old: Option<Value>,
    new: Option<Value>,
    file: Option<String>,
    line: Option<usize>,
}

/// One note of a plan.
#[derive(Serialize)]
struct NoteReport {
    severity: NoteSeverity,
    check: &'static str,
    object: Key,
    message: String,
}

/// Whether a note says that the policy would deny the change.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum NoteSeverity {
    Denial,
    Warning,
}

/// Where a field is written.
pub struct Location {
    pub file: String,
    pub line: Option<usize>,
}

/// Finds a field in the user's files.
pub type Locate<'a> = &'a dyn Fn(&Place) -> Option<Location>;

/// The forecast of a release comes from no file.
pub fn in_no_file(_: &Place) -> Option<Location> {
    None
}

pub fn print(plan: &PlanReport, format: PlanFormat) {
    match format {
        PlanFormat::Text => terminal::print(&text::render(plan)),
        PlanFormat::Markdown => terminal::print(&markdown::render(plan)),
        PlanFormat::Json => terminal::print_json(plan),
    }
}

impl PlanReport {
    pub fn new(forecasts: &[Forecast], locate: Locate<'_>) -> Self {
        let mut report = PlanReport::default();
        report.add(forecasts, locate);
        report
    }

    pub fn add(&mut self, forecasts: &[Forecast], locate: Locate<'_>) {
        let totals = forecasts.iter().map(Forecast::totals);
        self.totals = totals.chain([self.totals]).sum();
        let touched = forecasts.iter().filter(|forecast| !forecast.is_empty());
        self.clusters
            .extend(touched.map(|forecast| ClusterPlan::new(forecast, locate)));
    }

    pub fn add_unread(&mut self, mut files: Vec<Unread>) {
        self.totals.unknown += files.iter().filter(|file| file.is_unknown).count();
        self.unread.append(&mut files);
    }
}

impl ClusterPlan {
    pub fn new(forecast: &Forecast, locate: Locate<'_>) -> Self {
        ClusterPlan {
            namespace: forecast.cluster.namespace.clone(),
            name: forecast.cluster.name.clone(),
            totals: forecast.totals(),
            effects: forecast
                .effects
                .iter()
                .map(|effect| EffectReport::new(effect, locate))
                .collect(),
            notes: forecast.notes.iter().map(NoteReport::new).collect(),
        }
    }

    pub fn has_effects(&self) -> bool {
        !self.effects.is_empty()
    }
}

impl EffectReport {
    fn new(effect: &Effect, locate: Locate<'_>) -> Self {
        let others = effect.other_causes.iter();
        EffectReport {
            action: effect.action,
            object: effect.object.clone(),
            machines: effect.machines,
            reason: effect.reason.to_string(),
            first: FieldReport::new(&effect.cause, locate),
            also: others
                .map(|cause| FieldReport::new(cause, locate))
                .collect(),
        }
    }
}

impl FieldReport {
    fn new(cause: &Cause, locate: Locate<'_>) -> Self {
        let values = cause.public_values();
        let location = locate(&cause.place);
        FieldReport {
            field: cause.field(),
            old: values.map(|values| values.before.clone()),
            new: values.map(|values| values.after.clone()),
            line: location.as_ref().and_then(|location| location.line),
            file: location.map(|location| location.file),
        }
    }
}

impl NoteReport {
    fn new(note: &Note) -> Self {
        NoteReport {
            severity: if note.check == DENIED {
                NoteSeverity::Denial
            } else {
                NoteSeverity::Warning
            },
            check: note.check,
            object: note.object.clone(),
            message: note.text.clone(),
        }
    }
}
