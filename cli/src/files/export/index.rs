//! The first file of an export, which states its version and what each cluster needs.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use capi_guard_manifests::read_values;
use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::files::source::Source;
use crate::graph::Key;
use crate::graph::export::Export;

pub const FILE: &str = "index.yaml";
const FORMAT: &str = "capi-guard-export";
const VERSION: u64 = 1;
/// Stands for the namespace of an object that has none. No namespace can have this name.
const CLUSTER_WIDE: &str = "_cluster";

/// The content of `index.yaml`.
#[derive(Serialize, Deserialize)]
pub struct Index {
    format: String,
    version: u64,
    taken: String,
    pub clusters: Vec<ListedCluster>,
    pub spare: Vec<String>,
}

/// A cluster, with the path of each object that it needs.
#[derive(Serialize, Deserialize)]
pub struct ListedCluster {
    pub namespace: String,
    pub name: String,
    pub objects: Vec<String>,
}

impl Index {
    pub fn new(export: &Export, taken: Timestamp) -> Self {
        let paths = |keys: &BTreeSet<Key>| keys.iter().map(path_of).collect();
        let listed = |(key, objects): (&Key, &BTreeSet<Key>)| ListedCluster {
            namespace: key.namespace.clone(),
            name: key.name.clone(),
            objects: paths(objects),
        };
        Index {
            format: FORMAT.to_owned(),
            version: VERSION,
            taken: format!("{taken:.0}"),
            clusters: export.clusters.iter().map(listed).collect(),
            spare: paths(&export.spare),
        }
    }

    /// `None` for any other file. A Helm repository has an `index.yaml` too, and so has an object
    /// that is named `index`.
    pub fn read(source: &Source) -> Result<Option<Self>> {
        if !source.name.ends_with(FILE) {
            return Ok(None);
        }
        let documents = read_values(source.text().as_bytes()).unwrap_or_default();
        let Some(index) = documents
            .into_iter()
            .find(|found| found["format"] == FORMAT)
        else {
            return Ok(None);
        };
        let version = index["version"].as_u64().filter(|version| *version > 0);
        let version = version.context("its index states no format version")?;
        ensure!(
            version <= VERSION,
            "it has format version {version}, and this capi-guard reads up to {VERSION}; use a \
             newer release"
        );
        let index = serde_json::from_value(index).context("its index is damaged")?;
        Ok(Some(index))
    }
}

pub fn path_of(key: &Key) -> String {
    let namespace = match key.namespace.as_str() {
        "" => CLUSTER_WIDE,
        namespace => namespace,
    };
    let kind = match key.group.as_str() {
        "" => key.kind.clone(),
        group => format!("{}.{group}", key.kind),
    };
    format!("objects/{namespace}/{kind}/{}.yaml", key.name)
}
