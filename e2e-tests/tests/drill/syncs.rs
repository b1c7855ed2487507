//! Flux's own controllers sync the changes of which a plan says that they delete a cluster that stays
//! in Git, and those of which it says that they do not.

use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use capi_guard_e2e::changes::{self, Change};
use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::cluster::{Cluster, crds};
use capi_guard_e2e::daemon::{Daemon, wait_until};
use capi_guard_e2e::port::ReservedPort;
use capi_guard_e2e::project::{module_source, path, read_objects};
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::manager::{assert_only_loopback, install_crds};

const CONTROLLERS: [&str; 3] = [
    "source-controller",
    "kustomize-controller",
    "helm-controller",
];
const CORE: &str = "cluster.x-k8s.io/v1beta2";

/// An API server with Flux, and a Git server. No controller of Cluster API runs.
struct Flux {
    cluster: Cluster,
    repositories: PathBuf,
    git_port: ReservedPort,
    _storage_port: ReservedPort,
    _programs: Vec<Daemon>,
}

impl Flux {
    fn start() -> Result<Self> {
        assert_only_loopback();
        let cluster = Cluster::start("drill-syncs", false)?;
        crds::install(&cluster.api, &["v1beta2"], crds::COMMON_KINDS)?;
        refuse_another_cluster_name(&cluster)?;
        for name in CONTROLLERS {
            let source = module_source("e2e-tests/flux", &format!("github.com/fluxcd/{name}"))?;
            install_crds(&cluster, &source.join("config/crd/bases"), "v1beta2");
        }

        let built = path("target/drill/flux");
        let [repositories, storage] = ["git", "storage"].map(|name| cluster.folder.join(name));
        std::fs::create_dir(&storage)?;
        let (git_port, storage_port) = (ReservedPort::new()?, ReservedPort::new()?);
        let mut server = Command::new(built.join("flux"));
        server.arg(git_port.address.to_string()).arg(&repositories);
        let mut programs = vec![Daemon::start(&server, &cluster.folder.join("git.log"))?];
        programs[0].wait_until_ready(|| Ok(TcpStream::connect(git_port.address).is_ok()))?;

        let kubeconfig = cluster.folder.join("controllers.kubeconfig");
        for name in CONTROLLERS {
            let mut command = Command::new("env");
            command.args(["-i", &format!("KUBECONFIG={}", kubeconfig.display())]);
            command.arg(built.join(name));
            command.args(["--metrics-addr=0", "--health-addr=0"]);
            if name == "source-controller" {
                command.arg("--storage-path").arg(&storage);
                command.arg(format!("--storage-addr={}", storage_port.address));
                command.arg(format!("--storage-adv-addr={}", storage_port.address));
            }
            let log = cluster.folder.join(format!("{name}.log"));
            programs.push(Daemon::start(&command, &log)?);
        }
        Ok(Flux {
            cluster,
            repositories,
            git_port,
            _storage_port: storage_port,
            _programs: programs,
        })
    }

    fn sync(&self, change: &Change) -> Result<()> {
        let name = &change.name;
        let repository = self.repositories.join(name);
        let address = format!("http://{}/{name}", self.git_port.address);
        let first = change.commit(&change.before, &repository, &address)?;
        self.cluster.create_namespace(name)?;
        for object in read_objects(&repository.join("sync/root.yaml"))? {
            self.cluster.api.create(&object)?;
        }
        wait_until(&format!("the first sync of {name}"), || {
            Ok(self.uids(name).iter().all(Option::is_some) && self.has_synced(name, &first)?)
        })?;
        let uids = self.uids(name);

        let second = change.commit(&change.after, &repository, &address)?;
        if change.delete + change.unknown > 0 {
            return wait_until(&format!("a deletion in {name}"), || {
                Ok(self.uids(name) != uids)
            });
        }
        wait_until(&format!("the second sync of {name}"), || {
            self.has_synced(name, &second)
        })?;
        assert_eq!(self.uids(name), uids, "{name}");
        Ok(())
    }

    fn uids(&self, namespace: &str) -> [Option<Value>; 2] {
        [("Cluster", "shop"), ("MachineDeployment", "workers")].map(|(kind, name)| {
            let all = self.cluster.api.list(CORE, kind, namespace).unwrap();
            let found = all.iter().find(|it| it["metadata"]["name"] == name);
            found.map(|it| it["metadata"]["uid"].clone())
        })
    }

    /// Whether all that is not suspended is ready at this commit, and nothing is on its way out.
    fn has_synced(&self, namespace: &str, commit: &str) -> Result<bool> {
        let api = &self.cluster.api;
        let mut all = api.list("kustomize.toolkit.fluxcd.io/v1", "Kustomization", namespace)?;
        all.extend(api.list("helm.toolkit.fluxcd.io/v2", "HelmRelease", namespace)?);
        let is_done = |object: &Value| {
            let mut conditions = object["status"]["conditions"]
                .as_array()
                .into_iter()
                .flatten();
            conditions.any(|it| it["type"] == "Ready" && it["status"] == "True")
                && object["status"]["observedGeneration"] == object["metadata"]["generation"]
                && text(object, "/status/lastAttemptedRevision").contains(&commit[..12])
        };
        Ok(all.iter().all(|object| {
            object["metadata"]["deletionTimestamp"].is_null()
                && (object["spec"]["suspend"] == true || is_done(object))
        }))
    }
}

/// The API server answers as Cluster API's webhook does, that the edit is invalid.
fn refuse_another_cluster_name(cluster: &Cluster) -> Result<()> {
    let admission = |kind: &str, spec: Value| {
        let mut object = named("admissionregistration.k8s.io/v1", kind, "", "cluster-name");
        object["spec"] = spec;
        cluster.api.create(&object)
    };
    let rule = json!({
        "apiGroups": ["cluster.x-k8s.io"], "apiVersions": ["*"],
        "operations": ["UPDATE"], "resources": ["machinedeployments"],
    });
    let expression =
        "object.spec.?template.spec.clusterName == oldObject.spec.?template.spec.clusterName";
    admission(
        "ValidatingAdmissionPolicy",
        json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": expression}]}),
    )?;
    admission(
        "ValidatingAdmissionPolicyBinding",
        json!({"policyName": "cluster-name", "validationActions": ["Deny"]}),
    )?;
    Ok(())
}

#[test]
fn flux_deletes_where_a_plan_says_so_and_nowhere_else() {
    let flux = Flux::start().unwrap();
    let changes = changes::all().unwrap();
    for some in changes.chunks(6) {
        std::thread::scope(|scope| {
            for change in some {
                scope.spawn(|| flux.sync(change).unwrap());
            }
        });
    }
}
