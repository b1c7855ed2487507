//! The decisions of `export`, `import` and `move`.

use capi_guard::internal::contract::kinds::CLUSTER;
use rstest::rstest;
use serde_json::{Value, json};

use super::support::{Backup, assert_problems};
use crate::checks::import;
use crate::checks::moving::{Phase, Sides, in_the_source, phase};
use crate::graph::cluster::Clusters;
use crate::graph::difference::set;
use crate::graph::export::Export;
use crate::graph::readings::{Listed, Readings};
use crate::graph::{Key, Resource};

/// A Cluster with these words of state: `held`, `moved`, `arrived`, `deleted` and `same`.
fn cluster(uid: &str, state: &str) -> Resource {
    let mut object = json!({
        "apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster",
        "metadata": {"name": "shop", "namespace": "prod", "uid": uid},
    });
    let metadata = &mut object["metadata"];
    for word in state.split_whitespace() {
        match word {
            "held" => metadata["labels"]["capi-guard/held"] = json!("true"),
            "moved" => {
                metadata["annotations"]["clusterctl.cluster.x-k8s.io/delete-for-move"] = json!("")
            }
            "arrived" => metadata["annotations"]["capi-guard/arriving-from"] = json!("here"),
            "foreign" => metadata["annotations"]["capi-guard/arriving-from"] = json!("elsewhere"),
            "deleted" => metadata["deletionTimestamp"] = json!("2026-01-01T00:00:00Z"),
            "same" => metadata["uid"] = json!("source"),
            other => panic!("{other}"),
        }
    }
    Resource::from_value(object).unwrap()
}

#[rstest]
#[case(Some(""), None, Ok(Phase::Copy))]
#[case(Some("held"), Some("held"), Ok(Phase::Copy))]
// The source may have run on since the copy was checked.
#[case(Some("held"), Some("held arrived"), Ok(Phase::Copy))]
#[case(Some("held moved"), Some("held arrived"), Ok(Phase::Finish))]
#[case(Some("held moved deleted"), Some("held arrived"), Ok(Phase::Finish))]
#[case(None, Some("held arrived"), Ok(Phase::Finish))]
#[case(None, Some(""), Ok(Phase::Finish))]
#[case(None, Some("held"), Err("second-owner"))]
#[case(None, Some("held foreign"), Err("second-owner"))]
#[case(Some("held"), Some("held same"), Err("second-owner"))]
#[case(Some("held"), Some(""), Err("second-owner"))]
#[case(Some("held moved"), None, Err("half-discarded"))]
#[case(Some("held moved"), Some("held foreign"), Err("half-discarded"))]
#[case(Some("moved"), Some("held arrived"), Err("half-discarded"))]
#[case(Some("deleted"), None, Err("deleting"))]
fn a_move_goes_on_from_where_it_was(
    #[case] source: Option<&str>,
    #[case] target: Option<&str>,
    #[case] expected: Result<Phase, &str>,
) {
    let source = source.map(|state| cluster("source", state));
    let target = target.map(|state| cluster("target", state));
    let sides = Sides {
        key: &Key::new(CLUSTER, "prod", "shop"),
        source: source.as_ref(),
        target: target.as_ref(),
        origin: "here",
    };
    assert_eq!(phase(&sides).map_err(|problem| problem.check), expected);
}

#[test]
fn an_address_pool_is_not_copied_unasked() {
    let backup = Backup::bent(|backup| {
        let pool =
            json!({"apiGroup": "ipam.cluster.x-k8s.io", "kind": "InClusterIPPool", "name": "rack"});
        backup.set("AWSMachine shop-1", "spec/poolRef", pool);
        backup.add(
            "ipam.cluster.x-k8s.io/v1alpha2",
            "InClusterIPPool",
            "rack",
            json!({}),
        );
    });
    let graph = backup.graph();
    let problems = in_the_source(&Clusters::find(&graph).all[0]);
    assert_problems(
        &problems,
        &["Blocker shared-inventory InClusterIPPool rack"],
    );
}

#[rstest]
#[case(&["status", "phase"], json!("Other"), None, None)]
#[case(&["metadata", "finalizers"], json!(["other"]), None, None)]
#[case(&["metadata", "labels", "added"], json!("x"), None, None)]
#[case(&["metadata", "labels", "kustomize.toolkit.fluxcd.io/name"], json!("b"), None, None)]
#[case(&["spec", "defaulted"], json!(1), None, None)]
#[case(&["spec", "defaulted"], json!(1), Some("capi-guard-import"), None)]
#[case(&["spec", "defaulted"], json!(1), Some("kubectl"), Some("spec.defaulted"))]
#[case(&["spec", "size"], json!(3), None, Some("spec.size"))]
#[case(&["spec", "size"], Value::Null, None, Some("spec.size"))]
#[case(&["metadata", "labels", "team"], json!("b"), None, Some("metadata.labels.team"))]
#[case(&["metadata", "labels", "capi-guard/protect"], json!("false"), None, Some("protect"))]
fn only_what_is_known_to_be_harmless_may_differ(
    #[case] field: &[&str],
    #[case] value: Value,
    #[case] writer: Option<&str>,
    #[case] expected: Option<&str>,
) {
    let mut object = cluster("source", "").whole();
    object["spec"] = json!({"size": 2});
    object["metadata"]["labels"] =
        json!({"team": "a", "kustomize.toolkit.fluxcd.io/name": "a", "capi-guard/protect": "true"});
    let exported = Resource::from_value(object.clone()).unwrap();
    set(&mut object, field, value);
    let written =
        |manager| json!({"manager": manager, "fieldsV1": {"f:spec": {"f:defaulted": {}}}});
    object["metadata"]["managedFields"] = json!(Vec::from_iter(writer.map(written)));
    let found = Resource::from_value(object).unwrap();
    let found = found.edited(&found.markers.hold(false)).unwrap();

    let export = Export {
        objects: [(exported.key.clone(), exported)].into(),
        ..Export::default()
    };
    let existing = [(found.key.clone(), found)].into();
    let problems = import::conflicts(&export, &existing, "capi-guard/restore-mode");
    assert_eq!(
        problems.len(),
        usize::from(expected.is_some()),
        "{problems:?}"
    );
    assert!(expected.is_none_or(|field| problems[0].text.contains(field)));
}

/// Each cluster has its own revision, and that of a class which all share.
fn listed(class: u64, clusters: &[(&str, u64)]) -> Listed {
    let key = |name| Key::new(CLUSTER, "prod", name);
    let of = |(name, own): &(&str, u64)| {
        let belongings = [
            (Key::new(CLUSTER, "prod", name), Some(*own)),
            (key("class"), Some(class)),
        ];
        (Key::new(CLUSTER, "prod", name), belongings.into())
    };
    clusters.iter().map(of).collect()
}

#[test]
fn a_cluster_is_read_again_if_it_or_what_it_shares_has_changed() {
    let mut readings = Readings::new(listed(1, &[("a", 1), ("b", 1), ("c", 1)]));
    let mut unsettled_after = |later: Listed| {
        readings.compare(&later);
        readings.start_again(later);
        let names = readings.unsettled.iter().map(|key| key.name.as_str());
        names.collect::<String>()
    };
    assert_eq!(unsettled_after(listed(1, &[("a", 1), ("b", 2)])), "b");
    // What happens to a cluster after its moment is of no concern.
    assert_eq!(unsettled_after(listed(1, &[("a", 2), ("b", 3)])), "b");
    assert_eq!(unsettled_after(listed(2, &[("a", 2), ("b", 3)])), "ab");
    assert_eq!(unsettled_after(listed(2, &[("a", 2), ("b", 3)])), "");
    assert_eq!(readings.clusters, listed(2, &[("a", 2), ("b", 3)]));
}
