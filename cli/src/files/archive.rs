//! A backup in a tar archive, such as Velero writes, or in a gzipped file. It is read as a stream,
//! and nothing is unpacked to disk.

use std::cell::Cell;
use std::io::{self, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use capi_guard::internal::contract::kinds::is_cluster_api_group;
use capi_guard::internal::providers;
use capi_guard::text::shortened;
use flate2::read::MultiGzDecoder;

use super::encryption::{Identities, is_encrypted};
use super::error::InputError;
use super::input::{open_named, text_of};
use super::source::Source;
use super::walk::is_manifest;

/// The limit on an archive once it is decompressed.
const MAX_ARCHIVE_BYTES: u64 = 4 << 30;
/// The limit on the name and the attributes of one entry, which the tar library keeps in memory.
const MAX_HEADER_BYTES: u64 = 1 << 20;
const TAR_BLOCK_BYTES: usize = 512;
const GZIP_START: &[u8] = &[0x1f, 0x8b];

/// How a file is packed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Packing {
    None,
    Tar,
    /// A tar archive or a single dump. People name either `backup.gz`.
    Gzip,
    Age,
    EncryptedByRancher,
}

impl Packing {
    /// An export may have any name, or come through a pipe, so its start counts too.
    fn find(name: &str, start: &[u8]) -> Self {
        let name = name.to_lowercase();
        if is_encrypted(start) {
            Packing::Age
        } else if name.ends_with(".tar.gz.enc") {
            Packing::EncryptedByRancher
        } else if start.starts_with(GZIP_START) || name.ends_with(".gz") || name.ends_with(".tgz") {
            Packing::Gzip
        } else if name.ends_with(".tar") {
            Packing::Tar
        } else {
            Packing::None
        }
    }
}

/// Hands each file that may matter to `take`. A file that is not packed is handed on itself.
pub fn read_file(
    path: &Path,
    identities: &Identities,
    mut take: impl FnMut(Source) -> Result<()>,
) -> Result<()> {
    let (name, mut file) = open_named(path)?;
    let mut start = Vec::new();
    let mut first_block = file.by_ref().take(TAR_BLOCK_BYTES as u64);
    first_block
        .read_to_end(&mut start)
        .map_err(|cause| InputError::in_file(&name, cause))?;
    let file = BufReader::new(start.as_slice().chain(file));
    let read = match Packing::find(&name, &start) {
        Packing::None => {
            let text = text_of(file).map_err(|cause| InputError::in_file(&name, cause))?;
            return take(Source::new(name, text));
        }
        Packing::Tar => read_tar(&name, file, MAX_ARCHIVE_BYTES, take),
        Packing::Gzip => read_gzip(&name, file, take),
        Packing::Age => identities
            .decrypt(file)
            .and_then(|plain| read_gzip(&name, plain.as_slice(), take)),
        Packing::EncryptedByRancher => bail!(
            "{name} is an encrypted backup of Rancher's, whose Secrets only its operator can read; \
             check a backup that was taken with no encryptionConfigSecretName, or restore this one \
             under the policy and run status"
        ),
    };
    read.with_context(|| format!("cannot read the archive {name}"))
}

pub fn read_gzip(
    name: &str,
    compressed: impl Read,
    mut take: impl FnMut(Source) -> Result<()>,
) -> Result<()> {
    let mut stream = MultiGzDecoder::new(compressed);
    let mut start = Vec::new();
    let mut first_block = stream.by_ref().take(TAR_BLOCK_BYTES as u64);
    first_block
        .read_to_end(&mut start)
        .map_err(without_content)?;
    let whole = start.as_slice().chain(stream);
    // A tar header always has zero bytes, and a dump only in UTF-16, which starts with its mark.
    let is_utf16 = start.starts_with(&[0xff, 0xfe]) || start.starts_with(&[0xfe, 0xff]);
    if start.contains(&0) && !is_utf16 {
        read_tar(name, whole, MAX_ARCHIVE_BYTES, take)
    } else {
        take(Source::new(name.to_owned(), text_of(whole)?))
    }
}

fn read_tar(
    name: &str,
    archive: impl Read,
    limit: u64,
    take: impl FnMut(Source) -> Result<()>,
) -> Result<()> {
    let mut stream = archive.take(limit + 1);
    let result = read_entries(name, &mut stream, take);
    ensure!(
        stream.limit() > 0,
        "it is larger than the limit of {} MiB once it is unpacked",
        limit >> 20
    );
    result
}

fn read_entries(
    name: &str,
    stream: &mut impl Read,
    mut take: impl FnMut(Source) -> Result<()>,
) -> Result<()> {
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Rationed {
        stream: &mut *stream,
        allowance: &allowance,
    });
    for entry in archive.entries().map_err(without_content)? {
        ensure!(
            allowance.get() > 0,
            "the name or the attributes of an entry are larger than {} MiB",
            MAX_HEADER_BYTES >> 20
        );
        let mut entry = entry.map_err(without_content)?;
        allowance.set(u64::MAX);
        let path = entry.path().map_err(without_content)?.into_owned();
        let size = entry.size();
        let mut content = entry.by_ref().take(size);
        let shown = shortened(&path.to_string_lossy(), 1024);
        let text = if can_matter(&path) {
            Some(text_of(&mut content).with_context(|| shown.clone())?)
        } else {
            None
        };
        io::copy(&mut content, &mut io::sink()).map_err(without_content)?;
        ensure!(content.limit() == 0, "it ends too early");
        if let Some(text) = text.filter(|_| entry.header().entry_type().is_file()) {
            take(Source::new(format!("{name}:{shown}"), text))?;
        }
        allowance.set(MAX_HEADER_BYTES);
    }
    // The library stops at the first block of zeros. A whole archive has a second, and after it
    // comes gzip's checksum.
    let rest = io::copy(stream, &mut io::sink()).map_err(without_content)?;
    ensure!(rest >= TAR_BLOCK_BYTES as u64, "it ends too early");
    Ok(())
}

/// A stream that fails once it has given as many bytes as it is allowed.
struct Rationed<'a, R> {
    stream: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance.get() == 0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let count = self
            .stream
            .by_ref()
            .take(self.allowance.get())
            .read(buffer)?;
        self.allowance.set(self.allowance.get() - count as u64);
        Ok(count)
    }
}

/// The tar library's own message quotes what it took for a header, which may be a Secret.
fn without_content(error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => anyhow!("it ends too early"),
        io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
            anyhow!("it is not gzipped, or is damaged")
        }
        io::ErrorKind::Other => anyhow!("it holds no tar archive, or a damaged one"),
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
    let zeros = io::repeat(0).take(2 << 20);
    let error = read_tar("a.tar", zeros, 1 << 20, |_| Ok(())).unwrap_err();
    assert_eq!(
        error.to_string(),
        "it is larger than the limit of 1 MiB once it is unpacked"
    );
}
