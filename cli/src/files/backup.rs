//! The objects of a backup that a restore of a cluster depends on.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use capi_guard::internal::kubernetes::{Edit, NAMESPACE, SECRET};

use super::archive::{self, MAX_ARCHIVE_BYTES, is_archive};
use super::documents::objects_in;
use super::input::{is_folder, read_source};
use super::source::Source;
use super::walk::Walk;
use crate::graph::restored::Saved;
use crate::graph::{Key, Resource};

/// The limit on the objects that are kept in memory, as JSON.
const MAX_KEPT_BYTES: usize = 512 << 20;

/// `clusterctl move --to-directory` writes each object to a file of this name.
pub fn is_as_clusterctl_names_it(file: &str, key: &Key) -> bool {
    Path::new(file).ends_with(format!("{}_{}_{}.yaml", key.kind, key.namespace, key.name))
}

/// Reads a backup. Any file that cannot be read is an error, since a part of a backup says nothing
/// of the whole.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Saved>> {
    let mut saved = BTreeMap::new();
    let mut size = 0;
    let mut take = |source: Source| {
        let mut errors = Vec::new();
        for (manifest, mut resource) in objects_in(&source, &mut errors) {
            if !is_read_by_a_check(&resource) || saved.contains_key(&resource.key) {
                continue;
            }
            if resource.is(SECRET) && !has_a_certificate(&resource) {
                resource = without_its_data(&resource)?;
            } else {
                size += manifest.json().len();
            }
            ensure!(
                size <= MAX_KEPT_BYTES,
                "its Cluster API objects are larger than the limit of {} MiB",
                MAX_KEPT_BYTES >> 20
            );
            let is_moved = is_as_clusterctl_names_it(&source.name, &resource.key);
            saved.insert(resource.key.clone(), Saved { resource, is_moved });
        }
        errors
            .into_iter()
            .next()
            .map_or(Ok(()), |error| Err(error.into()))
    };
    for path in paths {
        if is_folder(path) {
            Walk::ignoring_nothing()
                .files_in(path)
                .into_iter()
                .try_for_each(|file| take(read_source(&file?)?))?;
        } else if is_archive(path) {
            let name = path.display().to_string();
            archive::read(
                &name,
                File::open(path).context(name.clone())?,
                MAX_ARCHIVE_BYTES,
                &mut take,
            )?;
        } else {
            take(read_source(path)?)?;
        }
    }
    if !saved.keys().any(|key| key.kind().is_guarded()) {
        bail!(
            "the backup has no Cluster API object; an archive has to be named itself, and not its \
             folder"
        );
    }
    Ok(saved.into_values().collect())
}

fn is_read_by_a_check(resource: &Resource) -> bool {
    resource.kind().is_guarded() || resource.is(SECRET) || resource.is(NAMESPACE)
}

fn has_a_certificate(secret: &Resource) -> bool {
    ["data", "stringData"]
        .iter()
        .any(|section| !secret.object().peek(&[section, "tls.crt"]).is_null())
}

/// A copy that no longer keeps the Secret's text in memory. kubectl repeats the data in an
/// annotation.
fn without_its_data(secret: &Resource) -> Result<Resource> {
    let emptied = secret.edited(&[
        Edit::remove(&["data"]),
        Edit::remove(&["stringData"]),
        Edit::remove(&["metadata", "annotations"]),
        Edit::remove(&["metadata", "managedFields"]),
    ])?;
    Ok(Resource::from_value(emptied.whole())?)
}
