//! A gzipped tar archive, such as Velero writes. It is read as a stream, and nothing is unpacked to
//! disk.

use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use capi_guard::internal::contract::kinds::is_cluster_api_group;
use capi_guard::internal::providers;
use flate2::read::MultiGzDecoder;

use super::input::text_of;
use super::source::Source;
use super::walk::is_manifest;

/// The limit on an archive once it is decompressed.
pub const MAX_ARCHIVE_BYTES: u64 = 4 << 30;

pub fn is_archive(file: &Path) -> bool {
    file.extension()
        .is_some_and(|found| found == "gz" || found == "tgz")
}

pub fn read(
    name: &str,
    compressed: impl Read,
    limit: u64,
    mut take: impl FnMut(Source) -> Result<()>,
) -> Result<()> {
    let mut stream = MultiGzDecoder::new(compressed).take(limit + 1);
    let mut read_entries = || -> Result<()> {
        for entry in tar::Archive::new(&mut stream)
            .entries()
            .map_err(without_content)?
        {
            let entry = entry.map_err(without_content)?;
            let path = entry.path().map_err(without_content)?.into_owned();
            if entry.header().entry_type().is_file() && can_matter(&path) {
                let text = text_of(entry).with_context(|| path.display().to_string())?;
                take(Source::new(format!("{name}:{}", path.display()), text))?;
            }
        }
        // The checksum is at the very end.
        io::copy(&mut stream, &mut io::sink())
            .map(drop)
            .map_err(without_content)
    };
    let result = read_entries();
    ensure!(
        stream.limit() > 0,
        "{name}: larger than the limit of {} MiB once it is decompressed",
        limit >> 20
    );
    result.with_context(|| format!("cannot read the archive {name}"))
}

/// The tar library's own message quotes what it took for a header. In a gzipped dump, that may be a
/// Secret.
fn without_content(error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => anyhow!("it ends too early"),
        io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
            anyhow!("it is not gzipped, or is damaged")
        }
        io::ErrorKind::Other => {
            anyhow!(
                "it holds no tar archive, or a damaged one; for a gzipped dump, run: gzip -dc \
                 FILE | capi-guard status --from -"
            )
        }
        kind => anyhow!(kind.to_string()),
    }
}

/// Whether an entry may hold an object that a check reads. Velero writes
/// `resources/<resource>.<group>/…`, each object also below a folder for each of its API versions.
fn can_matter(path: &Path) -> bool {
    let parts: Vec<&str> = path
        .iter()
        .filter_map(|part| part.to_str())
        .filter(|part| *part != ".")
        .collect();
    let is_hidden = parts.iter().any(|part| part.starts_with('.'));
    let is_wanted = match parts[..] {
        ["resources", resource, version, _, ..] => {
            let group = resource.split_once('.').map_or("", |(_, group)| group);
            let is_host = providers::hosts().any(|host| host.kind.group == group);
            let is_preferred = ["cluster", "namespaces"].contains(&version)
                || version.ends_with("-preferredversion");
            is_preferred
                && (["secrets", "namespaces"].contains(&resource)
                    || is_cluster_api_group(group)
                    || is_host)
        }
        _ => true,
    };
    is_wanted && !is_hidden && is_manifest(path)
}

#[test]
fn an_archive_that_expands_past_the_limit_is_refused() {
    let zeros =
        flate2::read::GzEncoder::new(io::repeat(0).take(2 << 20), flate2::Compression::fast());
    let error = read("a.tgz", zeros, 1 << 20, |_| Ok(())).unwrap_err();
    assert_eq!(
        error.to_string(),
        "a.tgz: larger than the limit of 1 MiB once it is decompressed"
    );
}
