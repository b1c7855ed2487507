//! What `hold` and `resume` tell: as it happens in text, or at the end in JSON.

use capi_guard::text::escaped;
use serde_json::{Value, json};

use super::plan::{Stage, Step};
use super::problem::{Problem, Weight};
use crate::Outcome;
use crate::arguments::{Format, Targets};
use crate::terminal::{self, BAD, NOTABLE, counted, styled};

/// Of each check's problems, how many the text shows.
const SHOWN_PER_CHECK: usize = 10;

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
        self.problems.extend(problems.iter().map(problem_json));
        if self.format == Format::Text {
            problem_lines(problems).iter().for_each(|line| terminal::print(line));
        }
    }

    /// Announces a stage. A dry run names each object.
    pub fn stage(&mut self, stage: Stage, steps: &[&Step<'_>]) {
        if steps.is_empty() {
            return;
        }
        let keys = || steps.iter().map(|step| &step.record.key);
        self.steps.push(json!({"action": stage.title(), "objects": keys().collect::<Vec<_>>()}));
        let would = if self.dry_run { "would " } else { "" };
        self.say(&format!("{}. {would}{}: {}", self.steps.len(), stage.title(), counted(steps.len(), "object")));
        keys().filter(|_| self.dry_run).for_each(|key| self.say(&format!("     {key}")));
    }

    pub fn finish(self, outcome: Outcome, summary: &str) -> Outcome {
        self.say(if self.dry_run && outcome == Outcome::Fine { "Dry run: nothing was changed." } else { summary });
        if self.format == Format::Json {
            let ok = outcome == Outcome::Fine;
            terminal::print_json(
                &json!({"ok": ok, "dryRun": self.dry_run, "problems": self.problems, "steps": self.steps}),
            );
        }
        outcome
    }
}

/// Problems come sorted, so those of one check are together.
pub fn problem_lines(problems: &[Problem]) -> Vec<String> {
    let mut lines = Vec::new();
    for alike in problems.chunk_by(|one, other| (one.weight, one.check) == (other.weight, other.check)) {
        let label = if alike[0].blocks() { styled(BAD, "blocker") } else { styled(NOTABLE, "warning") };
        lines.extend(
            alike.iter().take(SHOWN_PER_CHECK).map(|problem| format!("{label}: {}", escaped(&problem.to_string()))),
        );
        if let more @ 1.. = alike.len().saturating_sub(SHOWN_PER_CHECK) {
            lines.push(format!("{label}: and {more} more, which -o json lists [{}]", alike[0].check));
        }
    }
    lines
}

pub fn problem_json(problem: &Problem) -> Value {
    let flag = match problem.weight {
        Weight::NewCluster => Some("--new-cluster"),
        Weight::Blocker => Some("--force"),
        Weight::Fatal | Weight::Warning => None,
    };
    json!({
        "severity": if problem.blocks() { "blocker" } else { "warning" },
        "check": problem.check,
        "object": problem.subject,
        "message": problem.text,
        "overriddenBy": flag,
    })
}
