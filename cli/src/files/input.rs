//! Reads the files behind the paths on the command line.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;
use capi_guard_manifests::{MAX_FILE_BYTES, decode};
use rayon::iter::{Either, IntoParallelIterator, ParallelIterator};

use super::error::InputError;
use super::source::Source;
use super::walk::Walk;

/// Every file, and everything in each folder. A file that cannot be read costs only itself.
pub fn read(paths: &[PathBuf], walk: &Walk) -> (Vec<Source>, Vec<InputError>) {
    let files_in = |path: &PathBuf| {
        if is_folder(path) {
            walk.files_in(path)
        } else {
            vec![Ok(path.clone())]
        }
    };
    let mut files: Vec<Result<PathBuf, InputError>> = paths.iter().flat_map(files_in).collect();
    let mut seen = HashSet::new();
    files.retain(|file| file.iter().all(|file| seen.insert(identity(file))));
    files
        .into_par_iter()
        .partition_map(|file| match file.and_then(|file| read_source(&file)) {
            Ok(source) => Either::Left(source),
            Err(error) => Either::Right(error),
        })
}

pub fn is_folder(path: &Path) -> bool {
    path != Path::new("-") && path.is_dir()
}

/// A path that is the same however the file was named.
pub fn identity(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| file.to_owned())
}

pub fn read_source(file: &Path) -> Result<Source, InputError> {
    let (name, text) = read_named(file)?;
    Ok(Source::new(name, text))
}

/// The name by which messages call it, and its text. `-` is standard input.
pub fn read_named(file: &Path) -> Result<(String, String), InputError> {
    let (name, reader) = open_named(file)?;
    let text = text_of(reader).map_err(|cause| InputError::in_file(&name, cause))?;
    Ok((name, text))
}

pub fn open_named(file: &Path) -> Result<(String, Box<dyn Read>), InputError> {
    if file == Path::new("-") {
        return Ok(("<stdin>".to_owned(), Box::new(io::stdin())));
    }
    let name = file.display().to_string();
    let opened = File::open(file).map_err(|cause| InputError::in_file(&name, cause))?;
    Ok((name, Box::new(opened)))
}

pub fn read_text(file: &Path) -> Result<String> {
    text_of(File::open(file)?)
}

pub fn text_of(reader: impl Read) -> Result<String> {
    Ok(decode(&bytes_of(reader)?)?)
}

/// One byte more than a file may have, so that the limit is noticed.
pub fn bytes_of(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take(MAX_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
