//! The largest requests that policy-server lets through, and how their cost grows.

use anyhow::{Result, ensure};
use capi_guard_e2e::host::payload;
use capi_guard_e2e::module::Module;
use capi_guard_e2e::project::path;
use capi_guard_e2e::request::{create, update};
use serde_json::{Value, json};

use crate::measure::{Timings, heading};
use crate::meter::Meter;

/// A name, whether it is accepted, and the request at so many tenths of its full size.
type Case = (&'static str, bool, fn(usize) -> Value);

const CASES: [Case; 6] = [
    (
        "2 MiB: hold a control plane full of files, with no cloud provider",
        true,
        |tenths| create(&control_plane(tenths)),
    ),
    (
        "2 MiB: update with huge managedFields and status",
        true,
        bulky_update,
    ),
    ("pool update, 10,000 IDs", true, |tenths| {
        update(
            &pool("aws:///", 1000 * tenths - 1),
            &pool("aws:///", 1000 * tenths),
        )
    }),
    ("pool update, 10,000 bad IDs", false, |tenths| {
        update(
            &pool("aws://", 500 * tenths),
            &pool("aws://", 1000 * tenths),
        )
    }),
    ("class with 1,000 worker classes", true, |tenths| {
        create(&class(100 * tenths, "KubeadmConfigTemplate"))
    }),
    ("class update, 1,000 bad worker classes", false, |tenths| {
        update(
            &class(50 * tenths, "AWSMachineTemplate"),
            &class(100 * tenths, "AWSMachineTemplate"),
        )
    }),
];

pub fn run() -> Result<()> {
    let module = Module::annotated()?;
    let meter = Meter::load(&path("annotated-policy.wasm"))?;
    heading(&[
        "Request",
        "KiB",
        "ms (median / max)",
        "MiB",
        "Fuel",
        "From a tenth of it",
        "To ten times it",
    ]);
    for (name, is_accepted, request) in CASES {
        let [small, full, large] = [1, 10, 100].map(|tenths| payload(&request(tenths), &json!({})));
        // Untimed, since it pays for the memory that building the payloads has freed.
        module.call("validate", &full)?;
        let mut timings = Timings::default();
        for _ in 0..30 {
            let response: Value =
                serde_json::from_slice(&timings.time(|| module.call("validate", &full))?)?;
            ensure!(
                response["accepted"] == is_accepted,
                "{name}: {}",
                response["message"]
            );
        }
        let reading = meter.read(&full)?;
        let below = reading.fuel as f64 / meter.read(&small)?.fuel as f64;
        let above = meter.read(&large)?.fuel as f64 / reading.fuel as f64;
        println!(
            "| {name} | {} | {:.1} / {:.1} | {:.1} | {:.1} M | {below:.1}× | {above:.1}× |",
            full.len() >> 10,
            timings.millis(50),
            timings.millis(100),
            reading.memory_bytes as f64 / f64::from(1 << 20),
            reading.fuel as f64 / 1e6,
        );
    }
    Ok(())
}

fn object(group: &str, kind: &str, spec: Value) -> Value {
    json!({
        "apiVersion": format!("{group}cluster.x-k8s.io/v1beta2"),
        "kind": kind,
        "metadata": {"name": "a"},
        "spec": spec,
    })
}

fn control_plane(tenths: usize) -> Value {
    let file = json!({"path": "/etc/a.conf", "content": "key = \"some value\"\n".repeat(45)});
    let machines =
        json!({"spec": {"infrastructureRef": {"kind": "AWSMachineTemplate", "name": "a"}}});
    let spec = json!({
        "machineTemplate": machines,
        "kubeadmConfigSpec": {"files": vec![file; 203 * tenths]},
    });
    let mut control_plane = object("controlplane.", "KubeadmControlPlane", spec);
    control_plane["metadata"]["labels"] = json!({"capi-guard/restore-mode": "true"});
    control_plane
}

fn bulky_update(tenths: usize) -> Value {
    let mut machine = object(
        "",
        "Machine",
        json!({"providerID": "aws:///eu-west-1a/i-0a"}),
    );
    let entry = json!({"manager": "a", "fieldsV1": {"f:spec": {".": {}, "f:providerID": {}}}});
    machine["metadata"]["managedFields"] = json!(vec![entry; 780 * tenths]);
    machine["status"]["conditions"] = json!(vec![
        json!({"type": "Ready", "status": "True", "observedGeneration": 7});
        960 * tenths
    ]);
    update(&machine, &machine)
}

fn pool(prefix: &str, count: usize) -> Value {
    let ids: Vec<String> = (0..count)
        .map(|number| format!("{prefix}eu-west-1a/i-{number:017x}"))
        .collect();
    object(
        "infrastructure.",
        "AWSMachinePool",
        json!({"providerIDList": ids}),
    )
}

fn class(workers: usize, bootstrap_kind: &str) -> Value {
    let worker = |number: usize| {
        let name = format!("worker-{number:05}");
        let template = |kind| {
            json!({
                "templateRef": {
                    "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2",
                    "kind": kind,
                    "name": name,
                },
            })
        };
        json!({
            "class": name,
            "bootstrap": template(bootstrap_kind),
            "infrastructure": template("AWSMachineTemplate"),
        })
    };
    object(
        "",
        "ClusterClass",
        json!({"workers": {"machineDeployments": (0..workers).map(worker).collect::<Vec<_>>()}}),
    )
}
