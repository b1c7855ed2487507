//! Checks what kustomize and Helm make of a repository, in place of the files that go into it.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use capi_guard::internal::kubernetes::Keys;
use capi_guard::settings::Settings;

use crate::arguments::Check;
use crate::checks::manifests::{self, Found, Input};
use crate::commands::{folders, written};
use crate::files::input::{identity, is_folder};
use crate::files::passing_over::{PassedOver, Reason};
use crate::files::search::Search;
use crate::files::source::Position;
use crate::files::walk::Walk;
use crate::graph::difference::{path, path_of_field};
use crate::graph::patched::PatchedFields;
use crate::graph::{Key, Resource};
use crate::render::findings::{Located, Results};
use crate::render::terminal;
use crate::repository::blame::{Blame, Spot};
use crate::repository::hints::{INSTALLS_A_CHART, SYNCS_A_PATH};
use crate::repository::item::Item;
use crate::repository::present;
use crate::repository::survey::Survey;
use crate::repository::tree::Tree;
use crate::repository::unit::{Id, Unit};

/// What rendering adds to a search.
#[derive(Default)]
pub struct Rendering {
    /// How many objects of Cluster API no manifest has.
    pub objects: usize,
    pub rendered_files: HashSet<String>,
    pub unrendered: Vec<PassedOver>,
}

/// Checks the objects of jobs.
struct Checker<'a> {
    tree: &'a Tree,
    search: &'a Search,
    settings: &'a Settings,
    /// What Flux or Argo CD syncs, without namespaces.
    synced: HashSet<Key>,
}

pub fn check(
    options: &Check,
    settings: &Settings,
    search: &Search,
    results: &mut Results<'_>,
) -> Result<Rendering> {
    let reading = &options.reading;
    let has_work = reading.render.is_some() || may_need_rendering(search);
    if options.kustomize || options.restore || reading.raw || !has_work {
        return Ok(Rendering::default());
    }
    let mut tree = Tree::new(Walk::excluding(&reading.exclude, false)?);
    for folder in options.paths.iter().filter(|path| is_folder(path)) {
        tree.add_folder(folder)?;
    }
    tree.leave_out_what_git_ignores();
    let renderers = reading.renderers();
    let mut survey = Survey::new(&tree, &renderers);
    present::open_all(&mut survey);
    let own = Unit::given(written::objects_in(reading.own_rendering(&tree)?)?);

    // The search has left out hidden folders, and has checked plain files.
    let mut units = survey.applied();
    units
        .retain(|unit| unit.is_synced() || unit.entry().is_some_and(|it| search.get(it).is_some()));
    units.push(&own);
    let mut jobs: BTreeMap<&Id, Vec<&Unit>> = BTreeMap::new();
    for unit in &units {
        jobs.entry(&unit.owner.id).or_default().push(unit);
    }
    let rendered: Vec<&Unit> = units.iter().copied().filter(|it| is_rendered(it)).collect();
    let rendered_files = replace_guesses(&tree, &units, results);

    let synced = units
        .iter()
        .filter(|unit| unit.is_synced())
        .flat_map(|it| it.items());
    let checker = Checker {
        tree: &tree,
        search,
        settings,
        synced: synced.map(|it| it.resource.key.in_no_namespace()).collect(),
    };
    for job in jobs
        .values()
        .filter(|job| job.iter().any(|it| is_rendered(it)))
    {
        checker.check(job, &mut results.found)?;
    }

    let is_in_no_manifest = |unit: &&&Unit| unit.is_given() || unit.is_a_chart();
    let objects = rendered
        .iter()
        .filter(is_in_no_manifest)
        .flat_map(|it| it.items());
    Ok(Rendering {
        objects: objects.filter(|it| it.resource.kind().is_guarded()).count(),
        rendered_files,
        unrendered: unrendered(&survey, search, options.list_skipped),
    })
}

/// A large dump is not read a second time for nothing.
fn may_need_rendering(search: &Search) -> bool {
    let mut texts = search
        .files
        .iter()
        .map(|file| file.source.text().as_bytes());
    !search.trees.is_empty()
        || texts.any(|text| SYNCS_A_PATH.is_match(text) || INSTALLS_A_CHART.is_match(text))
}

fn is_rendered(unit: &Unit) -> bool {
    (unit.is_given() || !unit.is_plain()) && unit.failure().is_none() && unit.output.is_some()
}

/// Drops what was found in files as they are, where they only reach a cluster as they are rendered.
/// Returns the names of those files.
fn replace_guesses(tree: &Tree, units: &[&Unit], results: &mut Results<'_>) -> HashSet<String> {
    let files_of = |wanted: bool| {
        let units = units.iter().filter(move |unit| is_rendered(unit) == wanted);
        units.flat_map(|unit| unit.own_files())
    };
    let also_as_they_are: HashSet<&PathBuf> = files_of(false).collect();
    let mut replaced: HashSet<&PathBuf> = files_of(true).collect();
    replaced.retain(|file| !also_as_they_are.contains(file));
    results
        .found
        .retain(|found| !replaced.contains(&identity(found.file.as_ref())));
    replaced.into_iter().map(|file| tree.name(file)).collect()
}

fn unrendered(survey: &Survey<'_>, search: &Search, says_why: bool) -> Vec<PassedOver> {
    let reported: HashSet<&str> = search
        .passed_over
        .iter()
        .map(|it| it.file.as_str())
        .collect();
    let mut unread = present::unread(survey, |unit| !unit.is_plain() && !unit.is_a_bare_chart());
    unread.retain(|file| !reported.contains(file.file.as_str()));
    if says_why {
        for file in &unread {
            terminal::note(&format!("{}: {}", file.file, file.reason));
        }
        folders::print_what_renderers_said(&unread);
    }
    let skipped = unread.into_iter().map(|unread| PassedOver {
        file: unread.file,
        reason: Reason::Unrendered,
    });
    skipped.collect()
}

impl Checker<'_> {
    fn check(&self, units: &[&Unit], located: &mut Vec<Located>) -> Result<()> {
        let mut objects: Vec<(&Unit, &Item)> = Vec::new();
        for unit in units {
            let items = unit.items().iter();
            objects.extend(
                items
                    .filter(|it| manifests::can_matter(&it.resource))
                    .map(|it| (*unit, it)),
            );
        }
        let graph = written::graph(objects.iter().map(|(_, item)| *item), None)?;
        let spot = |resource: &Resource, path: &[String]| {
            let (unit, item) = objects[resource.number];
            self.spot(unit, item, path)
        };
        let place = |resource: &Resource, keys: Keys| {
            let Spot { file, line, .. } = spot(resource, &path(keys));
            format!("{file}:{}", line.unwrap_or(1))
        };
        let none = HashSet::new();
        let input = Input {
            graph: &graph,
            settings: self.settings,
            is_dump: false,
            is_searched: true,
            nearby: if units.iter().any(|unit| unit.is_synced()) {
                &self.synced
            } else {
                &none
            },
            patched: &PatchedFields::default(),
            place: &place,
            is_moved: &|_| false,
        };
        for found in manifests::findings(&input) {
            if is_rendered(objects[found.resource.number].0) {
                let path = path_of_field(&found.finding.mistake.path);
                let spot = spot(found.resource, &path);
                // An object that is in no manifest needs an offset that no other has.
                located.push(locate(found, spot, &path, usize::MAX / 2 + located.len()));
            }
        }
        Ok(())
    }

    fn spot(&self, unit: &Unit, item: &Item, path: &[String]) -> Spot {
        let blame = Blame {
            tree: self.tree,
            other: None,
        };
        let as_written = item.origin.as_ref().map(|origin| Spot {
            file: origin.source.name.clone(),
            line: Some(origin.position(path).line),
            manifest: Some(origin.clone()),
        });
        let mut spot = as_written
            .or_else(|| blame.find(unit, &item.resource, path))
            .unwrap_or_default();
        // The search names a file outside the folders from the working directory.
        if let Some(source) = unit
            .files()
            .find(|file| self.tree.name(file) == spot.file)
            .and_then(|file| self.search.get(file))
        {
            spot.file = source.name.clone();
        }
        spot
    }
}

fn locate(found: Found<'_>, spot: Spot, path: &[String], spare_offset: usize) -> Located {
    match &spot.manifest {
        Some(origin) => Located::new(found, &spot.file, origin.offset(&[]), origin.position(path)),
        None => {
            let position = Position {
                line: spot.line.unwrap_or(1),
                before: "",
                after: "",
            };
            Located::new(found, &spot.file, spare_offset, position)
        }
    }
}
