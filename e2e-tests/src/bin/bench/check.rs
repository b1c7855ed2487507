//! `check` on large files.

use std::process::Command;

use anyhow::Result;
use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::fleet::Fleet;
use capi_guard_e2e::{project, samples};
use serde_json::{Value, json};

use crate::measure::{Timings, heading, peak_memory};

const OBJECTS: usize = 10_000;
const CORE: &str = "cluster.x-k8s.io/v1beta2";
const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io/v1beta2";

pub fn run() -> Result<()> {
    let fleet = |number| {
        Fleet {
            namespace: "prod",
            name: &format!("c{number}"),
            version: "v1beta2",
            workers: 30,
            kubeconfig: "",
        }
        .objects()
    };
    let real = samples::corpus()
        .inspect_err(|absent| eprintln!("No row for the corpus: {absent}"))
        .unwrap_or_default();
    let copies = real.iter().cycle().enumerate().map(|(number, entry)| {
        let mut object = entry.object.clone();
        object["metadata"]["namespace"] =
            json!(format!("{}-{}", entry.source, number / real.len()));
        object["spec"]
            .as_object_mut()
            .map(|spec| spec.remove("providerID"));
        object
    });
    let namesakes = |count| -> Vec<Value> { (0..).flat_map(namesake).take(count).collect() };
    let inputs = [
        (
            "10,000 objects: a dump of 100 clusters",
            yaml_of((0..).flat_map(fleet).take(OBJECTS).collect()),
        ),
        (
            "10,000 objects: the corpus, repeated",
            yaml_of(copies.take(OBJECTS).collect()),
        ),
        (
            "10,000 objects: the same names in each namespace",
            yaml_of(namesakes(OBJECTS)),
        ),
        (
            "100,000 objects: the same names in each namespace",
            yaml_of(namesakes(10 * OBJECTS)),
        ),
        ("A JSON array of numbers", array_of(|_| json!(1))),
        ("A JSON array of empty objects", array_of(|_| json!({}))),
        (
            "A JSON array of the smallest ConfigMaps",
            array_of(|number| named("v1", "ConfigMap", "a", &number.to_string())),
        ),
        (
            "A JSON array of the smallest Machines",
            array_of(|number| named(CORE, "Machine", "a", &number.to_string())),
        ),
    ];

    heading(&["Input", "MB", "ms (median of 5)", "Peak MB", "Peak / input"]);
    for (name, text) in inputs.iter().filter(|(_, text)| !text.is_empty()) {
        let file = project::scratch("bench-check")?.join("all.yaml");
        std::fs::write(&file, text)?;
        let mut check = Command::new(project::cli()?);
        let mut timings = Timings::default();
        check.arg("check").arg(&file);
        for _ in 0..5 {
            timings.time(|| project::output_of(&mut check))?;
        }
        let peak = peak_memory(&mut check)?;
        let size = text.len() as f64 / 1e6;
        println!(
            "| {name} | {size:.1} | {:.0} | {peak:.0} | {:.1}× |",
            timings.millis(50),
            peak / size
        );
    }
    Ok(())
}

/// A namespace with a template that nothing uses, or one whose deployment names a template that is
/// kept elsewhere.
fn namesake(number: usize) -> Vec<Value> {
    let object =
        |api_version, kind, name| named(api_version, kind, &format!("team-{number}"), name);
    let mut deployment = object(CORE, "MachineDeployment", "workers");
    let template = json!({
        "apiGroup": "infrastructure.cluster.x-k8s.io",
        "kind": "HetznerBareMetalMachineTemplate",
        "name": "workers",
    });
    deployment["spec"] = json!({
        "clusterName": "shop",
        "template": {"spec": {"clusterName": "shop", "infrastructureRef": template}},
    });
    match number % 2 {
        0 => vec![object(
            INFRASTRUCTURE,
            "HetznerBareMetalMachineTemplate",
            "workers",
        )],
        _ => vec![deployment, object(INFRASTRUCTURE, "HetznerCluster", "shop")],
    }
}

fn yaml_of(objects: Vec<Value>) -> String {
    let mut yaml = String::new();
    for object in &objects {
        yaml.push_str("\n---");
        write_yaml(object, 0, &mut yaml);
    }
    yaml
}

/// Of 16 MiB, on one line.
fn array_of(item: fn(usize) -> Value) -> String {
    let mut text = "[".to_owned();
    for number in 0.. {
        text += &item(number).to_string();
        if text.len() >= 16 << 20 {
            break;
        }
        text.push(',');
    }
    text + "]"
}

/// Block style, as people write it. The reader has a faster path for JSON, which this avoids.
pub fn write_yaml(value: &Value, indent: usize, out: &mut String) {
    let is_plain = |text: &str| {
        text.starts_with(char::is_alphabetic)
            && text.len() > 5
            && text
                .chars()
                .all(|c| c.is_alphanumeric() || "./-".contains(c))
    };
    let scalar = |text: &str| {
        if is_plain(text) {
            text.to_owned()
        } else {
            json!(text).to_string()
        }
    };
    let mut entry = |start: String, child: &Value| {
        out.push_str(&format!("\n{:indent$}{start}", ""));
        write_yaml(child, indent + 2, out);
    };
    match value {
        Value::Object(members) if !members.is_empty() => {
            for (key, child) in members.iter() {
                entry(scalar(key) + ":", child);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for child in items.iter() {
                entry("-".to_owned(), child);
            }
        }
        Value::String(text) => out.push_str(&format!(" {}", scalar(text))),
        other => out.push_str(&format!(" {other}")),
    }
}
