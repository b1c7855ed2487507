//! `check`: the policy's rules on files, and the checks that need more than one object.

use anyhow::Result;
use capi_guard::finding::{FieldPath, Severity};

use super::Outcome;
use crate::arguments::Check;
use crate::checks::manifests::{self, Input};
use crate::files::documents::Documents;
use crate::files::{input, settings};
use crate::graph::Resource;
use crate::render::{findings, terminal};
use crate::words::counted;

pub fn run(options: &Check) -> Result<Outcome> {
    let settings =
        options.settings.as_deref().map(settings::read).transpose()?.map(|read| read.settings).unwrap_or_default();
    let (sources, mut errors) = input::read(&options.paths);
    let documents = Documents::of(&sources, &mut errors);
    errors.iter().for_each(terminal::report_error);

    let place = |resource: &Resource, keys| {
        format!("{}:{}", documents.file(resource), documents.position(resource, &FieldPath::of(keys)).line)
    };
    let graph = &documents.graph;
    let found = manifests::findings(&Input { graph, settings: &settings, is_dump: options.restore, place: &place });
    findings::print(&documents, &found, options.output);

    let denials = found.iter().filter(|found| found.finding.severity == Severity::Deny).count();
    let unread = if errors.is_empty() { "" } else { " Some input could not be read." };
    terminal::note(&(summary(graph.guarded().count(), sources.len(), denials, found.len() - denials) + unread));
    if !errors.is_empty() {
        return Ok(Outcome::Failed);
    }
    Ok(Outcome::fine_if(denials == 0 && (found.is_empty() || !options.deny_warnings)))
}

fn summary(objects: usize, files: usize, denials: usize, warnings: usize) -> String {
    let files = counted(files, "file");
    if objects + denials + warnings == 0 {
        return format!("Found no Cluster API object in {files}.");
    }
    let objects = counted(objects, "Cluster API object");
    format!("Checked {objects} in {files}: {}, {}.", counted(denials, "denial"), counted(warnings, "warning"))
}
