//! The files of one side of a change. Nothing outside its repository can be read through it.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use capi_guard_manifests::read_values;
use ignore::WalkBuilder;
use path_clean::PathClean;
use serde_json::Value;

use super::obstacle::Obstacle;
use crate::files::error::InputError;
use crate::files::git;
use crate::files::input::bytes_of;
use crate::files::walk::Walk;

pub type Bytes = Arc<[u8]>;

/// Some folders, and the repositories around them. All paths are absolute.
pub struct Tree {
    folders: Vec<Folder>,
    /// The name of the Git revision of which it is a copy.
    revision: Option<String>,
    /// What Git neither tracks nor would add.
    ignored: Arc<HashSet<PathBuf>>,
    walk: Walk,
    contents: Mutex<HashMap<PathBuf, Bytes>>,
}

/// A folder that the user has named.
struct Folder {
    path: PathBuf,
    as_named: PathBuf,
    /// The root of its repository, or else itself.
    bound: PathBuf,
}

impl Tree {
    pub fn new(walk: Walk) -> Self {
        Tree {
            folders: Vec::new(),
            revision: None,
            ignored: Arc::default(),
            walk,
            contents: Mutex::default(),
        }
    }

    pub fn of_revision(name: &str, walk: Walk) -> Self {
        Tree {
            revision: Some(name.to_owned()),
            ..Tree::new(walk)
        }
    }

    pub fn add_folder(&mut self, named: &Path) -> Result<()> {
        let path = named.canonicalize();
        let path = path.with_context(|| named.display().to_string())?;
        let bound = git::root_of(&path).unwrap_or(&path).to_owned();
        self.add_folder_within(named, path, bound);
        Ok(())
    }

    /// The folder need not exist.
    pub fn add_folder_within(&mut self, named: &Path, path: PathBuf, bound: PathBuf) {
        self.folders.push(Folder {
            path,
            as_named: named.to_owned(),
            bound,
        });
    }

    /// Leaves out what no commit would have.
    pub fn leave_out_what_git_ignores(&mut self) {
        let bounds: HashSet<&PathBuf> = self.folders.iter().map(|folder| &folder.bound).collect();
        let ignored = bounds.into_iter().filter_map(|root| git::ignored_in(root));
        self.ignored = Arc::new(ignored.flatten().collect());
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().map(|folder| folder.path.as_path())
    }

    /// The files in the named folders.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.folders().flat_map(|path| self.below(path)).collect();
        files.sort();
        files.dedup();
        files
    }

    /// Hidden files are among them. So is a link that cannot be followed, which cannot be read.
    pub fn below(&self, folder: &Path) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let mut followed = HashSet::new();
        let mut pending = vec![folder.to_owned()];
        while let Some(start) = pending.pop() {
            let ignored = Arc::clone(&self.ignored);
            let mut walk = WalkBuilder::new(&start);
            walk.standard_filters(false).filter_entry(move |entry| {
                entry.file_name() != ".git" && !ignored.contains(entry.path())
            });
            for entry in walk.build().flatten().filter(|entry| entry.depth() > 0) {
                let path = entry.path().to_owned();
                if entry.path_is_symlink() && self.is_folder(&path) {
                    // Each link is followed once, however many ways lead to it.
                    let parent = path.parent().and_then(|parent| parent.canonicalize().ok());
                    if followed.insert((parent, entry.file_name().to_owned())) {
                        pending.push(path);
                    }
                } else if entry.path_is_symlink() || !path.is_dir() || is_unreadable(&path) {
                    files.push(path);
                }
            }
        }
        files.retain(|file| !self.is_excluded(file));
        files.sort();
        files
    }

    pub fn is_excluded(&self, file: &Path) -> bool {
        let Some((_, folder, rest)) = self.locate(file) else {
            return false;
        };
        self.walk.excludes(rest) || self.walk.excludes(&folder.as_named.join(rest).clean())
    }

    fn is_inside(&self, real: &Path) -> bool {
        let in_a_repository = |folder: &Folder| {
            let rest = real.strip_prefix(&folder.bound);
            rest.is_ok_and(|rest| rest.iter().all(|name| name != ".git"))
        };
        self.folders.iter().any(in_a_repository)
    }

    /// The path with no link and no `..` in it.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf, Obstacle> {
        let name = || self.name(&path.clean());
        match path.canonicalize() {
            Ok(real) if self.is_inside(&real) => Ok(real),
            Err(_) if self.is_inside(&path.clean()) => Err(Obstacle::Missing(name())),
            _ => Err(Obstacle::Outside(name())),
        }
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.resolve(path).is_ok_and(|real| real.is_dir())
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.resolve(path).is_ok_and(|real| real.is_file())
    }

    /// Where a path from a repository's root may start. A folder that is compared may be a copy
    /// of a repository within another.
    pub fn starts(&self) -> impl Iterator<Item = &Path> {
        let bounds = self.folders.iter().map(|folder| folder.bound.as_path());
        bounds.chain(self.folders())
    }

    pub fn read(&self, path: &Path) -> Result<Bytes, Obstacle> {
        let contents = || self.contents.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(bytes) = contents().get(path) {
            return Ok(Arc::clone(bytes));
        }
        let bytes = self.read_once(path)?;
        contents().insert(path.to_owned(), Arc::clone(&bytes));
        Ok(bytes)
    }

    /// As `read`, for a file that is not needed again.
    pub fn read_once(&self, path: &Path) -> Result<Bytes, Obstacle> {
        let real = self.resolve(path)?;
        if !real.is_file() {
            return Err(self.broken(path, "it is no readable file"));
        }
        let bytes = File::open(real).and_then(bytes_of);
        Ok(bytes.map_err(|cause| self.broken(path, cause))?.into())
    }

    pub fn documents(&self, path: &Path) -> Result<Vec<Value>, Obstacle> {
        read_values(&self.read(path)?).map_err(|cause| self.broken(path, cause))
    }

    pub fn broken(&self, path: &Path, cause: impl std::fmt::Display) -> Obstacle {
        Obstacle::Broken(InputError::in_file(self.name(path), cause))
    }

    fn locate<'p>(&self, path: &'p Path) -> Option<(usize, &Folder, &'p Path)> {
        let mut folders = self.folders.iter().enumerate();
        folders.find_map(|(at, folder)| Some((at, folder, path.strip_prefix(&folder.path).ok()?)))
    }

    fn in_its_repository<'p>(&self, path: &'p Path) -> &'p Path {
        let mut bounds = self.folders.iter().map(|folder| &folder.bound);
        bounds
            .find_map(|bound| path.strip_prefix(bound).ok())
            .unwrap_or(path)
    }

    /// What messages call a file.
    pub fn name(&self, path: &Path) -> String {
        let in_repository = self.in_its_repository(path).display();
        match (&self.revision, self.locate(path)) {
            (Some(revision), _) => format!("{revision}:{in_repository}"),
            (None, Some((_, folder, rest))) => folder.as_named.join(rest).display().to_string(),
            (None, None) => in_repository.to_string(),
        }
    }

    /// The same for a file and for its counterpart on the other side.
    pub fn id(&self, path: &Path) -> String {
        match self.locate(path) {
            Some((at, _, rest)) => format!("{at}:{}", rest.display()),
            None => format!(":{}", self.in_its_repository(path).display()),
        }
    }

    /// Where this tree would have a file of the other side.
    pub fn counterpart(&self, other: &Tree, path: &Path) -> Option<PathBuf> {
        match other.locate(path) {
            Some((at, _, rest)) => Some(self.folders.get(at)?.path.join(rest)),
            None => Some(self.starts().next()?.join(other.in_its_repository(path))),
        }
    }
}

fn is_unreadable(folder: &Path) -> bool {
    folder.read_dir().is_err()
}
