//! Checks that need more than one object. To add one, add its file and one line.

mod cloud_provider;
mod definitions;
mod hetzner;
mod owners;
mod provider_ids;
mod references;

use capi_guard::finding::Severity::{Deny, Warn};
use capi_guard::finding::{Finding, Mistake};
use capi_guard::rules::{cloud_provider::ID as CLOUD_PROVIDER, provider_id::ID as PROVIDER_ID};
use capi_guard::settings::Settings;

use super::Found;
use super::items::{Item, Items};

type Mistakes<'a> = Vec<(&'a Item<'a>, Mistake)>;

pub fn check<'a>(items: &'a Items<'a>, settings: &Settings, is_dump: bool) -> Vec<Found<'a>> {
    let provider_id = settings.severity(PROVIDER_ID);
    let checks = [
        (PROVIDER_ID, provider_id, provider_ids::shared(items, settings)),
        // The operator may be halfway through changing the form on purpose.
        (PROVIDER_ID, provider_id.and(Some(Warn)), hetzner::disagreements(items, settings)),
        (CLOUD_PROVIDER, settings.severity(CLOUD_PROVIDER), cloud_provider::gaps(items)),
        ("duplicate-object", Some(Warn), definitions::conflicts(items)),
        ("unresolved-ref", Some(Warn), references::unresolved(items, is_dump)),
        ("stale-owner", is_dump.then_some(Deny), owners::present(items)),
    ];
    let mut found = Vec::new();
    for (rule, severity, mistakes) in checks {
        let Some(severity) = severity else { continue };
        found.extend(
            mistakes.into_iter().map(|(item, mistake)| Found { item, finding: Finding { rule, severity, mistake } }),
        );
    }
    found
}
