//! The `cluster-network` rule.

use rstest::rstest;
use serde_json::json;

use crate::support::*;

#[rstest]
#[case(&["10.0.0.0/16"], &["10.0.0.0/16"], "", Some("spec.clusterNetwork.pods.cidrBlocks[0]"))]
#[case(
    &["10.0.0.0/16", "fd00::/112"],
    &["10.1.0.0/16", "fd00::/108"],
    "",
    Some("spec.clusterNetwork.pods.cidrBlocks[1]"),
)]
#[case(
    &["10.0.0.0/16"],
    &["10.1.0.0/16", "10.2.0.0/16"],
    "",
    Some("spec.clusterNetwork.services.cidrBlocks[1]"),
)]
#[case(&["10.0.0.7/16"], &[], "10.0.0.1", Some("spec.controlPlaneEndpoint.host"))]
#[case(&["fd00::/48"], &[], "[fd00::1]", Some("spec.controlPlaneEndpoint.host"))]
#[case(&["100.64.0.0/10"], &["100.64.0.0/16"], "10.0.0.1", None)]
#[case(&["10.0.0.0/16"], &["10.1.0.0/16", "fd00::/108"], "api.example.com", None)]
#[case(&["${PODS}"], &["${PODS}"], "", None)]
#[crate::test]
fn ranges_must_not_collide(
    #[case] pods: &[&str],
    #[case] services: &[&str],
    #[case] host: &str,
    #[case] field: Option<&str>,
) {
    let network = json!({"pods": {"cidrBlocks": pods}, "services": {"cidrBlocks": services}});
    let cluster = object(
        CORE,
        "Cluster",
        json!({"clusterNetwork": network, "controlPlaneEndpoint": {"host": host}}),
    );
    match field {
        Some(field) => create(&cluster)
            .send()
            .assert_warned(field, "[cluster-network]"),
        None => create(&cluster).send().assert_silent(),
    }
    update(&cluster, &cluster).send().assert_silent();
}
