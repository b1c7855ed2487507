//! Finds and reads the files behind the paths on the command line.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow};
use capi_guard_manifests::{MAX_FILE_BYTES, decode};
use rayon::iter::{Either, IntoParallelIterator, ParallelIterator};
use walkdir::{DirEntry, WalkDir};

use super::source::Source;

const EXTENSIONS: [&str; 5] = ["yaml", "yml", "json", "jsonl", "ndjson"];

/// A file that cannot be read costs only itself.
pub fn read(paths: &[PathBuf]) -> (Vec<Source>, Vec<Error>) {
    let mut files: Vec<Result<PathBuf>> = paths.iter().flat_map(|path| files_in(path)).collect();
    let mut seen = HashSet::new();
    files.retain(|file| file.iter().all(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone()))));
    files.into_par_iter().partition_map(|file| match file.and_then(|file| read_file(&file)) {
        Ok(source) => Either::Left(source),
        Err(error) => Either::Right(error),
    })
}

pub fn read_file(file: &Path) -> Result<Source> {
    let is_stdin = file == Path::new("-");
    let name = if is_stdin { "<stdin>".to_owned() } else { file.display().to_string() };
    let text = if is_stdin { text_of(io::stdin()) } else { read_text(file) };
    Ok(Source::new(name.clone(), text.context(name)?))
}

pub fn read_text(file: &Path) -> Result<String> {
    text_of(File::open(file)?)
}

pub fn text_of(reader: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(decode(&bytes)?)
}

fn files_in(path: &Path) -> Vec<Result<PathBuf>> {
    if path == Path::new("-") || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible);
    let files = entries.filter_map(|entry| match entry {
        Ok(entry) => (entry.file_type().is_file() && is_manifest(entry.path())).then(|| Ok(entry.into_path())),
        // A link that leads in a circle, or nowhere, hides no manifest unless it is named like one.
        Err(error) if error.path().is_some_and(|path| path.is_symlink() && !is_manifest(path)) => None,
        Err(error) => Some(Err(anyhow!("{error}"))),
    });
    files.collect()
}

fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}
