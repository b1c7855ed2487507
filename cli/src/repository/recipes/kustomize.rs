//! The recipe for a kustomization. Each one is written anew, with every path in it leading to a copy.
//! So kustomize is given no plugin, no file from outside, and no address unless it may fetch.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use capi_guard_manifests::read_values;
use serde_json::{Map, Value, json};

use super::helm;
use super::recipe::{File, Gathering, Recipe, Run};
use crate::files::kustomization::NAMES;
use crate::repository::job::{Chart, Release, RemoteChart, Values};
use crate::repository::obstacle::Obstacle;
use crate::repository::tree::Tree;

/// The fields in which kustomize reads no path.
const PLAIN_FIELDS: [&str; 16] = [
    "apiVersion",
    "buildMetadata",
    "commonAnnotations",
    "commonLabels",
    "generatorOptions",
    "imageTags",
    "images",
    "kind",
    "labels",
    "metadata",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "replicas",
    "sortOptions",
    "vars",
];
/// The keys under which an entry or a built-in plugin names files.
const PATH_KEYS: [&str; 6] = ["env", "envs", "files", "path", "paths", "targetfilepath"];
const REMOTE_STARTS: [&str; 6] = [
    "https://",
    "http://",
    "ssh://",
    "git@",
    "github.com/",
    "git::https://",
];
const MAX_NESTING: usize = 50;

/// A recipe that is being put together.
struct Copier<'g, 'a> {
    gathering: &'g mut Gathering<'a>,
    files: BTreeMap<PathBuf, File>,
    /// The name of each folder's copy.
    copies: HashMap<PathBuf, String>,
    depth: usize,
}

/// A folder with a kustomization, and the name of its copy.
struct Place<'p> {
    folder: &'p Path,
    copy: &'p str,
}

pub fn file_in(tree: &Tree, folder: &Path) -> Option<PathBuf> {
    let mut files = NAMES.iter().map(|name| folder.join(name));
    files.find(|file| tree.is_file(file))
}

pub fn read(tree: &Tree, file: &Path) -> Result<Map<String, Value>, Obstacle> {
    match tree.documents(file)?.into_iter().next() {
        Some(Value::Object(mut fields)) => {
            fields.retain(|_, value| !value.is_null());
            Ok(fields)
        }
        None => Ok(Map::new()),
        Some(_) => Err(tree.broken(file, "it is no kustomization")),
    }
}

pub fn is_remote(entry: &str) -> bool {
    REMOTE_STARTS.iter().any(|start| entry.starts_with(start))
}

/// The recipe for a kustomization as if it stood in `folder`.
pub fn recipe(gathering: &mut Gathering<'_>, folder: &Path, fields: Map<String, Value>) -> Recipe {
    let mut copier = Copier::new(gathering);
    let folder = copier.copy_kustomization(folder, fields);
    copier.finish(folder)
}

/// The recipe that applies a kustomization to what another recipe gives.
pub fn on_top_of(gathering: &mut Gathering<'_>, inner: Recipe, fields: &Value) -> Recipe {
    let mut fields = fields.as_object().cloned().unwrap_or_default();
    let mut copier = Copier::new(gathering);
    let copy = "top";
    let folder = Path::new("");
    copier.rewrite(&Place { folder, copy }, &mut fields);
    fields.insert("resources".to_owned(), json!(["rendered.yaml"]));
    copier.add(copy, "rendered.yaml", File::Rendered(inner));
    copier.add(copy, NAMES[0], File::of_text(Value::Object(fields)));
    copier.finish(copy.to_owned())
}

impl<'g, 'a> Copier<'g, 'a> {
    fn new(gathering: &'g mut Gathering<'a>) -> Self {
        Copier {
            gathering,
            files: BTreeMap::new(),
            copies: HashMap::new(),
            depth: 0,
        }
    }

    fn finish(self, folder: String) -> Recipe {
        Recipe {
            files: self.files,
            run: Run::Kustomize { folder },
        }
    }

    fn add(&mut self, copy: &str, name: &str, file: File) {
        self.files.insert(Path::new(copy).join(name), file);
    }

    fn copy_kustomization(&mut self, folder: &Path, mut fields: Map<String, Value>) -> String {
        let copy = format!("k{}", self.copies.len());
        self.copies.insert(folder.to_owned(), copy.clone());
        let place = Place {
            folder,
            copy: &copy,
        };
        self.depth += 1;
        if self.depth > MAX_NESTING {
            self.gathering.fail(Obstacle::TooMany);
        } else {
            self.rewrite(&place, &mut fields);
        }
        self.depth -= 1;
        // kustomize refuses a kustomization with nothing in it, and Flux does not.
        fields.entry("resources").or_insert(json!([]));
        self.add(&copy, NAMES[0], File::of_text(Value::Object(fields)));
        copy
    }

    fn rewrite(&mut self, place: &Place<'_>, fields: &mut Map<String, Value>) {
        let globals = fields.remove("helmGlobals").unwrap_or_default();
        let charts = fields.remove("helmCharts").unwrap_or_default();
        for (key, value) in fields.iter_mut() {
            match key.as_str() {
                "resources" | "bases" | "components" => self.rewrite_resources(place, value),
                "configurations" | "crds" | "patchesStrategicMerge" => self.copy_each(place, value),
                "generators" | "transformers" | "validators" => self.rewrite_plugins(place, value),
                "configMapGenerator" | "secretGenerator" | "openapi" | "patches"
                | "patchesJson6902" | "replacements" => self.rewrite_entries(place, value),
                key if PLAIN_FIELDS.contains(&key) => {}
                key => self.gathering.fail(Obstacle::Unsupported(key.to_owned())),
            }
        }
        for chart in charts.as_array().into_iter().flatten() {
            let name = self.add_chart(place, chart, &globals);
            if let Value::Array(resources) = fields.entry("resources").or_insert(json!([])) {
                resources.extend(name.map(Value::from));
            }
        }
    }

    fn rewrite_resources(&mut self, place: &Place<'_>, list: &mut Value) {
        let entries = list.take();
        let entries = entries.as_array().into_iter().flatten();
        let copies = entries.filter_map(|entry| self.copy_resource(place, entry.as_str()?));
        *list = copies.collect();
    }

    fn copy_resource(&mut self, place: &Place<'_>, entry: &str) -> Option<String> {
        let tree = self.gathering.tree;
        if is_remote(entry) {
            if !self.gathering.may_fetch {
                self.gathering.gaps.push(Obstacle::NeedsFetch);
            }
            return self.gathering.may_fetch.then(|| entry.to_owned());
        }
        let path = self
            .gathering
            .or_fail(tree.resolve(&place.folder.join(entry)))?;
        if !path.is_dir() {
            return Some(self.copy_file(place, entry));
        }
        if let Some(copy) = self.copies.get(&path) {
            return Some(format!("../{copy}"));
        }
        let file = file_in(tree, &path).unwrap_or_else(|| path.join(NAMES[0]));
        self.gathering.read(&file)?;
        let fields = self.gathering.or_fail(read(tree, &file))?;
        Some(format!("../{}", self.copy_kustomization(&path, fields)))
    }

    /// The copy keeps its last name, which a generator uses as a key.
    fn copy_file(&mut self, place: &Place<'_>, entry: &str) -> String {
        let path = place.folder.join(entry);
        let last = path.file_name().unwrap_or_default().to_string_lossy();
        let name = format!("f{}/{last}", self.files.len());
        if is_remote(entry) {
            if !self.gathering.may_fetch {
                self.gathering.fail(Obstacle::NeedsFetch);
            }
            return entry.to_owned();
        }
        if let Some(bytes) = self.gathering.read(&path) {
            self.add(place.copy, &name, File::Copied(bytes));
        }
        name
    }

    /// Takes one path or a list of them. A patch may stand in a path's place.
    fn copy_each(&mut self, place: &Place<'_>, paths: &mut Value) {
        match paths {
            Value::Array(all) => all.iter_mut().for_each(|path| self.copy_each(place, path)),
            Value::String(path) if path.is_empty() => {}
            Value::String(patch) if is_a_patch(patch) => {
                let name = format!("f{}/patch.yaml", self.files.len());
                self.add(place.copy, &name, File::of_text(&patch));
                *patch = name;
            }
            Value::String(path) => {
                *path = match path.split_once('=') {
                    Some((key, file)) if !key.contains('/') => {
                        format!("{key}={}", self.copy_file(place, file))
                    }
                    _ => self.copy_file(place, path),
                }
            }
            _ => {}
        }
    }

    fn rewrite_entries(&mut self, place: &Place<'_>, entries: &mut Value) {
        match entries {
            Value::Array(all) => all
                .iter_mut()
                .for_each(|entry| self.rewrite_entries(place, entry)),
            Value::Object(fields) => {
                for (key, value) in fields {
                    // Go matches a key in any case, and folds some other letters too.
                    let folded = key.to_ascii_lowercase();
                    if PATH_KEYS.contains(&folded.as_str()) {
                        self.copy_each(place, value);
                    } else if folded == "replacements" {
                        self.rewrite_entries(place, value);
                    } else if !key.is_ascii() {
                        self.gathering.fail(Obstacle::Unsupported(key.clone()));
                    }
                }
            }
            // The oldest form of `patches` is a list of paths.
            _ => self.copy_each(place, entries),
        }
    }

    /// Only kustomize's built-in plugins are run, and of those not the one that runs Helm.
    fn rewrite_plugins(&mut self, place: &Place<'_>, list: &mut Value) {
        let mut names = Vec::new();
        for entry in list.as_array().into_iter().flatten() {
            let entry = entry.as_str().unwrap_or_default();
            let text = if entry.contains('\n') {
                Some(entry.as_bytes().into())
            } else {
                self.gathering.read(&place.folder.join(entry))
            };
            let Some(text) = text else { continue };
            let configs = read_values(&text).map_err(|_| Obstacle::Plugin);
            for mut config in self.gathering.or_fail(configs).unwrap_or_default() {
                if config["apiVersion"] != "builtin"
                    || config["kind"] == "HelmChartInflationGenerator"
                {
                    self.gathering.fail(Obstacle::Plugin);
                }
                self.rewrite_entries(place, &mut config);
                let name = format!("f{}/plugin.yaml", self.files.len());
                self.add(place.copy, &name, File::of_text(config));
                names.push(name);
            }
        }
        *list = json!(names);
    }

    /// Helm is run apart, since kustomize would let the repository choose its plugins.
    fn add_chart(&mut self, place: &Place<'_>, entry: &Value, globals: &Value) -> Option<String> {
        let text = |key: &str| entry[key].as_str().map(str::to_owned);
        let name = text("name").unwrap_or_default();
        let home = globals["chartHome"].as_str().unwrap_or("charts");
        let local = place.folder.join(home).join(&name);
        let chart = match text("repo") {
            Some(repository) if !self.gathering.tree.is_folder(&local) => {
                if !self.gathering.may_fetch {
                    self.gathering.gaps.push(Obstacle::NeedsFetch);
                }
                Chart::Remote(RemoteChart {
                    repository,
                    name,
                    version: text("version"),
                    is_plain_http: false,
                })
            }
            _ => Chart::Local(local),
        };
        if !entry["valuesMerge"].is_null() && entry["valuesMerge"] != "override" {
            let field = "valuesMerge".to_owned();
            self.gathering.fail(Obstacle::Unsupported(field));
        }
        let file = |path: &Value| Some(Values::File(place.folder.join(path.as_str()?)));
        let mut values = Vec::from_iter(file(&entry["valuesFile"]));
        if entry["valuesInline"].is_object() {
            values.push(Values::Text(entry["valuesInline"].to_string()));
        }
        let more = entry["additionalValuesFiles"].as_array();
        values.extend(more.into_iter().flatten().filter_map(file));

        let is_left_out = matches!(chart, Chart::Remote(_)) && !self.gathering.may_fetch;
        let release = Release {
            namespace: text("namespace"),
            values,
            ..Release::new(&text("releaseName").unwrap_or("release-name".into()), chart)
        };
        if is_left_out {
            for layer in &release.values {
                if let Values::File(path) = layer {
                    self.gathering.read(path);
                }
            }
            return None;
        }
        let name = format!("f{}/chart.yaml", self.files.len());
        let recipe = helm::recipe(self.gathering, &release);
        self.add(place.copy, &name, File::Rendered(recipe));
        Some(name)
    }
}

fn is_a_patch(text: &str) -> bool {
    text.contains('\n') || text.starts_with('{')
}
