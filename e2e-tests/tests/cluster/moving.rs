//! `move` between two API servers. The drill kills it under real controllers.

use capi_guard_e2e::cluster::terminal::Printed;

use crate::transfer::{Transfer, assert_same_content};
use crate::*;

fn move_shop(transfer: &Transfer, flags: &str) -> Printed {
    let target = transfer.target.cluster.folder.join("kubeconfig");
    let arguments = format!("move shop --to-kubeconfig {} {flags}", target.display());
    transfer.source.cli(arguments.trim_end())
}

fn has_cluster(terminal: &Terminal<'_>, name: &str) -> bool {
    let cluster = named(CORE, "Cluster", &terminal.namespace, name);
    terminal.cluster.api.get(&cluster).is_ok()
}

#[test]
fn one_cluster_goes_and_its_neighbour_is_not_written_to() {
    let Some(mut transfer) = Transfer::new("move") else {
        return;
    };
    let own = transfer.source.objects.len();
    transfer.source.add_cluster("till", "v1beta2", 1);
    transfer.start();
    transfer.source.cli("protect shop").assert(0, &[]);
    let before = transfer.source.stored();
    move_shop(&transfer, "--dry-run").assert(0, &["would hold Clusters", "would create Clusters"]);
    assert_eq!(transfer.source.stored(), before);
    assert_eq!(transfer.copies(), Vec::<Value>::new());

    let printed = move_shop(&transfer, "-o json");
    let report: Value = serde_json::from_str(&printed.assert(0, &[]).stdout).unwrap();
    let steps = report["steps"].as_array().unwrap();
    let mut sides: Vec<&Value> = steps.iter().map(|step| &step["side"]).collect();
    sides.dedup();
    assert_eq!(sides, ["source", "target", "source", "target"]);
    assert!(!has_cluster(&transfer.source.terminal, "shop"));
    assert_eq!(transfer.copies().len(), own);
    assert_same_content(&transfer.copies(), &before);
    let api = &transfer.source.terminal.cluster.api;
    for neighbours in &before[own..] {
        assert_eq!(&api.get(neighbours).unwrap(), neighbours);
    }
    move_shop(&transfer, "").assert(0, &["Nothing to release"]);
}

#[test]
fn the_source_runs_again_if_the_copy_fails_its_checks() {
    let Some(mut transfer) = Transfer::new("move-back") else {
        return;
    };
    transfer.source.remove("Secret", "shop-ca");
    transfer.start();
    move_shop(&transfer, "").assert(
        1,
        &[
            "[missing-secret]",
            "Not moved: 1 blocker. The source runs 1 cluster again.",
        ],
    );
    transfer.source.assert_as_backed_up();
    assert!(!has_cluster(&transfer.target, "shop"));

    // What was held before the move may be running somewhere else.
    transfer.source.cli("hold shop").assert(0, &[]);
    move_shop(&transfer, "").assert(1, &["The source is as it was."]);
    assert_eq!(transfer.source.held().len(), 14);
}

#[test]
fn a_move_never_takes_another_cluster_for_its_own_copy() {
    let Some(transfer) = Transfer::running("move-refused") else {
        return;
    };
    let source = &transfer.source;
    let own = source.terminal.cluster.folder.join("kubeconfig");
    let to_itself = format!("move shop --to-kubeconfig {}", own.display());
    source.assert_refused(&to_itself, &["the target is the source"]);

    let file = transfer.export("shop");
    transfer.in_target(&format!("import {file}")).assert(0, &[]);
    let before = source.stored();
    transfer.in_target("resume shop").assert(0, &[]);
    move_shop(&transfer, "").assert(1, &["is in the target too", "Nothing was changed"]);
    assert_eq!(source.stored(), before);

    transfer.in_target("hold shop").assert(0, &[]);
    source.cli("hold shop").assert(0, &[]);
    source.cli("discard shop --yes").assert(0, &[]);
    move_shop(&transfer, "").assert(1, &["something other than this move has held it"]);
    assert!(is_held(
        &transfer.target,
        &transfer.copy_of("Cluster", "shop")
    ));
}
