//! The objects and the charts that are not followed, and from which those of Cluster API may come.

use capi_guard::internal::kubernetes::CONFIG_MAP;
use capi_guard_manifests::read_values;
use serde_json::Value;

use super::sides::Sides;
use super::stakes::is_built_in;
use crate::graph::{Resource, made_secrets};
use crate::repository::hints;
use crate::repository::job::{Chart, Content, RemoteChart};
use crate::repository::lookup::folder_in;
use crate::repository::tree::Tree;
use crate::repository::unit::Unit;

/// These only watch, or write to Git.
const HARMLESS_GROUPS: [&str; 7] = [
    "cilium.io",
    "grafana.integreatly.org",
    "image.toolkit.fluxcd.io",
    "monitoring.coreos.com",
    "notification.toolkit.fluxcd.io",
    // Weave GitOps fills in its templates for a pull request, and runs jobs in clusters that exist.
    "capi.weave.works",
    "templates.weave.works",
];

pub fn may_make_clusters(tree: &Tree, resource: &Resource) -> bool {
    let has_values = || {
        let data = resource.value(&["data"]);
        let mut keys = data.as_object().into_iter().flat_map(|data| data.keys());
        resource.is(CONFIG_MAP) && keys.any(|key| key.contains("values"))
    };
    if resource.kind().is_guarded()
        || resource.kind().is("argoproj.io", "AppProject")
        || HARMLESS_GROUPS.contains(&resource.key.group.as_str())
        || (is_built_in(&resource.key) && !has_values())
    {
        return false;
    }
    let mut object = resource.whole();
    // Labels often name the cluster that an add-on is for.
    object["metadata"].take();
    hints::points_to_cluster_api(object.to_string().as_bytes())
        || names_a_folder_of_clusters(tree, &object)
}

/// Whether it makes a Secret from which clusters are given values or variables.
pub fn gives_values_to_clusters(sides: &Sides<'_>, resource: &Resource) -> bool {
    let Some(secret) = made_secrets::key_of_its_secret(resource) else {
        return false;
    };
    sides.all().any(|(_, unit)| {
        let mut askers = unit.owner.declared.iter();
        askers.any(|it| it.missing.contains(&secret.name)) && unit.may_give_cluster_api()
    })
}

/// Whether the rest of the repository says that a release has to do with clusters: its chart is
/// published from here, or its values name a path for Flux or Argo CD to sync.
pub fn is_a_release_of_clusters(sides: &Sides<'_>, tree: &Tree, unit: &Unit) -> bool {
    let Content::Chart(release) = &unit.owner.job.content else {
        return false;
    };
    if let Chart::Remote(remote) = &release.chart
        && sides
            .all()
            .any(|(_, other)| is_the_source_of(remote, other))
    {
        return true;
    }
    let texts = release.texts();
    let mut values = texts.flat_map(|text| read_values(text.as_bytes()).unwrap_or_default());
    values.any(|values| names_a_folder_of_clusters(tree, &values))
}

/// Whether a unit has a local chart of clusters that has a remote one's name.
fn is_the_source_of(remote: &RemoteChart, unit: &Unit) -> bool {
    let Content::Chart(release) = &unit.owner.job.content else {
        return false;
    };
    matches!(&release.chart, Chart::Local(folder) if folder.ends_with(&remote.name))
        && unit.names_cluster_api()
}

/// Whether a field for paths names a folder of the repository that has or syncs clusters.
fn names_a_folder_of_clusters(tree: &Tree, value: &Value) -> bool {
    let mut paths = Vec::new();
    add_paths(value, false, &mut paths);
    let folders = paths.into_iter().filter_map(|path| {
        // Many things have `/` for a path, and mean another one.
        folder_in(tree, path, |_| false)
    });
    let mut files = folders.flat_map(|found| tree.below(&found.folder));
    files.any(|file| {
        let text = tree.read(&file).unwrap_or_default();
        hints::names_cluster_api(&text) || hints::SYNCS_A_PATH.is_match(&text)
    })
}

fn add_paths<'v>(value: &'v Value, is_for_paths: bool, paths: &mut Vec<&'v str>) {
    match value {
        Value::String(path) if is_for_paths => paths.push(path),
        Value::Array(items) => {
            for item in items {
                add_paths(item, is_for_paths, paths);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                let is_for_paths = ["dir", "path", "paths", "subPath"].contains(&key.as_str());
                add_paths(field, is_for_paths, paths);
            }
        }
        _ => {}
    }
}
