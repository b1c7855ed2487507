//! The module beside its baselines, with a fresh instance for each request.

use anyhow::Result;
use capi_guard_e2e::host::{Policy, payload};
use capi_guard_e2e::module::Module;
use capi_guard_e2e::project::{path, read_objects};
use capi_guard_e2e::request::{create, update};
use capi_guard_e2e::samples;
use serde_json::{Value, json};

use crate::measure::{Timings, heading};
use crate::meter::Meter;

const TIMED_CALLS: usize = 3000;

/// A module that is timed and metered.
struct Contender {
    module: Module,
    meter: Meter,
}

impl Contender {
    fn load(file: &str) -> Result<Self> {
        Ok(Contender {
            module: Module::load(&path(file))?,
            meter: Meter::load(&path(file))?,
        })
    }
}

pub fn run() -> Result<()> {
    let [floor, usual, mutate] = ["floor", "usual", "mutate"]
        .map(|name| Contender::load(&format!("target/baseline-{name}.wasm")));
    let floor = floor?;
    let usual = usual?;
    let mutate = mutate?;
    let ours = Contender::load("annotated-policy.wasm")?;
    let shipped =
        read_objects(&path("policies/base/guard.yaml"))?.remove(0)["spec"]["settings"].take();
    let policy = Policy::new(ours.module.clone(), shipped.clone(), true)?;
    let objects = |samples: Vec<samples::Sample>| {
        samples
            .into_iter()
            .map(|sample| sample.object)
            .collect::<Vec<_>>()
    };
    let real = samples::corpus()
        .inspect_err(|absent| eprintln!("No rows for the corpus: {absent}"))
        .unwrap_or_default();

    heading(&[
        "Requests",
        "Fuel: floor",
        "usual",
        "ours",
        "ours / usual",
        "µs (median / p99): floor",
        "usual",
        "ours",
    ]);
    for (set, objects) in [
        ("our manifests", objects(samples::own()?)),
        ("corpus", objects(real)),
    ] {
        let is_allowed = |request: &Value| policy.review(request).allowed;
        let good: Vec<&Value> = objects
            .iter()
            .filter(|object| is_allowed(&create(object)))
            .collect();
        let each = |request: fn(&Value) -> Value| {
            good.iter()
                .map(|object| request(object))
                .collect::<Vec<_>>()
        };
        let bad = objects
            .iter()
            .map(|object| create(&broken(object)))
            .filter(|request| !is_allowed(request));
        let rows = [
            ("accept", each(create), &usual),
            (
                "update",
                each(|object| update(object, &labelled(object, "team"))),
                &usual,
            ),
            (
                "hold",
                each(|object| create(&labelled(object, "capi-guard/restore-mode"))),
                &mutate,
            ),
            ("deny", bad.collect(), &usual),
        ];
        for (name, requests, usual) in rows.iter().filter(|(_, requests, _)| !requests.is_empty()) {
            let payloads: Vec<Vec<u8>> = requests
                .iter()
                .map(|request| payload(request, &shipped))
                .collect();
            println!(
                "| {set}: {name} ({}) | {} |",
                payloads.len(),
                compare([&floor, usual, &ours], &payloads)?
            );
        }
    }
    let size = |file| std::fs::metadata(path(file)).map(|metadata| metadata.len());
    println!(
        "\nannotated-policy.wasm: {} bytes; the usual way: {}",
        size("annotated-policy.wasm")?,
        size("target/baseline-usual.wasm")?
    );
    Ok(())
}

/// The contenders take turns, so that the machine's noise falls on all alike.
fn compare(contenders: [&Contender; 3], payloads: &[Vec<u8>]) -> Result<String> {
    let mut fuel = [0; 3];
    let mut timings = [(); 3].map(|()| Timings::default());
    for (turn, payload) in payloads
        .iter()
        .cycle()
        .take(TIMED_CALLS.max(payloads.len()))
        .enumerate()
    {
        for (index, contender) in contenders.iter().enumerate() {
            if turn < payloads.len() {
                fuel[index] += contender.meter.read(payload)?.fuel;
            }
            timings[index].time(|| contender.module.call("validate", payload))?;
        }
    }
    let means = fuel
        .map(|total| (total / payloads.len() as u64).to_string())
        .join(" | ");
    Ok(format!(
        "{means} | {:.2}× | {}",
        fuel[2] as f64 / fuel[1] as f64,
        timings.map(|timings| timings.micros()).join(" | ")
    ))
}

fn labelled(object: &Value, label: &str) -> Value {
    let mut object = object.clone();
    object["metadata"]["labels"][label] = json!("true");
    object
}

/// With the mistake that its kind can have.
fn broken(object: &Value) -> Value {
    let mut object = object.clone();
    if object["kind"] == "ClusterClass" {
        object["spec"]["infrastructure"] = object["spec"]["controlPlane"].clone();
    } else if object["kind"]
        .as_str()
        .is_some_and(|kind| kind.contains("Machine"))
    {
        object["spec"]["providerID"] = json!("aws://eu-west-1a/i-0a1b2c3d4e5f60718");
    }
    object
}
