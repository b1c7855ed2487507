//! An API server's audit log. Each line of it is read once.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde::Deserialize;

/// One request that the API server has answered.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    pub verb: String,
    #[serde(rename = "requestURI")]
    pub request_uri: String,
    pub user: User,
    pub object_ref: ObjectRef,
    pub response_status: ResponseStatus,
}

/// Who made a request.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct User {
    pub username: String,
}

/// What a request was about.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectRef {
    pub api_group: String,
    pub resource: String,
    pub subresource: String,
    pub namespace: String,
    pub name: String,
}

/// How a request ended.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct ResponseStatus {
    pub code: u16,
}

/// Follows the log while the API server appends to it.
pub struct AuditLog(Mutex<Reader>);

/// The open log, and what has been read of it.
struct Reader {
    file: BufReader<File>,
    /// The start of a line whose end the API server has yet to write.
    unfinished_line: Vec<u8>,
    events: Vec<Event>,
}

impl AuditLog {
    /// Creates the file that the API server is to append to.
    pub fn create(file: &Path) -> Result<Self> {
        File::create(file)?;
        let file = BufReader::new(File::open(file)?);
        Ok(AuditLog(Mutex::new(Reader {
            file,
            unfinished_line: Vec::new(),
            events: Vec::new(),
        })))
    }

    /// The wanted events so far.
    pub fn events(&self, is_wanted: impl Fn(&Event) -> bool) -> Result<Vec<Event>> {
        let mut reader = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        reader.read_new_lines()?;
        Ok(reader
            .events
            .iter()
            .filter(|event| is_wanted(event))
            .cloned()
            .collect())
    }
}

impl Reader {
    fn read_new_lines(&mut self) -> Result<()> {
        loop {
            self.file.read_until(b'\n', &mut self.unfinished_line)?;
            if !self.unfinished_line.ends_with(b"\n") {
                return Ok(());
            }
            self.events
                .push(serde_json::from_slice(&self.unfinished_line)?);
            self.unfinished_line.clear();
        }
    }
}
