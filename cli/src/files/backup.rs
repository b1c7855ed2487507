//! The objects of a backup that a restore of a cluster depends on.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use capi_guard::internal::kubernetes::{Edit, NAMESPACE, SECRET};
use serde_json::{Value, json};

use super::archive;
use super::documents::objects_in;
use super::encryption::Identities;
use super::export::index::Index;
use super::input::{is_folder, read_source};
use super::source::Source;
use super::walk::Walk;
use crate::graph::fields::LAST_APPLIED;
use crate::graph::restored::{Conflict, Saved};
use crate::graph::{Key, Resource};
use crate::secret_data::{SecretData, Unusable};

/// The limit on the objects that are kept in memory, as JSON.
const MAX_KEPT_BYTES: usize = 512 << 20;

/// `clusterctl move --to-directory` writes each object to a file of this name.
pub fn is_as_clusterctl_names_it(file: &str, key: &Key) -> bool {
    Path::new(file).ends_with(format!("{}_{}_{}.yaml", key.kind, key.namespace, key.name))
}

/// The objects of all the paths together.
pub struct Backup {
    pub objects: Vec<Saved>,
    pub has_only_exports: bool,
}

/// Reads a backup. Any file that cannot be read is an error, since a part of a backup says nothing
/// of the whole.
pub fn read(paths: &[PathBuf], identities: &Identities) -> Result<Backup> {
    let mut collection = Collection::default();
    for path in paths {
        if is_folder(path) {
            for file in Walk::ignoring_nothing().files_in(path) {
                collection.add(&read_source(&file?)?)?;
            }
        } else {
            archive::read_file(path, identities, |source| collection.add(&source))?;
        }
    }
    if !collection.copies.keys().any(|key| key.kind().is_guarded()) {
        bail!(
            "the backup has no Cluster API object; an archive has to be named itself, and not its \
             folder"
        );
    }
    Ok(Backup {
        has_only_exports: collection.indexes == paths.len(),
        objects: collection.into_objects(),
    })
}

/// Reads an export that is still in memory.
pub fn read_packed(archive: &[u8]) -> Result<Vec<Saved>> {
    let mut collection = Collection::default();
    archive::read_gzip("the export", archive, |source| collection.add(&source))?;
    Ok(collection.into_objects())
}

/// The objects that have been read so far.
#[derive(Default)]
struct Collection {
    copies: BTreeMap<Key, FirstCopy>,
    bytes: usize,
    /// How many exports have been met.
    indexes: usize,
}

/// An object, with what is needed to compare a later copy with it.
struct FirstCopy {
    saved: Saved,
    file: String,
    parts: Vec<(&'static str, u64)>,
}

impl Collection {
    fn into_objects(self) -> Vec<Saved> {
        self.copies.into_values().map(|first| first.saved).collect()
    }

    fn add(&mut self, source: &Source) -> Result<()> {
        if Index::read(source)?.is_some() {
            self.indexes += 1;
        }
        let mut errors = Vec::new();
        for (manifest, resource) in objects_in(source, &mut errors) {
            if is_read_by_a_check(&resource) {
                self.add_object(&source.name, resource, manifest.json().len())?;
            }
        }
        match errors.into_iter().next() {
            Some(error) => Err(error.into()),
            None => Ok(()),
        }
    }

    fn add_object(&mut self, file: &str, mut resource: Resource, bytes: usize) -> Result<()> {
        let parts = hashed_parts(&resource);
        if let Some(first) = self.copies.get_mut(&resource.key) {
            if let Some((part, _)) = parts.iter().find(|part| !first.parts.contains(part)) {
                first.saved.conflict.get_or_insert(Conflict {
                    first_file: first.file.clone(),
                    second_file: file.to_owned(),
                    part,
                });
            }
            return Ok(());
        }
        if resource.is(SECRET) && !has_a_certificate(&resource) {
            resource = without_its_values(&resource)?;
        } else {
            self.bytes += bytes;
            resource = resource.edited_to_keep(&[Edit::remove(&["metadata", "managedFields"])])?;
        }
        ensure!(
            self.bytes <= MAX_KEPT_BYTES,
            "its Cluster API objects are larger than the limit of {} MiB",
            MAX_KEPT_BYTES >> 20
        );
        let key = resource.key.clone();
        let saved = Saved {
            is_moved: is_as_clusterctl_names_it(file, &key),
            resource,
            conflict: None,
        };
        let file = file.to_owned();
        self.copies.insert(key, FirstCopy { saved, file, parts });
        Ok(())
    }
}

fn is_read_by_a_check(resource: &Resource) -> bool {
    resource.kind().is_guarded() || resource.is(SECRET) || resource.is(NAMESPACE)
}

/// The parts of an object that a restore brings back.
fn hashed_parts(resource: &Resource) -> Vec<(&'static str, u64)> {
    let data = SecretData::from_manifest(resource.object().peek(&[]));
    let metadata = resource.object().peek(&["metadata"]);
    let texts = |name: &str| {
        let mut texts: BTreeMap<String, Value> = metadata.get(name).typed().unwrap_or_default();
        // kubectl repeats a whole object here, in whichever API version it was applied.
        texts.remove(LAST_APPLIED);
        texts
    };
    vec![
        ("spec", hash_of(resource.value(&["spec"]))),
        ("data", hash_of(data.digest())),
        ("labels", hash_of(texts("labels"))),
        ("annotations", hash_of(texts("annotations"))),
    ]
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn has_a_certificate(secret: &Resource) -> bool {
    ["data", "stringData"]
        .iter()
        .any(|section| !secret.object().peek(&[section, "tls.crt"]).is_null())
}

/// A copy that takes little memory. Each value gives way to a short one that is as usable as it was.
fn without_its_values(secret: &Resource) -> Result<Resource> {
    let data = SecretData::from_manifest(secret.object().peek(&[]));
    let emptied = secret.edited(&[
        Edit::remove(&["data"]),
        Edit::remove(&["stringData"]),
        Edit::remove(&["metadata", "annotations"]),
        Edit::remove(&["metadata", "managedFields"]),
    ])?;
    let mut object = emptied.whole();
    for key in data.keys() {
        object["data"][key] = json!(match data.get(key) {
            Ok(_) => "AAAA",
            Err(Unusable::Absent | Unusable::Empty) => "",
            Err(Unusable::NotBase64) => "?",
            Err(Unusable::Encrypted) => capi_guard_manifests::ENCRYPTED,
        });
    }
    Ok(Resource::parse(object.to_string())?)
}
