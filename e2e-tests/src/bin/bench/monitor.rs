//! The memory of `monitor` over many rounds, on 1,000 running clusters.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::monitor::{LAST_SUCCESS, Monitor};

use crate::fleet::{fleet, management_cluster, side_by_side};
use crate::measure::{heading, megabytes};

const CLUSTERS: usize = 1000;
const ROUNDS: u32 = 100;

pub fn run() -> Result<()> {
    let (cluster, _policy) = management_cluster("bench-monitor")?;
    let terminal = Terminal::open(&cluster, "fleet")?;
    side_by_side(&fleet(&cluster, "fleet", CLUSTERS), |object| {
        cluster.api.create(object)
    })?;
    let command = terminal.cli_command("monitor --interval 1s -A")?;
    let monitor = Monitor::start(command, &cluster.folder.join("monitor.log"))?;

    heading(&["Round", "Seconds a round", "Resident MB", "Peak MB"]);
    let started = Instant::now();
    let mut last = Some(0);
    for round in 1..=ROUNDS {
        let metrics = monitor.wait_for("a round", |metrics| metrics.value(LAST_SUCCESS) > last)?;
        last = metrics.value(LAST_SUCCESS);
        let seen = metrics.0.matches("capi_guard_cluster_protected{").count();
        ensure!(seen == CLUSTERS, "it saw {seen} clusters");
        if round == 1 || round % 10 == 0 {
            let memory = |name| megabytes(monitor.id(), name).context("it has ended");
            let (resident, peak) = (memory("VmRSS:")?, memory("VmHWM:")?);
            let seconds = (started.elapsed() / round).as_secs_f64();
            println!("| {round} | {seconds:.1} | {resident:.0} | {peak:.0} |");
        }
    }
    Ok(())
}
