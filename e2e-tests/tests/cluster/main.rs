//! The policy and the CLI behind a real kube-apiserver. No controller runs here; the drill has
//! those.

mod access;
mod adopt;
mod alerts;
mod as_kubectl;
mod blockers;
mod chart;
mod chart_installation;
mod discard;
mod doctor;
mod export;
mod faults;
mod holds;
mod import;
mod lookups;
mod manual;
mod match_conditions;
mod monitor;
mod moving;
mod nodes;
mod overlays;
mod plan;
mod protection;
mod provider;
mod reader;
mod registry;
mod released;
mod restored;
mod resume;
mod risks;
mod rules;
mod transfer;

use std::sync::OnceLock;

use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::cluster::policies::{self, Installation};
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::cluster::{Cluster, PROGRAMS, crds};
use capi_guard_e2e::project::has_programs;
use serde_json::{Value, json};

const CORE: &str = "cluster.x-k8s.io/v1beta2";
const INFRA: &str = "infrastructure.cluster.x-k8s.io/v1beta2";
const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io/v1beta2";
const RESTORE_MODE: &str = "capi-guard/restore-mode";
const PAUSED: &str = "cluster.x-k8s.io/paused";
const AS_VELERO: &str = "--as system:serviceaccount:velero:velero --as-group system:masters";

/// A cluster with the kinds and no policy; `None` if the test has to be skipped.
fn bare_cluster(name: &str) -> Option<Cluster> {
    has_programs(&PROGRAMS).then(|| {
        let cluster = Cluster::start(name, false).unwrap();
        crds::install(&cluster.api, &["v1beta2", "v1beta1"], crds::COMMON_KINDS).unwrap();
        cluster
    })
}

/// With `policies/` installed. For a test that holds cluster-scoped objects, which every namespace
/// would see.
fn own_guarded_cluster(name: &str) -> Option<(Cluster, Installation)> {
    let cluster = bare_cluster(name)?;
    let installation = policies::install(&cluster, &policies::build("policies").unwrap()).unwrap();
    Some((cluster, installation))
}

/// The one such cluster that most tests share.
fn guarded() -> Option<&'static (Cluster, Installation)> {
    static SHARED: OnceLock<(Cluster, Installation)> = OnceLock::new();
    has_programs(&PROGRAMS).then(|| SHARED.get_or_init(|| own_guarded_cluster("guarded").unwrap()))
}

/// A new namespace in the shared cluster.
fn terminal(namespace: &str) -> Option<Terminal<'static>> {
    Some(Terminal::open(&guarded()?.0, namespace).unwrap())
}

fn object(
    terminal: &Terminal<'_>,
    api_version: &str,
    kind: &str,
    name: &str,
    spec: Value,
) -> Value {
    let mut object = named(api_version, kind, &terminal.namespace, name);
    object["spec"] = spec;
    object
}

fn with(mut object: Value, section: &str, key: &str, value: &str) -> Value {
    object["metadata"][section][key] = json!(value);
    object
}

fn is_held(terminal: &Terminal<'_>, object: &Value) -> bool {
    terminal.cluster.api.get(object).unwrap()["metadata"]["labels"]["capi-guard/held"] == "true"
}
