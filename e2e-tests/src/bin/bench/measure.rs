//! Timings, peak memory, and Markdown tables.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// The durations of repeated runs.
#[derive(Default, Clone)]
pub struct Timings(Vec<Duration>);

impl Timings {
    pub fn time<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let started = Instant::now();
        let result = work()?;
        self.0.push(started.elapsed());
        Ok(result)
    }

    pub fn millis(&self, percentile: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort();
        sorted
            .get(sorted.len().saturating_sub(1) * percentile / 100)
            .map_or(f64::NAN, |time| time.as_secs_f64() * 1e3)
    }

    /// Median and 99th percentile, in microseconds.
    pub fn micros(&self) -> String {
        format!(
            "{:.0} / {:.0}",
            self.millis(50) * 1e3,
            self.millis(99) * 1e3
        )
    }
}

/// Runs a command that has to succeed. Its peak resident memory, in MB, is sampled from `/proc`.
pub fn peak_memory(command: &mut Command) -> Result<f64> {
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let mut peak = f64::NAN;
    loop {
        peak = megabytes(child.id(), "VmHWM:").unwrap_or(peak);
        if let Some(exit) = child.try_wait()? {
            ensure!(exit.success(), "{command:?}: {exit}");
            return Ok(peak);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// One line of a process's status, such as `VmRSS:`. `None` once it has ended.
pub fn megabytes(process: u32, name: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(name))?;
    let kilobytes: f64 = line.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes * 1024.0 / 1e6)
}

pub fn heading(columns: &[&str]) {
    println!(
        "| {} |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len())
    );
}
