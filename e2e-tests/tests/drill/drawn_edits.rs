//! Edits that are drawn from Cluster API's schemas. Each that a plan calls harmless is made, and
//! then taken back.

use std::sync::LazyLock;

use capi_guard_e2e::request::text;
use capi_guard_e2e::schemas::{Editor, Schemas};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::audit::Changes;
use crate::rest::{wait_for_rest, wait_until_seen};
use crate::site::{Site, Style};
use crate::{LAB, size_from_environment};

static SCHEMAS: LazyLock<Schemas> = LazyLock::new(|| Schemas::of_cluster_api().unwrap());

#[test]
fn plain() {
    draw_and_make_edits(Style::Plain, "drawn-plain");
}

#[test]
fn patched() {
    draw_and_make_edits(Style::Patched, "drawn-patched");
}

/// What became of one edit.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Outcome {
    /// Both plans have a count or a word of remediation, so it was not made.
    Reported,
    RefusedByTheServer,
    Harmless,
}

fn draw_and_make_edits(style: Style, name: &str) {
    let site = Site::empty(&LAB, style, name);
    let git = site.git();
    site.flux("sync", git.clone()).assert(0, &[]);
    site.wait_for_machines(3);
    wait_for_rest(&site);

    // `PLAN_CHANGES` is the number for both tests together.
    let count = size_from_environment("PLAN_CHANGES", 16) / 2;
    let mut outcomes = Vec::new();
    for seed in 0..count as u64 {
        let mut random = Rng::with_seed(seed);
        let mut edited = git.clone();
        let mut known: Vec<&mut Value> = edited.iter_mut().collect();
        known.retain(|manifest| !SCHEMAS.for_spec_of(manifest).is_null());
        let manifest = random.choice(known).unwrap();
        let schema = SCHEMAS.for_spec_of(manifest);
        let mut editor = Editor {
            random: &mut random,
            invents_fields: false,
        };
        let path = editor.edit(&mut manifest["spec"], schema).join(".");
        let edit = format!("{name} {seed}: {} {path}", text(manifest, "/kind"));
        let outcome = make_if_harmless(&site, &git, &edited, &edit);
        println!("  {edit}: {outcome:?}");
        outcomes.push(outcome);
    }
    let times = |wanted| {
        outcomes
            .iter()
            .filter(|outcome| **outcome == wanted)
            .count()
    };
    println!(
        "{name}: {count} edits, {} reported, {} refused, {} rightly harmless",
        times(Outcome::Reported),
        times(Outcome::RefusedByTheServer),
        times(Outcome::Harmless)
    );
    assert!(times(Outcome::Harmless) > 0);
}

fn make_if_harmless(site: &Site<'_>, git: &[Value], edited: &[Value], edit: &str) -> Outcome {
    let old = site.save("old", git);
    let new = site.save("new", edited);
    let is_harmless = |arguments: &String| {
        let printed = site.cli(&format!("plan {arguments} -o json"));
        let plan: Value = serde_json::from_str(&printed.assert(0, &[]).stdout).unwrap();
        let totals = ["create", "replace", "delete", "unknown"];
        totals.iter().all(|total| plan[total] == 0) && !printed.stdout.contains("\"health-check\"")
    };
    if ![format!("--base {old} {new}"), new].iter().any(is_harmless) {
        return Outcome::Reported;
    }
    site.reset_count();
    let before = intentions(site);
    if site.flux("sync", edited.to_vec()).code != Some(0) {
        return Outcome::RefusedByTheServer;
    }
    // Such an edit may keep the cluster from ever coming to rest, as a pause does.
    wait_until_seen(site);
    assert_eq!(intentions(site), before, "{edit}");
    site.flux("sync", git.to_vec()).assert(0, &[]);
    wait_for_rest(site);
    assert_eq!(site.changes(), Changes::NONE, "{edit}");
    Outcome::Harmless
}

/// What a controller writes before it builds or deletes a Machine.
fn intentions(site: &Site<'_>) -> Vec<Value> {
    let kinds = [
        "KubeadmControlPlane",
        "MachineDeployment",
        "MachineSet",
        "Machine",
    ];
    let intention = |object: Value| {
        let mut conditions = object["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten();
        let is_outdated = conditions
            .any(|condition| condition["type"] == "UpToDate" && condition["status"] == "False");
        json!([
            object["metadata"]["name"],
            object["spec"]["replicas"],
            is_outdated
        ])
    };
    kinds
        .iter()
        .flat_map(|kind| site.list(kind))
        .map(intention)
        .collect()
}
