//! What `hold` and `resume` tell: as it happens in text, or at the end in JSON.

use capi_guard::text::escaped;
use serde_json::{Value, json};

use super::{problems, terminal};
use crate::arguments::{Format, Targets};
use crate::checks::problem::Problem;
use crate::steps::{Stage, Step};
use crate::words::counted;

pub struct Report {
    format: Format,
    dry_run: bool,
    problems: Vec<Value>,
    steps: Vec<Value>,
}

impl Report {
    pub fn new(targets: &Targets) -> Self {
        Report { format: targets.output, dry_run: targets.dry_run, problems: Vec::new(), steps: Vec::new() }
    }

    pub fn say(&self, text: &str) {
        if self.format == Format::Text {
            terminal::print(&escaped(text));
        }
    }

    pub fn problems(&mut self, problems: &[Problem]) {
        self.problems.extend(problems.iter().map(problems::to_json));
        if self.format == Format::Text {
            problems::lines(problems).iter().for_each(|line| terminal::print(line));
        }
    }

    /// Announces a stage. A dry run names each object.
    pub fn stage(&mut self, stage: Stage, steps: &[&Step<'_>]) {
        if steps.is_empty() {
            return;
        }
        let keys = || steps.iter().map(|step| &step.resource.key);
        self.steps.push(json!({"action": stage.title(), "objects": keys().collect::<Vec<_>>()}));
        let would = if self.dry_run { "would " } else { "" };
        self.say(&format!("{}. {would}{}: {}", self.steps.len(), stage.title(), counted(steps.len(), "object")));
        keys().filter(|_| self.dry_run).for_each(|key| self.say(&format!("     {key}")));
    }

    pub fn finish(self, is_fine: bool, summary: &str) {
        self.say(if self.dry_run && is_fine { "Dry run: nothing was changed." } else { summary });
        if self.format == Format::Json {
            terminal::print_json(
                &json!({"ok": is_fine, "dryRun": self.dry_run, "problems": self.problems, "steps": self.steps}),
            );
        }
    }
}
