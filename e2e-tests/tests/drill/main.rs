//! The drill: real controllers, real tools, the real module, and a count of what comes and goes.

mod accidents;
mod adoptions;
mod audit;
mod backups;
mod edits;
mod estate;
mod hazards;
mod lab;
mod plans;
mod protection;
mod recoveries;
mod replay;
mod site;
mod velero;

use std::sync::{Mutex, OnceLock};

use base64::Engine;
use capi_guard_e2e::cluster::CONTROLLERS;
use capi_guard_e2e::project::has_programs;

use lab::Lab;
use velero::Velero;

/// More would keep the controllers too busy to see a half-restored cluster.
const AT_ONCE: usize = 6;

struct Drill {
    velero: Velero,
    lab: Lab,
    second_lab: OnceLock<Lab>,
}

impl Drill {
    fn protecting_all(&self) -> &Lab {
        self.second_lab.get_or_init(|| Lab::start("drill-protecting-all", "policies/overlays/protect-all"))
    }
}

/// Returns what it showed.
type Scenario = fn(&Drill) -> String;

macro_rules! scenarios {
    ($($module:ident::$name:ident,)*) => { &[$((stringify!($name), $module::$name)),*] };
}

/// The longest come first.
const SCENARIOS: &[(&str, Scenario)] = scenarios![
    adoptions::adopt_classy,
    adoptions::adopt_plain,
    adoptions::stale_classy,
    adoptions::stale_plain,
    plans::plans_patched,
    plans::plans_plain,
    hazards::newer_control_plane,
    protection::routine_labelled_classy,
    protection::routine_all_plain,
    protection::routine_labelled_plain,
    protection::routine_all_classy,
    recoveries::orders_classy,
    recoveries::orders_plain,
    recoveries::velero_classy,
    recoveries::velero_plain,
    recoveries::git_first,
    recoveries::killed_and_stale_owners,
    recoveries::slow_bootstrap,
    recoveries::in_a_rollout,
    recoveries::clusterctl_move,
    backups::verified_and_restored,
    recoveries::git_alone,
    hazards::unforeseen_remediation,
    hazards::class_edited_while_held,
    hazards::newer_worker,
    hazards::topology_replicas,
    hazards::wrong_certificates,
    hazards::second_namespace,
    hazards::no_endpoint,
    hazards::control_plane_without_its_ca,
    hazards::missing_machine,
    adoptions::made_by_hand,
    adoptions::held_infrastructure,
    protection::deletions_labelled_plain,
    protection::deletions_labelled_classy,
    protection::deletions_all_plain,
    protection::deletions_all_classy,
    accidents::deleted_namespace,
    accidents::control_plane_deleted_first,
    accidents::dropped_replicas_and_runaway,
];

fn decoded(data: &serde_json::Value) -> Vec<u8> {
    base64::prelude::BASE64_STANDARD.decode(data.as_str().unwrap()).unwrap()
}

/// `DRILL=name,name` runs only those scenarios.
#[test]
fn drill() {
    if !has_programs(&["etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "go"]) {
        return;
    }
    let only = std::env::var("DRILL").unwrap_or_default();
    let chosen: Vec<_> =
        SCENARIOS.iter().filter(|(name, _)| only.is_empty() || only.split(',').any(|wanted| wanted == *name)).collect();
    assert!(!chosen.is_empty(), "no scenario is called {only}");
    let lab = Lab::start("drill", "policies");
    let drill = Drill { velero: Velero::start(&lab), lab, second_lab: OnceLock::new() };

    let (queue, failed) = (Mutex::new(chosen.into_iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                while let Some((name, scenario)) = next() {
                    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| scenario(&drill))) {
                        Ok(shown) => println!("{name}: {shown}"),
                        Err(_) => failed.lock().unwrap().push(*name),
                    }
                }
            });
        }
    });
    plans::report();
    assert_eq!(*failed.lock().unwrap(), [""; 0]);
    report_skipped_updates([&drill.lab].into_iter().chain(drill.second_lab.get()));
}

/// Each new Machine's ID has to be judged, so the share falls with the number of Machines that a scenario builds.
fn report_skipped_updates<'a>(labs: impl Iterator<Item = &'a Lab>) {
    let (mut all, mut to_objects, mut sent) = (0, 0, Vec::new());
    for lab in labs {
        let updates = audit::controller_updates(lab);
        (all, to_objects) = (all + updates[0], to_objects + updates[1]);
        sent.extend(
            lab.policy
                .server
                .arrivals()
                .into_iter()
                .filter(|sent| sent.user == CONTROLLERS && sent.operation == "UPDATE"),
        );
    }
    let (new_ids, sent) = (sent.iter().filter(|sent| sent.sets_provider_id).count(), sent.len());
    let skipped = |sent: usize, total: usize| 100.0 * (1.0 - sent as f64 / total as f64);
    println!(
        "controllers' updates: {sent} of {all} reached the policy, so {:.1}% stayed in the API server",
        skipped(sent, all)
    );
    println!(
        "  leaving out status updates, which no rule matches: {sent} of {to_objects}, so {:.1}%",
        skipped(sent, to_objects)
    );
    let others = skipped(sent - new_ids, all - new_ids);
    println!("  leaving out the {new_ids} that gave a new machine its ID: {others:.1}%");
    assert!(others >= 98.0);
}
