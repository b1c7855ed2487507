//! The `ignored-annotation` rule.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

const MIN: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
const MAX: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";
const OLD_MIN: &str = "cluster.k8s.io/cluster-api-autoscaler-node-group-min-size";
const OLD_DELETE: &str = "cluster.k8s.io/delete-machine";
const MANAGED: &str = "cluster.x-k8s.io/replicas-managed-by";

#[rstest]
#[case("MachineDeployment", json!({MIN: "0", MAX: "3"}), None)]
#[case("MachineDeployment", json!({MIN: "3", MAX: "3"}), None)]
#[case("MachineDeployment", json!({MAX: "3"}), None)]
#[case("MachineDeployment", json!({OLD_MIN: "1", MIN: "1", MAX: "3"}), None)]
#[case("MachineDeployment", json!({OLD_MIN: "1", MAX: "3"}), Some("is retired"))]
#[case("MachineDeployment", json!({MIN: "10", MAX: "9"}), Some("above the maximum"))]
#[case("MachinePool", json!({MIN: "1", MAX: "many"}), Some("is no count"))]
#[case("MachinePool", json!({MIN: "1"}), Some("has no maximum"))]
#[case("MachinePool", json!({MANAGED: "cloud"}), None)]
#[case("MachineDeployment", json!({MANAGED: "cloud"}), Some("only a MachinePool"))]
#[case("Machine", json!({OLD_DELETE: "yes"}), Some("another Machine"))]
#[case("Machine", json!({OLD_DELETE: "yes", "cluster.x-k8s.io/delete-machine": "yes"}), None)]
#[crate::test]
fn an_annotation_that_nobody_obeys_is_warned_about_once(
    #[case] kind: &str,
    #[case] annotations: Value,
    #[case] finding: Option<&str>,
) {
    let written = with(
        object(CORE, kind, json!({})),
        "metadata.annotations",
        annotations,
    );
    let verdict = create(&written).send();
    match finding {
        Some(words) => assert!(verdict.warnings.concat().contains(words), "{verdict:?}"),
        None => verdict.assert_silent(),
    }
    update(&written, &written).send().assert_silent();
}

#[crate::test]
fn an_entry_is_judged_too_but_may_have_one_bound_from_its_class() {
    let cluster = |annotations: Value| {
        let entry = json!({"name": "a", "metadata": {"annotations": annotations}});
        object(
            CORE,
            "Cluster",
            json!({"topology": {"workers": {"machineDeployments": [entry]}}}),
        )
    };
    create(&cluster(json!({MIN: "1"}))).send().assert_silent();
    create(&cluster(json!({MIN: "2", MAX: "1"})))
        .send()
        .assert_warned(
            "spec.topology.workers.machineDeployments[0].metadata",
            "above",
        );
}
