//! The recipe for a release of a chart.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::recipe::{File, Gathering, Recipe, Run};
use crate::repository::harmless::is_harmless;
use crate::repository::job::{Chart, Release, RemoteChart, Values};
use crate::repository::obstacle::Obstacle;
use crate::repository::tree::Tree;

pub const CHART_FILE: &str = "Chart.yaml";
/// What Helm reads of a chart, whether or not a template asks for it.
const OWN_PARTS: [&str; 10] = [
    CHART_FILE,
    "Chart.lock",
    ".helmignore",
    "charts",
    "crds",
    "requirements.lock",
    "requirements.yaml",
    "templates",
    "values.schema.json",
    "values.yaml",
];
const DEPENDENCY_LISTS: [Listing; 2] = [
    Listing {
        file: CHART_FILE,
        lock: "Chart.lock",
    },
    Listing {
        file: "requirements.yaml",
        lock: "requirements.lock",
    },
];
const MAX_NESTING: usize = 8;
const MAX_FILES: usize = 20_000;

type Files = BTreeMap<PathBuf, File>;

/// A file in which a chart may list its dependencies.
struct Listing {
    file: &'static str,
    lock: &'static str,
}

/// What Helm takes from a chart's own values, which is not their comments or their layout.
pub fn own_values(tree: &Tree, file: &Path) -> Option<Vec<Value>> {
    let is_of_a_chart =
        file.ends_with("values.yaml") && tree.is_file(&file.with_file_name(CHART_FILE));
    is_of_a_chart.then(|| tree.documents(file).ok())?
}

pub fn is_own_part(chart: &Path, file: &Path) -> bool {
    let rest = file.strip_prefix(chart);
    rest.is_ok_and(|rest| OWN_PARTS.iter().any(|part| rest.starts_with(part)))
}

/// Leaves out the release's post-renderers.
pub fn recipe(gathering: &mut Gathering<'_>, release: &Release) -> Recipe {
    let mut files = Files::new();
    let chart = match &release.chart {
        Chart::Local(folder) => {
            add_chart(gathering, folder, Path::new("chart"), &mut files);
            if !release.uses_the_charts_values {
                files.remove(Path::new("chart/values.yaml"));
            }
            "chart"
        }
        Chart::Remote(remote) => {
            if !gathering.may_fetch {
                gathering.fail(Obstacle::NeedsFetch);
            }
            files.insert("chart.tgz".into(), File::Downloaded(remote.clone()));
            "chart.tgz"
        }
    };
    let mut values = Vec::new();
    for (number, layer) in release.values.iter().enumerate() {
        let content = match layer {
            Values::File(path) => gathering.read(path).map(File::Copied),
            Values::Text(text) => Some(File::of_text(text)),
        };
        let name = format!("values-{number}.yaml");
        files.extend(content.map(|content| (PathBuf::from(&name), content)));
        values.push(name);
    }
    Recipe {
        files,
        run: Run::Helm {
            release: release.name.clone(),
            namespace: release.namespace.clone(),
            chart,
            values,
            settings: release.settings.clone(),
        },
    }
}

fn add_chart(gathering: &mut Gathering<'_>, folder: &Path, target: &Path, files: &mut Files) {
    if target.iter().count() > 2 * MAX_NESTING || files.len() > MAX_FILES {
        return gathering.fail(Obstacle::TooMany);
    }
    let Some(folder) = gathering.or_fail(gathering.tree.resolve(folder)) else {
        return;
    };
    let mut found = gathering.tree.below(&folder);
    let reads_other_files = found.iter().any(|file| {
        let asks = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(".Files");
        is_own_part(&folder, file) && gathering.tree.read(file).is_ok_and(|bytes| asks(&bytes))
    });
    found.retain(|file| {
        // A template may put even prose into a machine's files, though hardly the chart's README.
        let may_be_read = reads_other_files && file.parent() != Some(&folder);
        let is_a_part = reads_other_files || is_own_part(&folder, file);
        may_be_read || (is_a_part && !is_harmless(file))
    });
    for file in &found {
        if let (Ok(rest), Some(bytes)) = (file.strip_prefix(&folder), gathering.read(file)) {
            files.insert(target.join(rest), File::Copied(bytes));
        }
    }
    for listing in DEPENDENCY_LISTS {
        if files.contains_key(&target.join(listing.file)) {
            add_dependencies(gathering, &folder, &listing, target, files);
        }
    }
}

fn add_dependencies(
    gathering: &mut Gathering<'_>,
    folder: &Path,
    listing: &Listing,
    target: &Path,
    files: &mut Files,
) {
    let tree = gathering.tree;
    let documents = gathering.or_fail(tree.documents(&folder.join(listing.file)));
    let mut chart = documents.into_iter().flatten().next().unwrap_or_default();
    let Some(dependencies) = chart.get_mut("dependencies").and_then(Value::as_array_mut) else {
        return;
    };
    let lock = tree.documents(&folder.join(listing.lock));
    let lock = lock.into_iter().flatten().next().unwrap_or_default();

    let count = dependencies.len();
    dependencies.retain(|dependency| {
        let name = dependency["name"].as_str().unwrap_or_default();
        let repository = dependency["repository"].as_str().unwrap_or_default();
        if name.contains(['/', '\\']) || name.starts_with('.') {
            gathering.fail(Obstacle::Unsupported("dependency".to_owned()));
            return true;
        }
        let place = target.join("charts").join(name);
        if repository.is_empty() || is_vendored(files, &place) {
            return true;
        }
        if let Some(path) = repository.strip_prefix("file://") {
            add_chart(gathering, &folder.join(path), &place, files);
        } else if gathering.may_fetch {
            let remote = RemoteChart {
                repository: repository.to_owned(),
                name: name.to_owned(),
                version: locked_version(&lock, dependency),
                is_plain_http: false,
            };
            files.insert(place.with_added_extension("tgz"), File::Downloaded(remote));
        } else {
            gathering.gaps.push(Obstacle::NeedsFetch);
            return false;
        }
        true
    });
    if dependencies.len() < count {
        // The original stays in the recipe, so that a new version of a dependency is a change.
        let place = target.join(listing.file);
        let original = files.insert(place.clone(), File::of_text(chart));
        files.extend(original.map(|file| (place.with_extension("original"), file)));
    }
}

/// Whether a dependency is there as a folder, or as an archive with a version in its name.
fn is_vendored(files: &Files, place: &Path) -> bool {
    let archive = format!("{}-", place.display());
    files.keys().any(|file| {
        let version = file.to_str().and_then(|name| name.strip_prefix(&archive));
        file.starts_with(place)
            || version.is_some_and(|rest| {
                let digits = rest.trim_start_matches('v');
                rest.ends_with(".tgz") && digits.starts_with(|first: char| first.is_ascii_digit())
            })
    })
}

/// The lock counts only for a range, since one that has fallen behind a fixed version is refused.
fn locked_version(lock: &Value, dependency: &Value) -> Option<String> {
    let wanted = dependency["version"].as_str();
    let is_fixed = wanted
        .is_some_and(|version| semver::Version::parse(version.trim_start_matches('v')).is_ok());
    let mut locked = lock["dependencies"].as_array().into_iter().flatten();
    let locked = locked.find(|found| !is_fixed && found["name"] == dependency["name"]);
    let locked = locked.and_then(|found| found["version"].as_str());
    locked.or(wanted).map(str::to_owned)
}
