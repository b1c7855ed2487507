//! What `protect` and `unprotect` label, and the gaps that `status` reports.

use rstest::rstest;

use super::support::*;
use crate::checks::protection::check_cluster;
use crate::graph::cluster::Clusters;
use crate::graph::protection::Protection;
use crate::steps::change::Change;
use crate::steps::protect::{Goal, plan};

const OWN: [&str; 4] = [
    "AWSCluster shop",
    "Cluster shop",
    "KubeadmControlPlane shop",
    "MachineDeployment shop",
];

/// "Kind name=label" for each step of the plan for `shop`, sorted.
fn labelled(backup: &Backup, goal: Goal, covers_all: bool) -> Vec<String> {
    let graph = backup.graph();
    let clusters = Clusters::find(&graph);
    let shop: Vec<_> = clusters
        .all
        .iter()
        .filter(|cluster| cluster.key().name == "shop")
        .collect();
    let plan = plan(
        goal,
        Protection {
            graph: &graph,
            covers_all,
            has_lookups: false,
        },
        &clusters,
        &shop,
        &[],
    );
    let mut labels = Vec::new();
    for step in plan.stages().flat_map(|(_, steps)| steps) {
        let Change::Protection(label) = step.change else {
            panic!("{:?}", step.change)
        };
        labels.push(format!(
            "{}={}",
            step.resource.key.short(),
            label.unwrap_or("-")
        ));
    }
    labels.sort();
    labels
}

fn expected(own: &str, shared: &[&str]) -> Vec<String> {
    let mut labels: Vec<String> = OWN.iter().map(|part| format!("{part}={own}")).collect();
    labels.extend(shared.iter().map(ToString::to_string));
    labels.sort();
    labels
}

#[rstest]
fn protect_labels_the_parts_the_class_and_the_namespace(
    #[values("v1beta1", "v1beta2")] version: &str,
) {
    let mut backup = Backup::shop_in(version);
    backup.use_class().add_cluster("prod", "mail", version);
    let all = expected(
        "true",
        &["ClusterClass standard=true", "Namespace prod=true"],
    );
    assert_eq!(labelled(&backup, Goal::Protected, false), all);
    assert_eq!(
        labelled(backup.protect_shop(), Goal::Protected, false),
        [""; 0]
    );
}

#[test]
fn unprotect_leaves_what_another_protected_cluster_needs() {
    let mut backup = Backup::bent(|backup| {
        backup
            .use_class()
            .protect_shop()
            .add_cluster("prod", "mail", "v1beta2")
    });
    assert_eq!(
        labelled(&backup, Goal::Unprotected, false),
        expected("-", &["ClusterClass standard=-", "Namespace prod=-"])
    );
    assert_eq!(
        labelled(&backup, Goal::Unprotected, true),
        expected("false", &["ClusterClass standard=false"])
    );
    backup.set("Cluster mail", PROTECT, "true");
    assert_eq!(
        labelled(&backup, Goal::Unprotected, false),
        expected("-", &["ClusterClass standard=-"])
    );
}

#[rstest]
#[case::running(|b: &mut Backup| _ = b.release("*"), false, &[])]
#[case::held(
    |_: &mut Backup| (),
    false,
    &["Warning namespace-deletable Namespace prod: erase the CA"],
)]
#[case::whole(|b: &mut Backup| _ = b.protect_shop(), false, &[])]
#[case::new_deployment(
    |b: &mut Backup| _ = b.protect_shop().set("MachineDeployment", PROTECT, "false"),
    false,
    &[
        "Warning partly-protected Cluster shop: MachineDeployment shop can be deleted; run: \
         kubectl capi-guard protect shop -n prod",
    ],
)]
#[case::label_on_a_machine(
    |b: &mut Backup| _ = b.release("*").set("Machine shop-1", PROTECT, "true"),
    false,
    &[],
)]
#[case::all_but_the_namespace(
    |b: &mut Backup| _ = b.release("*"),
    true,
    &["Warning partly-protected Cluster shop: so Namespace prod can be deleted"],
)]
fn gaps_in_protection(#[case] bend: Bend, #[case] covers_all: bool, #[case] expected: &[&str]) {
    let graph = Backup::bent(bend).graph();
    assert_problems(
        &check_cluster(
            Protection {
                graph: &graph,
                covers_all,
                has_lookups: false,
            },
            &Clusters::find(&graph).all[0],
        ),
        expected,
    );
}
