//! Flux's HelmRelease.

use std::path::Path;
use std::sync::LazyLock;

use capi_guard_manifests::{ENCRYPTED, read_values};
use regex::Regex;
use serde_json::{Value, json};

use super::fields::{
    about, all_but, data_of, filter_of, items, of_a_source, optional, text, texts,
};
use super::flux_kustomization::with_patches_as_text;
use crate::graph::Key;
use crate::repository::holder::{Holder, KEPT_BY_HELM, Pruning, When};
use crate::repository::job::{Chart, Content, Finish, Job, Release, RemoteChart, Setting, Values};
use crate::repository::lookup::{Lookup, folder_in};
use crate::repository::obstacle::Obstacle;
use crate::repository::recipes::helm::CHART_FILE;
use crate::repository::source_filter::Source;
use crate::repository::tree::Tree;

const FOLLOWED: &[&str] = &[
    "chart",
    "chartRef",
    "commonMetadata",
    "postRenderers",
    "releaseName",
    "storageNamespace",
    "targetNamespace",
    "values",
    "valuesFrom",
];
/// These decide when and how Helm is run, and not what it renders.
const HARMLESS: &[&str] = &[
    "dependsOn",
    "driftDetection",
    "healthCheckExprs",
    "install",
    "interval",
    "maxHistory",
    "persistentClient",
    "rollback",
    "serviceAccountName",
    "suspend",
    "test",
    "timeout",
    "uninstall",
    "upgrade",
    "waitStrategy",
];
/// The two settings of `upgrade` that do change the objects.
const OF_AN_UPGRADE: [&str; 2] = ["force", "preserveValues"];
const QUOTES: [char; 2] = ['"', '\''];

static SPECIAL_TO_HELM: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\\,\[\]{}]").expect("a fixed pattern"));

/// A chart, as a release names it.
struct Named {
    chart: Result<Chart, Obstacle>,
    values_files: Vec<Values>,
    source: Value,
    filter: Option<Source>,
}

pub fn jobs(object: &Value, key: &Key, lookup: &mut Lookup<'_>) -> Vec<Job> {
    let namespace = &key.namespace;
    let spec = &object["spec"];
    let own_name = text(&object["metadata"]["name"]);
    let target = optional(&spec["targetNamespace"]);
    let name = optional(&spec["releaseName"]).unwrap_or_else(|| match &target {
        Some(target) => format!("{target}-{own_name}"),
        None => own_name.to_owned(),
    });
    let target = target.or_else(|| optional(&json!(namespace)));
    let named = named_chart(spec, namespace, lookup);

    let mut job = Job::new(Content::Files(Vec::new()));
    let chart_name = named.chart.as_ref().map(|it| name_of(lookup.tree, it));
    job.holder = Some(holder(key, spec, &name, &chart_name.unwrap_or_default()));
    let mut unfollowed = vec![
        all_but(spec, &[FOLLOWED, HARMLESS]),
        json!(OF_AN_UPGRADE.map(|setting| spec["upgrade"][setting] == true)),
    ];
    let mut release = Release {
        namespace: target.clone(),
        uses_the_charts_values: named.values_files.is_empty(),
        values: named.values_files,
        post_renderers: items(&spec["postRenderers"])
            .map(|it| with_patches_as_text(&it["kustomize"], &["images", "patches"]))
            .collect(),
        ..Release::new(&name, Chart::Local(Default::default()))
    };
    for reference in items(&spec["valuesFrom"]) {
        let source = lookup.object(
            text(&reference["kind"]),
            namespace,
            text(&reference["name"]),
        );
        let key = reference["valuesKey"].as_str().unwrap_or("values.yaml");
        match data_of(&source).remove(key) {
            Some(value) if !value.starts_with(ENCRYPTED) => {
                match optional(&reference["targetPath"]) {
                    Some(path) => {
                        release
                            .settings
                            .push(setting(path, &value, reference["literal"] == true))
                    }
                    None => job.gaps.extend(add_layer(&mut release, value)),
                }
            }
            sealed => {
                // Whole values can decide anything, and one value is mostly a credential.
                if reference["targetPath"].is_null() {
                    job.gaps.push(Obstacle::OpenValues);
                }
                job.sealed.push(json!([reference, sealed]).to_string());
            }
        }
    }
    if spec["values"].is_object() {
        job.gaps
            .extend(add_layer(&mut release, spec["values"].to_string()));
    }
    if matches!(named.chart, Ok(Chart::Local(_)) | Err(_)) {
        unfollowed.push(of_a_source(&named.source));
    }
    vec![Job {
        content: match named.chart {
            Ok(chart) => Content::Chart(Release { chart, ..release }),
            Err(obstacle) => {
                job.sealed.extend(release.texts().cloned());
                Content::Unknown(obstacle, None)
            }
        },
        finish: Finish {
            variables: None,
            namespace: target,
            labels: texts(&spec["commonMetadata"]["labels"]),
            annotations: texts(&spec["commonMetadata"]["annotations"]),
        },
        source: named.filter,
        unfollowed: json!(unfollowed),
        about: about(object, HARMLESS),
        ..job
    }]
}

/// Flux uninstalls a release whose name, namespaces or chart's name change, and installs it anew.
fn holder(key: &Key, spec: &Value, release: &str, chart: &str) -> Holder {
    let elsewhere = |field: &str| optional(&spec[field]).filter(|it| *it != key.namespace);
    let pruning = Pruning {
        when: When::Always,
        exemptions: &[KEPT_BY_HELM],
    };
    let namespaces = [elsewhere("targetNamespace"), elsewhere("storageNamespace")];
    let follows_its_chart = spec["upgrade"]["chartNameChangeStrategy"] != "InPlaceUpdate";
    Holder {
        key: key.clone(),
        name: json!([release, namespaces]).to_string(),
        chart: follows_its_chart.then(|| chart.to_owned()),
        on_leaving: pruning,
        on_ending: pruning,
        forces: false,
    }
}

fn name_of(tree: &Tree, chart: &Chart) -> String {
    match chart {
        Chart::Remote(remote) => remote.name.split('@').take(1).collect(),
        Chart::Local(folder) => {
            let documents = tree.documents(&folder.join(CHART_FILE)).unwrap_or_default();
            let name = documents.first().map(|chart| text(&chart["name"]));
            name.unwrap_or_default().to_owned()
        }
    }
}

/// Whether later values win over a `targetPath` depends, in Flux, on how deep it is and on what else
/// is set. So that is a gap.
fn add_layer(release: &mut Release, layer: String) -> Option<Obstacle> {
    let overlaps = |setting: &Setting| {
        let plain_start = setting.path.split(['[', '\\']).next().unwrap_or_default();
        let pointer = format!("/{}", plain_start.replace('.', "/"));
        let documents = read_values(layer.as_bytes()).unwrap_or_default();
        documents.iter().any(|it| it.pointer(&pointer).is_some())
    };
    let is_disputed = release.settings.iter().any(overlaps);
    release.values.push(Values::Text(layer));
    is_disputed.then(|| Obstacle::Unsupported("targetPath that later values also set".to_owned()))
}

fn setting(path: String, value: &str, is_literal: bool) -> Setting {
    let is_quoted = QUOTES
        .iter()
        .any(|quote| value.starts_with(*quote) && value.ends_with(*quote));
    let value = if is_literal {
        SPECIAL_TO_HELM.replace_all(value, r"\$0").into_owned()
    } else if is_quoted {
        value.trim_matches(QUOTES).to_owned()
    } else {
        value.to_owned()
    };
    Setting {
        path,
        value,
        is_string: is_literal || is_quoted,
    }
}

fn named_chart(spec: &Value, namespace: &str, lookup: &mut Lookup<'_>) -> Named {
    let reference = &spec["chartRef"];
    if reference.is_null() {
        return in_a_source(&spec["chart"]["spec"], namespace, lookup);
    }
    let source = lookup.referred_to(reference, namespace);
    if reference["kind"] == "HelmChart" && !source.is_null() {
        let namespace = reference["namespace"].as_str().unwrap_or(namespace);
        return in_a_source(&source["spec"], namespace, lookup);
    }
    let wanted = &source["spec"]["ref"];
    let chart = match text(&source["spec"]["url"]).rsplit_once('/') {
        Some((repository, name)) => Ok(Chart::Remote(RemoteChart {
            repository: repository.to_owned(),
            name: match wanted["digest"].as_str() {
                Some(digest) => format!("{name}@{digest}"),
                None => name.to_owned(),
            },
            version: optional(&wanted["semver"])
                .or(optional(&wanted["tag"]))
                .filter(|_| wanted["digest"].is_null()),
            is_plain_http: source["spec"]["insecure"] == true,
        })),
        None => Err(Obstacle::Elsewhere),
    };
    Named {
        chart,
        values_files: Vec::new(),
        source,
        filter: None,
    }
}

/// `spec` is that of a HelmChart.
fn in_a_source(spec: &Value, namespace: &str, lookup: &mut Lookup<'_>) -> Named {
    let source = lookup.referred_to(&spec["sourceRef"], namespace);
    let name = text(&spec["chart"]);
    let paths = items(&spec["valuesFiles"]).chain([&spec["valuesFile"]]);
    let mut files: Vec<_> = paths
        .filter_map(|it| Some(lookup.file(it.as_str()?)))
        .collect();
    let mut filter = None;
    let chart = if spec["sourceRef"]["kind"] != "HelmRepository" {
        let is_a_chart = |root: &Path| lookup.tree.is_file(&root.join(CHART_FILE));
        let found = folder_in(lookup.tree, name, is_a_chart);
        filter = found.as_ref().map(|it| filter_of(&source, &it.root));
        let chart = found.map(|it| Chart::Local(it.folder));
        chart.ok_or(Obstacle::Elsewhere)
    } else if !files.is_empty() {
        Err(Obstacle::Unsupported("valuesFiles".to_owned()))
    } else if let Some(repository) = optional(&source["spec"]["url"]) {
        Ok(Chart::Remote(RemoteChart {
            repository,
            name: name.to_owned(),
            version: optional(&spec["version"]),
            is_plain_http: source["spec"]["insecure"] == true,
        }))
    } else {
        Err(Obstacle::Elsewhere)
    };
    if spec["ignoreMissingValuesFiles"] == true {
        files.retain(|file| lookup.tree.is_file(file));
    }
    Named {
        chart,
        values_files: files.into_iter().map(Values::File).collect(),
        source,
        filter,
    }
}
