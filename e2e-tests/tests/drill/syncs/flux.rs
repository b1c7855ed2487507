//! Flux's source, kustomize and Helm controllers.

use anyhow::Result;
use capi_guard_e2e::cluster::Cluster;
use capi_guard_e2e::project::{module_source, path};
use capi_guard_e2e::request::text;
use serde_json::Value;

use super::{Commit, Stage};
use crate::manager::install_crds;

const SOURCES: &str = "source-controller";
const CONTROLLERS: [&str; 3] = [SOURCES, "kustomize-controller", "helm-controller"];

fn start() -> Result<Stage> {
    let mut stage = Stage::start("flux")?;
    let storage = stage.cluster.folder.join("storage");
    std::fs::create_dir(&storage)?;
    let port = stage.port()?;
    let of_sources = [
        format!("--storage-path={}", storage.display()),
        format!("--storage-addr=127.0.0.1:{port}"),
        format!("--storage-adv-addr=127.0.0.1:{port}"),
    ];
    // Each of the others watches the kinds of the first.
    for name in CONTROLLERS {
        let source = module_source("e2e-tests/flux", &format!("github.com/fluxcd/{name}"))?;
        install_crds(&stage.cluster, &source.join("config/crd/bases"), "v1beta2");
        let program = [
            path("target/drill/flux").join(name).display().to_string(),
            "--metrics-addr=0".to_owned(),
            "--health-addr=0".to_owned(),
        ];
        let more: &[String] = if name == SOURCES { &of_sources } else { &[] };
        stage.run(name, &[&program, more])?;
    }
    Ok(stage)
}

/// All that is not suspended is ready at the commit, and nothing is on its way out.
fn has_synced(cluster: &Cluster, commit: &Commit<'_>) -> Result<bool> {
    let list = |version: &str, kind: &str| cluster.api.list(version, kind, commit.namespace);
    let mut all = list("kustomize.toolkit.fluxcd.io/v1", "Kustomization")?;
    all.extend(list("helm.toolkit.fluxcd.io/v2", "HelmRelease")?);
    let is_done = |object: &Value| {
        let mut conditions = object["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten();
        conditions.any(|it| it["type"] == "Ready" && it["status"] == "True")
            && object["status"]["observedGeneration"] == object["metadata"]["generation"]
            && text(object, "/status/lastAttemptedRevision").contains(&commit.id[..12])
    };
    Ok(all.iter().all(|object| {
        object["metadata"]["deletionTimestamp"].is_null()
            && (object["spec"]["suspend"] == true || is_done(object))
    }))
}

#[test]
fn each_change_turns_out_as_planned() {
    start().unwrap().sync_all("flux", has_synced);
}
