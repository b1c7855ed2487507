//! Certificate Secrets that are not this workload cluster's.

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Key;
use crate::pki::{KeyPair, public_keys};

pub const ID: &str = "wrong-certificate";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(
    Subject {
        cluster, workload, ..
    }: &Subject<'_>,
) -> Vec<Problem> {
    let problem = |(key, pair): (&Key, &Option<KeyPair>)| {
        let is_other = |trusted: &Vec<u8>| {
            let own = public_keys(&pair.as_ref()?.certificate);
            let trusted = public_keys(trusted);
            Some(!trusted.is_empty() && !own.iter().any(|key| trusted.contains(key)))
        };
        let is_rejected = (workload.has_another_authority && *key == cluster.secret("ca"))
            || workload.trusted.get(key).and_then(is_other) == Some(true);
        let (level, text) = match pair.as_ref().and_then(KeyPair::fits) {
            None => (
                Level::Risk,
                "its tls.crt and tls.key could not be read, so nobody can tell whether they are \
                 this cluster's",
            ),
            Some(false) => (
                Level::Blocker,
                "its tls.key does not fit its tls.crt, so no new server could join; restore both \
                 from one backup",
            ),
            Some(true) if is_rejected => (
                Level::Blocker,
                "is not the CA that the workload cluster uses, so new servers would get one that \
                 no running server trusts; restore this cluster's own Secret",
            ),
            Some(true) => return None,
        };
        Some(level.problem(ID, key, text))
    };
    workload.key_pairs.iter().filter_map(problem).collect()
}
