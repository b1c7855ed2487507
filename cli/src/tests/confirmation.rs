//! What counts as the provider's confirmation of a release.

use rstest::rstest;
use serde_json::{Value, json};

use super::cloud::{MARK, condition, infrastructure};
use super::providers::machine;
use super::support::*;
use crate::checks::clusters::other_infrastructure::Footing;
use crate::checks::confirmation::{Confirmation, Gate, Verdict};
use crate::graph::Graph;
use crate::graph::cluster::Clusters;
use crate::graph::credentials::{Access, Account};
use crate::steps::waves;

fn observed<T>(
    before: &Backup,
    now: &Backup,
    then: impl FnOnce(&Confirmation<'_>, &Graph) -> T,
) -> T {
    let graph = before.graph();
    let clusters = Clusters::find(&graph);
    let cluster = &clusters.all[0];
    let mut confirmation =
        Confirmation::new(cluster, Footing::new(cluster, &Access::default()), false);
    let now = now.graph();
    confirmation.observe(&now);
    then(&confirmation, &now)
}

/// That of `shop-1`, or `None` if it is not awaited.
fn verdict(before: &Backup, now: &Backup) -> Option<Verdict> {
    observed(before, now, |confirmation, _| {
        [Verdict::Pending, Verdict::Unchanged, Verdict::Confirmed]
            .into_iter()
            .find(|verdict| {
                confirmation
                    .with_verdict(Gate::Servers, *verdict)
                    .iter()
                    .any(|key| key.name == "shop-1")
            })
    })
}

fn ready(conditions: Value) -> Value {
    json!({"ready": true, "conditions": conditions})
}

#[rstest]
#[case::silence("AWSMachine", Value::Null, Value::Null, Verdict::Pending)]
#[case::first_status("AWSMachine", Value::Null, ready(Value::Null), Verdict::Confirmed)]
#[case::old_status("AWSMachine", ready(Value::Null), ready(Value::Null), Verdict::Pending)]
#[case::has_looked_again(
    "AWSMachine",
    ready(Value::Null),
    ready(condition("InstanceReady", "True", "")),
    Verdict::Confirmed
)]
#[case::ready_is_stale(
    "AWSMachine",
    ready(Value::Null),
    ready(condition("InstanceReady", "Unknown", "InstanceNotFound")),
    Verdict::Pending
)]
#[case::newer_contract("NewMachine", Value::Null, json!({"initialization": {"provisioned": true}}), Verdict::Confirmed)]
#[case::nothing_new_to_say(
    "NewMachine",
    ready(Value::Null),
    ready(Value::Null),
    Verdict::Unchanged
)]
#[case::objects(
    "NewMachine",
    ready(Value::Null),
    ready(condition("Ready", "False", "")),
    Verdict::Pending
)]
#[case::fails("NewMachine", Value::Null, json!({"ready": true, "failureReason": "a"}), Verdict::Pending)]
fn a_node_proves_nothing_and_an_old_status_little(
    #[case] kind: &str,
    #[case] before: Value,
    #[case] now: Value,
    #[case] expected: Verdict,
) {
    let with = |status: Value| {
        Backup::bent(|b| {
            machine(b, INFRA, kind, json!({}))["status"] = status;
            b.set("Machine shop-1", "status/nodeRef/name", "shop-1");
        })
    };
    assert_eq!(verdict(&with(before), &with(now)), Some(expected));
}

#[rstest]
#[case::not_yet(Value::Null, Verdict::Pending)]
#[case::found(condition("VMProvisioned", "True", ""), Verdict::Confirmed)]
fn a_vsphere_machine_is_as_good_as_its_vm(#[case] conditions: Value, #[case] expected: Verdict) {
    let with = |conditions: Value| {
        Backup::bent(|b| {
            machine(b, INFRA, "VSphereMachine", json!({}))["status"] = ready(Value::Null);
            b.add_member(INFRA, "VSphereVM", "shop-1", json!({}))["status"] = ready(conditions);
        })
    };
    assert_eq!(
        verdict(&with(Value::Null), &with(conditions)),
        Some(expected)
    );
}

#[rstest]
#[case::paused_by_others(|b: &mut Backup| _ = b.set("AWSMachine shop-1", "metadata/annotations/cluster.x-k8s.io~1paused", ""), false)]
#[case::accepted_as_lost(|b: &mut Backup| _ = b.set("Machine shop-1", MARK, ""), false)]
#[case::unbuilt(|b: &mut Backup| _ = b.set("Machine shop-1", "spec/providerID", Value::Null).set("AWSMachine shop-1", "spec/providerID", Value::Null), false)]
#[case::all_runs(|b: &mut Backup| _ = b.release("*"), false)]
#[case::after_a_killed_release(|b: &mut Backup| _ = b.release("Cluster shop").release("Machine shop-1").release("AWSMachine shop-1"), true)]
fn only_what_is_at_stake_and_will_run_is_awaited(#[case] bend: Bend, #[case] is_awaited: bool) {
    let backup = Backup::bent(bend);
    assert_eq!(verdict(&backup, &backup).is_some(), is_awaited);
}

#[rstest]
#[case::aws(|_: &mut Backup| {}, 1)]
#[case::unknown(|b: &mut Backup| _ = infrastructure(b, "NewCluster", json!({})), 0)]
#[case::managed_by_others(|b: &mut Backup| _ = b.set("AWSCluster", "metadata/annotations/cluster.x-k8s.io~1managed-by", "a"), 0)]
fn only_infrastructure_that_needs_no_machine_is_awaited_first(
    #[case] bend: Bend,
    #[case] count: usize,
) {
    let backup = Backup::bent(bend);
    let pending = |confirmation: &Confirmation<'_>, _: &Graph| {
        confirmation
            .with_verdict(Gate::Infrastructure, Verdict::Pending)
            .len()
    };
    assert_eq!(observed(&backup, &backup, pending), count);
}

#[rstest]
#[case::its_own(|b: &mut Backup| _ = b.set("AWSCluster", "status/networkStatus/apiServerElb/dnsName", "127.0.0.1"), &[])]
#[case::another_load_balancer(|b: &mut Backup| _ = b.set("AWSCluster", "status/networkStatus/apiServerElb/dnsName", "b.example"), &["Blocker other-infrastructure AWSCluster shop: b.example"])]
#[case::another_endpoint(|b: &mut Backup| _ = b.set("AWSCluster", "spec/controlPlaneEndpoint/host", "b.example"), &["Blocker other-infrastructure AWSCluster shop: changed its endpoint"])]
#[case::marked(|b: &mut Backup| _ = b.set("Machine shop-2", MARK, ""), &["Blocker marked-for-remediation Machine shop-2"])]
#[case::failed(|b: &mut Backup| _ = b.set("AWSMachine shop-2", "status/failureReason", "a"), &["Blocker failed-infrastructure AWSMachine shop-2"])]
fn what_no_wait_will_mend_ends_it(#[case] since: Bend, #[case] expected: &[&str]) {
    let found = observed(
        &Backup::bent(|_| {}),
        &Backup::bent(since),
        |confirmation, now| confirmation.refutations(now),
    );
    assert_problems(&found, expected);
}

#[test]
fn a_wait_that_runs_out_quotes_the_provider() {
    let conditions = json!([
        {"type": "Deleting", "status": "False", "reason": "NotDeleting"},
        {"type": "Ready", "status": "False", "message": "0 of 8 completed"},
        {"type": "VpcReady", "status": "False", "reason": "Failed", "message": "no\n VPC"},
    ]);
    let now = Backup::bent(|b| _ = b.set("AWSCluster", "status/conditions", conditions));
    let found = observed(&Backup::bent(|_| {}), &now, |confirmation, now| {
        confirmation.overdue(Gate::Infrastructure, now)
    });
    assert_problems(
        &found,
        &[r#"Blocker timeout AWSCluster shop: says VpcReady=False (Failed): "no VPC""#],
    );
}

#[test]
fn the_smallest_cluster_of_an_account_goes_first() {
    let mut backup = Backup::bent(|b| b.add_cluster("prod", "mail", "v1beta2"));
    backup.remove("Machine shop-2");
    let graph = backup.graph();
    let clusters = Clusters::find(&graph).all;
    let account = Account::default();
    let first = waves::first_of_each_account(
        clusters
            .iter()
            .enumerate()
            .map(|(position, cluster)| (position, cluster, &account)),
    );
    assert_eq!(
        first
            .iter()
            .map(|position| &clusters[*position].key().name)
            .collect::<Vec<_>>(),
        ["shop"]
    );
}
