//! `status --from`: would this backup restore?

use anyhow::{Result, ensure};
use k8s_openapi::jiff::Timestamp;

use crate::arguments::{self, Connection};
use crate::checks::backup::needing_status;
use crate::checks::clusters as checks;
use crate::checks::problem::Problem;
use crate::checks::rehearsal::Rehearsal;
use crate::commands::outcome::Outcome;
use crate::files;
use crate::files::encryption::Identities;
use crate::graph::cluster::Clusters;
use crate::graph::protection::Protection;
use crate::graph::selection::{Selection, Wanted};
use crate::render::status::{Examined, Status};
use crate::render::terminal;
use crate::words::counted;

pub fn show(connection: &Connection, options: &arguments::Status) -> Result<Outcome> {
    let identities = Identities::read(&options.identities)?;
    let backup = files::backup::read(&options.from, &identities)?;
    let rehearsal = Rehearsal::new(backup.objects)?;
    let graph = &rehearsal.graph;
    let all = Clusters::find(graph);
    let wanted = if options.clusters.is_empty() {
        Wanted::Everything
    } else {
        Wanted::Named(options.clusters.clone())
    };
    let Selection {
        mut clusters,
        mut unattached,
    } = Selection::select(graph, &all, &wanted)?;
    let namespace = if connection.all_namespaces {
        None
    } else {
        connection.namespace.as_ref()
    };
    let is_asked_for =
        |own: &String| namespace.is_none_or(|namespace| own.is_empty() || own == namespace);
    clusters.retain(|cluster| is_asked_for(&cluster.key().namespace));
    unattached.retain(|resource| is_asked_for(&resource.key.namespace));
    let has_parts = unattached.iter().any(|resource| resource.cluster.is_some());
    ensure!(
        !clusters.is_empty() || has_parts,
        "the backup has no Cluster{}",
        namespace.map_or(String::new(), |name| format!(" in namespace {name}"))
    );

    let waivers = options.checking.waivers();
    let found = rehearsal.examine(&clusters, &connection.restore_label, Timestamp::now());
    let examined = clusters.iter().zip(found);
    let examined = examined.map(|(cluster, (problems, forecast))| {
        let problems = waivers.apply(problems);
        Examined {
            cluster,
            is_ready: !problems.iter().any(Problem::blocks),
            problems,
            forecast,
        }
    });
    // An import brings that status back by itself.
    let saved_by_status = rehearsal.saved_by_status.iter();
    let saved_by_status =
        saved_by_status.filter(|key| !backup.has_only_exports && is_asked_for(&key.namespace));
    let general = waivers.apply(
        checks::check_unattached(graph, &unattached)
            .into_iter()
            .chain(needing_status(saved_by_status)),
    );
    let protection = Protection {
        graph,
        covers_all: false,
        has_lookups: false,
    };
    let status = Status {
        protection,
        clusters: examined.collect(),
        unattached: &unattached,
        problems: &general,
    };
    status.print(options.output);

    let blockers = status
        .clusters
        .iter()
        .flat_map(|of| &of.problems)
        .chain(&general)
        .filter(|problem| problem.blocks())
        .count();
    terminal::note(&match blockers {
        0 => format!(
            "This backup would restore {}, if no Node has come or gone since it was taken.",
            counted(clusters.len(), "cluster")
        ),
        _ => format!(
            "This backup would not restore: {}.",
            counted(blockers, "blocker")
        ),
    });
    Ok(Outcome::fine_if(blockers == 0))
}
