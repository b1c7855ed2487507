//! `check`: the policy's rules on files, and the checks that need more than one object.

mod rendered;

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use capi_guard::finding::{FieldPath, Severity};
use capi_guard::settings::Settings;

use super::Outcome;
use crate::arguments::Check;
use crate::checks::manifests::{self, Input};
use crate::files::backup::is_as_clusterctl_names_it;
use crate::files::documents::Documents;
use crate::files::error::{ErrorKind, InputError};
use crate::files::search::Search;
use crate::files::settings;
use crate::files::units::{self, Unit};
use crate::files::walk::Walk;
use crate::graph::Resource;
use crate::render::findings::{self, Located, Results};
use crate::render::terminal;
use crate::words::counted;

pub fn run(options: &Check) -> Result<Outcome> {
    let (settings, search) = prepare(options).inspect_err(|error| {
        findings::print(
            &Results {
                errors: vec![InputError::general(error)],
                ..Results::default()
            },
            options.output,
        )
    })?;
    let mut results = Results {
        errors: search.errors.clone(),
        ..Results::default()
    };
    let mut objects = HashSet::new();
    for unit in units::group(&search) {
        let documents = check_unit(&unit, &settings, options.restore, &mut results);
        if !unit.is_of_patches {
            let origins = documents
                .graph
                .guarded()
                .map(|resource| documents.origin(resource));
            objects.extend(origins.map(|(source, offset)| (source.name.as_str(), offset)));
        }
    }
    let more = rendered::check(options, &settings, &search, &mut results)?;
    let passed_over = [&search.passed_over[..], &more.unrendered].concat();
    let passed_over: Vec<_> = passed_over
        .into_iter()
        .filter(|skipped| !more.rendered_files.contains(&skipped.file))
        .collect();
    results.passed_over = &passed_over;
    put_in_order(&mut results, &search);
    let has_read_nothing = search
        .files
        .iter()
        .all(|file| file.source.documents.is_empty());
    if options.restore && has_read_nothing && results.errors.is_empty() {
        results.errors.push(InputError::general(
            "the dump has no object at all; for an archive, use status --from",
        ));
    }

    for error in results.errors.iter() {
        terminal::report_problem(error);
    }
    findings::print(&results, options.output);
    if options.list_skipped {
        for skipped in &passed_over {
            terminal::note(&format!(
                "skipped {}: {}",
                skipped.file,
                skipped.reason.in_words()
            ));
        }
    }
    let denials = results
        .found
        .iter()
        .filter(|found| found.finding.severity == Severity::Deny)
        .count();
    terminal::note(&summary(
        objects.len() + more.objects,
        search.files.len(),
        denials,
        &results,
        options,
    ));
    if !results.errors.is_empty() {
        return Ok(Outcome::Failed);
    }
    Ok(Outcome::fine_if(
        denials == 0 && (results.found.is_empty() || !options.deny_warnings),
    ))
}

fn prepare(options: &Check) -> Result<(Settings, Search)> {
    let settings = options
        .settings
        .as_deref()
        .map(settings::read)
        .transpose()?
        .map(|read| read.settings)
        .unwrap_or_default();
    let search = if options.kustomize {
        Search::rendering(&options.paths)
    } else {
        Search::run(
            &options.paths,
            &Walk::excluding(&options.reading.exclude, !options.restore)?,
            options.restore,
        )
    };
    Ok((settings, search))
}

fn check_unit<'a>(
    unit: &Unit<'a>,
    settings: &Settings,
    is_dump: bool,
    results: &mut Results<'_>,
) -> Documents<'a> {
    let mut documents = Documents::new();
    let mut errors = Vec::new();
    for (source, naming) in &unit.files {
        documents.add(source, naming, manifests::can_matter, &mut errors);
    }
    if unit.is_of_patches {
        // A patch that has a target needs no kind.
        errors.retain(|error| error.kind != ErrorKind::NotAnObject);
    }
    results.errors.extend(errors);

    let place = |resource: &Resource, keys| {
        format!(
            "{}:{}",
            documents.file(resource),
            documents.position(resource, &FieldPath::of(keys)).line
        )
    };
    let is_moved =
        |resource: &Resource| is_as_clusterctl_names_it(documents.file(resource), &resource.key);
    let input = Input {
        graph: &documents.graph,
        settings,
        is_dump,
        is_searched: !unit.is_named,
        nearby: &unit.nearby,
        patched: &unit.patched,
        place: &place,
        is_moved: &is_moved,
    };
    let found = if unit.is_of_patches {
        manifests::check_patches(&input)
    } else {
        manifests::findings(&input)
    };
    results.found.extend(
        found
            .into_iter()
            .map(|found| Located::locate(&documents, found)),
    );
    documents
}

/// Sorts the findings as in the input and keeps each once, though a base is checked with each of
/// its overlays.
fn put_in_order(results: &mut Results<'_>, search: &Search) {
    let order: HashMap<&str, usize> = search
        .files
        .iter()
        .map(|file| file.source.name.as_str())
        .zip(0..)
        .collect();
    results
        .found
        .sort_by_key(|found| (order.get(found.file.as_str()), found.object_offset));
    let mut first_names = HashMap::new();
    let mut seen = HashSet::new();
    results.found.retain(|found| {
        let spot = (
            found.file.clone(),
            found.object_offset,
            found.finding.rule,
            found.finding.mistake.path.to_string(),
        );
        *first_names
            .entry(spot.clone())
            .or_insert_with(|| found.key.clone())
            == found.key
            && seen.insert((spot, found.finding.mistake.problem.clone()))
    });
    let mut seen = HashSet::new();
    results.errors.retain(|error| seen.insert(error.clone()));
}

fn summary(
    objects: usize,
    files: usize,
    denials: usize,
    results: &Results<'_>,
    options: &Check,
) -> String {
    let files = counted(files, "file");
    let warnings = results.found.len() - denials;
    let mut text = match objects + results.found.len() {
        0 => format!("Found no Cluster API object in {files}."),
        _ => format!(
            "Checked {} in {files}: {}, {}.",
            counted(objects, "Cluster API object"),
            counted(denials, "denial"),
            counted(warnings, "warning")
        ),
    };
    if !results.passed_over.is_empty() {
        let hint = if options.list_skipped {
            ""
        } else {
            "; --list-skipped names them"
        };
        text += &format!(
            " Skipped {}{hint}.",
            counted(results.passed_over.len(), "other file")
        );
    }
    text + if results.errors.is_empty() {
        ""
    } else {
        " Some input could not be read."
    }
}
