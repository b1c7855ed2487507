//! The list of rules, and how they are run. To add a rule, add its file and one entry.

pub mod cloud_provider;
pub mod duplicate_refs;
pub mod externally_managed;
pub mod held_deletion;
pub mod ineffective_pause;
pub mod machine_selector;
pub mod provider_id;

use crate::field::WrongType;
use crate::finding::Severity::{Deny, Warn};
use crate::finding::{Finding, Report, Severity};
use crate::hold;
use crate::object::Object;
use crate::settings::Settings;

/// Looks at one object and reports its mistakes. An error is reported as one more.
type Check = fn(&Object<'_>, &Settings, &mut Report) -> Result<(), WrongType>;

pub struct Rule {
    pub id: &'static str,
    pub default: Severity,
    on: Operation,
    check: Check,
}

#[derive(PartialEq)]
enum Operation {
    Write,
    Delete,
}

/// Findings are reported in this order.
pub const RULES: [Rule; 7] = [
    Rule { id: duplicate_refs::ID, default: Deny, on: Operation::Write, check: duplicate_refs::check },
    Rule { id: provider_id::ID, default: Deny, on: Operation::Write, check: provider_id::check },
    Rule { id: held_deletion::ID, default: Deny, on: Operation::Delete, check: held_deletion::check },
    Rule { id: externally_managed::ID, default: Warn, on: Operation::Write, check: externally_managed::check },
    Rule { id: cloud_provider::ID, default: Warn, on: Operation::Write, check: cloud_provider::check },
    Rule { id: machine_selector::ID, default: Warn, on: Operation::Write, check: machine_selector::check },
    Rule { id: ineffective_pause::ID, default: Warn, on: Operation::Write, check: ineffective_pause::check },
];

/// Not a setting: an object whose markers cannot be read cannot be held, and the API
/// server would refuse it anyway.
const READABLE_MARKERS: Rule = Rule { id: hold::ID, default: Deny, on: Operation::Write, check: hold::check_readable };

#[derive(Debug, Default)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    /// For each rule that went past the limit, how many findings were only counted.
    omitted: Vec<(&'static str, usize)>,
}

impl Judgement {
    /// Findings of one severity, described or not.
    pub fn count(&self, severity: Severity) -> usize {
        let described = || self.findings.iter().filter(|finding| finding.severity == severity);
        let omitted = self.omitted.iter().filter(|(rule, _)| described().any(|finding| finding.rule == *rule));
        described().count() + omitted.map(|(_, count)| count).sum::<usize>()
    }

    fn add(&mut self, rule: &Rule, severity: Severity, report: Report) {
        let count = report.count();
        let mistakes = report.into_mistakes();
        if count > mistakes.len() {
            self.omitted.push((rule.id, count - mistakes.len()));
        }
        for mistake in mistakes {
            let finding = Finding { rule: rule.id, severity, mistake };
            // Several rules can stumble over the same unreadable field.
            let earlier = self.findings.iter_mut().take_while(|earlier| earlier.rule != rule.id);
            match earlier.into_iter().find(|earlier| earlier.mistake == finding.mistake) {
                Some(earlier) if severity == Deny => *earlier = finding,
                Some(_) => {}
                None => self.findings.push(finding),
            }
        }
    }
}

/// Judges what a CREATE, or an UPDATE of `old`, brings in. Each rule describes at most `limit` findings.
pub fn judge(object: &Object<'_>, old: Option<&Object<'_>>, settings: &Settings, limit: usize) -> Judgement {
    let mut judgement = Judgement::default();
    for (rule, severity) in active(settings, Operation::Write) {
        let mut report = run(rule, object, settings, Report::new(limit));
        if report.count() == 0 {
            continue;
        }
        // The old object is read only when there is something to excuse.
        if let Some(old) = old {
            let inherited = run(rule, old, settings, Report::new(0));
            report = run(rule, object, settings, Report::excusing(&inherited, limit));
        }
        judgement.add(rule, severity, report);
    }
    judgement
}

pub(crate) fn judge_deletion(object: &Object<'_>, settings: &Settings) -> Judgement {
    let mut judgement = Judgement::default();
    for (rule, severity) in active(settings, Operation::Delete) {
        judgement.add(rule, severity, run(rule, object, settings, Report::new(1)));
    }
    judgement
}

fn active(settings: &Settings, on: Operation) -> impl Iterator<Item = (&'static Rule, Severity)> {
    let configured = RULES.iter().zip(settings.severities).filter_map(|(rule, severity)| Some((rule, severity?)));
    configured.chain([(&READABLE_MARKERS, READABLE_MARKERS.default)]).filter(move |(rule, _)| rule.on == on)
}

fn run(rule: &Rule, object: &Object<'_>, settings: &Settings, mut report: Report) -> Report {
    let result = (rule.check)(object, settings, &mut report);
    report.readable(result);
    report
}
