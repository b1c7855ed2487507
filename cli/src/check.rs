//! `check`: the policy's rules on files, and the checks that need more than one object.

mod across;
mod input;
mod items;
mod output;
mod settings_file;
mod source;

use anyhow::Result;
use capi_guard::field::{FieldPath, Step};
use capi_guard::finding::{Finding, Severity};
use capi_guard::json::View;
use capi_guard::rules::{cloud_provider, machine_selector};
use capi_guard::settings::Settings;
use capi_guard_manifests::{VARIABLE_STARTS, has_variable};

use crate::arguments::Check;
use crate::{Outcome, terminal};
use items::{Item, Items};

/// A finding, and the object that it is about.
struct Found<'a> {
    item: &'a Item<'a>,
    finding: Finding,
}

pub fn run(options: &Check) -> Result<Outcome> {
    let settings = options.settings.as_deref().map(settings_file::read).transpose()?.unwrap_or_default();
    let (sources, mut errors) = input::read(&options.paths);
    let items = Items::of(&sources, &mut errors);
    errors.iter().for_each(terminal::report_error);

    let mut found: Vec<Found<'_>> = items.guarded().flat_map(|item| judge_alone(item, &settings)).collect();
    found.extend(across::check(&items, &settings, options.restore));
    found.retain(|found| !depends_on_a_variable(found));
    found.sort_by_key(|found| found.item.number);
    output::print(&found, options.output);

    let denials = found.iter().filter(|found| found.finding.severity == Severity::Deny).count();
    let unread = if errors.is_empty() { "" } else { " Some input could not be read." };
    terminal::note(&(summary(items.guarded().count(), sources.len(), denials, found.len() - denials) + unread));
    if !errors.is_empty() {
        return Ok(Outcome::Failed);
    }
    let is_refused = denials > 0 || (options.deny_warnings && !found.is_empty());
    Ok(if is_refused { Outcome::Refused } else { Outcome::Fine })
}

fn judge_alone<'a>(item: &'a Item<'a>, settings: &Settings) -> impl Iterator<Item = Found<'a>> + use<'a> {
    capi_guard::preview(&item.object, settings).into_iter().map(move |finding| Found { item, finding })
}

/// What a `${VARIABLE}` will hold is unknown, so it is not judged.
fn depends_on_a_variable(Found { item, finding }: &Found<'_>) -> bool {
    let value = value_at(item, &finding.mistake.path);
    match finding.rule {
        cloud_provider::ID => value.mentions(&VARIABLE_STARTS),
        machine_selector::ID if item.key.kind == "MachineSet" && has_variable(&item.key.name) => true,
        _ => value.text().is_some_and(|text| has_variable(&text)),
    }
}

fn value_at<'a>(item: &'a Item<'_>, path: &FieldPath) -> View<'a> {
    path.steps().iter().fold(item.object.peek(&[]), |view, step| match step {
        Step::Key(key) => view.get(key),
        Step::Index(index) => view.items().and_then(|mut items| items.nth(*index)).unwrap_or(View::NULL),
    })
}

fn summary(objects: usize, files: usize, denials: usize, warnings: usize) -> String {
    use terminal::counted;
    let files = counted(files, "file");
    if objects + denials + warnings == 0 {
        return format!("Found no Cluster API object in {files}.");
    }
    let objects = counted(objects, "Cluster API object");
    format!("Checked {objects} in {files}: {}, {}.", counted(denials, "denial"), counted(warnings, "warning"))
}
