//! Certificate Secrets that are broken, or are not this workload cluster's.

use super::{Check, Run, Subject};
use crate::checks::problem::{Level, Problem};
use crate::graph::Key;
use crate::pki::{Flaw, KeyPair, public_keys};
use crate::secret_data::Unusable;

pub const ID: &str = "wrong-certificate";
pub const CHECK: Check = Check {
    ids: &[ID],
    run: Run::BuiltClusters(run),
};

fn run(subject: &Subject<'_>) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (key, pair) in &subject.workload.key_pairs {
        match pair {
            Ok(pair) => problems.extend(check_pair(subject, key, pair)),
            Err(flaw) => problems.push(describe(key, *flaw)),
        }
    }
    problems
}

fn describe(secret: &Key, flaw: Flaw) -> Problem {
    const UNKNOWN: &str = "so nobody can tell whether it is this cluster's";
    const BROKEN: &str = "so the control plane could not use it; restore it from another backup, \
        or from a control plane host";
    let (level, text) = match flaw {
        Flaw::NotFetched => (Level::Risk, format!("could not be fetched, {UNKNOWN}")),
        Flaw::Unusable(key, Unusable::Encrypted) => (
            Level::Risk,
            format!("its {key} is encrypted by SOPS, {UNKNOWN}; decrypt it first"),
        ),
        Flaw::Unusable(key, cause) => (
            Level::Blocker,
            format!("its {key} {}, {BROKEN}", cause.describe()),
        ),
        Flaw::NotPem(key) => (
            Level::Blocker,
            format!("its {key} is cut short or is something else, {BROKEN}"),
        ),
    };
    level.problem(ID, secret, text)
}

fn check_pair(subject: &Subject<'_>, secret: &Key, pair: &KeyPair) -> Option<Problem> {
    let (level, text) = match pair.fits() {
        None => (
            Level::Risk,
            "its tls.key is of a kind that capi-guard cannot use, so nobody can tell whether it \
             fits its tls.crt",
        ),
        Some(false) => (
            Level::Blocker,
            "its tls.key does not fit its tls.crt, so no new server could join; restore both from \
             one backup",
        ),
        Some(true) if is_rejected(subject, secret, pair) => (
            Level::Blocker,
            "is not the CA that the workload cluster uses, so new servers would get one that no \
             running server trusts; restore this cluster's own Secret",
        ),
        Some(true) => return None,
    };
    Some(level.problem(ID, secret, text))
}

fn is_rejected(
    Subject {
        cluster, workload, ..
    }: &Subject<'_>,
    secret: &Key,
    pair: &KeyPair,
) -> bool {
    if workload.has_another_authority && *secret == cluster.secret("ca") {
        return true;
    }
    let trusted = workload
        .trusted
        .get(secret)
        .map(|bundle| public_keys(bundle))
        .unwrap_or_default();
    let own = public_keys(&pair.certificate);
    !trusted.is_empty() && !own.iter().any(|key| trusted.contains(key))
}
