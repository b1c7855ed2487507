//! A finding as rustc would show it.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use capi_guard::finding::{Mistake, Severity};
use capi_guard::internal::names::BOOTSTRAP_GROUP;
use capi_guard::text::{escaped, plain};

use super::Located;
use crate::files::source::Position;

const LONGEST_EXCERPT: usize = 200;

pub fn render(found: &Located<'_>) -> String {
    let Located { key, finding, file, position, .. } = found;
    let Mistake { path, problem, consequence, fix } = &finding.mistake;
    let level = match finding.severity {
        Severity::Deny => Level::ERROR,
        Severity::Warn => Level::WARNING,
    };
    let title = escaped(&format!("{} {}: {path}: {problem}", plain(&key.kind), plain(&key.name)));
    let report = Group::with_title(level.primary_title(title).id(finding.rule));

    let (file, &Position { line, before, after }) = (escaped(file), position);
    let hides_values =
        key.group == BOOTSTRAP_GROUP || key.kind().is_control_plane() || key.kind.ends_with("ControlPlaneTemplate");
    let after = own_part(before, after, hides_values);
    let report = if key.kind == "Secret" || after.is_empty() || before.len() + after.len() > LONGEST_EXCERPT {
        report.element(Origin::path(file).line(line)).element(Level::NOTE.message(*consequence))
    } else {
        let [before, after] = [before, after].map(|text| escaped(&text.replace('\t', " ")));
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + after.len()).label(*consequence);
        report.element(Snippet::source(before + &after).path(file).line_start(line).annotation(mark))
    };
    Renderer::styled().render(&[report.element(Level::HELP.message(fix))]) + "\n"
}

/// Of the rest of a line, what belongs to the field that starts there. Whatever shares its line may be bootstrap data.
fn own_part<'a>(before: &str, after: &'a str, hides_values: bool) -> &'a str {
    // In JSON the position is that of the value, and in YAML that of the key.
    let key = before.trim_start_matches([' ', '\t', '-']).trim_end();
    let is_alone = key.is_empty() || (key.starts_with('"') && key.ends_with("\":") && key.matches('"').count() == 2);
    let starts_another = |(at, character): &(usize, char)| {
        "[,".contains(*character) || (*character == '{' && !after[..*at].ends_with('$'))
    };
    let end = match hides_values {
        true if key.is_empty() => {
            after.find(':').filter(|colon| !after[..*colon].contains([' ', '=', '{', '['])).map_or(0, |colon| colon + 1)
        }
        true => 0,
        false => after.char_indices().find(starts_another).map_or(after.len(), |(at, _)| at),
    };
    if is_alone { after[..end].trim_end() } else { "" }
}
