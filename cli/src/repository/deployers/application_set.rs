//! Argo CD's ApplicationSet, with the generators that need nothing but the repository.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use capi_guard_manifests::read_values;
use globset::{GlobBuilder, GlobMatcher};
use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

use super::application;
use super::fields::{about, items, printed, text};
use crate::files::walk::is_hidden;
use crate::go_template::budget::Budget;
use crate::go_template::{GoTemplate, Scope};
use crate::graph::Key;
use crate::repository::job::{Content, Job};
use crate::repository::lookup::{Lookup, folder_in};
use crate::repository::obstacle::Obstacle;

const MAX_APPLICATIONS: usize = 10_000;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\s*(.*?)\s*\}\}").expect("a fixed pattern"));

/// The parameters of one Application.
type Parameters = Map<String, Value>;

/// Works out the Applications of one set.
struct Expansion<'l, 'a> {
    lookup: &'l Lookup<'a>,
    uses_go_templates: bool,
    /// The files that gave parameters.
    read: Vec<PathBuf>,
}

pub fn jobs(object: &Value, key: &Key, lookup: &mut Lookup<'_>) -> Vec<Job> {
    let spec = &object["spec"];
    let mut expansion = Expansion {
        lookup,
        uses_go_templates: spec["goTemplate"] == true,
        read: Vec::new(),
    };
    let applications = expansion.applications(spec);
    let mut read = expansion.read;
    lookup.files.append(&mut read);
    match applications {
        Ok(all) => all
            .iter()
            .flat_map(|found| application::jobs(found, key, lookup))
            .collect(),
        Err(obstacle) => {
            let path = text(&spec["template"]["spec"]["source"]["path"]);
            let fixed_start = path.split("{{").next().unwrap_or_default();
            let folder = folder_in(lookup.tree, fixed_start, |_| false).map(|it| it.folder);
            vec![Job {
                about: about(object, &[]),
                ..Job::new(Content::Unknown(obstacle, folder))
            }]
        }
    }
}

fn unsupported(what: &str) -> Obstacle {
    Obstacle::Unsupported(what.to_owned())
}

impl Expansion<'_, '_> {
    fn applications(&mut self, spec: &Value) -> Result<Vec<Value>, Obstacle> {
        let mut applications = Vec::new();
        for generator in items(&spec["generators"]) {
            for parameters in self.generate(generator)? {
                let mut application = self.filled(&spec["template"], &parameters)?;
                let patch = self.filled(&spec["templatePatch"], &parameters)?;
                let patches = read_values(text(&patch).as_bytes());
                for patch in patches.map_err(|_| unsupported("templatePatch"))? {
                    json_patch::merge(&mut application, &patch);
                }
                if spec["syncPolicy"]["preserveResourcesOnDeletion"] != true {
                    let finalizer = json!({"metadata": {"finalizers": [application::FINALIZER]}});
                    json_patch::merge(&mut application, &finalizer);
                }
                applications.push(application);
            }
        }
        Ok(applications)
    }

    fn generate(&mut self, generator: &Value) -> Result<Vec<Parameters>, Obstacle> {
        let members: Vec<_> = generator.as_object().into_iter().flatten().collect();
        let [(kind, settings)] = members[..] else {
            return Err(unsupported("generator with a selector"));
        };
        if !settings["template"].is_null() || !settings["elementsYaml"].is_null() {
            return Err(unsupported("generator with a template"));
        }
        let all = match kind.as_str() {
            "list" => items(&settings["elements"])
                .filter_map(|element| element.as_object().cloned())
                .collect(),
            "git" => self.in_git(settings)?,
            "matrix" => self.combinations(settings)?,
            other => return Err(unsupported(&format!("{other} generator"))),
        };
        if all.len() > MAX_APPLICATIONS {
            return Err(Obstacle::TooMany);
        }
        Ok(all)
    }

    fn combinations(&mut self, matrix: &Value) -> Result<Vec<Parameters>, Obstacle> {
        let mut all = Vec::new();
        for first in self.generate(&matrix["generators"][0])? {
            for mut second in self.generate(&self.filled(&matrix["generators"][1], &first)?)? {
                second.extend(first.clone());
                all.push(second);
            }
            if all.len() > MAX_APPLICATIONS {
                return Err(Obstacle::TooMany);
            }
        }
        Ok(all)
    }

    fn in_git(&mut self, git: &Value) -> Result<Vec<Parameters>, Obstacle> {
        let is_of_files = git["directories"].is_null();
        let entries = &git[if is_of_files { "files" } else { "directories" }];
        let (included, excluded): (Vec<&Value>, Vec<&Value>) =
            items(entries).partition(|entry| entry["exclude"] != true);
        // Argo CD finds files as `git ls-files` does, where a star also matches a slash.
        let matcher = |entry: &&Value| -> Result<GlobMatcher, Obstacle> {
            let pattern = text(&entry["path"]).trim_start_matches("./");
            let glob = GlobBuilder::new(pattern)
                .literal_separator(!is_of_files)
                .build();
            Ok(glob.map_err(|_| unsupported("pattern"))?.compile_matcher())
        };
        let included: Vec<_> = included.iter().map(matcher).collect::<Result<_, _>>()?;
        let excluded: Vec<_> = excluded.iter().map(matcher).collect::<Result<_, _>>()?;
        let is_wanted = |path: &Path| {
            included.iter().any(|glob| glob.is_match(path))
                && !excluded.iter().any(|glob| glob.is_match(path))
        };

        let tree = self.lookup.tree;
        for start in tree.starts() {
            let files = tree.below(start);
            let mut found: BTreeSet<&Path> = files
                .iter()
                .filter_map(|file| file.strip_prefix(start).ok())
                .flat_map(|file| {
                    let (skipped, most) = if is_of_files { (0, 1) } else { (1, usize::MAX) };
                    file.ancestors().skip(skipped).take(most)
                })
                .collect();
            let is_a_visible_folder = |path: &Path| path != Path::new("") && !is_hidden(path);
            found.retain(|path| is_wanted(path) && (is_of_files || is_a_visible_folder(path)));
            if found.is_empty() {
                continue;
            }
            let mut all = Vec::new();
            for path in found {
                let contents = if is_of_files {
                    self.read.push(start.join(path));
                    tree.documents(&start.join(path))?
                } else {
                    vec![json!({})]
                };
                for content in contents {
                    all.push(self.of_a_path(git, path, is_of_files, &content)?);
                }
            }
            return Ok(all);
        }
        Err(Obstacle::Elsewhere)
    }

    fn of_a_path(
        &self,
        git: &Value,
        path: &Path,
        is_a_file: bool,
        content: &Value,
    ) -> Result<Parameters, Obstacle> {
        let last = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        let folder = path.parent().filter(|_| is_a_file).unwrap_or(path);
        let segments: Vec<String> = folder.iter().map(|it| it.display().to_string()).collect();
        let about = json!({
            "path": folder.display().to_string(),
            "segments": segments,
            "basename": last(folder),
            "basenameNormalized": as_a_name(&last(folder)),
            "filename": last(path),
            "filenameNormalized": as_a_name(&last(path)),
        });
        let mut own = Parameters::from_iter([("path".to_owned(), about)]);
        let mut parameters = content.as_object().cloned().unwrap_or_default();
        match git["pathParamPrefix"].as_str() {
            Some(prefix) => drop(parameters.insert(prefix.to_owned(), Value::Object(own))),
            None => parameters.append(&mut own),
        }
        if !git["values"].is_null() {
            let values = self.filled(&git["values"], &parameters)?;
            parameters.insert("values".to_owned(), values);
        }
        Ok(parameters)
    }

    /// Each text in a value is a template by itself.
    fn filled(&self, template: &Value, parameters: &Parameters) -> Result<Value, Obstacle> {
        let scope = Scope::new(Value::Object(parameters.clone()), Budget::default());
        self.filled_from(template, &scope)
    }

    fn filled_from(&self, template: &Value, scope: &Scope) -> Result<Value, Obstacle> {
        match template {
            Value::String(source) => Ok(json!(self.filled_text(source, scope)?)),
            Value::Array(all) => all.iter().map(|it| self.filled_from(it, scope)).collect(),
            Value::Object(members) => {
                let mut filled = Map::new();
                for (key, member) in members {
                    filled.insert(
                        self.filled_text(key, scope)?,
                        self.filled_from(member, scope)?,
                    );
                }
                Ok(Value::Object(filled))
            }
            other => Ok(other.clone()),
        }
    }

    fn filled_text(&self, source: &str, scope: &Scope) -> Result<String, Obstacle> {
        if !source.contains("{{") {
            return Ok(source.to_owned());
        }
        if self.uses_go_templates {
            let filled = GoTemplate::compile(source).render_text(scope);
            return filled.map_err(|_| unsupported("template"));
        }
        let filled = PLACEHOLDER.replace_all(source, |found: &Captures<'_>| {
            let value = flat_parameter(scope, &found[1]);
            let value = value.filter(|value| scope.budget.pay_for(value).is_ok());
            value.map_or(found[0].to_owned(), printed)
        });
        Ok(filled.into_owned())
    }
}

/// Without Go templates, the parameters are `path`, `path[0]` and `path.basename`.
fn flat_parameter<'s>(scope: &'s Scope, name: &str) -> Option<&'s Value> {
    let as_written = scope.variables.get(name).or(scope.variable(name));
    match as_written {
        Some(Value::Object(about)) => about.get("path"),
        Some(value) => Some(value),
        None => scope.variable(&name.replacen("path[", "path.segments[", 1)),
    }
}

fn as_a_name(text: &str) -> String {
    let is_foreign = |next: char| !next.is_ascii_alphanumeric() && !"-.".contains(next);
    let name = text.to_lowercase().replace(is_foreign, "-");
    name.trim_matches(['-', '.']).to_owned()
}
