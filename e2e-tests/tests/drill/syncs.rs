//! Flux's and Argo CD's own controllers sync changes, and have to do what the plan for each says.
//!
//! No controller of Cluster API runs. What counts is whether its objects are deleted, and their size.

mod argo;
mod flux;

use std::net::TcpStream;
use std::process::Command;

use anyhow::Result;
use capi_guard_e2e::changes::{self, Change};
use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::cluster::{Cluster, crds};
use capi_guard_e2e::daemon::{Daemon, wait_until};
use capi_guard_e2e::port::ReservedPort;
use capi_guard_e2e::project::read_objects;
use serde_json::{Value, json};

use crate::lab::{built, start_collector};
use crate::manager::assert_only_loopback;

const CORE: &str = "cluster.x-k8s.io/v1beta2";
const AT_ONCE: usize = 6;

/// An API server, a Git server, and the programs of one tool.
struct Stage {
    cluster: Cluster,
    git_port: ReservedPort,
    programs: Vec<Daemon>,
    ports: Vec<ReservedPort>,
}

/// One commit of a change's repository.
struct Commit<'a> {
    namespace: &'a str,
    address: &'a str,
    id: String,
}

/// Whether a tool has done all that it will do for a commit.
type HasSynced = fn(&Cluster, &Commit<'_>) -> Result<bool>;

impl Stage {
    fn start(tool: &str) -> Result<Self> {
        assert_only_loopback();
        let cluster = Cluster::start(&format!("drill-{tool}"), false)?;
        crds::install(&cluster.api, &["v1beta2"], crds::COMMON_KINDS)?;
        refuse_another_cluster_name(&cluster)?;
        let git_port = ReservedPort::new()?;
        let mut command = built("gitserver");
        command
            .arg(git_port.address.to_string())
            .arg(cluster.folder.join("git"));
        let mut server = Daemon::start(&command, &cluster.folder.join("git.log"))?;
        server.wait_until_ready(|| Ok(TcpStream::connect(git_port.address).is_ok()))?;
        Ok(Stage {
            cluster,
            git_port,
            programs: vec![server],
            ports: Vec::new(),
        })
    }

    fn port(&mut self) -> Result<u16> {
        let port = ReservedPort::new()?;
        let number = port.number();
        self.ports.push(port);
        Ok(number)
    }

    /// `line` has the variables, the program and its arguments. Nothing else is in its environment.
    fn run(&mut self, name: &str, line: &[&[String]]) -> Result<()> {
        let folder = &self.cluster.folder;
        let kubeconfig = folder.join("controllers.kubeconfig");
        let mut command = Command::new("env");
        command.args(["-i", &format!("KUBECONFIG={}", kubeconfig.display())]);
        command.args(line.concat());
        let log = folder.join(format!("{name}.log"));
        self.programs.push(Daemon::start(&command, &log)?);
        Ok(())
    }

    fn sync_all(&self, tool: &str, has_synced: HasSynced) {
        let _collector = start_collector(&self.cluster);
        for some in changes::of(tool).unwrap().chunks(AT_ONCE) {
            std::thread::scope(|scope| {
                for change in some {
                    scope.spawn(|| self.sync(change, has_synced).unwrap());
                }
            });
        }
    }

    fn sync(&self, change: &Change, has_synced: HasSynced) -> Result<()> {
        let name = &change.name;
        let repository = self.cluster.folder.join("git").join(name);
        let address = format!("http://{}/{name}", self.git_port.address);
        let wait_for = |id: String, workers: u32| {
            let commit = Commit {
                namespace: name,
                address: &address,
                id,
            };
            wait_until(&format!("{workers} workers in {name}"), || {
                let [cluster, group] = self.objects(name);
                let is_there = !cluster.is_null() && group["spec"]["replicas"] == workers;
                Ok(is_there && has_synced(&self.cluster, &commit)?)
            })
        };
        let uids = || self.objects(name).map(|it| it["metadata"]["uid"].clone());

        let first = change.commit(&change.before, &repository, &address)?;
        self.cluster.create_namespace(name)?;
        for object in read_objects(&repository.join("sync/root.yaml"))? {
            self.cluster.api.create(&object)?;
        }
        wait_for(first, 2)?;
        let first_uids = uids();

        let second = change.commit(&change.after, &repository, &address)?;
        if change.delete + change.unknown > 0 {
            return wait_until(
                &format!("a deletion in {name}"),
                || Ok(uids() != first_uids),
            );
        }
        wait_for(second, 2 + change.create)?;
        assert_eq!(uids(), first_uids, "{name}");
        Ok(())
    }

    /// `null` for one that is not there.
    fn objects(&self, namespace: &str) -> [Value; 2] {
        ["Cluster", "MachineDeployment"].map(|kind| {
            let mut all = self.cluster.api.list(CORE, kind, namespace).unwrap();
            all.pop().unwrap_or_default()
        })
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
