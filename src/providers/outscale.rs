//! Outscale, which writes its IDs as AWS does.

use super::id_form::Form;
use super::provider::{Claim, Machines, Provider, in_each, texts};
use crate::kubernetes::{Keys, Object};

const CLUSTER: &str = "OscCluster";

pub const PROVIDER: Provider = Provider {
    machines: &[Machines::new(
        &["OscMachine"],
        &[Form("aws:///<zone>/i-<hex>")],
    )],
    subnets: |cluster| match cluster.kind().kind {
        CLUSTER => in_each(cluster, &["spec", "network", "subnets"], "ipSubnetRange"),
        _ => Vec::new(),
    },
    claim: |cluster, _| claim(cluster),
    ..Provider::DEFAULT
};

fn claim(cluster: &Object<'_>) -> Option<Claim> {
    const NAME: Keys = &["spec", "network", "loadBalancer", "loadbalancername"];
    let name = cluster
        .peek(NAME)
        .text()
        .filter(|name| cluster.kind().kind == CLUSTER && !name.is_empty())?;
    let mut scope = texts(
        cluster,
        &[
            &["spec", "credentials", "fromSecret"],
            &["spec", "credentials", "fromFile"],
            &["spec", "credentials", "profile"],
        ],
    );
    // A Secret of the same name in another namespace may be another account's.
    if !scope[0].is_empty() {
        scope.extend(cluster.namespace().map(String::from));
    }
    Some(Claim {
        resources: "the load balancer",
        name: name.into_owned(),
        scope,
        field: Some(NAME),
    })
}
