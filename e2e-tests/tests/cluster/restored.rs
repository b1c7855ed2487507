//! A backup to bend, and the namespace that it is restored into.

use std::process::Command;

use capi_guard_e2e::cluster::VELERO;
use capi_guard_e2e::cluster::terminal::{Printed, Terminal};
use capi_guard_e2e::fleet::{Fleet, SECRET_DATA};
use capi_guard_e2e::project::path;
use serde_json::{Value, json};

use crate::{CORE, object};

/// A cluster's objects, for a test to change and then restore.
pub struct Backup<'a> {
    pub terminal: Terminal<'a>,
    pub objects: Vec<Value>,
}

impl<'a> Backup<'a> {
    /// Of the cluster `shop`, with two workers.
    pub fn take(terminal: Terminal<'a>) -> Self {
        let mut backup = Backup {
            terminal,
            objects: Vec::new(),
        };
        backup.add_cluster("shop", "v1beta2", 2);
        backup
    }

    pub fn add_cluster(&mut self, name: &str, version: &str, workers: usize) {
        self.objects.extend(
            Fleet {
                namespace: &self.terminal.namespace,
                name,
                version,
                workers,
                kubeconfig: SECRET_DATA,
            }
            .objects(),
        );
    }

    pub fn add(&mut self, api_version: &str, kind: &str, name: &str, spec: Value) -> &mut Value {
        self.objects
            .push(object(&self.terminal, api_version, kind, name, spec));
        self.objects.last_mut().unwrap()
    }

    /// Makes `shop` a cluster of the class `standard`.
    pub fn add_class(&mut self) -> &mut Value {
        let topology = json!({
            "classRef": {"name": "standard"},
            "workers": {"machineDeployments": [{"name": "main"}]},
        });
        self.find("Cluster", "shop")["spec"]["topology"] = topology;
        self.find("MachineDeployment", "shop")["metadata"]["labels"]["topology.cluster.x-k8s.io/deployment-name"] =
            json!("main");
        self.add(CORE, "ClusterClass", "standard", json!({}))
    }

    pub fn find(&mut self, kind: &str, name: &str) -> &mut Value {
        self.objects
            .iter_mut()
            .find(|object| object["kind"] == kind && object["metadata"]["name"] == name)
            .unwrap()
    }

    pub fn remove(&mut self, kind: &str, name: &str) {
        let found = self.find(kind, name).clone();
        self.objects.retain(|object| *object != found);
    }

    pub fn keep_kinds(&mut self, kinds: &[&str]) {
        self.objects
            .retain(|object| kinds.iter().any(|kind| object["kind"] == *kind));
    }

    pub fn restore(&self) {
        self.create_as(VELERO);
    }

    pub fn create_as(&self, user: &str) {
        let api = self.terminal.cluster.api.impersonating(user);
        for object in self.objects.iter() {
            api.create(object).unwrap();
        }
    }

    pub fn cli(&self, arguments: &str) -> Printed {
        let printed = self.terminal.cli(arguments).unwrap();
        assert!(
            !printed.stdout.contains(SECRET_DATA) && !printed.stderr.contains(SECRET_DATA),
            "{printed:?}"
        );
        printed
    }

    /// With `script` for a terminal, on which these keys are typed.
    pub fn on_a_terminal(&self, arguments: &str, keys: &str) -> Printed {
        let cli = self.terminal.cli_command(arguments).unwrap();
        let words: Vec<String> = [cli.get_program()]
            .into_iter()
            .chain(cli.get_args())
            .map(|word| format!("'{}'", word.display()))
            .collect();
        let mut script = Command::new("script");
        script
            .args([
                "--quiet",
                "--return",
                "--command",
                &words.join(" "),
                "/dev/null",
            ])
            .env("NO_COLOR", "1");
        Printed::run(
            script.env(
                "KUBECONFIG",
                self.terminal.cluster.folder.join("kubeconfig"),
            ),
            keys.as_bytes(),
        )
        .unwrap()
    }

    /// Returns the flag with the file's name.
    pub fn save_file(&self, flag: &str, content: &Value) -> String {
        let file = self
            .terminal
            .cluster
            .folder
            .join(format!("{}{flag}", self.terminal.namespace));
        std::fs::write(&file, content.to_string()).unwrap();
        format!("{flag} {}", file.strip_prefix(path("")).unwrap().display())
    }

    pub fn stored(&self) -> Vec<Value> {
        self.objects
            .iter()
            .map(|object| self.terminal.cluster.api.get(object).unwrap())
            .collect()
    }

    /// "Kind name" of each object that has the held label, with whatever value.
    pub fn held(&self) -> Vec<String> {
        let held = self
            .stored()
            .into_iter()
            .filter(|object| !object["metadata"]["labels"]["capi-guard/held"].is_null());
        held.map(|object| {
            format!(
                "{} {}",
                object["kind"].as_str().unwrap(),
                object["metadata"]["name"].as_str().unwrap()
            )
        })
        .collect()
    }

    /// Labels, annotations, owners and spec are those of `objects`.
    #[track_caller]
    pub fn assert_as_backed_up(&self) {
        for (stored, original) in self.stored().iter().zip(&self.objects) {
            for field in [
                "/metadata/labels",
                "/metadata/annotations",
                "/metadata/ownerReferences",
                "/spec",
            ] {
                assert_eq!(
                    stored.pointer(field),
                    original.pointer(field),
                    "{}",
                    original["kind"]
                );
            }
        }
    }

    /// The command exits with 1, says these things, and writes nothing.
    #[track_caller]
    pub fn assert_refused(&self, arguments: &str, fragments: &[&str]) {
        let before = self.stored();
        self.cli(arguments)
            .assert(1, fragments)
            .assert(1, &["Nothing was changed"]);
        assert_eq!(self.stored(), before);
    }
}
