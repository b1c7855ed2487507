//! A MachinePool. Cluster API replaces nothing itself, so all depends on the pool's provider.

use capi_guard::internal::BeforeAfter;
use capi_guard::internal::contract::group::{FAILURE_DOMAINS, WORKER_VERSION};
use capi_guard::internal::providers;
use capi_guard::internal::providers::edits::Meaning;

use super::counts::MachineCounts;
use super::{GroupForecaster, Parts, Replacement};
use crate::forecast::account::{Account, differences, meaning_in_spec};
use crate::forecast::effect::Cause;
use crate::forecast::reason::Reason;
use crate::graph::{Resource, outdating};

/// The edits that replace its instances. All others go into the account.
pub(super) fn replacement(
    group: &GroupForecaster<'_>,
    objects: BeforeAfter<&Resource>,
    parts: &mut Parts,
    counts: &mut MachineCounts,
    account: &mut Account<'_>,
) -> Option<Replacement> {
    let known = parts.pool.as_ref().and_then(|(key, spec)| {
        let rules = providers::edits_of(key.kind())?.pool?;
        Some((key.kind(), spec, rules))
    });
    let keeps_instances = known.is_some_and(|(_, spec, rules)| (rules.keeps_instances)(spec));
    let mut add = |meaning: Option<Meaning>, cause: Cause| match meaning {
        None | Some(Meaning::Unknown) => account.add_unknown(cause, Reason::PoolProviderDecides),
        Some(Meaning::Replaces) if keeps_instances => account.add(Meaning::NewMachinesOnly, cause),
        Some(meaning) => account.add(meaning, cause),
    };

    let versions = objects.map(|pool| pool.group().version.as_deref().unwrap_or_default());
    for difference in outdating::in_templates(objects) {
        let meaning = known
            .filter(|_| difference.is_within(WORKER_VERSION))
            .map(|(_, spec, rules)| (rules.on_new_version)(spec, versions));
        add(meaning, (group.trace)(difference));
    }
    let zones = objects.map(|pool| pool.value(FAILURE_DOMAINS));
    for difference in differences(FAILURE_DOMAINS, zones.as_ref()) {
        add(None, (group.trace)(difference));
    }
    for cause in std::mem::take(&mut parts.infrastructure) {
        let meaning = known.map(|(kind, ..)| meaning_in_spec(kind, &cause.difference));
        add(meaning, cause);
    }
    for cause in std::mem::take(&mut parts.bootstrap) {
        add(known.map(|(.., rules)| rules.on_new_bootstrap_data), cause);
    }

    let causes = account.take_replacing();
    if causes.is_empty() {
        return None;
    }
    counts.outdate_all();
    Some(Replacement {
        causes,
        reason: Reason::OtherSpec,
    })
}
