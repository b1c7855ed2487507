//! A running `capi-guard monitor`, and what it serves.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};

use anyhow::{Context, Result};
use ureq::Agent;

use crate::daemon::wait_until;
use crate::project::output_of;

pub const LAST_SUCCESS: &str = "capi_guard_last_success_timestamp_seconds";

/// It is killed when this value is dropped.
pub struct Monitor {
    process: Child,
    log: PathBuf,
    /// Its host and port.
    pub address: String,
}

/// One answer of `/metrics`.
#[derive(Debug)]
pub struct Metrics(pub String);

impl Monitor {
    /// The command gets a free port on loopback.
    pub fn start(mut command: Command, log: &Path) -> Result<Self> {
        command
            .arg("--listen=127.0.0.1:0")
            .stderr(File::create(log)?);
        let mut monitor = Monitor {
            process: command.spawn()?,
            log: log.to_owned(),
            address: String::new(),
        };
        wait_until("the monitor to start", || Ok(monitor.log()?.contains('\n')))?;
        let log = monitor.log()?;
        let url = log.strip_prefix("Serving http://");
        let (address, _) = url
            .and_then(|url| url.split_once('/'))
            .context(log.clone())?;
        monitor.address = address.to_owned();
        Ok(monitor)
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn log(&self) -> Result<String> {
        Ok(fs::read_to_string(&self.log)?)
    }

    pub fn scrape(&self) -> Result<Metrics> {
        get(&format!("http://{}/metrics", self.address)).map(Metrics)
    }

    /// Returns the first answer that passes the test.
    pub fn wait_for(&self, what: &str, is_so: impl Fn(&Metrics) -> bool) -> Result<Metrics> {
        let mut last = Metrics(String::new());
        let waited = wait_until(what, || {
            last = self.scrape()?;
            Ok(is_so(&last))
        });
        waited.with_context(|| format!("{}{}", last.0, self.log().unwrap_or_default()))?;
        Ok(last)
    }

    pub fn terminate(&mut self) -> Result<ExitStatus> {
        output_of(Command::new("sh").args(["-c", &format!("kill -TERM {}", self.id())]))?;
        Ok(self.process.wait()?)
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Metrics {
    /// The series is written with its labels, as the monitor writes it.
    pub fn value(&self, series: &str) -> Option<i64> {
        let mut lines = self.0.lines();
        lines.find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }
}

/// A plain HTTP request, past any proxy.
pub fn get(url: &str) -> Result<String> {
    let agent: Agent = Agent::config_builder().proxy(None).build().into();
    Ok(agent.get(url).call()?.body_mut().read_to_string()?)
}
