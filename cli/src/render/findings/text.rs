//! A finding as rustc would show it.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use capi_guard::finding::{Mistake, Severity};
use capi_guard::text::{escaped, plain};

use super::Located;
use crate::files::source::Position;

/// A longer line is a whole object in JSON, bootstrap data included.
const LONGEST_EXCERPT: usize = 200;

pub fn render(found: &Located<'_>) -> String {
    let Located { key, finding, file, position } = found;
    let Mistake { path, problem, consequence, fix } = &finding.mistake;
    let level = match finding.severity {
        Severity::Deny => Level::ERROR,
        Severity::Warn => Level::WARNING,
    };
    let title = escaped(&format!("{} {}: {path}: {problem}", plain(&key.kind), plain(&key.name)));
    let report = Group::with_title(level.primary_title(title).id(finding.rule));

    let (file, &Position { line, before, after }) = (escaped(file), position);
    let is_compact = before.contains('{') && (after.contains('{') || before.contains(','));
    let report = if key.kind == "Secret" || is_compact || before.len() + after.len() > LONGEST_EXCERPT {
        report.element(Origin::path(file).line(line)).element(Level::NOTE.message(*consequence))
    } else {
        let [before, after] = [before, after].map(|text| escaped(&text.replace('\t', " ")));
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + after.len()).label(*consequence);
        report.element(Snippet::source(before + &after).path(file).line_start(line).annotation(mark))
    };
    Renderer::styled().render(&[report.element(Level::HELP.message(fix))]) + "\n"
}
