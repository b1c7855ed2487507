//! A finding as rustc would show it.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use capi_guard::finding::{Mistake, Severity};

use capi_guard::text::{escaped, plain};

use super::Located;
use crate::graph::difference::path_of_field;
use crate::secrecy;

pub const LONGEST_EXCERPT: usize = 200;

pub fn render(found: &Located) -> String {
    let Located {
        key,
        finding,
        file,
        line,
        before,
        after,
        ..
    } = found;
    let Mistake {
        path,
        problem,
        consequence,
        fix,
    } = &finding.mistake;
    let level = match finding.severity {
        Severity::Deny => Level::ERROR,
        Severity::Warn => Level::WARNING,
    };
    let title = escaped(&format!(
        "{} {}: {path}: {problem}",
        plain(&key.kind),
        plain(&key.name)
    ));
    let report = Group::with_title(level.primary_title(title).id(finding.rule));

    let file = escaped(file);
    let line = *line;
    let field = secrecy::Field {
        kind: key.kind(),
        path: &path_of_field(path),
    };
    let after = own_part(before, after, field.is_secret(after));
    let report = if after.is_empty() || before.len() + after.len() > LONGEST_EXCERPT {
        report
            .element(Origin::path(file).line(line))
            .element(Level::NOTE.message(*consequence))
    } else {
        let before = escaped(&before.replace('\t', " "));
        let after = escaped(&after.replace('\t', " "));
        let mark = AnnotationKind::Primary
            .span(before.len()..before.len() + after.len())
            .label(*consequence);
        report.element(
            Snippet::source(before + &after)
                .path(file)
                .line_start(line)
                .annotation(mark),
        )
    };
    Renderer::styled().render(&[report.element(Level::HELP.message(fix))]) + "\n"
}

/// The part of a line that belongs to the field which starts between `before` and `after`. Whatever
/// shares the line may be secret, so this is empty if another field comes first.
fn own_part<'a>(before: &str, after: &'a str, is_secret: bool) -> &'a str {
    // In YAML a field's position is that of its key, and in JSON that of its value.
    let json_key = before.trim_start_matches([' ', '\t', '-']).trim_end();
    let starts_with_its_key = json_key.is_empty();
    let follows_its_key = json_key.starts_with('"')
        && json_key.ends_with("\":")
        && json_key.matches('"').count() == 2;
    if is_secret && starts_with_its_key {
        return only_the_key(after);
    }
    if is_secret || !(starts_with_its_key || follows_its_key) {
        return "";
    }
    let starts_another = |(at, character): &(usize, char)| {
        "[,".contains(*character) || (*character == '{' && !after[..*at].ends_with('$'))
    };
    let end = after
        .char_indices()
        .find(starts_another)
        .map_or(after.len(), |(at, _)| at);
    after[..end].trim_end()
}

/// A plain key with its colon. The line of a list's item may have none.
fn only_the_key(line: &str) -> &str {
    match line.find(':') {
        Some(colon) if !line[..colon].contains([' ', '=', '{', '[']) => &line[..=colon],
        _ => "",
    }
}
