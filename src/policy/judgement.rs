//! Runs the rules on one request.

use super::finding::{Finding, Report, Severity, Tallies, Tally};
use super::hold;
use super::review::{Mutation, Review, Verb};
use super::rule::{On, Rule};
use super::rules::{RULES, ineffective_pause, rollout};
use crate::kubernetes::Object;

pub const IGNORE_ANNOTATION: &str = "capi-guard/ignore";

/// What the rules found in one request.
#[derive(Debug, Default)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    /// For each rule that went past the limit, how many findings were only counted.
    omitted: Vec<(&'static str, Severity, usize)>,
}

impl Judgement {
    /// Judges what a request brings in. Each rule describes at most `limit` findings.
    pub(crate) fn judge(review: &Review<'_>, limit: usize) -> Self {
        let mut judgement = Judgement::default();
        for rule in RULES
            .iter()
            .chain([&hold::READABLE_MARKERS])
            .filter(|rule| rule.applies_to(review))
        {
            let severity = if rule.id == hold::ID {
                Some(rule.default)
            } else {
                review.settings.severity_of(rule)
            };
            let Some(severity) = severity else { continue };
            let mut report = run(rule, review, Report::new(limit));
            if report.is_empty() {
                continue;
            }
            // An UPDATE may keep the mistakes that the object already had.
            if let Some(old) = review.old {
                let inherited = run(
                    rule,
                    &Review {
                        object: old,
                        old: None,
                        ..*review
                    },
                    Report::new(0),
                );
                report = run(rule, review, Report::excusing(&inherited, limit));
            }
            let Tallies { certain, doubtful } = report.into_tallies();
            judgement.add(
                review,
                rule,
                if must_pass(rule, review) {
                    Severity::Warn
                } else {
                    severity
                },
                certain,
            );
            judgement.add(review, rule, Severity::Warn, doubtful);
        }
        judgement
            .findings
            .retain(|finding| !is_silenced(finding, review.object));
        judgement
    }

    /// Whether a rule has spoken that would be silent about what nothing protects.
    pub(super) fn depends_on_cover(&self) -> bool {
        let has_spoken = |rule: &Rule| self.findings.iter().any(|found| found.rule == rule.id);
        RULES
            .iter()
            .any(|rule| rule.depends_on_cover() && has_spoken(rule))
    }

    /// Findings of one severity, described or not.
    pub fn count(&self, severity: Severity) -> usize {
        let described = || {
            self.findings
                .iter()
                .filter(|finding| finding.severity == severity)
        };
        let is_shown = |rule| described().any(|finding| finding.rule == rule);
        let omitted = self
            .omitted
            .iter()
            .filter(|(rule, of, _)| *of == severity && is_shown(*rule));
        described().count() + omitted.map(|(_, _, count)| count).sum::<usize>()
    }

    /// A mistake that two rules find is reported once: under the more severe, and on a tie under
    /// the older.
    fn add(
        &mut self,
        review: &Review<'_>,
        rule: &Rule,
        severity: Severity,
        Tally { described, omitted }: Tally,
    ) {
        if omitted > 0 {
            self.omitted.push((rule.id, severity, omitted));
        }
        for mistake in described {
            let finding = Finding {
                rule: rule.id,
                severity,
                mistake,
            };
            let mut earlier = self
                .findings
                .iter_mut()
                .take_while(|earlier| earlier.rule != rule.id);
            // That a field replaces machines says nothing about its value.
            let is_the_same = |earlier: &Finding| {
                earlier.mistake.path == finding.mistake.path && earlier.rule != rollout::RULE.id
            };
            match earlier.find(|earlier| review.is_deletion() || is_the_same(earlier)) {
                Some(earlier)
                    if (earlier.severity, severity) == (Severity::Warn, Severity::Deny) =>
                {
                    *earlier = finding
                }
                Some(_) => {}
                None => self.findings.push(finding),
            }
        }
    }
}

fn must_pass(rule: &Rule, review: &Review<'_>) -> bool {
    // A refused restore leaves a hole that controllers fill with new machines.
    let is_restoring = review.verb == Verb::Write
        && review.is_by_restore_tool()
        && !rule.on.contains(&On::UpdateByRestoreTool);
    // A release must pass even where it lays bare someone else's ineffective pause.
    let is_releasing =
        review.mutation == Mutation::Released && rule.id == ineffective_pause::RULE.id;
    is_restoring || is_releasing
}

/// Whether this is a warning that the object asks not to get.
pub fn is_silenced(finding: &Finding, object: &Object<'_>) -> bool {
    finding.severity == Severity::Warn
        && object
            .annotation(IGNORE_ANNOTATION)
            .is_some_and(|rules| rules.split(',').any(|id| id.trim() == finding.rule))
}

fn run(rule: &Rule, review: &Review<'_>, mut report: Report) -> Report {
    let result = (rule.check)(review, &mut report);
    report.readable(result);
    report
}
