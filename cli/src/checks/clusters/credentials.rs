//! Credentials for the cloud that are not there, or cannot be used.

use capi_guard::internal::kubernetes::SECRET;
use capi_guard::text::plain;

use super::missing_secret::ID;
use super::{Check, Run, Subject, new_cluster};
use crate::checks::problem::{Level, Problem};
use crate::graph::Graph;
use crate::graph::cluster::Cluster;
use crate::graph::credentials::{self, Access, Lookup, Needed};
use crate::secret_data::{SecretData, Unusable};

pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::EveryCluster(run),
};

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let mut problems = check(subject.graph, subject.cluster, &subject.workload.access);
    // A new cluster only waits for its credentials.
    if new_cluster::is_yet_to_be_built(subject) {
        for problem in &mut problems {
            problem.level = Level::Warning;
        }
    }
    problems
}

pub fn check(graph: &Graph, cluster: &Cluster<'_>, access: &Access) -> Vec<Problem> {
    let mut problems = Vec::new();
    for needed in credentials::needed(graph, cluster) {
        let found = if needed.key.kind() == SECRET {
            access
                .secrets
                .get(&needed.key)
                .and_then(|lookup| check_secret(&needed, lookup))
        } else {
            check_identity(graph, &needed)
        };
        match found {
            Some(problem) if cluster.has_stopped(needed.user) => problems.push(problem),
            // Where the provider is at work already, a doubt is not worth a word.
            Some(problem) if problem.level == Level::Blocker => problems.push(Problem {
                level: Level::Warning,
                ..problem
            }),
            _ => {}
        }
    }
    problems
}

fn check_identity(graph: &Graph, needed: &Needed<'_>) -> Option<Problem> {
    if graph.get(&needed.key).is_some() {
        None
    } else if graph.lacks(&needed.key) {
        Some(missing(needed))
    } else {
        Some(unreadable(needed))
    }
}

fn check_secret(needed: &Needed<'_>, lookup: &Lookup) -> Option<Problem> {
    match lookup {
        Lookup::Found(data) => check_data(needed, data),
        Lookup::Missing => Some(missing(needed)),
        Lookup::Unreadable => Some(unreadable(needed)),
        Lookup::Elsewhere(namespace) => {
            let text = format!(
                "missing, though {} names it; namespace {namespace} has one of that name, which \
                 will do only if the provider runs there",
                needed.named_by.key.short()
            );
            Some(Level::Risk.problem(ID, &needed.key, text))
        }
    }
}

fn check_data(needed: &Needed<'_>, data: &SecretData) -> Option<Problem> {
    let (what, cause) = match &needed.data_key {
        Some(key) => (format!("its {}", plain(key)), data.get(key).err()?),
        None if data.keys().any(|key| data.get(key).is_ok()) => return None,
        None => {
            let first = data.keys().next().and_then(|key| data.get(key).err());
            ("its data".to_owned(), first.unwrap_or(Unusable::Empty))
        }
    };
    let (level, advice) = if cause == Unusable::Encrypted {
        (Level::Risk, "decrypt it first")
    } else {
        (Level::Blocker, "restore it")
    };
    let text = format!(
        "{what} {}, so {} may have no credentials; {advice}",
        cause.describe(),
        needed.user.key.short()
    );
    Some(level.problem(ID, &needed.key, text))
}

fn missing(needed: &Needed<'_>) -> Problem {
    let text = format!(
        "missing, though {} names it, so the provider would have no credentials; restore it",
        needed.named_by.key.short()
    );
    Level::Blocker.problem(ID, &needed.key, text)
}

fn unreadable(needed: &Needed<'_>) -> Problem {
    let text = format!(
        "{} names it, and it could not be read, so nobody can tell whether the provider has \
         credentials",
        needed.named_by.key.short()
    );
    Level::Risk.problem(ID, &needed.key, text)
}
