//! `status` and `resume --all` on 1,000 restored clusters, with the policy up.

use anyhow::{Result, ensure};
use capi_guard_e2e::cluster::VELERO;
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::fleet::{fleet, management_cluster, side_by_side};
use crate::measure::{Timings, heading, peak_memory};

const CLUSTERS: usize = 1000;

pub fn run() -> Result<()> {
    let (cluster, installation) = management_cluster("bench-scale")?;
    let terminal = Terminal::open(&cluster, "fleet")?;
    let objects = fleet(&cluster, "fleet", CLUSTERS);
    let velero = cluster.api.impersonating(VELERO);
    side_by_side(&objects, |object| velero.create(object))?;
    let held: Vec<Value> = objects
        .into_iter()
        .filter(|object| object["kind"] != "Secret" && !text(object, "/kind").ends_with("Template"))
        .collect();
    let label = |value: &str| {
        side_by_side(&held, |object| {
            cluster.api.patch(
                object,
                &json!({"metadata": {"labels": {"capi-guard/held": value}}}),
            )
        })
    };

    // The bare patches run before and after, so that a change in the machine's speed falls on both.
    let mut bare = Timings::default();
    bare.time(|| label("false"))?;
    label("true")?;
    let mut rows = Vec::new();
    for command in ["status --strict", "resume --all --strict"] {
        let mut timings = Timings::default();
        let before = installation.server.arrivals().len();
        let peak = timings.time(|| peak_memory(&mut terminal.cli_command(command)?))?;
        rows.push((
            command,
            timings.millis(50) / 1e3,
            peak,
            installation.server.arrivals().len() - before,
        ));
    }
    ensure!(
        terminal
            .cli("resume --all")?
            .stdout
            .contains("Nothing to release."),
        "something is still held"
    );
    label("true")?;
    bare.time(|| label("false"))?;

    let bare = (bare.millis(0) + bare.millis(100)) / 2e3;
    heading(&[
        "1,000 clusters, 15,000 objects",
        "Seconds",
        "Of the bare patches",
        "Peak MB",
        "Patches",
    ]);
    println!(
        "| the release's patches alone | {bare:.1} | 1.00× | | {} |",
        held.len()
    );
    for (command, seconds, peak, patches) in rows {
        println!(
            "| `{command}` | {seconds:.1} | {:.2}× | {peak:.0} | {patches} |",
            seconds / bare
        );
    }
    Ok(())
}
