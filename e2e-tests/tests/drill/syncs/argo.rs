//! Argo CD's repository server and its controllers for Applications and ApplicationSets.

use anyhow::Result;
use capi_guard_e2e::cluster::Cluster;
use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::project::{module_source, path};
use serde_json::{Value, json};

use super::{Commit, Stage};
use crate::manager::install_crds;

const VERSION: &str = "argoproj.io/v1alpha1";
const NAMESPACE: &str = "default";

fn install(cluster: &Cluster) -> Result<()> {
    let source = module_source("e2e-tests/argo", "github.com/argoproj/argo-cd/v3")?;
    install_crds(cluster, &source.join("manifests/crds"), "v1beta2");
    let own = |kind: &str, name: &str| {
        let mut object = named("v1", kind, NAMESPACE, name);
        object["metadata"]["labels"] = json!({"app.kubernetes.io/part-of": "argocd"});
        object
    };
    cluster.api.create(&own("ConfigMap", "argocd-cm"))?;
    let mut secret = own("Secret", "argocd-secret");
    secret["stringData"] = json!({"server.secretkey": "unused"});
    cluster.api.create(&secret)?;
    let mut project = named(VERSION, "AppProject", NAMESPACE, "default");
    project["spec"] =
        json!({"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]});
    cluster.api.create(&project).map(drop)
}

fn start() -> Result<Stage> {
    let mut stage = Stage::start("argo")?;
    install(&stage.cluster)?;
    let folder = stage.cluster.folder.display().to_string();
    let built = path("target/drill/argo").display().to_string();
    let environment = [
        format!("PATH={built}:{}", std::env::var("PATH")?),
        format!("HOME={folder}"),
        format!("TMPDIR={folder}"),
        format!("ARGOCD_ASK_PASS_SOCK={folder}/ask.sock"),
        "ARGOCD_FAKE_IN_CLUSTER=true".to_owned(),
        "ARGOCD_GPG_ENABLED=false".to_owned(),
        "ARGOCD_APPLICATIONSET_CONTROLLER_REQUEUE_AFTER=3s".to_owned(),
    ];
    let words = |text: String| Vec::from_iter(text.split_whitespace().map(str::to_owned));
    let (redis, repositories) = (stage.port()?, stage.port()?);
    let cache = words(format!(
        "redis-server --bind 127.0.0.1 --port {redis} --dir"
    ));
    stage.run("redis", &[&environment, &cache, &[folder]])?;

    let programs = [
        (
            "argocd-repo-server",
            format!(
                "--address=127.0.0.1 --port={repositories} --disable-tls --metrics-address=127.0.0.1
                --metrics-port=0 --redis=127.0.0.1:{redis} --revision-cache-expiration=1s"
            ),
        ),
        (
            "argocd-application-controller",
            format!(
                "--repo-server=127.0.0.1:{repositories} --repo-server-plaintext --metrics-port=0
                --redis=127.0.0.1:{redis} --app-resync=3 --app-resync-jitter=0"
            ),
        ),
        (
            "argocd-applicationset-controller",
            format!(
                "--argocd-repo-server=127.0.0.1:{repositories} --repo-server-plaintext --metrics-addr=0
                --probe-addr=0 --webhook-addr=127.0.0.1:0"
            ),
        ),
    ];
    for (name, arguments) in programs {
        let program = [format!("ARGOCD_BINARY_NAME={name}"), format!("{built}/cmd")];
        stage.run(name, &[&environment, &program, &words(arguments)])?;
    }
    Ok(stage)
}

/// Each Application that syncs by itself has done so, or has seen that there is no need.
fn has_synced(cluster: &Cluster, commit: &Commit<'_>) -> Result<bool> {
    let mut all = cluster.api.list(VERSION, "Application", NAMESPACE)?;
    all.retain(|it| it["spec"]["source"]["repoURL"] == commit.address);
    let is_done = |application: &Value| {
        let status = &application["status"];
        let last = &status["operationState"];
        let has_run = last["phase"] == "Succeeded" && last["syncResult"]["revision"] == commit.id;
        status["sync"]["revision"] == commit.id && (status["sync"]["status"] == "Synced" || has_run)
    };
    Ok(all.iter().all(|application| {
        application["metadata"]["deletionTimestamp"].is_null()
            && application["operation"].is_null()
            && (application["spec"]["syncPolicy"]["automated"].is_null() || is_done(application))
    }))
}

#[test]
fn each_change_turns_out_as_planned() {
    start().unwrap().sync_all("argo", has_synced);
}
