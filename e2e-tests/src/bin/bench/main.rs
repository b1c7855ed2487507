//! `make bench`: the measurements that `docs/performance.md` describes.
#![forbid(unsafe_code)]

mod check;
mod fleet;
mod guest;
mod latency;
mod limits;
mod measure;
mod meter;
mod monitor;
mod plan;
mod repository;
mod scale;
mod transfer;

use anyhow::{Result, ensure};

/// Measures something, and prints its table.
type Benchmark = fn() -> Result<()>;

const BENCHMARKS: [(&str, Benchmark); 9] = [
    ("guest", guest::run),
    ("limits", limits::run),
    ("check", check::run),
    ("plan", plan::run),
    ("repository", repository::run),
    ("latency", latency::run),
    ("scale", scale::run),
    ("transfer", transfer::run),
    ("monitor", monitor::run),
];

fn main() -> Result<()> {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    for name in &asked {
        ensure!(
            BENCHMARKS.iter().any(|(known, _)| known == name),
            "no benchmark is called {name}"
        );
    }
    for (name, run) in BENCHMARKS
        .iter()
        .filter(|(name, _)| asked.is_empty() || asked.iter().any(|asked| asked == name))
    {
        println!("\n## {name}\n");
        run()?;
    }
    Ok(())
}
