//! `plan` against what the controllers then do, over seeded random changes.

use std::sync::Mutex;
use std::time::Duration;

use capi_guard_e2e::request::text;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::edits::{self, Git};
use crate::site::{Site, Style};
use crate::{Drill, audit};

/// How one forecast compares with the audit log.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Verdict {
    Exact,
    Unknown,
    Wrong,
    /// Machines were touched, and it said that none would be.
    Missed,
}

/// Offline and live, and whether the change touched a machine.
static VERDICTS: Mutex<Vec<([Verdict; 2], bool)>> = Mutex::new(Vec::new());

pub fn plans_plain(drill: &Drill) -> String {
    in_sites(drill, Style::Plain, "plan-plain")
}

pub fn plans_patched(drill: &Drill) -> String {
    in_sites(drill, Style::Patched, "plan-patched")
}

/// `PLAN_CHANGES` is the number for both styles together.
fn in_sites(drill: &Drill, style: Style, name: &str) -> String {
    let changes: usize = std::env::var("PLAN_CHANGES").map_or(12, |count| count.parse().unwrap());
    let sites = (changes / 2).div_ceil(25);
    std::thread::scope(|scope| {
        for seed in 0..sites {
            let name = format!("{name}-{seed}");
            scope.spawn(move || {
                change(&Site::empty(&drill.lab, style, &name), seed as u64, (changes / 2).div_ceil(sites))
            });
        }
    });
    format!("{} changes were planned and made", changes / 2)
}

fn change(site: &Site<'_>, seed: u64, count: usize) {
    let mut git = Git { manifests: site.git(), random: Rng::with_seed(seed), serial: 0 };
    site.flux("sync", git.manifests.clone()).assert(0, &[]);
    site.wait_for_machines(3);
    settle(site, 0);
    for turn in 1..=count {
        let old = git.manifests.clone();
        let edits = git.edit(if site.style == Style::Plain { edits::PLAIN } else { edits::PATCHED });
        let forecasts = forecasts(site, &old, &git.manifests);

        let before = audit::machine_names(site.lab, site.name());
        site.flux("sync", git.manifests.clone()).assert(0, &[]);
        site.flux("prune", old.iter().filter(|old| !git.manifests.iter().any(|new| is_same(old, new))).cloned())
            .assert(0, &[]);
        settle(site, turn);
        let after = audit::machine_names(site.lab, site.name());
        let [created, deleted] = [0, 1].map(|index| &after[index] - &before[index]);
        // A Machine that came and went within the change is in neither count.
        let net = [(&created - &deleted).len(), (&deleted - &created).len()];
        let is_touched = !created.is_empty() || !deleted.is_empty();
        let verdicts = forecasts.each_ref().map(|forecast| verdict(forecast, net, is_touched));
        if verdicts != [Verdict::Exact; 2] {
            let [offline, live] = forecasts.map(|forecast| {
                ["create", "replace", "delete", "unknown"].map(|key| forecast[key].to_string()).join("/")
            });
            println!(
                "  {} {turn} {edits:?}: {net:?} created and deleted; offline {offline}, live {live}: {verdicts:?}",
                site.name()
            );
        }
        VERDICTS.lock().unwrap().push((verdicts, is_touched));
    }
    assert_eq!(
        site.cli("plan -o json").assert(0, &[]).stdout.matches("\"action\"").count(),
        0,
        "at rest, {}",
        site.name()
    );
}

fn is_same(one: &Value, other: &Value) -> bool {
    (&one["kind"], &one["metadata"]["name"]) == (&other["kind"], &other["metadata"]["name"])
}

/// Offline, and live. A live plan prunes nothing, so what leaves Git is planned offline and added.
fn forecasts(site: &Site<'_>, old: &[Value], new: &[Value]) -> [Value; 2] {
    let kept: Vec<Value> = old.iter().filter(|old| new.iter().any(|new| is_same(old, new))).cloned().collect();
    let [old, new, kept] = [("old", old), ("new", new), ("kept", &kept)].map(|(name, manifests)| {
        std::fs::write(site.workload.folder.join(name), json!(manifests).to_string()).unwrap();
        format!("target/e2e/drill-{}/{name}", site.name())
    });
    let plan = |arguments: String| {
        serde_json::from_str::<Value>(&site.cli(&format!("plan {arguments} -o json")).assert(0, &[]).stdout).unwrap()
    };
    let (pruned, mut live) = (plan(format!("--base {old} {kept}")), plan(new.clone()));
    for key in ["delete", "unknown"] {
        live[key] = json!(live[key].as_u64().unwrap() + pruned[key].as_u64().unwrap());
    }
    [plan(format!("--base {old} {new}")), live]
}

fn verdict(forecast: &Value, net: [usize; 2], is_touched: bool) -> Verdict {
    let [create, replace, delete, unknown] =
        ["create", "replace", "delete", "unknown"].map(|key| forecast[key].as_u64().unwrap() as usize);
    match [create + replace, delete + replace] {
        _ if unknown > 0 => Verdict::Unknown,
        [0, 0] if is_touched => Verdict::Missed,
        counts if counts == net => Verdict::Exact,
        _ => Verdict::Wrong,
    }
}

/// Until every controller has seen the change and has nothing left to do.
fn settle(site: &Site<'_>, turn: usize) {
    let is_observed = |object: &Value| object["status"]["observedGeneration"] == object["metadata"]["generation"];
    let condition = |object: &Value, name: &str, status: &str| {
        let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
        conditions.any(|found| {
            found["type"] == name
                && found["status"] == status
                && found["observedGeneration"] == object["metadata"]["generation"]
        })
    };
    if site.style == Style::Patched {
        // An edit of the class leaves no trace on the Cluster, so this gives its controller a generation to report.
        site.wait("the class", || site.list("ClusterClass").iter().all(is_observed));
        site.edit(
            "Cluster",
            json!({"topology": {"controlPlane": {"deletion": {"nodeVolumeDetachTimeoutSeconds": turn + 1}}}}),
        );
    }
    let is_at_rest = || {
        let has_topology =
            |cluster: &Value| site.style == Style::Plain || condition(cluster, "TopologyReconciled", "True");
        if !site.list("Cluster").iter().all(has_topology) {
            return false;
        }
        let groups = [site.list("KubeadmControlPlane"), site.list("MachineDeployment")].concat();
        let size = |group: &Value| group["spec"]["replicas"].as_u64().unwrap() as usize;
        let is_done = |group: &Value| {
            let counts = ["replicas", "upToDateReplicas", "readyReplicas"]
                .map(|key| group["status"][key].as_u64().unwrap_or(0) as usize);
            is_observed(group) && counts == [size(group); 3] && text(group, "/metadata/deletionTimestamp").is_empty()
        };
        let wanted: usize = groups.iter().map(size).sum();
        let in_sets: usize = site.list("MachineSet").iter().map(size).sum();
        groups.iter().all(is_done) && in_sets + size(&groups[0]) == wanted && site.list("Machine").len() == wanted
    };
    site.wait("the controllers to finish", || {
        is_at_rest() && {
            std::thread::sleep(Duration::from_secs(3));
            is_at_rest()
        }
    });
}

/// The shares are bounded only where there are enough changes to speak of shares.
pub fn report() {
    let all = VERDICTS.lock().unwrap();
    if all.is_empty() {
        return;
    }
    println!(
        "plan: {} changes, of which {} touched a machine",
        all.len(),
        all.iter().filter(|(_, is_touched)| *is_touched).count()
    );
    let count = |side: usize, verdict| all.iter().filter(|(verdicts, _)| verdicts[side] == verdict).count();
    let counts = [0, 1].map(|side| {
        [Verdict::Exact, Verdict::Unknown, Verdict::Wrong, Verdict::Missed].map(|verdict| count(side, verdict))
    });
    for (name, [exact, unknown, wrong, missed]) in ["offline", "live"].into_iter().zip(counts) {
        println!("  {name}: {exact} exact, {unknown} unknown, {wrong} with wrong counts, {missed} wrongly harmless");
    }
    for [exact, unknown, wrong, missed] in counts {
        assert_eq!(missed, 0);
        match all.len() {
            200.. => assert!(exact * 100 >= all.len() * 95 && unknown * 100 < all.len() * 5),
            _ => assert!(wrong == 0 && exact > unknown * 4),
        }
    }
}
