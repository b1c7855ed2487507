//! Argo CD's Application.

use std::path::{Path, PathBuf};

use globset::Glob;
use serde_json::{Value, json};

use super::fields::{about, all_but, items, only, optional, printed, text};
use crate::graph::Key;
use crate::repository::holder::{ARGO_OPTIONS, Holder, KEPT_BY_HELM, Mark, Pruning, When};
use crate::repository::job::{Chart, Content, Finish, Job, Release, RemoteChart, Setting, Values};
use crate::repository::lookup::{Lookup, folder_in, is_named_like};
use crate::repository::obstacle::Obstacle;
use crate::repository::recipes::helm::CHART_FILE;
use crate::repository::recipes::kustomize;

const KUSTOMIZE_FIELDS: &[&str] = &[
    "commonAnnotations",
    "commonLabels",
    "components",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "patches",
];
const HELM_FIELDS: &[&str] = &[
    "ignoreMissingValueFiles",
    "namespace",
    "parameters",
    "passCredentials",
    "releaseName",
    "skipCrds",
    "skipSchemaValidation",
    "skipTests",
    "valueFiles",
    "values",
    "valuesObject",
    "version",
];
const FOLLOWED: &[&str] = &["destination", "source", "sources"];
/// These decide when and by whom the objects are applied. Of `syncPolicy`, some options do more.
const HARMLESS: &[&str] = &[
    "ignoreDifferences",
    "info",
    "project",
    "revisionHistoryLimit",
    "syncPolicy",
];
const HARMLESS_OPTIONS: [&str; 12] = [
    "ApplyOutOfSyncOnly",
    "ClientSideApplyMigration",
    "CreateNamespace",
    "Delete",
    "FailOnSharedResource",
    "Prune",
    "PruneLast",
    "PrunePropagationPolicy",
    "RespectIgnoreDifferences",
    "ServerSideApply",
    "SkipDryRunOnMissingResource",
    "Validate",
];
pub const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
const SKIP_MARK: &str = "+argocd:skip-file-rendering";
const SEALED: &str = "secrets://";
/// These all stand for the branch that a pull request is merged into.
const MAIN_BRANCH: [&str; 4] = ["", "HEAD", "main", "master"];

/// One source of an Application.
struct Source<'a> {
    application: &'a str,
    namespace: Option<String>,
    fields: Value,
    folder: Option<PathBuf>,
    lookup: &'a Lookup<'a>,
}

pub fn jobs(object: &Value, key: &Key, lookup: &mut Lookup<'_>) -> Vec<Job> {
    let spec = &object["spec"];
    let mut sources: Vec<&Value> = items(&spec["sources"]).collect();
    if sources.is_empty() {
        sources.push(&spec["source"]);
    }
    let application = text(&object["metadata"]["name"]);
    let namespace = optional(&spec["destination"]["namespace"]);
    let options = other_options(spec);
    let mut jobs = Vec::new();
    for (number, fields) in sources.into_iter().enumerate() {
        // Such a source only lends its files to the others.
        if !fields["ref"].is_null() && fields["path"].is_null() && fields["chart"].is_null() {
            continue;
        }
        let source = Source::new(application, namespace.clone(), fields, lookup);
        let mut sealed_files = source.sealed_files();
        let read = |file: &PathBuf| lookup.tree.read(file).unwrap_or_default();
        let sealed = sealed_files
            .iter()
            .map(|file| String::from_utf8_lossy(&read(file)).into_owned());
        let mut gaps = Vec::from_iter(sealed_files.first().map(|_| Obstacle::OpenValues));
        if options.contains(&"Force=true") {
            gaps.push(Obstacle::Remade);
        }
        jobs.push(Job {
            about: about(object, HARMLESS),
            sealed: sealed.collect(),
            gaps,
            name: format!("{application} {number}"),
            finish: Finish {
                namespace: namespace.clone(),
                ..Finish::default()
            },
            holder: Some(holder(key, object)),
            unfollowed: json!([
                all_but(spec, &[FOLLOWED, HARMLESS]),
                options,
                only(&spec["destination"], &["name", "server"]),
                source.unfollowed()
            ]),
            ..Job::new(source.content())
        });
        lookup.files.append(&mut sealed_files);
    }
    jobs
}

/// The sync options that are not known to be harmless.
fn other_options(spec: &Value) -> Vec<&str> {
    let is_harmless = |option: &&str| {
        let (name, value) = option.split_once('=').unwrap_or_default();
        value == "false" || HARMLESS_OPTIONS.contains(&name)
    };
    let all = items(&spec["syncPolicy"]["syncOptions"]).map(text);
    all.filter(|option| !is_harmless(option)).collect()
}

fn holder(key: &Key, application: &Value) -> Holder {
    let when = |is_automatic: bool| {
        if is_automatic {
            When::Always
        } else {
            When::IfAPersonAsks
        }
    };
    let mut finalizers = items(&application["metadata"]["finalizers"]).map(text);
    Holder {
        key: key.clone(),
        name: text(&application["metadata"]["name"]).to_owned(),
        chart: None,
        on_leaving: Pruning {
            when: when(application["spec"]["syncPolicy"]["automated"]["prune"] == true),
            exemptions: &[Mark::Annotation(ARGO_OPTIONS, "Prune=false")],
        },
        on_ending: Pruning {
            when: when(finalizers.any(|finalizer| finalizer.starts_with(FINALIZER))),
            exemptions: &[Mark::Annotation(ARGO_OPTIONS, "Delete=false"), KEPT_BY_HELM],
        },
        forces: false,
    }
}

impl<'a> Source<'a> {
    fn new(
        application: &'a str,
        namespace: Option<String>,
        fields: &Value,
        lookup: &'a Lookup<'a>,
    ) -> Self {
        let may_be_the_root = |root: &Path| {
            is_named_like(text(&fields["repoURL"]), root)
                || (!fields["helm"].is_null() && lookup.tree.is_file(&root.join(CHART_FILE)))
        };
        let found = folder_in(lookup.tree, text(&fields["path"]), may_be_the_root);
        let folder = found
            .map(|it| it.folder)
            .filter(|_| optional(&fields["chart"]).is_none());
        let mut fields = fields.clone();
        for name in [String::new(), format!("-{application}")] {
            let file = folder
                .iter()
                .map(|it| it.join(format!(".argocd-source{name}.yaml")));
            for overrides in file.flat_map(|file| lookup.tree.documents(&file)).flatten() {
                json_patch::merge(&mut fields, &only(&overrides, &["helm", "kustomize"]));
            }
        }
        Source {
            application,
            namespace,
            fields,
            folder,
            lookup,
        }
    }

    fn unfollowed(&self) -> Value {
        let revision = text(&self.fields["targetRevision"]);
        let is_pinned = self.folder.is_some() && !MAIN_BRANCH.contains(&revision);
        json!([
            text(&self.fields["repoURL"]).trim_end_matches(".git"),
            is_pinned.then_some(revision),
            all_but(&self.fields["helm"], &[HELM_FIELDS]),
            all_but(&self.fields["kustomize"], &[KUSTOMIZE_FIELDS]),
            self.fields["directory"]["jsonnet"],
        ])
    }

    /// The values files that the plugin helm-secrets would decrypt.
    fn sealed_files(&self) -> Vec<PathBuf> {
        let paths = items(&self.fields["helm"]["valueFiles"]).map(text);
        let sealed = paths.filter_map(|path| path.strip_prefix(SEALED));
        let resolve = |path: &str| self.lookup.tree.resolve(&self.values_file(path)?).ok();
        sealed
            .map(|path| resolve(path).unwrap_or_default())
            .collect()
    }

    fn values_file(&self, path: &str) -> Option<PathBuf> {
        match path.split_once('/') {
            _ if path.contains("://") => None,
            Some((start, rest)) if start.is_empty() || start.starts_with('$') => {
                Some(self.lookup.file(rest))
            }
            _ => Some(self.folder.as_ref()?.join(path)),
        }
    }

    fn content(&self) -> Content {
        let tree = self.lookup.tree;
        if !self.fields["plugin"].is_null() {
            return Content::Unknown(Obstacle::Plugin, self.folder.clone());
        }
        if let Some(name) = optional(&self.fields["chart"]) {
            let url = text(&self.fields["repoURL"]);
            let scheme = if url.contains("://") { "" } else { "oci://" };
            return self.release(Chart::Remote(RemoteChart {
                repository: format!("{scheme}{url}"),
                name,
                version: optional(&self.fields["targetRevision"]),
                is_plain_http: false,
            }));
        }
        match &self.folder {
            None => Content::Unknown(Obstacle::Elsewhere, None),
            Some(folder) if kustomize::file_in(tree, folder).is_some() => Content::Kustomized {
                folder: folder.clone(),
                overlay: self.overlay(),
            },
            Some(folder) if tree.is_file(&folder.join(CHART_FILE)) => {
                self.release(Chart::Local(folder.clone()))
            }
            Some(folder) => self.directory(folder),
        }
    }

    fn overlay(&self) -> Value {
        let options = &self.fields["kustomize"];
        let mut overlay = only(options, KUSTOMIZE_FIELDS);
        if options["labelWithoutSelector"] == true && !options["commonLabels"].is_null() {
            overlay["labels"] = json!([{
                "pairs": overlay["commonLabels"].take(),
                "includeTemplates": options["labelIncludeTemplates"] == true,
            }]);
        }
        overlay
    }

    fn release(&self, chart: Chart) -> Content {
        let options = &self.fields["helm"];
        if !options["fileParameters"].is_null() {
            let field = "fileParameters".to_owned();
            return Content::Unknown(Obstacle::Unsupported(field), self.folder.clone());
        }
        let mut values = Vec::new();
        for path in items(&options["valueFiles"]).map(text) {
            if path.starts_with(SEALED) || (path == "values.yaml" && self.folder.is_none()) {
                continue;
            }
            let Some(file) = self.values_file(path) else {
                let field = "remote values file".to_owned();
                return Content::Unknown(Obstacle::Unsupported(field), self.folder.clone());
            };
            if self.lookup.tree.is_file(&file) || options["ignoreMissingValueFiles"] != true {
                values.push(Values::File(file));
            }
        }
        let mut inline = ["valuesObject", "values"].iter().map(|key| &options[key]);
        let inline = inline.find(|value| !value.is_null());
        values.extend(inline.map(|value| Values::Text(printed(value))));

        let name = options["releaseName"].as_str().unwrap_or(self.application);
        Content::Chart(Release {
            namespace: optional(&options["namespace"]).or(self.namespace.clone()),
            values,
            settings: items(&options["parameters"])
                .map(|it| self.setting(it))
                .collect(),
            ..Release::new(name, chart)
        })
    }

    fn setting(&self, parameter: &Value) -> Setting {
        let mut value = printed(&parameter["value"]);
        let namespace = self.namespace.as_deref().unwrap_or_default();
        for (name, filled) in [("NAMESPACE", namespace), ("NAME", self.application)] {
            value = value.replace(&format!("${{ARGOCD_APP_{name}}}"), filled);
            value = value.replace(&format!("$ARGOCD_APP_{name}"), filled);
        }
        // Argo CD escapes commas, except in a list.
        if !(value.starts_with('{') && value.ends_with('}')) {
            value = value.replace("\\,", ",").replace(',', "\\,");
        }
        Setting {
            path: text(&parameter["name"]).to_owned(),
            value,
            is_string: parameter["forceString"] == true,
        }
    }

    fn directory(&self, folder: &Path) -> Content {
        let options = &self.fields["directory"];
        let glob = |key: &str| {
            let pattern = optional(&options[key]).map(|pattern| Glob::new(&pattern));
            pattern.map(|glob| Ok(glob?.compile_matcher())).transpose()
        };
        let globs: Result<_, globset::Error> =
            glob("include").and_then(|it| Ok((it, glob("exclude")?)));
        let Ok((include, exclude)) = globs else {
            let field = "pattern".to_owned();
            return Content::Unknown(Obstacle::Unsupported(field), Some(folder.to_owned()));
        };
        let mut files = self.lookup.tree.below(folder);
        files.retain(|file| {
            let rest = file.strip_prefix(folder).unwrap_or(file);
            let extension = file.extension().unwrap_or_default();
            ["yaml", "yml", "json"]
                .iter()
                .any(|known| extension == *known)
                && (options["recurse"] == true || rest.iter().count() == 1)
                && include.as_ref().is_none_or(|glob| glob.is_match(rest))
                && !exclude.as_ref().is_some_and(|glob| glob.is_match(rest))
        });
        files.retain(|file| {
            let text = self.lookup.tree.read(file).unwrap_or_default();
            !String::from_utf8_lossy(&text).contains(SKIP_MARK)
        });
        Content::Files(files)
    }
}
