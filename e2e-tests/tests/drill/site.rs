//! One workload cluster, `shop`, with an API server of its own and a namespace in the lab.

use std::cell::Cell;
use std::fs;
use std::sync::Arc;

use capi_guard_e2e::cluster::Cluster;
use capi_guard_e2e::cluster::api::{named, object_path};
use capi_guard_e2e::cluster::terminal::{Printed, Terminal};
use capi_guard_e2e::daemon::wait_until;
use capi_guard_e2e::project::{path, read_objects};
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::audit::{self, Changes};
use crate::lab::{CLOUD, CONTROL_PLANE, CORE, Lab, built};

/// Long enough for a busy machine. No scenario waits it out.
pub const RESUME_ON_A_KNOWN_PROVIDER: &str = "resume shop --strict --timeout 4m";
/// The drill's own provider is none that capi-guard knows.
pub const RESUME: &str = "resume shop --strict --timeout 4m --accept unknown-kind";
pub const FORCE: &str = "resume shop --force --timeout 0s";

/// How a site's cluster is written in Git.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    Classy,
    /// From a class that has variables and patches.
    Patched,
    /// Plain, under AWS's own provider.
    Aws,
    /// Plain, under vSphere's own provider.
    VSphere,
}

/// A workload cluster, and its objects in the lab.
pub struct Site<'a> {
    pub lab: &'a Lab,
    pub terminal: Terminal<'a>,
    pub workload: Arc<Cluster>,
    pub style: Style,
    /// The audit log's count of Machines created and deleted, when it was last set to zero.
    counted: Cell<Changes>,
}

impl<'a> Site<'a> {
    /// With nothing in its namespace but the CA, which has to be that of the workload cluster's API
    /// server.
    pub fn empty(lab: &'a Lab, style: Style, name: &str) -> Self {
        let workload = Cluster::start(&format!("drill-{name}"), false).unwrap();
        Site::around(lab, Arc::new(workload), style, name)
    }

    /// The same workload cluster as another management cluster sees it, with an empty namespace.
    pub fn seen_from<'b>(&self, lab: &'b Lab) -> Site<'b> {
        Site {
            lab,
            terminal: Terminal::open(&lab.cluster, self.name()).unwrap(),
            workload: self.workload.clone(),
            style: self.style,
            counted: Cell::default(),
        }
    }

    /// As `empty`, for an API server that runs already.
    pub fn around(lab: &'a Lab, workload: Arc<Cluster>, style: Style, name: &str) -> Self {
        let terminal = Terminal::open(&lab.cluster, name).unwrap();
        introduce(lab, name, "shop", &workload);
        Site {
            lab,
            terminal,
            workload,
            style,
            counted: Cell::default(),
        }
    }

    pub fn built(lab: &'a Lab, style: Style, name: &str) -> Self {
        let site = Site::empty(lab, style, name);
        site.build();
        site
    }

    /// Has the controllers build one control plane server and two workers.
    pub fn build(&self) {
        for manifest in self.git() {
            self.lab.cluster.api.create(&manifest).unwrap();
        }
        self.wait_for_machines(3);
        self.reset_count();
    }

    pub fn name(&self) -> &str {
        &self.terminal.namespace
    }

    pub fn git(&self) -> Vec<Value> {
        let file = match self.style {
            Style::Plain => "plain.yaml",
            Style::Classy => "classy.yaml",
            Style::Patched => "patched.yaml",
            Style::Aws => "aws/cluster.yaml",
            Style::VSphere => "vsphere/cluster.yaml",
        };
        let mut manifests = read_objects(&path("e2e-tests/tests/drill").join(file)).unwrap();
        for manifest in &mut manifests {
            manifest["metadata"]["namespace"] = json!(self.name());
            match (text(manifest, "/kind"), self.style) {
                // The simulator's load balancers are all on loopback.
                ("Cluster", Style::Aws) => {
                    manifest["spec"]["clusterNetwork"]["apiServerPort"] = json!(self.workload.port)
                }
                ("AWSCluster", _) => manifest["spec"]["identityRef"]["name"] = json!(self.name()),
                // The provider's own template has the endpoint in the VSphereCluster.
                ("Cluster", Style::VSphere) => {}
                ("Cluster" | "VSphereCluster", _) => {
                    manifest["spec"]["controlPlaneEndpoint"] = self.workload.endpoint()
                }
                _ => {}
            }
        }
        manifests
    }

    #[track_caller]
    pub fn sync(&self) {
        self.try_to_sync().assert(0, &[]);
    }

    /// Applies Git with Flux's library, with the label that the runbook keeps there.
    pub fn try_to_sync(&self) -> Printed {
        self.sync_held(self.git())
    }

    pub fn sync_held(&self, manifests: Vec<Value>) -> Printed {
        let label = |mut manifest: Value| {
            manifest["metadata"]["labels"]["capi-guard/restore-mode"] = json!("on-create");
            manifest
        };
        self.flux("sync", manifests.into_iter().map(label))
    }

    pub fn flux(&self, action: &str, manifests: impl IntoIterator<Item = Value>) -> Printed {
        crate::lab::flux(&self.lab.cluster, action, manifests)
    }

    /// Moves the namespace with clusterctl's library.
    pub fn move_to(&self, target: &Lab) {
        let mut clusterctl = built("clients");
        clusterctl
            .arg("move")
            .args([self.lab, target].map(|lab| lab.cluster.folder.join("kubeconfig")));
        Printed::run(clusterctl.arg(self.name()), b"")
            .unwrap()
            .assert(0, &[]);
        assert_eq!(self.list("Machine"), Vec::<Value>::new());
    }

    /// Until the moved Machines run, none having been created or deleted on either side.
    pub fn assert_runs_in(&self, target: &Lab, servers: &[String]) {
        let is_running = |machine: &Value| text(machine, "/status/phase") == "Running";
        let running = || {
            target
                .list(CORE, "Machine", self.name())
                .into_iter()
                .filter(is_running)
                .count()
        };
        self.wait("the moved Machines", || running() == servers.len());
        assert_eq!(audit::machine_changes(target, self.name()), Changes::NONE);
        assert_eq!(self.changes(), Changes::NONE);
        assert_eq!(self.servers(), servers);
        rest(target, self.name());
    }

    /// Writes manifests to a file, and returns its path as the CLI takes it.
    pub fn save(&self, name: &str, manifests: &[Value]) -> String {
        std::fs::write(
            self.workload.folder.join(name),
            json!(manifests).to_string(),
        )
        .unwrap();
        format!("target/e2e/drill-{}/{name}", self.name())
    }

    pub fn kubectl(&self, arguments: &str) -> Printed {
        self.terminal.kubectl(arguments).unwrap()
    }

    pub fn cli(&self, arguments: &str) -> Printed {
        self.terminal.cli(arguments).unwrap()
    }

    pub fn list(&self, kind: &str) -> Vec<Value> {
        self.lab.list(
            if kind == "KubeadmControlPlane" {
                CONTROL_PLANE
            } else {
                CORE
            },
            kind,
            self.name(),
        )
    }

    /// A merge patch of the spec of the first object of this kind.
    pub fn edit(&self, kind: &str, spec: Value) {
        self.lab
            .cluster
            .api
            .patch(&self.list(kind)[0], &json!({"spec": spec}))
            .unwrap();
    }

    pub fn scale_workers(&self, replicas: usize) {
        let entry = json!({"class": "worker", "name": "workers", "replicas": replicas});
        match self.style {
            Style::Plain | Style::Aws | Style::VSphere => {
                self.edit("MachineDeployment", json!({"replicas": replicas}))
            }
            _ => self.edit(
                "Cluster",
                json!({"topology": {"workers": {"machineDeployments": [entry]}}}),
            ),
        }
    }

    pub fn delete(&self, api_version: &str, kind: &str, name: &str) {
        self.lab
            .cluster
            .api
            .call(
                "DELETE",
                &object_path(&named(api_version, kind, self.name(), name)),
                None,
            )
            .unwrap();
    }

    /// Leaves the namespace as a new management cluster would have it, and the servers running.
    pub fn lose(&self) {
        let servers = self.servers();
        self.cli("hold shop").assert(0, &[]);
        self.cli("discard shop --yes")
            .assert(0, &["No server was touched"]);
        self.empty_namespace();
        assert_eq!(self.servers(), servers);
        self.reset_count();
    }

    /// For a namespace in which no record stands for a server any more.
    pub fn empty_namespace(&self) {
        for object in self.lab.everything(self.name()) {
            // The controller of a held add-on would never take its finalizer off.
            let annotations = json!({"clusterctl.cluster.x-k8s.io/delete-for-move": ""});
            let annotation = json!({"metadata": {"annotations": annotations, "finalizers": null}});
            self.lab.cluster.api.patch(&object, &annotation).ok();
            self.lab
                .cluster
                .api
                .send("DELETE", &object_path(&object), None)
                .unwrap();
        }
        // A class cannot be deleted until its webhook has seen the Cluster go.
        let is_empty = || {
            let left = self.lab.everything(self.name());
            left.iter().try_for_each(|object| {
                self.lab
                    .cluster
                    .api
                    .send("DELETE", &object_path(object), None)
                    .map(drop)
            })?;
            Ok(left.is_empty())
        };
        wait_until("an empty namespace", is_empty).unwrap();
    }

    /// The names of the servers that the provider has built and not destroyed.
    pub fn servers(&self) -> Vec<String> {
        self.at_the_cloud("servers")
    }

    pub fn networks(&self) -> Vec<String> {
        self.at_the_cloud("networks")
    }

    fn at_the_cloud(&self, what: &str) -> Vec<String> {
        let folders = fs::read_dir(CLOUD.join(what).join(self.name()))
            .into_iter()
            .flatten();
        let mut names: Vec<String> = folders
            .map(|folder| folder.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// The servers that run, and whose etcd member has stopped because it was removed.
    pub fn removed_etcd_members(&self) -> Vec<String> {
        let folder = CLOUD.join("servers").join(self.name());
        self.servers()
            .into_iter()
            .filter(|server| folder.join(server).join("etcd-stopped").exists())
            .collect()
    }

    /// Machines created and deleted by controllers since the last reset.
    pub fn changes(&self) -> Changes {
        let now = audit::machine_changes(self.lab, self.name());
        let before = self.counted.get();
        Changes {
            created: now.created - before.created,
            deleted: now.deleted - before.deleted,
        }
    }

    pub fn reset_count(&self) {
        self.counted
            .set(audit::machine_changes(self.lab, self.name()));
    }

    pub fn wait(&self, what: &str, is_so: impl Fn() -> bool) {
        if let Err(error) = wait_until(&format!("{what} in {}", self.name()), || Ok(is_so())) {
            panic!(
                "{error:#}; Machines: {:?}\n{}",
                self.changes(),
                self.complaints()
            );
        }
    }

    /// What the controllers say is wrong, since their logs do not outlive a CI run.
    fn complaints(&self) -> String {
        let mut lines = String::new();
        for object in [
            "Cluster",
            "KubeadmControlPlane",
            "MachineDeployment",
            "Machine",
        ]
        .map(|kind| self.list(kind))
        .concat()
        {
            lines += &format!(
                "{} {}\n",
                text(&object, "/kind"),
                text(&object, "/metadata/name")
            );
            for condition in object["status"]["conditions"]
                .as_array()
                .into_iter()
                .flatten()
            {
                if !text(condition, "/message").is_empty() {
                    lines += &format!("  {}: {}\n", text(condition, "/type"), condition["message"]);
                }
            }
        }
        lines
    }

    /// Until there are this many, each ready, up to date and with an owner.
    pub fn wait_for_machines(&self, count: usize) {
        let is_settled = |machine: &Value| {
            let conditions = machine["status"]["conditions"]
                .as_array()
                .cloned()
                .unwrap_or_default();
            let is_true = |name: &str| {
                conditions
                    .iter()
                    .any(|condition| condition["type"] == name && condition["status"] == "True")
            };
            is_true("Ready")
                && is_true("UpToDate")
                && machine["metadata"]["ownerReferences"][0]["controller"] == true
        };
        self.wait(&format!("{count} settled Machines"), || {
            let machines = self.list("Machine");
            machines.len() == count && machines.iter().all(is_settled)
        });
    }

    /// "Kind name" of whatever has a marker or a pause.
    pub fn markers(&self) -> Vec<String> {
        let is_marked = |object: &Value| {
            let metadata = &object["metadata"];
            let has_label = ["capi-guard/held", "capi-guard/paused-spec"]
                .iter()
                .any(|label| !metadata["labels"][label].is_null());
            has_label
                || !metadata["annotations"]["cluster.x-k8s.io/paused"].is_null()
                || object["spec"]["paused"] == true
        };
        self.names_of(is_marked)
    }

    pub fn terminating(&self) -> Vec<String> {
        self.names_of(|object| !object["metadata"]["deletionTimestamp"].is_null())
    }

    fn names_of(&self, is_wanted: impl Fn(&Value) -> bool) -> Vec<String> {
        let wanted = self
            .lab
            .everything(self.name())
            .into_iter()
            .filter(is_wanted);
        wanted
            .map(|object| {
                format!(
                    "{} {}",
                    text(&object, "/kind"),
                    text(&object, "/metadata/name")
                )
            })
            .collect()
    }

    /// `resume` refuses with these words, and neither it nor a controller changes anything.
    #[track_caller]
    pub fn assert_refused(&self, arguments: &str, fragments: &[&str]) -> Printed {
        let held = self.markers();
        let printed = self.cli(arguments);
        printed
            .assert(1, fragments)
            .assert(1, &["Nothing was changed"]);
        assert_eq!((self.markers(), self.changes()), (held, Changes::NONE));
        printed
    }

    /// Runs each kubectl command that a report has offered, as it stands there.
    pub fn follow_advice(&self, report: &Printed) {
        for line in report.stdout.lines() {
            if let Some((_, command)) = line.split_once(": kubectl ")
                && line.starts_with("blocker")
            {
                let (command, _check) = command.rsplit_once(" [").unwrap();
                self.kubectl(&command.replace('\'', "")).assert(0, &[]);
            }
        }
    }

    /// `resume` succeeds, and the audit log and the servers agree with what it says that it saw.
    #[track_caller]
    pub fn assert_resumes(&self, machines: usize) {
        let servers = self.servers();
        let command = if matches!(self.style, Style::Aws | Style::VSphere) {
            RESUME_ON_A_KNOWN_PROVIDER
        } else {
            RESUME
        };
        self.cli(command).assert(
            0,
            &[&format!(
                "Resumed 1 cluster. {machines} Machines adopted, none created, none deleted."
            )],
        );
        self.assert_untouched(machines, &servers);
    }

    #[track_caller]
    pub fn assert_untouched(&self, machines: usize, servers: &[String]) {
        self.wait_for_machines(machines);
        assert_eq!(
            (self.changes(), self.markers(), self.removed_etcd_members()),
            (Changes::NONE, Vec::new(), Vec::new()),
            "{}",
            self.name()
        );
        assert_eq!(self.servers(), servers);
    }

    /// The controllers are really at work: one more worker costs exactly one Machine.
    #[track_caller]
    pub fn assert_scales_up(&self) {
        self.scale_workers(3);
        self.wait_for_machines(4);
        assert_eq!(
            self.changes(),
            Changes {
                created: 1,
                deleted: 0
            },
            "{}",
            self.name()
        );
    }
}

/// Gives a workload cluster its kubeadm-config, and the lab its CA.
pub fn introduce(lab: &Lab, namespace: &str, cluster: &str, workload: &Cluster) {
    // kubeadm writes this, and the control plane controller edits it in a rollout.
    let mut config = named("v1", "ConfigMap", "kube-system", "kubeadm-config");
    config["data"]["ClusterConfiguration"] = json!(format!(
        "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n\
         controlPlaneEndpoint: 127.0.0.1:{}\n",
        workload.port
    ));
    workload.api.create(&config).unwrap();
    let mut ca = named("v1", "Secret", namespace, &format!("{cluster}-ca"));
    ca["metadata"]["labels"] = json!({"cluster.x-k8s.io/cluster-name": cluster});
    ca["data"] = workload.pki.secret_data();
    lab.cluster.api.create(&ca).unwrap();
}

impl Drop for Site<'_> {
    fn drop(&mut self) {
        rest(self.lab, self.name());
    }
}

/// Lets the controllers rest from the clusters whose scenario is over.
fn rest(lab: &Lab, namespace: &str) {
    let api = &lab.cluster.api;
    for cluster in api.list(CORE, "Cluster", namespace).unwrap_or_default() {
        api.patch(&cluster, &json!({"spec": {"paused": true}})).ok();
    }
}
