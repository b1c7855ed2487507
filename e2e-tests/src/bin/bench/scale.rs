//! `status` and `resume --all` on 100 restored clusters, with the policy up.

use anyhow::{Result, ensure};
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::cluster::{ADMIN, Cluster, VELERO, crds, policies};
use capi_guard_e2e::fleet::Fleet;

use crate::measure::{Timings, heading, peak_memory};

const CLUSTERS: usize = 100;
const RESTORERS: usize = 10;

pub fn run() -> Result<()> {
    let cluster = Cluster::start("bench-scale", true)?;
    crds::install(&cluster.api, &["v1beta2"], crds::COMMON_KINDS)?;
    let _installation = policies::install(&cluster, &policies::build("policies")?)?;
    let terminal = Terminal::open(&cluster, "fleet")?;
    let (velero, kubeconfig) = (cluster.api.impersonating(VELERO), cluster.kubeconfig(ADMIN).to_string());
    let restore = |number: usize| {
        let fleet = Fleet {
            namespace: "fleet",
            name: &format!("c{number}"),
            version: "v1beta2",
            workers: 30,
            kubeconfig: &kubeconfig,
        };
        fleet.objects().iter().try_for_each(|object| velero.create(object).map(drop))
    };
    std::thread::scope(|scope| {
        let restorers: Vec<_> = (0..RESTORERS)
            .map(|first| scope.spawn(move || (first..CLUSTERS).step_by(RESTORERS).try_for_each(restore)))
            .collect();
        restorers
            .into_iter()
            .try_for_each(|restorer| restorer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;

    let count = |verb: &str| {
        let events = cluster.audit_events(&format!(r#""verb":"{verb}""#))?;
        anyhow::Ok(
            events
                .iter()
                .filter(|event| event["user"]["username"] == ADMIN && event["objectRef"]["resource"] != "nodes")
                .count(),
        )
    };
    heading(&["100 clusters, 10,000 objects", "Seconds", "Peak MB", "Lists (pages)", "Patches"]);
    for command in ["status", "resume --all"] {
        let (mut timings, lists, patches) = (Timings::default(), count("list")?, count("patch")?);
        let peak = timings.time(|| peak_memory(&mut terminal.cli_command(command)?))?;
        println!(
            "| `{command}` | {:.1} | {peak:.0} | {} | {} |",
            timings.millis(50) / 1e3,
            count("list")? - lists,
            count("patch")? - patches
        );
    }
    ensure!(terminal.cli("resume --all")?.stdout.contains("Nothing to release."), "something is still held");
    Ok(())
}
