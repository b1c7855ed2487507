//! What somebody may apply by hand: kustomizations that no other includes, charts, and loose files.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use serde_json::Value;

use super::job::{Chart, Content, Release};
use super::parts::inputs_of_kustomization;
use super::recipes::helm::{self, CHART_FILE};
use super::recipes::kustomize;
use super::tree::Tree;
use crate::files::kustomization::is_kustomization;
use crate::files::walk::is_manifest;

/// The roots of a tree.
#[derive(Default)]
pub struct Roots {
    pub all: Vec<Root>,
    /// The files that a kustomization governs and that none lists, and components that none uses.
    pub unapplied: HashSet<PathBuf>,
}

/// One kustomization, chart or loose file.
pub struct Root {
    /// The loose files of one folder have the same.
    pub id: String,
    pub entry: PathBuf,
    pub content: Content,
}

/// `files` is sorted.
pub fn find(tree: &Tree, files: &[PathBuf]) -> Roots {
    let folder_of = |file: &PathBuf| file.parent().unwrap_or(file).to_owned();
    let charts = files.iter().filter(|file| file.ends_with(CHART_FILE));
    let charts: BTreeSet<PathBuf> = charts.map(folder_of).collect();
    let chart_of = |file: &Path| {
        let mut above = file.ancestors().filter(|folder| charts.contains(*folder));
        above.any(|chart| helm::is_own_part(chart, file))
    };
    let is_an_alias = |file: &PathBuf| {
        let real = tree.resolve(file);
        real.is_ok_and(|real| real != *file && files.binary_search(&real).is_ok())
    };
    let (kustomizations, others): (Vec<&PathBuf>, Vec<&PathBuf>) = files
        .iter()
        .filter(|file| !chart_of(file) && !is_an_alias(file))
        .partition(|file| is_kustomization(file));
    let inputs: BTreeMap<&PathBuf, BTreeSet<PathBuf>> = kustomizations
        .par_iter()
        .map(|file| (*file, inputs_of_kustomization(tree, file)))
        .collect();
    let listed: HashSet<&PathBuf> = inputs.values().flatten().collect();

    let mut roots = Roots::default();
    let mut add = |kind: &str, entry: &PathBuf, content: Content| {
        roots.all.push(Root {
            id: format!("{kind} {}", tree.id(&folder_of(entry))),
            entry: entry.clone(),
            content,
        });
    };
    let mut unapplied = HashSet::new();
    for (file, own_inputs) in &inputs {
        let fields = kustomize::read(tree, file).unwrap_or_default();
        // One that includes itself is broken, and has to be reported.
        let is_included = listed.contains(file) && !is_in_a_cycle(file, own_inputs, &inputs);
        if is_included || fields.get("kind").is_some_and(|kind| kind == "Component") {
            unapplied.extend(own_inputs.iter().chain([*file]).cloned());
        } else {
            let content = Content::Kustomized {
                folder: folder_of(file),
                overlay: Value::Null,
            };
            add("kustomization", file, content);
        }
    }
    for chart in charts.iter().filter(|chart| !chart_of(chart)) {
        let release = Release::new("release-name", Chart::Local(chart.clone()));
        add("chart", &chart.join(CHART_FILE), Content::Chart(release));
    }

    let mut governed: HashSet<PathBuf> = listed.iter().map(|file| folder_of(file)).collect();
    governed.extend(inputs.keys().map(|file| folder_of(file)));
    let mut seen = HashSet::new();
    for file in others.into_iter().filter(|file| is_manifest(file)) {
        let real = tree.resolve(file).unwrap_or(file.clone());
        if listed.contains(&real) || !seen.insert(real) {
            continue;
        }
        if governed.contains(&folder_of(file)) && tree.is_file(file) {
            unapplied.insert(file.clone());
        } else {
            add("files", file, Content::Files(vec![file.clone()]));
        }
    }
    roots.unapplied = unapplied;
    roots
}

fn is_in_a_cycle(
    file: &PathBuf,
    own_inputs: &BTreeSet<PathBuf>,
    inputs: &BTreeMap<&PathBuf, BTreeSet<PathBuf>>,
) -> bool {
    let mut included = own_inputs.iter().filter_map(|input| inputs.get(input));
    included.any(|theirs| theirs.contains(file))
}
