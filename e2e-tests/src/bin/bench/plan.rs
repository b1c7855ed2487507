//! `plan` offline, on one edit of a class that many clusters use.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use capi_guard_e2e::project::{self, output_of, path, read_objects};
use serde_json::json;

use crate::check::write_yaml;
use crate::measure::{Timings, heading, peak_memory};

pub fn run() -> Result<()> {
    let mut class = read_objects(&path("e2e-tests/tests/drill/patched.yaml"))?;
    let mut cluster = class.pop().context("no Cluster")?;
    let entry = |(class, name)| json!({"class": class, "name": name, "replicas": 3});
    cluster["spec"]["topology"]["workers"]["machineDeployments"] =
        json!([("worker", "a"), ("worker", "b"), ("gpu-worker", "c")].map(entry));

    heading(&["Clusters", "ms (median of 5)", "Peak MB"]);
    for count in [100, 1000, 10_000] {
        let mut yaml = String::new();
        let clusters = (0..count).map(|number| {
            let mut cluster = cluster.clone();
            cluster["metadata"]["name"] = json!(format!("c{number}"));
            cluster
        });
        for object in class.iter().cloned().chain(clusters) {
            yaml.push_str("\n---");
            write_yaml(&object, 0, &mut yaml);
        }
        let folder = project::scratch("bench-plan")?;
        std::fs::write(folder.join("old.yaml"), &yaml)?;
        std::fs::write(
            folder.join("new.yaml"),
            yaml.replace("\"first\"", "\"second\""),
        )?;
        let mut plan = Command::new(project::cli()?);
        let mut timings = Timings::default();
        plan.args(["plan", "--base", "old.yaml", "new.yaml"])
            .current_dir(folder);
        for _ in 0..5 {
            let printed = timings.time(|| output_of(&mut plan))?;
            ensure!(
                printed.contains(&format!(
                    " {} to replace, 0 to delete, 0 unknown.",
                    count * 10
                )),
                "the plan is wrong"
            );
        }
        println!(
            "| {count} | {:.0} | {:.0} |",
            timings.millis(50),
            peak_memory(&mut plan)?
        );
    }
    Ok(())
}
