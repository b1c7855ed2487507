//! `export` and `move` beside clusterctl's library, with the policy up on both sides.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use capi_guard_e2e::cluster::Cluster;
use capi_guard_e2e::cluster::api::object_path;
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::project::{path, scratch};
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::fleet::{fleet, management_cluster, side_by_side};
use crate::measure::{Timings, heading, peak_memory};

const CORE: &str = "cluster.x-k8s.io/v1beta2";
const CLUSTERS: usize = 100;
const MANY_CLUSTERS: usize = 1000;
/// A public key whose private half was never kept.
const RECIPIENT: &str = "age135h8awtlu3fdfrgz335px0tftdx3an5t5qsf6u9t670nxs99c9fsyn6t80";

pub fn run() -> Result<()> {
    let (source, _source_policy) = management_cluster("bench-source")?;
    let (target, _target_policy) = management_cluster("bench-target")?;
    let ours = populate(&source, "ours", CLUSTERS)?;
    populate(&source, "theirs", CLUSTERS)?;
    let folder = scratch("bench-transfer")?;
    let from = source.folder.join("kubeconfig");
    let to = target.folder.join("kubeconfig");
    let export = format!(
        "export --all --strict --recipient {RECIPIENT} --to {}",
        folder.join("export").display()
    );
    let names: Vec<String> = (0..CLUSTERS).map(|number| format!("c{number}")).collect();
    let names = names.join(" ");
    let move_all = format!("move {names} --strict --to-kubeconfig {}", to.display());
    let clusterctl = || Command::new(path("target/drill/clients"));

    heading(&["Command", "Clusters", "Seconds", "Peak MB"]);
    let mut save = clusterctl();
    save.arg("save").arg(&from).arg(&folder).arg("theirs");
    row("clusterctl's `--to-directory`", CLUSTERS, save)?;
    row("`export`", CLUSTERS, ours.cli_command(&export)?)?;
    let mut their_move = clusterctl();
    their_move.arg("move").args([&from, &to]).arg("theirs");
    row("clusterctl's move", CLUSTERS, their_move)?;
    row("`move`", CLUSTERS, ours.cli_command(&move_all)?)?;
    for namespace in ["ours", "theirs"] {
        let left = source.api.list(CORE, "Machine", namespace)?.len();
        let arrived = target.api.list(CORE, "Machine", namespace)?.len();
        ensure!(
            (left, arrived) == (0, CLUSTERS),
            "{namespace} was not moved"
        );
    }
    let many = populate(&source, "many", MANY_CLUSTERS)?;
    row("`export`", MANY_CLUSTERS, many.cli_command(&export)?)
}

fn row(name: &str, clusters: usize, mut command: Command) -> Result<()> {
    let mut timings = Timings::default();
    let peak = timings.time(|| peak_memory(&mut command))?;
    let seconds = timings.millis(50) / 1e3;
    println!("| {name} | {clusters} | {seconds:.1} | {peak:.0} |");
    Ok(())
}

/// clusterctl finds a cluster's objects by their owners, and moves only clusters that are up.
fn populate<'a>(cluster: &'a Cluster, namespace: &str, count: usize) -> Result<Terminal<'a>> {
    let terminal = Terminal::open(cluster, namespace)?;
    let api = &cluster.api;
    let objects = fleet(cluster, namespace, count);
    let (roots, mut parts): (Vec<Value>, Vec<Value>) = objects
        .into_iter()
        .partition(|object| object["kind"] == "Cluster");
    side_by_side(&roots, |root| api.create(root))?;
    let stored = api.list(CORE, "Cluster", namespace)?;
    for part in &mut parts {
        let name = &part["metadata"]["labels"]["cluster.x-k8s.io/cluster-name"];
        let root = stored.iter().find(|root| root["metadata"]["name"] == *name);
        let uid = &root.context("a part has no Cluster")?["metadata"]["uid"];
        let owner = json!({"apiVersion": CORE, "kind": "Cluster", "name": name, "uid": uid});
        part["metadata"]["ownerReferences"] = json!([owner]);
    }
    side_by_side(&parts, |part| api.create(part))?;
    if namespace == "theirs" {
        parts.retain(|part| part["kind"] == "Machine");
        side_by_side(&[roots, parts].concat(), |object| {
            let status = format!("{}/status", object_path(object));
            api.call(
                "PATCH",
                &status,
                Some(&json!({"status": status_of(object)})),
            )
        })?;
    }
    Ok(terminal)
}

fn status_of(object: &Value) -> Value {
    if object["kind"] == "Machine" {
        return json!({"nodeRef": {"name": text(object, "/metadata/name")}});
    }
    json!({
        "initialization": {"infrastructureProvisioned": true, "controlPlaneInitialized": true},
        "conditions": [{"type": "ControlPlaneInitialized", "status": "True"}],
    })
}
