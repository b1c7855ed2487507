//! `plan` against what the controllers then do, over seeded random changes.

use std::collections::{BTreeMap, BTreeSet};

use capi_guard_e2e::request::text;
use fastrand::Rng;
use serde::Deserialize;
use serde_json::Value;

use crate::audit::Changes;
use crate::edits::Git;
use crate::renderings::assert_rendered_as_written;
use crate::rest::wait_for_rest;
use crate::site::{Site, Style};
use crate::{LAB, size_from_environment};

/// More changes than this are spread over several clusters, which work at the same time.
const CHANGES_IN_A_SITE: usize = 25;

#[test]
fn plain() {
    plan_and_make_changes(Style::Plain, "plan-plain");
}

#[test]
fn patched() {
    plan_and_make_changes(Style::Patched, "plan-patched");
}

/// Machines, as the totals of `plan -o json` count them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
struct Counts {
    create: usize,
    replace: usize,
    delete: usize,
    unknown: usize,
}

/// How one forecast compares with what happened.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Verdict {
    Exact,
    Unknown,
    Wrong,
    /// Machines were touched, and it said that none would be.
    Missed,
}

/// The two forecasts of one change.
#[derive(Debug)]
struct Forecasts {
    offline: Counts,
    live: Counts,
}

/// One change that was planned and then made.
#[derive(Debug)]
struct Trial {
    forecasts: Forecasts,
    happened: Counts,
    /// By the audit log, which also has the Machines that came and went within the change.
    is_touched: bool,
}

impl Trial {
    fn verdict(&self, forecast: Counts) -> Verdict {
        if forecast.unknown > 0 {
            Verdict::Unknown
        } else if forecast == Counts::default() && self.is_touched {
            Verdict::Missed
        } else if forecast == self.happened {
            Verdict::Exact
        } else {
            Verdict::Wrong
        }
    }
}

fn plan_and_make_changes(style: Style, name: &str) {
    // `PLAN_CHANGES` is the number for both tests together.
    let changes = size_from_environment("PLAN_CHANGES", 12) / 2;
    let sites = changes.div_ceil(CHANGES_IN_A_SITE);
    let trials: Vec<Trial> = std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for seed in 0..sites {
            threads.push(scope.spawn(move || {
                let site = Site::empty(&LAB, style, &format!("{name}-{seed}"));
                run_trials(&site, seed as u64, changes.div_ceil(sites))
            }));
        }
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });

    let touched = trials.iter().filter(|trial| trial.is_touched).count();
    println!(
        "{name}: {} changes, of which {touched} touched a machine",
        trials.len()
    );
    assert_good_enough(
        "offline",
        trials
            .iter()
            .map(|trial| trial.verdict(trial.forecasts.offline))
            .collect(),
    );
    assert_good_enough(
        "live",
        trials
            .iter()
            .map(|trial| trial.verdict(trial.forecasts.live))
            .collect(),
    );
}

fn assert_good_enough(mode: &str, verdicts: Vec<Verdict>) {
    let count = |wanted: Verdict| {
        verdicts
            .iter()
            .filter(|verdict| **verdict == wanted)
            .count()
    };
    let exact = count(Verdict::Exact);
    let unknown = count(Verdict::Unknown);
    let wrong = count(Verdict::Wrong);
    let missed = count(Verdict::Missed);
    println!(
        "  {mode}: {exact} exact, {unknown} unknown, {wrong} with wrong counts, {missed} wrongly \
         harmless"
    );

    assert_eq!(missed, 0);
    // Shares are bounded only where there are enough changes to speak of shares.
    if verdicts.len() >= 100 {
        assert!(exact * 100 >= verdicts.len() * 95 && unknown * 100 < verdicts.len() * 5);
    } else {
        assert!(wrong == 0 && exact > unknown * 4);
    }
}

fn run_trials(site: &Site<'_>, seed: u64, count: usize) -> Vec<Trial> {
    let mut git = Git {
        manifests: site.git(),
        random: Rng::with_seed(seed),
        serial: 0,
    };
    site.flux("sync", git.manifests.clone()).assert(0, &[]);
    site.wait_for_machines(3);
    wait_for_rest(site);

    let mut trials = Vec::new();
    for turn in 1..=count {
        let old = git.manifests.clone();
        let edits = git.edit(site.style);
        let trial = plan_and_make(site, &old, &git.manifests);
        let Forecasts { offline, live } = trial.forecasts;
        if trial.verdict(offline) != Verdict::Exact || trial.verdict(live) != Verdict::Exact {
            println!("  {} {turn} {edits:?}: {trial:?}", site.name());
        }
        trials.push(trial);
    }
    if site.style == Style::Patched {
        assert_rendered_as_written(site, &git.manifests);
    }
    let at_rest = site.cli("plan -o json");
    assert!(
        !at_rest.assert(0, &[]).stdout.contains("\"action\""),
        "{}",
        at_rest.stdout
    );
    trials
}

fn plan_and_make(site: &Site<'_>, old: &[Value], new: &[Value]) -> Trial {
    let is_kept = |manifest: &Value| new.iter().any(|other| is_same_object(manifest, other));
    let (kept, pruned): (Vec<Value>, Vec<Value>) = old.iter().cloned().partition(is_kept);
    let forecasts = forecasts(site, old, new, &kept);

    let before = machines_by_group(site);
    site.reset_count();
    site.flux("sync", new.to_vec()).assert(0, &[]);
    site.flux("prune", pruned).assert(0, &[]);
    wait_for_rest(site);
    let happened = what_happened(&before, &machines_by_group(site));
    Trial {
        forecasts,
        happened,
        is_touched: site.changes() != Changes::NONE,
    }
}

fn is_same_object(one: &Value, other: &Value) -> bool {
    one["kind"] == other["kind"] && one["metadata"]["name"] == other["metadata"]["name"]
}

fn forecasts(site: &Site<'_>, old: &[Value], new: &[Value], kept: &[Value]) -> Forecasts {
    let plan = |arguments: &str| -> Counts {
        let printed = site.cli(&format!("plan {arguments} -o json"));
        serde_json::from_str(&printed.assert(0, &[]).stdout).unwrap()
    };
    let old = site.save("old", old);
    let new = site.save("new", new);
    let kept = site.save("kept", kept);

    // A live plan prunes nothing, so what leaves Git is planned offline and added.
    let pruned = plan(&format!("--base {old} {kept}"));
    let mut live = plan(&new);
    live.delete += pruned.delete;
    live.unknown += pruned.unknown;
    Forecasts {
        offline: plan(&format!("--base {old} {new}")),
        live,
    }
}

/// The names of the Machines under the name of their deployment, which is empty for the control
/// plane.
type MachinesByGroup = BTreeMap<String, BTreeSet<String>>;

fn machines_by_group(site: &Site<'_>) -> MachinesByGroup {
    let mut groups = MachinesByGroup::new();
    for machine in site.list("Machine") {
        let group = text(
            &machine,
            "/metadata/labels/cluster.x-k8s.io~1deployment-name",
        );
        groups
            .entry(group.to_owned())
            .or_default()
            .insert(text(&machine, "/metadata/name").to_owned());
    }
    groups
}

/// A Machine was replaced if it went and another came in the same group. The rest were created or
/// deleted.
fn what_happened(before: &MachinesByGroup, after: &MachinesByGroup) -> Counts {
    let none = BTreeSet::new();
    let groups: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let mut counts = Counts::default();
    for group in groups {
        let old = before.get(group).unwrap_or(&none);
        let new = after.get(group).unwrap_or(&none);
        let came = new.difference(old).count();
        let went = old.difference(new).count();
        let replaced = came.min(went);
        counts.replace += replaced;
        counts.create += came - replaced;
        counts.delete += went - replaced;
    }
    counts
}
