//! What `check` reads: the files that are named, and what it finds in folders.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::error::InputError;
use super::input::{bytes_of, identity, is_folder, read_source};
use super::kustomization::{self, Tree};
use super::passing_over::{self, PassedOver, Reason, names_cluster_api};
use super::source::Source;
use super::walk::Walk;

/// The files that the paths on a command line have led to.
#[derive(Default)]
pub struct Search {
    /// In the order in which they were named or found.
    pub files: Vec<Found>,
    pub trees: Vec<Tree>,
    pub passed_over: Vec<PassedOver>,
    pub errors: Vec<InputError>,
    by_identity: HashMap<PathBuf, usize>,
}

/// A file that was read, and how the search came to it.
pub struct Found {
    pub source: Source,
    pub identity: PathBuf,
    /// The folder that it was found in, or `None` if the user named it.
    pub folder: Option<PathBuf>,
}

/// What became of the attempt to read one file.
enum Reading {
    Read(Source),
    PassedOver(Reason),
    Failed(InputError),
}

impl Search {
    /// With `is_dump` every file counts as named, since a dump has to be whole.
    pub fn run(paths: &[PathBuf], walk: &Walk, is_dump: bool) -> Self {
        let mut search = Search::default();
        let named: HashSet<PathBuf> = paths
            .iter()
            .filter(|path| !is_folder(path))
            .map(|file| identity(file))
            .collect();
        let mut files = Vec::new();
        for file in paths.iter().flat_map(|path| {
            if is_folder(path) {
                walk.files_in(path)
            } else {
                vec![Ok(path.clone())]
            }
        }) {
            match file {
                Ok(file) => files.push(file),
                Err(error) => search.errors.push(error),
            }
        }
        let is_searched = |identity: &PathBuf| !is_dump && !named.contains(identity);
        search.trees =
            kustomization::trees(files.iter().filter(|file| {
                kustomization::is_kustomization(file) && is_searched(&identity(file))
            }));

        let listed = search.trees.iter().flat_map(|tree| {
            tree.resources
                .iter()
                .map(|(file, _)| file)
                .chain(&tree.patch_files)
        });
        let here = identity(Path::new("."));
        let listed: Vec<PathBuf> = listed
            .filter(|file| !file.is_dir())
            .map(|file| file.strip_prefix(&here).unwrap_or(file).to_owned())
            .collect();
        files.extend(listed.iter().filter(|file| !walk.excludes(file)).cloned());
        let needed: HashSet<PathBuf> = listed.iter().map(|file| link_identity(file)).collect();
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(link_identity(file)));

        let read = |file: &PathBuf| match read_source(file) {
            result if !is_searched(&identity(file)) => {
                result.map_or_else(Reading::Failed, Reading::Read)
            }
            Ok(source) => passing_over::reason(file, &source)
                .map_or(Reading::Read(source), Reading::PassedOver),
            Err(_) if !file.exists() && !needed.contains(&link_identity(file)) => {
                Reading::PassedOver(Reason::DanglingLink)
            }
            Err(_) if is_unrelated(file) => Reading::PassedOver(Reason::Unrelated),
            Err(error) => Reading::Failed(error),
        };
        for (outcome, file) in files
            .par_iter()
            .map(read)
            .collect::<Vec<_>>()
            .into_iter()
            .zip(&files)
        {
            match outcome {
                Reading::Read(source) => {
                    let identity = identity(file);
                    let folder = if is_searched(&identity) {
                        file.parent()
                    } else {
                        None
                    };
                    search.add(source, identity, folder.map(Path::to_owned))
                }
                Reading::PassedOver(reason) => search.passed_over.push(PassedOver {
                    file: file.display().to_string(),
                    reason,
                }),
                Reading::Failed(error) => search.errors.push(error),
            }
        }
        search
    }

    /// Each folder is rendered, and checked by itself.
    pub fn rendering(folders: &[PathBuf]) -> Self {
        let mut search = Search::default();
        for folder in folders {
            match super::kustomize::render(folder) {
                Ok(source) => search.add(source, identity(folder), Some(folder.clone())),
                Err(error) => search.errors.push(InputError::general(error)),
            }
        }
        search
    }

    fn add(&mut self, source: Source, identity: PathBuf, folder: Option<PathBuf>) {
        self.by_identity.insert(identity.clone(), self.files.len());
        self.files.push(Found {
            source,
            identity,
            folder,
        });
    }

    pub fn get(&self, identity: &Path) -> Option<&Source> {
        Some(&self.files[*self.by_identity.get(identity)?].source)
    }
}

/// Like `identity`, but it also works for a link whose target is missing.
fn link_identity(file: &Path) -> PathBuf {
    let beside = || Some(identity(&Path::new(".").join(file.parent()?)).join(file.file_name()?));
    file.canonicalize()
        .ok()
        .or_else(beside)
        .unwrap_or_else(|| file.to_owned())
}

/// Looks at the start of a file that is too large to read, or is not text.
fn is_unrelated(file: &Path) -> bool {
    File::open(file)
        .and_then(bytes_of)
        .is_ok_and(|bytes| !names_cluster_api(&String::from_utf8_lossy(&bytes).replace('\0', "")))
}
