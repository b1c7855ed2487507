//! Machines whose addresses lie within the pod range. This is the `cluster-network` rule, followed
//! along a ref.

use capi_guard::finding::Mistake;
use capi_guard::internal::contract::kinds::CLUSTER;
use capi_guard::internal::contract::network::{PODS, Range, ranges};
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::policy::rules::cluster_network::RULE;
use capi_guard::internal::providers::PROVIDERS;
use capi_guard::text::plain;

use super::{Check, Input, Mistakes};

pub const CHECK: Check = Check {
    id: RULE.id,
    severity: |input| input.settings.severity(RULE.id),
    run,
};

fn run<'a>(Input { graph, .. }: &Input<'a>) -> Mistakes<'a> {
    let mut mistakes = Vec::new();
    for cluster in graph.guarded().filter(|resource| resource.is(CLUSTER)) {
        let Some(infrastructure) = cluster
            .link(Purpose::Infrastructure)
            .and_then(|key| graph.get(key))
        else {
            continue;
        };
        let all_pods = ranges(cluster.object(), PODS);
        let subnets = PROVIDERS
            .iter()
            .flat_map(|provider| (provider.subnets)(infrastructure.object()));
        for Range { field, addresses } in subnets.filter_map(Range::read) {
            let Some(pods) = all_pods
                .iter()
                .find(|pods| pods.addresses.contains(&addresses))
            else {
                continue;
            };
            let mistake = Mistake {
                path: field,
                problem: format!(
                    "{addresses} lies within the pod range {} of {}",
                    pods.addresses,
                    plain(&cluster.key.short())
                ),
                consequence: "Pods would get the addresses of machines",
                fix: "move the subnet or the pod range".to_owned(),
            };
            mistakes.push((infrastructure, mistake));
        }
    }
    mistakes
}
