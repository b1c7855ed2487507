//! Reads running clusters whole, again and again until two reads agree. It writes nothing.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::wait::rest_after;
use crate::api::management::Management;
use crate::checks::problem::Problem;
use crate::checks::{coverage, export as checks};
use crate::graph::belongings::{Belongings, Finder};
use crate::graph::cluster::Clusters;
use crate::graph::export::Export;
use crate::graph::readings::{Listed, Readings};
use crate::graph::selection::{Selection, Wanted};
use crate::graph::{Graph, Key, Resource};

/// Clusters as they were at one moment.
pub struct Snapshot {
    pub export: Export,
    /// What could not be listed. If any of these blocks, the export is empty.
    pub general: Vec<Problem>,
    pub problems: Vec<Problem>,
}

/// What one listing showed. The graph itself is too large to keep beside the objects.
#[derive(Default)]
struct Survey {
    clusters: Listed,
    spare: Belongings,
    general: Vec<Problem>,
    problems: BTreeMap<Key, Vec<Problem>>,
}

pub async fn take(management: &Management, wanted: &Wanted, timeout: Duration) -> Result<Snapshot> {
    let started = Instant::now();
    let graph = management.load_for_export().await?;
    let relocated = management.relocated_credentials(&graph).await;
    let Survey {
        clusters,
        spare,
        general,
        mut problems,
    } = survey(graph, wanted, &relocated)?;
    let mut export = Export::default();
    if general.iter().any(Problem::blocks) {
        return Ok(Snapshot {
            export,
            general,
            problems: Vec::new(),
        });
    }
    let still_wanted = Wanted::Exactly(clusters.keys().cloned().collect());
    let mut readings = Readings::new(clusters);
    export.spare = spare.into_keys().collect();
    let mut keys = &readings.objects_to_read() | &export.spare;
    let mut unread = Vec::new();
    // As text they take a third of the memory, which leaves room for the next listing.
    let mut texts: BTreeMap<Key, String> = BTreeMap::new();
    while !keys.is_empty() {
        let asked = Instant::now();
        texts.retain(|key, _| !keys.contains(key));
        let fetched = management.fetch(&keys).await?;
        for (key, resource) in fetched.found {
            texts.insert(key, resource.to_json()?);
        }
        unread.extend(fetched.forbidden.iter().map(checks::unread));

        let graph = management.load_for_export().await?;
        let mut later = survey(graph, &still_wanted, &relocated)?;
        if let Some(blocker) = later.general.iter().find(|problem| problem.blocks()) {
            bail!("{blocker}");
        }
        readings.compare(&later.clusters);
        if readings.unsettled.is_empty() || started.elapsed() >= timeout {
            break;
        }
        later
            .problems
            .retain(|key, _| readings.unsettled.contains(key));
        problems.extend(later.problems);
        readings.start_again(later.clusters);
        keys = readings.objects_to_read();
        rest_after(asked.elapsed()).await;
    }
    for (key, text) in texts {
        export.objects.insert(key, Resource::parse(text)?);
    }
    for (cluster, belongings) in readings.clusters {
        let keys = belongings.into_keys().collect();
        export.clusters.insert(cluster, keys);
    }
    export.tidy();
    let unsettled = readings.unsettled.iter().map(checks::unsettled);
    let problems = problems.into_values().flatten();
    Ok(Snapshot {
        export,
        general,
        problems: problems.chain(unread).chain(unsettled).collect(),
    })
}

fn survey(graph: Graph, wanted: &Wanted, relocated: &BTreeMap<Key, Key>) -> Result<Survey> {
    let all = Clusters::find(&graph);
    let finder = Finder::new(&graph, relocated);
    let mut survey = Survey {
        general: coverage::general(&graph),
        ..Survey::default()
    };
    if wanted.is_everything() {
        survey.spare = finder.spare(&all);
    }
    for cluster in Selection::select(&graph, &all, wanted)?.clusters {
        let key = cluster.key().clone();
        if cluster.root.is_being_deleted() {
            let left_out = checks::left_out(&key);
            survey.problems.insert(key, vec![left_out]);
            continue;
        }
        let mut problems = coverage::check_cluster(&graph, cluster);
        problems.extend(checks::mid_rollout(cluster));
        survey.problems.insert(key.clone(), problems);
        survey.clusters.insert(key, finder.of_cluster(cluster));
    }
    Ok(survey)
}
