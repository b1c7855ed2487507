//! AWS, with EKS and ROSA.

use super::adoption::{Adoption, Recipe};
use super::id_form::Form;
use super::provider::{Claim, Machines, Provider, texts};
use crate::kubernetes::Object;

const INSTANCE: Form = Form("aws:///<zone>/i-<hex>");
const SCALING_GROUP: Form = Form(
    "arn:<partition>:autoscaling:<region>:<account>:autoScalingGroup:<id>:autoScalingGroupName/<name>",
);

pub const PROVIDER: Provider = Provider {
    machines: &[
        Machines::new(&["AWSMachine"], &[INSTANCE]).needing_a_cloud_controller(),
        Machines::new(&["AWSMachinePool"], &[INSTANCE])
            .with_pool_ids(&[SCALING_GROUP])
            .needing_a_cloud_controller(),
        Machines::new(&["AWSManagedMachinePool", "ROSAMachinePool"], &[INSTANCE]),
    ],
    other_ids: &[
        Form("aws:////i-<hex>"),
        Form("aws:///<zone>/<id>/fargate-<name>"),
    ],
    claim,
    // The provider finds the server by its ID, and fails if there is none.
    adoptions: &[Adoption::new("AWSMachine", |server| {
        Ok(Recipe {
            failure_domain: server.provider_id.split('/').nth(3).map(str::to_owned),
            ..Recipe::default()
        })
    })],
    ..Provider::DEFAULT
};

/// The provider finds what it made by a tag with the Cluster's name, which leaves out the
/// namespace.
fn claim(cluster: &Object<'_>, name: &str) -> Option<Claim> {
    (cluster.kind().kind == "AWSCluster").then(|| {
        let mut scope = texts(
            cluster,
            &[
                &["spec", "region"],
                &["spec", "identityRef", "kind"],
                &["spec", "identityRef", "name"],
            ],
        );
        // The webhook defaults to this identity.
        if scope[1..] == ["AWSClusterControllerIdentity", "default"] {
            scope[1..].fill(String::new());
        }
        Claim {
            resources: "the tagged network and servers",
            name: name.to_owned(),
            scope,
            field: None,
        }
    })
}
