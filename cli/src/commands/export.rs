//! `export`: writes all that some clusters need to a file, and says whether that would restore.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use k8s_openapi::jiff::Timestamp;

use super::outcome::Outcome;
use super::snapshot;
use super::writing::{Ending, Session};
use crate::arguments::{Connection, Export, Format};
use crate::checks::problem::Problem;
use crate::checks::rehearsal::Rehearsal;
use crate::checks::waivers::Waivers;
use crate::files::destination::Destination;
use crate::files::encryption::Recipients;
use crate::files::{self, rotation};
use crate::graph::cluster::{Cluster, Clusters};
use crate::render::report::Report;
use crate::words::counted;

pub async fn run(connection: &Connection, options: &Export) -> Result<Outcome> {
    let report = if options.to == Path::new("-") {
        ensure!(
            options.output == Format::Text,
            "--to - takes standard output, so it cannot go with -o json"
        );
        Report::beside_a_stream()
    } else {
        Report::new(options.output, false)
    };
    Session::run_with(connection, report, async |session| {
        export(session, options, &connection.restore_label).await
    })
    .await
}

async fn export(session: &Session, options: &Export, restore_label: &str) -> Result<Ending> {
    let recipients = if options.plaintext {
        None
    } else {
        Some(Recipients::parse(&options.recipients)?)
    };
    // A wrong path should fail before the work starts.
    drop(open(
        options,
        &rotation::name(Timestamp::now(), false, false),
    )?);
    let management = &session.management;
    let wanted = management
        .wanted(&options.clusters, options.selector.as_deref())
        .await?;
    let snapshot = snapshot::take(management, &wanted, options.timeout).await?;
    // Neither of these may take the place of last night's export.
    if snapshot.general.iter().any(Problem::blocks) {
        session.report.problems(&snapshot.general);
        return Ok(Ending::refused("Nothing was written."));
    }
    if snapshot.export.clusters.is_empty() {
        session.report.problems(&snapshot.problems);
        bail!("there is no Cluster to export");
    }

    let clusters = snapshot.export.clusters.keys();
    session.report.clusters(clusters.cloned().collect());
    let content = format!(
        "{}, {}",
        counted(snapshot.export.clusters.len(), "cluster"),
        counted(snapshot.export.objects.len(), "object"),
    );
    let now = Timestamp::now();
    let archive = files::export::pack(snapshot.export, now)?;
    let of_restore = rehearse(&archive, restore_label, now)?;
    let waivers = Waivers {
        accepted: &options.accept,
        strict: options.strict,
        ..Waivers::default()
    };
    let problems = waivers.apply([snapshot.general, snapshot.problems, of_restore].concat());
    let blockers = problems.iter().filter(|problem| problem.blocks()).count();

    let name = rotation::name(now, blockers == 0, recipients.is_some());
    let destination = open(options, &name)?;
    let written = format!("Exported {content}, to {}.", destination.name());
    match recipients {
        Some(recipients) => destination.write(&recipients.encrypt(&archive)?)?,
        None => destination.write(&archive)?,
    }
    session.report.problems(&problems);
    if let Some(keep) = options.keep {
        rotation::remove_outdated(&options.to, &name, keep)?;
    }
    Ok(if blockers == 0 {
        Ending::fine(format!(
            "{written} It would restore, until a Node comes or goes."
        ))
    } else {
        Ending::refused(format!(
            "{written} Not all of it would restore: {}.",
            counted(blockers, "blocker")
        ))
    })
}

fn open(options: &Export, name_in_a_folder: &str) -> Result<Destination> {
    if options.keep.is_none() {
        return Destination::open(&options.to);
    }
    ensure!(
        options.to.is_dir(),
        "with --keep, --to names a folder, and {} is none",
        options.to.display()
    );
    Destination::open(&options.to.join(name_in_a_folder))
}

/// What `status --from` would find in the archive.
fn rehearse(archive: &[u8], restore_label: &str, now: Timestamp) -> Result<Vec<Problem>> {
    let rehearsal = Rehearsal::new(files::backup::read_packed(archive)?)?;
    let all = Clusters::find(&rehearsal.graph);
    let clusters: Vec<&Cluster<'_>> = all.all.iter().collect();
    let examined = rehearsal.examine(&clusters, restore_label, now);
    Ok(examined
        .into_iter()
        .flat_map(|(problems, _)| problems)
        .collect())
}
