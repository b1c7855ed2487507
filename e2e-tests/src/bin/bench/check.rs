//! `check` on 10,000 objects in one YAML file.

use std::process::Command;

use anyhow::Result;
use capi_guard_e2e::fleet::Fleet;
use capi_guard_e2e::{project, samples};
use serde_json::{Value, json};

use crate::measure::{Timings, heading, peak_memory};

const OBJECTS: usize = 10_000;

pub fn run() -> Result<()> {
    let fleet = |number| {
        Fleet { namespace: "prod", name: &format!("c{number}"), version: "v1beta2", workers: 30, kubeconfig: "" }
            .objects()
    };
    let real = samples::corpus().inspect_err(|absent| eprintln!("No row for the corpus: {absent}")).unwrap_or_default();
    let copies = real.iter().cycle().enumerate().map(|(number, entry)| {
        let mut object = entry.object.clone();
        object["metadata"]["namespace"] = json!(format!("{}-{}", entry.source, number / real.len()));
        object["spec"].as_object_mut().map(|spec| spec.remove("providerID"));
        object
    });
    let inputs: [(&str, Vec<Value>); 2] = [
        ("a dump of 100 clusters", (0..).flat_map(fleet).take(OBJECTS).collect()),
        ("the corpus, repeated", copies.take(OBJECTS).collect()),
    ];

    heading(&["10,000 objects", "MB of YAML", "ms (median of 5)", "Peak MB"]);
    for (name, objects) in inputs.iter().filter(|(_, objects)| !objects.is_empty()) {
        let mut yaml = String::new();
        for object in objects {
            yaml.push_str("\n---");
            write_yaml(object, 0, &mut yaml);
        }
        let file = project::scratch("bench-check")?.join("all.yaml");
        std::fs::write(&file, &yaml)?;
        let (mut check, mut timings) = (Command::new(project::cli()?), Timings::default());
        check.arg("check").arg(&file);
        for _ in 0..5 {
            timings.time(|| project::output_of(&mut check))?;
        }
        let peak = peak_memory(&mut check)?;
        println!("| {name} | {:.1} | {:.0} | {peak:.0} |", yaml.len() as f64 / 1e6, timings.millis(50));
    }
    Ok(())
}

/// Block style, as people write it. The reader has a faster path for JSON, which this avoids.
pub fn write_yaml(value: &Value, indent: usize, out: &mut String) {
    let is_plain = |text: &str| {
        text.starts_with(char::is_alphabetic)
            && text.len() > 5
            && text.chars().all(|c| c.is_alphanumeric() || "./-".contains(c))
    };
    let scalar = |text: &str| if is_plain(text) { text.to_owned() } else { json!(text).to_string() };
    let mut entry = |start: String, child: &Value| {
        out.push_str(&format!("\n{:indent$}{start}", ""));
        write_yaml(child, indent + 2, out);
    };
    match value {
        Value::Object(members) if !members.is_empty() => {
            members.iter().for_each(|(key, child)| entry(scalar(key) + ":", child))
        }
        Value::Array(items) if !items.is_empty() => items.iter().for_each(|child| entry("-".to_owned(), child)),
        Value::String(text) => out.push_str(&format!(" {}", scalar(text))),
        other => out.push_str(&format!(" {other}")),
    }
}
