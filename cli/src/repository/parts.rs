//! Splits a job into parts that can be read or rendered by themselves.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::job::{Chart, Content, Job, Release};
use super::obstacle::Obstacle;
use super::recipes::recipe::{Gathering, Recipe};
use super::recipes::{helm, kustomize};
use super::source_filter::SourceFilter;
use super::tree::Tree;

const MAX_NESTING: usize = 50;
const MAX_PARTS: usize = 100_000;

/// A plain file, or one run of a renderer.
pub struct Part {
    /// The lists that lead to it, and then its own file or folder.
    pub way: Vec<String>,
    /// Its file, or its kustomization's or its chart's.
    pub entry: Option<PathBuf>,
    pub inputs: BTreeSet<PathBuf>,
    /// The kustomizations that do nothing but list it.
    pub listed_in: Vec<PathBuf>,
    pub work: Result<Work, Obstacle>,
    pub gaps: Vec<Obstacle>,
}

/// How a part's objects are got.
#[derive(PartialEq)]
pub enum Work {
    Read,
    Render(Recipe),
}

/// The parts of one job so far.
struct Splitter<'a> {
    tree: &'a Tree,
    may_fetch: bool,
    filter: Option<SourceFilter<'a>>,
    way: Vec<String>,
    lists: Vec<PathBuf>,
    parts: Vec<Part>,
}

pub fn of(tree: &Tree, job: &Job, may_fetch: bool) -> Vec<Part> {
    let mut splitter = Splitter {
        tree,
        may_fetch,
        filter: job.source.as_ref().map(|it| SourceFilter::new(tree, it)),
        way: Vec::new(),
        lists: Vec::new(),
        parts: Vec::new(),
    };
    match &job.content {
        Content::Files(files) => files.iter().for_each(|file| splitter.add_file(file)),
        Content::Kustomized { folder, overlay } => {
            // Variables are filled in as kustomize writes the objects, which is without most quotes.
            let may_split = job.finish.variables.is_none();
            splitter.add_folder(folder, overlay, may_split);
        }
        Content::Chart(release) => splitter.add_release(release),
        Content::Unknown(obstacle, _) => splitter.add(None, BTreeSet::new(), Err(obstacle.clone())),
    }
    splitter.parts
}

/// Every file that a folder's kustomization is made of.
pub fn inputs_of_kustomization(tree: &Tree, file: &Path) -> BTreeSet<PathBuf> {
    let mut gathering = Gathering::new(tree, false);
    if let (Some(folder), Ok(fields)) = (file.parent(), kustomize::read(tree, file)) {
        kustomize::recipe(&mut gathering, folder, fields);
    }
    gathering.inputs
}

impl Splitter<'_> {
    fn add(
        &mut self,
        entry: Option<PathBuf>,
        inputs: BTreeSet<PathBuf>,
        mut work: Result<Work, Obstacle>,
    ) {
        let mut files = inputs.iter().chain(&self.lists);
        if let Some(filter) = &mut self.filter
            && let Some(file) = files.find(|file| filter.leaves_out(file))
        {
            work = Err(Obstacle::LeftOut(self.tree.name(file)));
        }
        self.parts.push(Part {
            way: self.way.clone(),
            entry,
            inputs,
            listed_in: self.lists.clone(),
            work,
            gaps: Vec::new(),
        });
    }

    fn add_recipe(&mut self, entry: Option<PathBuf>, gathering: Gathering<'_>, recipe: Recipe) {
        let work = gathering.error.map_or(Ok(Work::Render(recipe)), Err);
        self.add(entry, gathering.inputs, work);
        if let Some(part) = self.parts.last_mut() {
            part.gaps = gathering.gaps;
        }
    }

    fn add_file(&mut self, file: &Path) {
        if self.tree.is_excluded(file) {
            return;
        }
        self.way.push(self.tree.id(file));
        let inputs = BTreeSet::from([file.to_owned()]);
        self.add(Some(file.to_owned()), inputs, Ok(Work::Read));
        self.way.pop();
    }

    fn add_release(&mut self, release: &Release) {
        let mut gathering = Gathering::new(self.tree, self.may_fetch);
        let mut recipe = helm::recipe(&mut gathering, release);
        for kustomization in &release.post_renderers {
            recipe = kustomize::on_top_of(&mut gathering, recipe, kustomization);
        }
        let entry = match &release.chart {
            Chart::Local(folder) => Some(folder.join(helm::CHART_FILE)),
            Chart::Remote(_) => None,
        };
        self.add_recipe(entry, gathering, recipe);
    }

    fn add_folder(&mut self, folder: &Path, overlay: &Value, may_split: bool) {
        let file = kustomize::file_in(self.tree, folder);
        let fields = match &file {
            _ if self.way.len() > MAX_NESTING || self.parts.len() > MAX_PARTS => {
                Err(Obstacle::TooMany)
            }
            Some(file) if self.lists.contains(file) => Err(Obstacle::TooMany),
            Some(file) => kustomize::read(self.tree, file),
            None => Ok(all_in(self.tree, self.handed_on(folder), folder)),
        };
        let mut fields = match fields {
            Ok(fields) => fields,
            Err(obstacle) => {
                return self.add(file.clone(), file.into_iter().collect(), Err(obstacle));
            }
        };
        lay_over(&mut fields, overlay);

        if let Some(entries) = self.only_lists(folder, &fields).filter(|_| may_split) {
            return self.add_list(file, entries);
        }
        let mut gathering = Gathering::new(self.tree, self.may_fetch);
        gathering.inputs.extend(file.clone());
        let recipe = kustomize::recipe(&mut gathering, folder, fields);
        self.add_recipe(file, gathering, recipe);
    }

    fn handed_on(&mut self, folder: &Path) -> Vec<PathBuf> {
        let mut files = self.tree.below(folder);
        if let Some(filter) = &mut self.filter {
            files.retain(|file| !filter.leaves_out(file));
        }
        files
    }

    /// Each entry is a part, so that a change to one of many clusters renders only that one.
    fn add_list(&mut self, file: Option<PathBuf>, entries: Vec<PathBuf>) {
        let count = self.lists.len();
        self.lists.extend(file);
        for entry in entries {
            if entry.is_dir() {
                self.way.push(self.tree.id(&entry));
                self.add_folder(&entry, &Value::Null, true);
                self.way.pop();
            } else {
                self.add_file(&entry);
            }
        }
        self.lists.truncate(count);
    }

    /// The files and kustomizations that a kustomization lists, if it does nothing else.
    fn only_lists(&self, folder: &Path, fields: &Map<String, Value>) -> Option<Vec<PathBuf>> {
        let is_idle =
            |key: &String| ["apiVersion", "kind", "metadata", "resources"].contains(&&**key);
        if !fields.keys().all(is_idle) {
            return None;
        }
        let entries = fields.get("resources").and_then(Value::as_array);
        let local = |entry: &Value| {
            let path = self.tree.resolve(&folder.join(entry.as_str()?)).ok()?;
            let is_whole = path.is_file() || kustomize::file_in(self.tree, &path).is_some();
            is_whole.then_some(path)
        };
        entries.into_iter().flatten().map(local).collect()
    }
}

/// The kustomization that Flux makes for a folder that has none.
fn all_in(tree: &Tree, files: Vec<PathBuf>, folder: &Path) -> Map<String, Value> {
    let mut resources = BTreeSet::new();
    for file in files {
        let above = file.ancestors().skip(1);
        let between = above.take_while(|above| *above != folder);
        let governed = between.filter(|above| kustomize::file_in(tree, above).is_some());
        let is_yaml = file
            .extension()
            .is_some_and(|end| end == "yaml" || end == "yml");
        // Flux stops at any other YAML, unless its source leaves that out.
        let may_be_objects = || {
            let has_version = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("apiVersion");
            tree.read(&file).is_ok_and(|bytes| has_version(&bytes)) || !tree.is_file(&file)
        };
        match governed.last() {
            Some(outermost) => resources.insert(outermost.to_owned()),
            None if is_yaml && may_be_objects() => resources.insert(file),
            None => false,
        };
    }
    let resources = resources.iter().map(|path| path.to_string_lossy());
    Map::from_iter([("resources".to_owned(), json!(Vec::from_iter(resources)))])
}

fn lay_over(fields: &mut Map<String, Value>, overlay: &Value) {
    for (key, value) in overlay.as_object().into_iter().flatten() {
        match (fields.get_mut(key), value) {
            (_, Value::Null) => {}
            (Some(Value::Array(own)), Value::Array(more)) => own.extend(more.iter().cloned()),
            (Some(own @ Value::Object(_)), _) => json_patch::merge(own, value),
            _ => drop(fields.insert(key.clone(), value.clone())),
        }
    }
}
