//! Holds that someone has forgotten. Nothing heals or scales a held cluster.

use std::time::Duration;

use capi_guard::text::argument;

use super::{Check, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Resource;
use crate::graph::selection::Selection;

const ID: &str = "long-hold";
pub const CHECK: Check = Check { ids: &[ID], run };

/// One held object of each cluster, the Cluster if it is held, and each that belongs to none.
pub fn witnesses<'a>(selection: &Selection<'a>) -> Vec<&'a Resource> {
    let of_clusters = selection
        .clusters
        .iter()
        .filter_map(|cluster| cluster.all().find(|part| part.is_held()));
    of_clusters
        .chain(selection.unattached.iter().copied())
        .collect()
}

fn run(
    Subject {
        selection,
        installation,
        now,
        max_hold,
        ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let problem = |held: &Resource| {
        let age = Duration::try_from(now.duration_since(*installation.held_since.get(&held.key)?))
            .ok()
            .filter(|age| age > max_hold)?;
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
