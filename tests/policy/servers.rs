//! When two IDs name one server, and which cluster an object belongs to.

use capi_guard::internal::contract::server::{Server, ServerMap};
use capi_guard::object::Object;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

const UUID: &str = "0b1c2d3e-4f50-6172-8394-a5b6c7d8e9f0";

#[rstest]
#[case::hetzner("hcloud://bm-7", "hrobot://7", true)]
#[case::hetzner_cloud_is_another_server("hcloud://7", "hrobot://7", false)]
#[case::letter_case(
    "azure:///subscriptions/s/resourceGroups/RG/x/a",
    "azure:///subscriptions/s/resourcegroups/rg/x/a",
    true
)]
#[case::slashes("gce://p/z/a", "gce:///p/z/a", true)]
#[case::zone_left_out("aws:///eu-west-1a/i-0abc", "aws:////i-0abc", true)]
#[case::bare_instance("aws:///eu-west-1a/i-0abc", "i-0abc", true)]
#[case::two_zones("aws:///eu-west-1a/i-0abc", "aws:///us-east-1a/i-0abc", false)]
#[case::region_left_out("openstack:///UUID", "openstack://r1/UUID", true)]
#[case::two_schemes("cloudstack:///UUID", "external-cloudstack://UUID", true)]
#[case::quotes("x://'a'", "x://a", true)]
#[case::one_name_in_two_zones("gce://p/y/a", "gce://p/z/a", false)]
#[case::a_name_that_starts_like_an_instance("tinkerbell://i-node", "gce://p/z/i-node", false)]
#[case::one_number_in_two_scale_sets(
    "azure:///a/virtualMachines/0",
    "azure:///b/virtualMachines/0",
    false
)]
#[case::placeholder("nutanix://shop-m1", "nutanix://shop-m1", false)]
#[case::unset("", "", false)]
#[crate::test]
fn one_server_or_two(#[case] one: &str, #[case] other: &str, #[case] is_one_server: bool) {
    for (one, other) in [(one, other), (other, one)] {
        let [one, other] = [one, other].map(|id| Server::from_id(&id.replace("UUID", UUID)));
        let mut known = ServerMap::default();
        if let Some(server) = one {
            known.insert((), server, ());
        }
        assert_eq!(
            other.is_some_and(|server| known.get((), &server).count() == 1),
            is_one_server
        );
    }
}

fn named(api_version: &str, kind: &str, in_spec: &str, in_label: &str) -> Value {
    labelled(
        object(api_version, kind, json!({"clusterName": in_spec})),
        "cluster.x-k8s.io/cluster-name",
        in_label,
    )
}

#[rstest]
#[case::a_cluster_is_its_own(named(CORE, "Cluster", "b", "c"), Some("a"))]
#[case::core_goes_by_the_spec(named(CORE, "MachineSet", "b", "c"), Some("b"))]
#[case::infrastructure_goes_by_the_label(named(INFRA, "NewMachine", "b", "c"), Some("c"))]
#[case::and_by_the_spec_without_one(named(INFRA, "AWSFargateProfile", "b", ""), Some("b"))]
#[case::a_name_at_the_cloud(named(INFRA, "GCPManagedControlPlane", "gke-b", "c"), Some("c"))]
#[case::a_name_at_the_cloud_alone(named(INFRA, "GCPManagedControlPlane", "gke-b", ""), None)]
#[case::an_old_binding(
    named("addons.cluster.x-k8s.io/v1beta1", "ClusterResourceSetBinding", "", ""),
    Some("a")
)]
#[crate::test]
fn the_holds_warning_names_the_objects_cluster(
    #[case] object: Value,
    #[case] cluster: Option<&str>,
) {
    assert_eq!(
        Object::parse(object.to_string().as_bytes())
            .unwrap()
            .cluster_name()
            .as_deref(),
        cluster
    );
    let command = format!("resume {} -n prod", cluster.unwrap_or("--all"));
    create(&object)
        .by_velero()
        .send()
        .assert_warned("held", &command);
}
