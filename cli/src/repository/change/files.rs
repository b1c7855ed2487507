//! The files that differ, and those of them that no unit accounts for.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::names::CORE_GROUP;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::sides::{BOTH, Side, Sides};
use crate::files::walk::is_manifest;
use crate::repository::harmless::{have_the_same_steps, is_harmless};
use crate::repository::hints;
use crate::repository::obstacle::Obstacle;
use crate::repository::source_filter::IGNORE_FILE;
use crate::repository::survey::Survey;
use crate::repository::tree::Tree;
use crate::repository::unit::Unit;
use crate::repository::unread::Unread;

/// These change which files Git or Flux hands on.
const FILTERS: [&str; 2] = [".gitmodules", IGNORE_FILE];

/// The extensions of a language's files.
type Language = &'static [&'static str];

/// In each of these, any file can give values to any other.
const LANGUAGES: [Language; 5] = [
    &["cue"],
    &["jsonnet", "libsonnet"],
    &["k"],
    &["pkl"],
    &["tf", "tftpl", "tfvars"],
];

/// A file that is added, removed or edited.
pub type Edited = BeforeAfter<Option<PathBuf>>;

pub fn that_differ(surveys: BeforeAfter<&Survey<'_>>) -> Vec<Edited> {
    let mut by_id: BTreeMap<String, Edited> = BTreeMap::new();
    let may_matter = |file: &&PathBuf| !is_harmless(file);
    for file in surveys.before.files.iter().filter(may_matter) {
        by_id
            .entry(surveys.before.tree.id(file))
            .or_default()
            .before = Some(file.clone());
    }
    for file in surveys.after.files.iter().filter(may_matter) {
        by_id.entry(surveys.after.tree.id(file)).or_default().after = Some(file.clone());
    }
    let differs = |file: &Edited| {
        let content = |side: Side| {
            let path = side.of(file).as_ref()?;
            // A link that cannot be followed is known by where it leads.
            let read = side.of(&surveys).tree.read_once(path);
            Some(read.map_err(|_| path.read_link().ok()))
        };
        content(Side::Before) != content(Side::After)
    };
    let all: Vec<Edited> = by_id.into_values().collect();
    all.into_par_iter().filter(differs).collect()
}

/// Each version of a file, the new one first.
pub fn versions(file: &Edited) -> impl Iterator<Item = (Side, &Path)> {
    BOTH.into_iter()
        .filter_map(|side| Some((side, side.of(file).as_deref()?)))
}

pub fn unread(sides: &Sides<'_>, edited: &[Edited]) -> Vec<Unread> {
    let used: HashSet<&Path> = sides
        .all()
        .filter(|(side, unit)| !is_of_unknown_use(side.of(&sides.surveys).tree, unit))
        .flat_map(|(_, unit)| unit.files().map(PathBuf::as_path))
        .collect();
    let has_a_bare_chart = sides
        .all()
        .any(|(_, unit)| unit.is_a_bare_chart() && unit.may_give_cluster_api());

    let mut known_languages = HashMap::new();
    let mut is_of_clusters = |side: Side, language: Language| {
        let survey = side.of(&sides.surveys);
        let known = known_languages.entry((side, language));
        *known.or_insert_with(|| has_clusters_in(survey, language))
    };

    let mut unread = Vec::new();
    for file in edited {
        let unexplained = versions(file).find(|(side, path)| {
            let survey = side.of(&sides.surveys);
            let real = survey.tree.resolve(path).unwrap_or(path.to_path_buf());
            let is_an_unapplied_manifest = survey.unapplied.contains(*path)
                && has(survey.tree, path, |text| {
                    hints::IS_A_MANIFEST.is_match(text)
                });
            !used.contains(path) && !used.contains(real.as_path()) && !is_an_unapplied_manifest
        });
        let Some((side, path)) = unexplained else {
            continue;
        };
        if only_updates_actions(sides, file) {
            continue;
        }
        let survey = side.of(&sides.surveys);
        let points_to_cluster_api = versions(file).any(|(side, path)| {
            has(
                side.of(&sides.surveys).tree,
                path,
                hints::points_to_cluster_api,
            )
        });
        // A file that a unit has started or ceased to use shows in that unit.
        if !points_to_cluster_api && versions(file).any(|(_, path)| used.contains(path)) {
            continue;
        }
        let is_a_filter = FILTERS.iter().any(|name| path.ends_with(name));
        let may_be_a_charts_values = has_a_bare_chart && is_manifest(path);
        let is_unknown = if is_a_workflow(path) {
            let tree = |side: Side| side.of(&sides.surveys).tree;
            versions(file).any(|(side, path)| has(tree(side), path, hints::runs_cluster_api))
        } else {
            points_to_cluster_api
                || is_beside_cluster_api(survey, path)
                || language_of(path).is_some_and(|language| is_of_clusters(side, language))
                || may_be_a_charts_values
                || is_a_filter
        };
        let usual_reason = if is_a_filter {
            Obstacle::NotFollowed
        } else {
            Obstacle::OtherFormat
        };
        let reason = survey.tree.read_once(path).err();
        unread.push(Unread {
            file: survey.tree.name(path),
            is_unknown: is_unknown || reason.is_some(),
            reason: reason.unwrap_or(usual_reason),
        });
    }
    unread
}

/// A loose file that has data and no object may be anybody's values.
fn is_of_unknown_use(tree: &Tree, unit: &Unit) -> bool {
    let has_data = |file: &Path| tree.documents(file).is_ok_and(|all| !all.is_empty());
    unit.is_plain()
        && unit.failure().is_none()
        && unit.items().is_empty()
        && unit.entry().is_some_and(has_data)
}

pub fn unapplied(sides: &Sides<'_>, edited: &[Edited]) -> Vec<String> {
    let survey = sides.surveys.after;
    let used: HashSet<&PathBuf> = sides.units.after.iter().flat_map(|it| it.files()).collect();
    let files = edited.iter().filter_map(|file| file.after.as_ref());
    files
        .filter(|file| survey.unapplied.contains(*file) && !used.contains(file))
        .filter(|file| has(survey.tree, file, hints::names_cluster_api))
        .map(|file| survey.tree.name(file))
        .collect()
}

/// The jobs of a repository about clusters have all its words, so only their commands count.
fn is_a_workflow(file: &Path) -> bool {
    file.iter().any(|name| name == ".github") || file.ends_with(".gitlab-ci.yml")
}

fn only_updates_actions(sides: &Sides<'_>, file: &Edited) -> bool {
    let text = |side: Side| {
        let workflow = side.of(file).as_ref().filter(|path| is_a_workflow(path))?;
        side.of(&sides.surveys).tree.read_once(workflow).ok()
    };
    let texts = text(Side::Before).zip(text(Side::After));
    texts.is_some_and(|(before, after)| have_the_same_steps(&before, &after))
}

fn has(tree: &Tree, file: &Path, test: impl Fn(&[u8]) -> bool) -> bool {
    tree.read_once(file).is_ok_and(|text| test(&text))
}

/// Whether its path or another file of its folder points to Cluster API.
fn is_beside_cluster_api(survey: &Survey<'_>, file: &Path) -> bool {
    let folder = file.parent().unwrap_or(file);
    let start = survey
        .files
        .partition_point(|other| other.as_path() < folder);
    let below = survey.files[start..]
        .iter()
        .take_while(|it| it.starts_with(folder));
    let mut beside = below.filter(|it| it.parent() == Some(folder) && !is_harmless(it));
    hints::points_to_cluster_api(survey.tree.id(file).as_bytes())
        || beside.any(|other| has(survey.tree, other, hints::names_cluster_api))
}

fn language_of(file: &Path) -> Option<Language> {
    let extension = file.extension()?.to_str()?;
    LANGUAGES.into_iter().find(|all| all.contains(&extension))
}

/// Whether any file in a language has a group of Cluster API.
fn has_clusters_in(survey: &Survey<'_>, language: Language) -> bool {
    let has_a_group = |text: &[u8]| String::from_utf8_lossy(text).contains(CORE_GROUP);
    let mut files = survey.files.iter();
    files.any(|file| language_of(file) == Some(language) && has(survey.tree, file, has_a_group))
}
