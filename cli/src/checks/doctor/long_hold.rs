//! Holds that someone has forgotten. Nothing heals or scales a held cluster.

use std::time::Duration;

use capi_guard::internal::contract::status::is_initialized;
use capi_guard::text::argument;
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::{Check, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Resource;
use crate::graph::cluster::Cluster;
use crate::graph::selection::Selection;

const ID: &str = "long-hold";
pub const CHECK: Check = Check { ids: &[ID], run };
/// How long after its creation a controller may first report that an object is paused.
const TIME_TO_NOTICE_A_HOLD: SignedDuration = SignedDuration::from_mins(10);

/// One held object of each cluster, the Cluster if it is held, and each that belongs to none.
pub fn witnesses<'a>(selection: &Selection<'a>) -> Vec<&'a Resource> {
    let of_clusters = selection
        .clusters
        .iter()
        .filter_map(|cluster| witness(cluster));
    of_clusters
        .chain(selection.unattached.iter().copied())
        .collect()
}

pub fn witness<'a>(cluster: &Cluster<'a>) -> Option<&'a Resource> {
    cluster.all().find(|part| part.is_held())
}

fn run(
    Subject {
        selection,
        installation,
        now,
        max_hold,
        max_backup_hold,
        ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let problem = |held: &Resource| {
        let since = *installation.held_since.get(&held.key)?;
        let limit = if was_running(held, since) {
            max_hold.min(max_backup_hold)
        } else {
            max_hold
        };
        let age = Duration::try_from(now.duration_since(since))
            .ok()
            .filter(|age| age > limit)?;
        let target = held
            .cluster
            .as_ref()
            .map_or("--all", |cluster| argument(&cluster.name, "CLUSTER"));
        let scope = match held.key.namespace.as_str() {
            "" => "-A".to_owned(),
            namespace => format!("-n {}", argument(namespace, "NAMESPACE")),
        };
        let age = humantime::format_duration(Duration::from_secs(age.as_secs()));
        let text = format!(
            "has been held for {age}, in which nothing healed or scaled it; run: kubectl \
             capi-guard resume {target} {scope}"
        );
        Some(Level::Blocker.problem(ID, &held.key, text))
    };
    witnesses(selection)
        .into_iter()
        .filter_map(problem)
        .collect()
}

/// A restore may rightly take a day, and a backup takes minutes. What a restore brings is held as
/// it is made.
fn was_running(held: &Resource, since: Timestamp) -> bool {
    let created = held.metadata().creation_timestamp.as_ref();
    is_initialized(held.object())
        && created.is_some_and(|created| since.duration_since(created.0) > TIME_TO_NOTICE_A_HOLD)
}
