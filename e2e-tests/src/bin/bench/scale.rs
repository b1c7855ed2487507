//! `status` and `resume --all` on 1,000 restored clusters, with the policy up.

use anyhow::{Result, ensure};
use capi_guard_e2e::cluster::pki::Keys;
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::cluster::{ADMIN, Cluster, VELERO, crds, policies};
use capi_guard_e2e::fleet::Fleet;
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::measure::{Timings, heading, peak_memory};

const CLUSTERS: usize = 1000;
/// As many requests at once as the CLI has.
const WRITERS: usize = 16;

pub fn run() -> Result<()> {
    let cluster = Cluster::start_with("bench-scale", false, Keys::Rsa)?;
    crds::install(&cluster.api, &["v1beta2"], crds::COMMON_KINDS)?;
    let installation = policies::install(&cluster, &policies::build("policies")?)?;
    let terminal = Terminal::open(&cluster, "fleet")?;
    let objects = fleet(&cluster);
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

/// The one API server is every workload cluster's too, so each is visited and has its keys checked.
fn fleet(cluster: &Cluster) -> Vec<Value> {
    let kubeconfig = cluster.kubeconfig(ADMIN).to_string();
    let of = |number| {
        Fleet {
            namespace: "fleet",
            name: &format!("c{number}"),
            version: "v1beta2",
            workers: 0,
            kubeconfig: &kubeconfig,
        }
        .objects()
    };
    let mut objects: Vec<Value> = (0..CLUSTERS).flat_map(of).collect();
    for object in &mut objects {
        if object["kind"] == "Cluster" {
            object["spec"]["controlPlaneEndpoint"] = cluster.endpoint();
        } else if !object["data"]["tls.crt"].is_null() {
            object["data"] = cluster.pki.secret_data();
        }
    }
    objects
}

fn side_by_side(objects: &[Value], write: impl Fn(&Value) -> Result<Value> + Sync) -> Result<()> {
    let share = |first| {
        objects
            .iter()
            .skip(first)
            .step_by(WRITERS)
            .try_for_each(|object| write(object).map(drop))
    };
    std::thread::scope(|scope| {
        let writers: Vec<_> = (0..WRITERS)
            .map(|first| scope.spawn(move || share(first)))
            .collect();
        writers.into_iter().try_for_each(|writer| {
            writer
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
