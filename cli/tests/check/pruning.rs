//! What Flux and Argo CD delete, whether it leaves the repository or only changes hands.

use capi_guard_fixtures::changes;
use rstest::rstest;
use serde_json::{Value, json};

use crate::fleet::{A_CLUSTER_GOES, Fleet, NOTHING, UNKNOWN, argo, cluster, flux, object, release};

/// Each of its objects has the annotation.
fn marked_cluster(annotation: &str) -> String {
    let start = format!("\nmetadata: {{annotations: {{{annotation}}}, ");
    cluster("a").replace("\nmetadata: {", &start)
}

fn namespace(name: &str) -> String {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}).to_string()
}

#[rstest]
fn each_change_that_the_drill_syncs_is_planned_as_it_turns_out(
    #[values("flux", "argo")] tool: &str,
) {
    for change in changes::of(tool).unwrap() {
        let Some(fleet) = Fleet::new() else { return };
        for files in [&change.before, &change.after] {
            change
                .commit(files, &fleet.path(""), "https://git.example/fleet")
                .unwrap();
        }
        let run = fleet.run(&["plan", "--since", "HEAD^", "."]);
        let totals = format!(
            "Machines: {} to create, 0 to replace, {} to delete, {} unknown.",
            change.create, change.delete, change.unknown
        );
        assert!(
            run.stdout.starts_with(&totals),
            "{}\n{}{}",
            change.name,
            run.stdout,
            run.stderr
        );
    }
}

#[rstest]
#[case::pruned(json!({"prune": true}), A_CLUSTER_GOES, A_CLUSTER_GOES)]
#[case::not_pruned(json!({"prune": false}), NOTHING, NOTHING)]
#[case::orphaned(json!({"prune": true, "deletionPolicy": "Orphan"}), A_CLUSTER_GOES, NOTHING)]
#[case::deleted(json!({"prune": false, "deletionPolicy": "Delete"}), NOTHING, A_CLUSTER_GOES)]
#[case::exempt(
    json!({"prune": true, "commonMetadata": {"labels": {"kustomize.toolkit.fluxcd.io/prune": "disabled"}}}),
    NOTHING,
    NOTHING
)]
fn flux_prunes_as_it_is_told(
    #[case] mut spec: Value,
    #[case] on_leaving: [u32; 4],
    #[case] on_removal: [u32; 4],
) {
    let Some(fleet) = Fleet::new() else { return };
    spec["path"] = json!("./live");
    fleet
        .write("sync.yaml", flux("live", spec))
        .write("live/a.yaml", cluster("a"));
    fleet
        .write("live/empty.yaml", "")
        .write("parked/README.md", "")
        .commit();
    let note = |totals| {
        if totals == NOTHING {
            "is not pruned"
        } else {
            ""
        }
    };
    fleet
        .git("mv live/a.yaml parked")
        .assert_plan(on_leaving, &[note(on_leaving)]);
    fleet
        .git("reset --hard")
        .remove("sync.yaml")
        .assert_plan(on_removal, &[note(on_removal)]);
}

#[test]
fn a_cluster_that_changes_hands_has_a_note_and_the_line_of_the_edit() {
    let Some(fleet) = Fleet::new() else { return };
    fleet.write(
        "sync.yaml",
        flux("old", json!({"path": "live", "prune": true})),
    );
    fleet.write("live/a.yaml", cluster("a")).commit();
    fleet.edit("sync.yaml", "old", "new").assert_plan(
        A_CLUSTER_GOES,
        &["Kustomization prod/old may delete it", "sync.yaml:"],
    );
    let run = fleet.plan(&["--fail-on", "delete", "-o", "json"]);
    let notes = run.stdout.matches("changes-hands").count();
    assert_eq!((run.code, notes), (1, 1));
}

#[test]
fn a_rename_in_one_environment_is_not_hidden_by_the_same_name_in_another() {
    let Some(fleet) = Fleet::new() else { return };
    for site in ["east", "west"] {
        let spec = json!({"path": "live", "prune": true, "targetNamespace": "prod", "commonMetadata": {"labels": {"site": site}}});
        fleet.write(&format!("{site}/sync.yaml"), flux("old", spec));
    }
    fleet.write("live/a.yaml", cluster("a")).commit();
    fleet.edit("east/sync.yaml", "old", "new");
    fleet.assert_plan(A_CLUSTER_GOES, &[]);
}

#[test]
fn a_namespace_that_changes_hands_takes_its_clusters_along() {
    let Some(fleet) = Fleet::new() else { return };
    let sync = |name: &str| flux(name, json!({"path": name, "prune": true}));
    let live = flux("live", json!({"path": "live", "targetNamespace": "shops"}));
    fleet.write("sync.yaml", sync("one") + &sync("two") + &live);
    fleet
        .write("one/shops.yaml", namespace("shops"))
        .write("one/empty.yaml", "");
    fleet
        .write("two/empty.yaml", "")
        .write("live/a.yaml", cluster("a"))
        .commit();
    fleet.git("mv one/shops.yaml two");
    fleet.assert_plan(
        A_CLUSTER_GOES,
        &["Namespace shops", "Kustomization prod/one"],
    );
}

#[rstest]
#[case::pruning(true, A_CLUSTER_GOES)]
#[case::not_pruning(false, NOTHING)]
fn a_kustomization_goes_with_its_namespace(#[case] prunes: bool, #[case] totals: [u32; 4]) {
    let Some(fleet) = Fleet::new() else { return };
    let spec = json!({"path": "live", "prune": prunes, "targetNamespace": "shops"});
    fleet
        .write("sync.yaml", flux("live", spec))
        .write("prod.yaml", namespace("prod"));
    fleet.write("live/a.yaml", cluster("a")).commit();
    fleet.remove("prod.yaml").assert_plan(totals, &[]);
}

#[test]
fn an_option_or_a_mark_that_makes_objects_anew_is_unknown() {
    let Some(fleet) = Fleet::new() else { return };
    let with = |options: &[&str]| {
        argo(
            "Application",
            json!({"source": {"path": "live"}, "syncPolicy": {"syncOptions": options}}),
        )
    };
    fleet
        .write("app.yaml", with(&[]))
        .write("live/a.yaml", cluster("a"))
        .commit();
    fleet
        .write("app.yaml", with(&["ServerSideApply=true", "Replace=false"]))
        .assert_plan(NOTHING, &[]);
    fleet
        .write("app.yaml", with(&["Replace=true"]))
        .assert_plan(UNKNOWN, &["or how"]);
    fleet
        .write("app.yaml", with(&["Replace=true", "Force=true"]))
        .assert_plan(UNKNOWN, &["make them again"]);
    fleet.git("reset --hard");
    for annotation in [
        "argocd.argoproj.io/hook: Sync",
        "argocd.argoproj.io/sync-options: 'Force=true,Replace=true'",
    ] {
        fleet.write("live/a.yaml", marked_cluster(annotation));
        fleet.assert_plan(UNKNOWN, &["make them again"]);
    }
    fleet.write(
        "live/a.yaml",
        format!("# +argocd:skip-file-rendering\n{}", cluster("a")),
    );
    fleet.assert_plan(A_CLUSTER_GOES, &[]);
}

#[test]
fn a_refused_edit_is_only_a_note_without_force() {
    let Some(fleet) = Fleet::new() else { return };
    fleet.write("sync.yaml", flux("live", json!({"path": "live"})));
    fleet.write("live/a.yaml", cluster("a")).commit();
    fleet.edit(
        "live/a.yaml",
        "      clusterName: a",
        "      clusterName: b",
    );
    fleet.assert_plan(NOTHING, &["its webhook refuses"]);
}

#[test]
fn a_flux_instance_syncs_its_path_and_takes_over_from_a_bootstrap() {
    let Some(fleet) = Fleet::new() else { return };
    let sync = json!({"sync": {"name": "all", "kind": "GitRepository", "path": "live", "ref": "refs/heads/main"}});
    let instance = object("fluxcd.controlplane.io/v1", "FluxInstance", "flux", sync);
    fleet.write(
        "live/sync.yaml",
        flux("all", json!({"path": "live", "prune": true})),
    );
    fleet.write("live/a.yaml", cluster("a")).commit();
    fleet.write("live/sync.yaml", instance);
    fleet.assert_plan(NOTHING, &[]).commit();
    fleet
        .git("mv live/a.yaml .")
        .assert_plan(A_CLUSTER_GOES, &[]);
    fleet
        .git("reset --hard")
        .edit("live/sync.yaml", "main", "next");
    fleet.assert_plan(UNKNOWN, &["where it syncs from"]);
}

#[test]
fn another_controllers_object_that_names_a_folder_of_clusters_is_unknown() {
    let Some(fleet) = Fleet::new() else { return };
    let syncing = |path: &str| {
        object(
            "fleet.cattle.io/v1alpha1",
            "GitRepo",
            path,
            json!({"paths": [path]}),
        )
    };
    fleet
        .write("a.yaml", syncing("live"))
        .write("b.yaml", syncing("web"));
    fleet
        .write("live/a.yaml", cluster("a"))
        .write("web/a.yaml", namespace("web"))
        .commit();
    fleet.remove("b.yaml").assert_plan(NOTHING, &[]);
    fleet
        .remove("a.yaml")
        .assert_plan(UNKNOWN, &["another controller"]);
}

#[test]
fn what_a_kustomization_lists_and_its_source_leaves_out_is_unknown() {
    let Some(fleet) = Fleet::new() else { return };
    fleet.write("sync.yaml", flux("live", json!({"path": "live"})));
    fleet.write("live/kustomization.yaml", "resources: [a.yaml]");
    fleet.write(".sourceignore", "\u{feff}# Parked\r\na.yaml\r\n");
    fleet.write("live/a.yaml", cluster("a")).commit();
    fleet.edit("live/a.yaml", "replicas: 2", "replicas: 3");
    fleet.assert_plan(UNKNOWN, &["its source leaves out ./live/a.yaml"]);
}

#[test]
fn a_parked_cluster_goes_and_comes_though_its_parts_have_namesakes() {
    let Some(fleet) = Fleet::new() else { return };
    let in_namespace = |name: &str| {
        cluster("a").replace(
            "\nmetadata: {",
            &format!("\nmetadata: {{namespace: {name}, "),
        )
    };
    fleet.write(
        "sync.yaml",
        flux("live", json!({"path": "live", "prune": true})),
    );
    fleet
        .write("live/east.yaml", in_namespace("east"))
        .write("live/west.yaml", in_namespace("west"));
    fleet.write("parked/README.md", "").commit();
    fleet
        .git("mv live/west.yaml parked")
        .assert_plan(A_CLUSTER_GOES, &[])
        .commit();
    fleet
        .git("mv parked/west.yaml live")
        .assert_plan([3, 0, 0, 0], &[]);
}

#[test]
fn what_is_pasted_into_a_synced_file_may_be_new() {
    let Some(fleet) = Fleet::new() else { return };
    fleet.write(
        "sync.yaml",
        flux("live", json!({"path": "live", "prune": true})),
    );
    fleet
        .write("live/all.yaml", "")
        .write("parked/all.yaml", cluster("a"))
        .commit();
    fleet
        .write("live/all.yaml", cluster("a"))
        .write("parked/all.yaml", "");
    fleet
        .assert_plan(UNKNOWN, &["live/all.yaml: unknown; it starts to be synced"])
        .commit();
    fleet
        .write("live/all.yaml", "")
        .write("parked/all.yaml", cluster("a"));
    fleet.assert_plan(A_CLUSTER_GOES, &[]);
}

#[test]
fn a_release_that_starts_to_be_synced_may_be_new_and_one_that_ceases_goes() {
    let Some(fleet) = Fleet::new() else { return };
    let sync = flux("live", json!({"path": "live", "prune": true}));
    fleet
        .with_chart()
        .write("live/a.yaml", release("a", json!({})))
        .commit();
    fleet
        .write("sync.yaml", sync)
        .assert_plan(UNKNOWN, &["it starts to be synced"])
        .commit();
    fleet.remove("sync.yaml").assert_plan(A_CLUSTER_GOES, &[]);
}

#[test]
fn two_management_clusters_share_no_holder_and_no_namespace() {
    let Some(fleet) = Fleet::new() else { return };
    for site in ["east", "west"] {
        let sync = flux("all", json!({"path": site, "prune": true}));
        fleet.write(&format!("{site}/sync.yaml"), sync);
    }
    fleet
        .write("east/a.yaml", cluster("a"))
        .write("west/prod.yaml", namespace("prod"))
        .commit();
    fleet.remove("west").assert_plan(NOTHING, &[]);
    fleet.git("reset --hard").git("mv east/a.yaml west");
    fleet.assert_plan(A_CLUSTER_GOES, &[]);
    fleet
        .git("reset --hard")
        .git("mv east north")
        .edit("north/sync.yaml", "east", "north");
    fleet.assert_plan(NOTHING, &[]);
}
