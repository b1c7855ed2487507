//! Two clusters whose providers would take the same cloud resources for their own.

use std::collections::HashMap;

use capi_guard::finding::{FieldPath, Mistake, Severity};
use capi_guard::internal::contract::kinds::CLUSTER;
use capi_guard::internal::contract::refs::Purpose;
use capi_guard::internal::kubernetes::Keys;
use capi_guard::internal::providers::PROVIDERS;
use capi_guard::text::{plain, quoted};
use capi_guard_manifests::has_variable;

use super::{Check, Input, Mistakes};
use crate::graph::Resource;

pub const CHECK: Check = Check {
    id: "shared-name",
    severity: |input| input.settings.capped(Severity::Warn),
    run,
};

const NAME: Keys = &["metadata", "name"];

fn run<'a>(Input { graph, place, .. }: &Input<'a>) -> Mistakes<'a> {
    let mut claimants = HashMap::new();
    let mut mistakes = Vec::new();
    for cluster in graph.guarded().filter(|resource| resource.is(CLUSTER)) {
        let Some(infrastructure) = cluster
            .link(Purpose::Infrastructure)
            .and_then(|key| graph.get(key))
        else {
            continue;
        };
        let claim = PROVIDERS
            .iter()
            .find_map(|provider| (provider.claim)(infrastructure.object(), &cluster.key.name));
        let Some(claim) = claim.filter(|claim| {
            !claim
                .scope
                .iter()
                .chain([&claim.name])
                .any(|text| has_variable(text))
        }) else {
            continue;
        };
        let first: &Resource = claimants
            .entry((infrastructure.kind(), claim.clone()))
            .or_insert(cluster);
        if first.key.name == cluster.key.name && first.key.may_share_namespace(&cluster.key) {
            continue;
        }
        let other = format!("{} ({})", plain(&first.key.to_string()), place(first, NAME));
        let mistake = Mistake {
            path: FieldPath::of(claim.field.unwrap_or(NAME)),
            problem: format!(
                "the name {} also gives {other} {}",
                quoted(&claim.name),
                claim.resources
            ),
            consequence: "deleting either cluster would destroy what the other runs on",
            fix: "rename one before it is built, or give it another account".to_owned(),
        };
        mistakes.push((
            if claim.field.is_some() {
                infrastructure
            } else {
                cluster
            },
            mistake,
        ));
    }
    mistakes
}
