//! A real registry on loopback, which keeps everything in memory.

use std::fs;
use std::net::TcpStream;
use std::path::Path;

use anyhow::Result;
use serde_json::json;

use crate::daemon::Daemon;
use crate::port::ReservedPort;
use crate::project::program;

/// Also returns its host and port. It writes to the file `log` in the folder.
pub fn start(folder: &Path) -> Result<(Daemon, String)> {
    let port = ReservedPort::new()?;
    let address = port.address.to_string();
    let config = json!({"version": "0.1", "storage": {"inmemory": {}}, "http": {"addr": address}});
    fs::write(folder.join("config.yml"), config.to_string())?;
    let mut serve = program("docker-registry")?;
    serve.arg("serve").arg(folder.join("config.yml"));
    let mut registry = Daemon::start(&serve, &folder.join("log"))?;
    registry.wait_until_ready(|| Ok(TcpStream::connect(&address).is_ok()))?;
    Ok((registry, address))
}
