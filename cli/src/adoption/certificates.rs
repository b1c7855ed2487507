//! The certificate Secrets, from the files of a control plane host.

use std::collections::BTreeMap;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard::internal::kubernetes::SECRET;
use capi_guard::internal::names::CLUSTER_NAME_LABEL;
use capi_guard::internal::providers::adoption::PkiFiles;
use serde_json::json;

use super::Evidence;
use super::edits::{Edits, member};
use crate::checks::clusters::{missing_secret, wrong_certificate};
use crate::checks::problem::{Level, Problem};
use crate::graph::cluster::Cluster;
use crate::graph::workload::WorkloadFacts;
use crate::graph::{Graph, Key};
use crate::pki::{KeyPair, key_id, public_keys};
use crate::steps::Stage;

pub const HOW_TO_FETCH: &str = "copy the folder from a control plane host, for example with: \
                                ssh HOST sudo tar -C /etc/kubernetes -c pki | tar -x";

/// A cluster's key pairs, by the purpose that ends each Secret's name.
#[derive(Default)]
pub struct Keys {
    pub stored: BTreeMap<&'static str, KeyPair>,
    pub from_files: BTreeMap<&'static str, KeyPair>,
}

pub fn needed(cluster: &Cluster<'_>) -> Vec<PkiFiles> {
    let adoption = cluster
        .known_control_plane()
        .and_then(|known| known.adoption.as_ref());
    match (adoption, cluster.control_plane()) {
        (Some(adoption), Some(control_plane)) => {
            (adoption.pki_files)(control_plane.object().peek(&[]))
        }
        _ => Vec::new(),
    }
}

pub(super) fn supply(
    edits: &mut Edits,
    graph: &Graph,
    cluster: &Cluster<'_>,
    Evidence { facts, keys, .. }: &Evidence<'_>,
) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for files in needed(cluster) {
        let key = cluster.secret(files.purpose);
        match (graph.get(&key), keys.from_files.get(files.purpose)) {
            (Some(secret), from_files) => {
                problems.extend(check_stored_secret(
                    &key,
                    &files,
                    keys.stored.get(files.purpose),
                    from_files,
                    facts,
                ));
                // The control plane sees no Secret that lacks the label.
                edits.set(
                    Stage::Secrets,
                    secret,
                    json!({"metadata": {"labels": {CLUSTER_NAME_LABEL: cluster.key().name}}}),
                );
            }
            (None, Some(pair)) => {
                problems.extend(check_files(&key, &files, pair, facts));
                let encoded = |pem: &Vec<u8>| BASE64_STANDARD.encode(pem);
                let data = json!({
                    "tls.crt": encoded(&pair.certificate),
                    "tls.key": pair.key.as_ref().map(encoded),
                });
                let content = json!({"type": "cluster.x-k8s.io/secret", "data": data});
                edits.create(
                    graph,
                    Stage::Secrets,
                    member(cluster.key(), "v1", SECRET.kind, &key.name, content),
                )?;
            }
            (None, None) => {
                let text = format!(
                    "missing; pass --pki with a folder that has {}: {HOW_TO_FETCH}",
                    named(&files)
                );
                problems.push(Level::Fatal.problem(missing_secret::ID, &key, text));
            }
        }
    }
    Ok(problems)
}

fn named(files: &PkiFiles) -> String {
    [files.certificate]
        .into_iter()
        .chain(files.key)
        .collect::<Vec<_>>()
        .join(" and ")
}

fn check_files(
    secret: &Key,
    files: &PkiFiles,
    pair: &KeyPair,
    facts: &WorkloadFacts,
) -> Option<Problem> {
    let names = named(files);
    let (level, text) = match (pair.fits(), is_in_use(files, pair, facts)) {
        (None, _) => (
            Level::Fatal,
            format!("{names} cannot be read as PEM; {HOW_TO_FETCH}"),
        ),
        (Some(false), _) => (
            Level::Fatal,
            format!("{names} do not fit each other; {HOW_TO_FETCH}"),
        ),
        // An API server may sign its tokens elsewhere, and publish only those keys.
        (_, Some(false)) => (
            if files.purpose == "sa" {
                Level::Blocker
            } else {
                Level::Fatal
            },
            format!(
                "{names} are not this workload cluster's, so no running server would trust a new \
                 one; {HOW_TO_FETCH}"
            ),
        ),
        (_, None) if files.purpose == "ca" => (Level::Blocker, unverified(files.certificate)),
        _ => return None,
    };
    Some(level.problem(wrong_certificate::ID, secret, text))
}

/// A Secret is never overwritten, since it may be the only copy of a key.
fn check_stored_secret(
    secret: &Key,
    files: &PkiFiles,
    stored: Option<&KeyPair>,
    from_files: Option<&KeyPair>,
    facts: &WorkloadFacts,
) -> Option<Problem> {
    const ADVICE: &str = "if it is the wrong one, save a copy, delete it, and pass --pki";
    let differs = |pair: &KeyPair| {
        from_files
            .is_some_and(|other| public_keys(&other.certificate) != public_keys(&pair.certificate))
    };
    let (level, text) = match stored.filter(|pair| pair.fits() == Some(true)) {
        None => (
            Level::Fatal,
            format!("has no tls.crt and tls.key that fit each other; {ADVICE}"),
        ),
        Some(pair) if files.purpose != "sa" && is_in_use(files, pair, facts) == Some(false) => (
            Level::Fatal,
            format!("is not the CA of the cluster that --workload-kubeconfig leads to; {ADVICE}"),
        ),
        Some(pair) if differs(pair) => (
            Level::Blocker,
            format!("is not {}; {ADVICE}", files.certificate),
        ),
        Some(_) if files.purpose == "ca" && facts.authorities.is_empty() => {
            (Level::Blocker, unverified("it"))
        }
        Some(_) => return None,
    };
    Some(level.problem(wrong_certificate::ID, secret, text))
}

fn unverified(what: &str) -> String {
    format!(
        "the workload cluster does not show its CA, so nobody can tell whether {what} is its own; \
         use its admin.conf"
    )
}

/// `None` if the workload cluster does not tell, as with etcd's CA.
fn is_in_use(files: &PkiFiles, pair: &KeyPair, facts: &WorkloadFacts) -> Option<bool> {
    let own = public_keys(&pair.certificate);
    let is_among =
        |used: &[Vec<u8>]| (!used.is_empty()).then(|| own.iter().any(|key| used.contains(key)));
    match files.purpose {
        "ca" => is_among(&facts.authorities),
        "proxy" => is_among(&facts.front_proxy_authorities),
        "sa" if !facts.token_key_ids.is_empty() => Some(
            own.iter()
                .any(|key| facts.token_key_ids.contains(&key_id(key))),
        ),
        _ => None,
    }
}
