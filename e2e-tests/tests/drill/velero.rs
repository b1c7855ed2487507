//! Velero's own server, with its backups in a folder.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use capi_guard_e2e::cluster::api::{Api, named};
use capi_guard_e2e::daemon::{Daemon, wait_until};
use capi_guard_e2e::project::output_of;
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::lab::{Lab, built};
use crate::site::Site;

/// A running Velero server.
pub struct Velero {
    api: Api,
    requests: AtomicUsize,
    store: PathBuf,
    _server: Daemon,
}

impl Velero {
    pub fn start(lab: &Lab) -> Self {
        let folder = &lab.cluster.folder;
        let velero = |command: &str| {
            let mut velero = built("velero");
            velero
                .args([command, "--namespace", "velero", "--kubeconfig"])
                .arg(folder.join("velero.kubeconfig"));
            velero
        };
        output_of(&mut velero("install-crds")).unwrap();
        lab.cluster.create_namespace("velero").unwrap();
        let mut location = named("velero.io/v1", "BackupStorageLocation", "velero", "default");
        location["spec"] = json!({
            "provider": "capi-guard.test/folder", "default": true,
            "objectStorage": {"bucket": "backups"}, "config": {"root": folder.join("store")},
        });
        lab.cluster.api.create(&location).unwrap();
        // A restore reads Velero's own Deployment for the name of its image. Nothing runs this one.
        let mut deployment = named("apps/v1", "Deployment", "velero", "velero");
        let labels = json!({"component": "velero"});
        deployment["spec"] = json!({
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {
                    "serviceAccountName": "velero",
                    "containers": [{"name": "velero", "image": "velero"}],
                },
            },
        });
        lab.cluster.api.create(&deployment).unwrap();

        std::fs::create_dir(folder.join("plugins")).unwrap();
        std::os::unix::fs::symlink(
            built("velero").get_program(),
            folder.join("plugins/folder-store"),
        )
        .unwrap();
        let mut server = velero("server");
        server.args([
            "--metrics-address=127.0.0.1:0",
            "--profiler-address=",
            "--store-validation-frequency=1h",
            "--backup-sync-period=0",
        ]);
        let mut server = Daemon::start(
            server.arg("--plugin-dir").arg(folder.join("plugins")),
            &folder.join("velero.log"),
        )
        .unwrap();
        server
            .wait_until_ready(|| {
                Ok(lab.cluster.api.get(&location)?["status"]["phase"] == "Available")
            })
            .unwrap();
        Velero {
            api: lab.cluster.api.clone(),
            requests: AtomicUsize::new(0),
            store: folder.join("store"),
            _server: server,
        }
    }

    /// Returns the backup's name.
    pub fn back_up(&self, site: &Site<'_>) -> String {
        self.back_up_with(site, json!({}))
    }

    /// With more fields of a Backup's spec.
    pub fn back_up_with(&self, site: &Site<'_>, mut spec: Value) -> String {
        if spec["includedNamespaces"].is_null() {
            spec["includedNamespaces"] = json!([site.name()]);
            spec["includeClusterResources"] = json!(false);
        }
        spec["snapshotVolumes"] = json!(false);
        self.run("Backup", spec)
    }

    /// What `velero backup download` would save.
    pub fn tarball(&self, backup: &str) -> PathBuf {
        self.store
            .join(format!("backups/backups/{backup}/{backup}.tar.gz"))
    }

    pub fn restore(&self, backup: &str) {
        self.restore_with(backup, json!({}));
    }

    /// With more fields of a Restore's spec.
    pub fn restore_with(&self, backup: &str, mut spec: Value) {
        spec["backupName"] = json!(backup);
        self.run("Restore", spec);
    }

    fn run(&self, kind: &str, spec: Value) -> String {
        let name = format!("drill-{}", self.requests.fetch_add(1, Ordering::Relaxed));
        let mut request = named("velero.io/v1", kind, "velero", &name);
        request["spec"] = spec;
        self.api.create(&request).unwrap();
        let has_ended = |phase: &str| {
            matches!(
                phase,
                "Completed" | "PartiallyFailed" | "Failed" | "FailedValidation"
            )
        };
        wait_until("Velero", || {
            Ok(has_ended(text(&self.api.get(&request)?, "/status/phase")))
        })
        .unwrap();
        let ended = self.api.get(&request).unwrap();
        assert_eq!(
            ended["status"]["phase"], "Completed",
            "{name}: {}",
            ended["status"]
        );
        name
    }
}
