//! The format of an export. Users keep exports, so every later release has to read what this writes.

pub mod index;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use capi_guard::internal::contract::kinds::CLUSTER;
use capi_guard::text::quoted;
use capi_guard_manifests::read_values;
use flate2::Compression;
use flate2::write::GzEncoder;
use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::archive;
use super::documents::objects_in;
use super::encryption::Identities;
use crate::graph::Key;
use crate::graph::export::Export;
use crate::words::printable_json;
use index::{Index, path_of};

/// The limit on the objects that an import keeps in memory, as JSON.
const MAX_KEPT_BYTES: usize = 1 << 30;

/// The `.tar.gz`. It takes a small part of the memory that its objects do.
pub fn pack(export: Export, taken: Timestamp) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    let mut add = |path: &str, content: &Value| {
        let text = yaml(content);
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o600);
        header.set_mtime(taken.as_second().unsigned_abs());
        archive.append_data(&mut header, path, text.as_bytes())
    };
    let index = Index::new(&export, taken);
    add(index::FILE, &serde_json::to_value(index)?)?;
    for (key, resource) in export.objects {
        add(&path_of(&key), &resource.whole())?;
    }
    Ok(archive.into_inner()?.finish()?)
}

/// A backup must not alter a value. JSON is YAML too, and has no text that it cannot hold.
fn yaml(value: &Value) -> String {
    let reads_the_same = |text: &String| {
        read_values(text.as_bytes()).is_ok_and(|read| read == std::slice::from_ref(value))
    };
    let text = serde_saphyr::to_string(value).ok().filter(reads_the_same);
    text.unwrap_or_else(|| printable_json(value))
}

/// Reads the file to its end, so that nothing comes of one that is cut short or damaged.
pub fn read(path: &Path, identities: &Identities) -> Result<Export> {
    let mut index = None;
    let mut export = Export::default();
    let mut bytes = 0;
    archive::read_file(path, identities, |source| {
        if let Some(found) = Index::read(&source)? {
            ensure!(index.replace(found).is_none(), "it has two indexes");
            return Ok(());
        }
        let mut errors = Vec::new();
        for (manifest, resource) in objects_in(&source, &mut errors) {
            bytes += manifest.json().len();
            ensure!(
                bytes <= MAX_KEPT_BYTES,
                "its objects are larger than the limit of {} MiB",
                MAX_KEPT_BYTES >> 20
            );
            if let Some(twin) = export.objects.insert(resource.key.clone(), resource) {
                bail!("it has {} twice", twin.key);
            }
        }
        errors.into_iter().try_for_each(|error| Err(error.into()))
    })?;
    let name = path.display();
    let index = index.with_context(|| {
        format!("{name} has no index, so it is no export; docs/restore.md has other backups")
    })?;
    with_lists(export, &index).with_context(|| format!("cannot use {name}"))
}

/// Fills in which objects belong to which cluster.
fn with_lists(mut export: Export, index: &Index) -> Result<Export> {
    let keys = export.objects.keys();
    let by_path: HashMap<String, &Key> = keys.map(|key| (path_of(key), key)).collect();
    let keys_of = |paths: &[String]| -> Result<BTreeSet<Key>> {
        let key_of = |path: &String| match by_path.get(path) {
            Some(key) => Ok((*key).clone()),
            None => bail!("its index lists {}, which is not there", quoted(path)),
        };
        paths.iter().map(key_of).collect()
    };
    for cluster in &index.clusters {
        let key = Key::new(CLUSTER, &cluster.namespace, &cluster.name);
        let objects = keys_of(&cluster.objects)?;
        ensure!(objects.contains(&key), "it lacks {key}");
        export.clusters.insert(key, objects);
    }
    export.spare = keys_of(&index.spare)?;
    let listed: BTreeSet<&Key> = export.clusters.values().flatten().collect();
    let is_unlisted = |key: &&Key| !listed.contains(key) && !export.spare.contains(key);
    if let Some(key) = export.objects.keys().find(is_unlisted) {
        bail!("it has {key}, which its index does not list");
    }
    Ok(export)
}
