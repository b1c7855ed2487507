//! A plan for a reviewer, for a pull request, and for a program.

use capi_guard::text::escaped;
use serde_json::{Value, json};

use super::{markdown, terminal};
use crate::arguments::PlanFormat;
use crate::forecast::effect::{Action, DENIED, Effect, Forecast, Note, Place, Totals};
use crate::words::counted;

/// GitHub takes comments of up to 65,536 characters.
const MAX_COMMENT_BYTES: usize = 60_000;

pub struct Location {
    pub file: String,
    pub line: Option<usize>,
}

pub struct Shown<'a> {
    pub forecasts: &'a [Forecast],
    pub locate: &'a dyn Fn(&Place) -> Option<Location>,
}

/// For the forecast of a release, which comes from no file.
pub const UNPLACED: Shown<'static> = Shown { forecasts: &[], locate: &|_| None };

/// How users' text is set off, and how it is made safe within a sentence.
struct Style {
    code: fn(&str) -> String,
    prose: fn(&str) -> String,
}

const TEXT: Style = Style { code: escaped, prose: escaped };
const MARKDOWN: Style = Style { code: markdown::code, prose: markdown::prose };

fn totals_text(Totals { create, replace, delete, unknown }: Totals) -> String {
    format!("{create} to create, {replace} to replace, {delete} to delete, {unknown} unknown")
}

impl Shown<'_> {
    pub fn print(&self, format: PlanFormat) {
        let totals: Totals = self.forecasts.iter().map(Forecast::totals).sum();
        match format {
            PlanFormat::Text => terminal::print(&self.to_text(totals)),
            PlanFormat::Markdown => terminal::print(&self.to_markdown(totals)),
            PlanFormat::Json => terminal::print_json(&self.to_json()),
        }
    }

    pub fn to_json(&self) -> Value {
        let mut plan = json!(self.forecasts.iter().map(Forecast::totals).sum::<Totals>());
        let busy = self.forecasts.iter().filter(|forecast| !forecast.is_empty());
        plan["clusters"] = busy.map(|forecast| self.cluster_json(forecast)).collect();
        plan
    }

    fn to_text(&self, totals: Totals) -> String {
        let mut text = format!("Machines: {}.", totals_text(totals));
        for forecast in self.forecasts {
            text += &format!("\n\n{}{}", title(forecast, &TEXT), self.effect_lines(forecast));
            for note in &forecast.notes {
                let style = if note.check == DENIED { terminal::BAD } else { terminal::NOTABLE };
                text += &format!("\n  {}: {}", terminal::styled(style, severity(note)), note_text(note, &TEXT));
            }
        }
        text
    }

    /// Each starts with its line break.
    fn effect_lines(&self, forecast: &Forecast) -> String {
        let lines = |effect| {
            let (headline, detail) = self.describe(effect, &TEXT);
            format!("\n  {headline}") + &detail.map(|detail| format!("\n      {detail}")).unwrap_or_default()
        };
        forecast.effects.iter().map(lines).collect()
    }

    fn to_markdown(&self, totals: Totals) -> String {
        let mut text = format!("### Machines: {}", totals_text(totals));
        for (index, forecast) in self.forecasts.iter().enumerate() {
            let mut section = format!("\n\n#### {}\n", title(forecast, &MARKDOWN));
            for (headline, detail) in forecast.effects.iter().map(|effect| self.describe(effect, &MARKDOWN)) {
                section +=
                    &(format!("\n- {headline}") + &detail.map(|detail| format!("\n  - {detail}")).unwrap_or_default());
            }
            forecast
                .notes
                .iter()
                .for_each(|note| section += &format!("\n- **{}:** {}", severity(note), note_text(note, &MARKDOWN)));
            if text.len() + section.len() > MAX_COMMENT_BYTES {
                let rest = counted(self.forecasts.len() - index, "more cluster");
                return text + &format!("\n\nThe totals include {rest}, for which a comment has no room.");
            }
            text += &section;
        }
        text
    }

    /// What happens and why, and the edit behind it.
    fn describe(
        &self,
        effect @ Effect { cause, .. }: &Effect,
        Style { code, prose }: &Style,
    ) -> (String, Option<String>) {
        let machines = effect.machines.map_or("its machines".to_owned(), |count| counted(count, "machine"));
        let what = match effect.action {
            Action::Create => format!("create {machines}"),
            Action::Replace => format!("replace {machines}"),
            Action::Delete => format!("delete {machines}"),
            Action::InPlace => "change in place".to_owned(),
            Action::Unknown => "unknown".to_owned(),
        };
        let field =
            Some(cause.difference.field()).filter(|field| !field.is_empty()).map(|field| match cause.shown_values() {
                Some([old, new]) => format!("{}: {} -> {}", code(&field), code(&old), code(&new)),
                None => code(&field),
            });
        let place = (self.locate)(&cause.place).map(|Location { file, line }| {
            format!("at {}", code(&(file + &line.map(|line| format!(":{line}")).unwrap_or_default())))
        });
        let detail = field.into_iter().chain(place).reduce(|field, place| format!("{field}, {place}"));
        (format!("{}: {what}; {}", code(effect.object.short().trim_end()), prose(&effect.reason)), detail)
    }

    pub fn cluster_json(&self, forecast: &Forecast) -> Value {
        let effect = |effect: &Effect| {
            let (values, location) = (
                effect.cause.shown_values().and(effect.cause.difference.values.as_ref()),
                (self.locate)(&effect.cause.place),
            );
            json!({
                "action": effect.action, "object": effect.object, "machines": effect.machines,
                "field": effect.cause.difference.field(), "reason": effect.reason,
                "old": values.map(|[old, _]| old), "new": values.map(|[_, new]| new),
                "file": location.as_ref().map(|found| &found.file), "line": location.as_ref().and_then(|found| found.line),
            })
        };
        let note = |note: &Note| json!({"severity": severity(note), "check": note.check, "object": note.object, "message": note.text});
        let mut cluster = json!(forecast.totals());
        (cluster["namespace"], cluster["name"]) = (json!(forecast.cluster.namespace), json!(forecast.cluster.name));
        (cluster["effects"], cluster["notes"]) =
            (forecast.effects.iter().map(effect).collect(), forecast.notes.iter().map(note).collect());
        cluster
    }

    /// For `status` and `resume`.
    pub fn release_text(&self, forecast: &Forecast) -> String {
        format!("Forecast for {}{}", title(forecast, &TEXT), self.effect_lines(forecast))
    }
}

fn title(forecast: &Forecast, Style { code, .. }: &Style) -> String {
    let name = match forecast.cluster.name.is_empty() {
        true => "Outside any cluster".to_owned(),
        false => code(&forecast.cluster.to_string()),
    };
    format!("{name}: {}", totals_text(forecast.totals()))
}

fn severity(note: &Note) -> &'static str {
    if note.check == DENIED { "denial" } else { "warning" }
}

fn note_text(note: &Note, Style { code, prose }: &Style) -> String {
    format!("{}: {}", code(&note.object.short()), prose(&note.text))
}
