//! Where an export goes: a file that appears whole or not at all, or standard output.

use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt as _;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use atomic_write_file::unix::OpenOptionsExt as _;

/// Nothing appears until it is written to.
pub enum Destination {
    Stream,
    /// On Linux it has no name until it is whole, so a run that is killed leaves nothing behind.
    File {
        file: AtomicWriteFile,
        name: String,
    },
}

impl Destination {
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            ensure!(
                !io::stdout().is_terminal(),
                "an export is not text; pipe it somewhere, or name a file"
            );
            return Ok(Destination::Stream);
        }
        let name = path.display().to_string();
        // The rename at the end would put a file in the place of a device or a pipe.
        ensure!(
            !path.exists() || path.is_file(),
            "cannot write {name}: it is not a regular file; --to - writes to standard output"
        );
        // A link is followed, as a shell's redirection would follow it.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut options = AtomicWriteFile::options();
        let file = options.mode(0o600).preserve_mode(false).open(path);
        Ok(Destination::File {
            file: file.with_context(|| format!("cannot write {name}"))?,
            name,
        })
    }

    pub fn name(&self) -> &str {
        match self {
            Destination::Stream => "standard output",
            Destination::File { name, .. } => name,
        }
    }

    pub fn write(self, content: &[u8]) -> Result<()> {
        let failure = format!("cannot write {}", self.name());
        let written = match self {
            Destination::Stream => {
                let mut stream = io::stdout().lock();
                stream.write_all(content).and_then(|()| stream.flush())
            }
            Destination::File { mut file, .. } => {
                file.write_all(content).and_then(|()| file.commit())
            }
        };
        written.context(failure)
    }
}
