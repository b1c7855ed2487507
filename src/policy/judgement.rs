//! Runs the rules on one request.

use super::finding::{Finding, Report, Severity};
use super::hold;
use super::rule::{Review, Rule};
use super::rules::RULES;

#[derive(Debug, Default)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    /// For each rule that went past the limit, how many findings were only counted.
    omitted: Vec<(&'static str, usize)>,
}

impl Judgement {
    /// Judges what a request brings in. Each rule describes at most `limit` findings.
    pub(crate) fn of(review: &Review<'_>, limit: usize) -> Self {
        let mut judgement = Judgement::default();
        for rule in RULES.iter().chain([&hold::READABLE_MARKERS]).filter(|rule| rule.applies_to(review)) {
            let Some(severity) = review.settings.severity_of(rule) else { continue };
            let mut report = run(rule, review, Report::new(limit));
            if report.count() == 0 {
                continue;
            }
            // An UPDATE may keep the mistakes that the object already had.
            if let Some(old) = review.old {
                let inherited = run(rule, &Review { object: old, old: None, ..*review }, Report::new(0));
                report = run(rule, review, Report::excusing(&inherited, limit));
            }
            judgement.add(rule, severity, report);
        }
        judgement
    }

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
                Some(earlier) if severity == Severity::Deny => *earlier = finding,
                Some(_) => {}
                None => self.findings.push(finding),
            }
        }
    }
}

fn run(rule: &Rule, review: &Review<'_>, mut report: Report) -> Report {
    let result = (rule.check)(review, &mut report);
    report.readable(result);
    report
}
