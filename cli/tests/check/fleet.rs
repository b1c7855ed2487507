//! A repository of clusters for tests to change.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use capi_guard_fixtures::project::has_on_path;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Run, capi_guard_in, project};

pub const NOTHING: [u32; 4] = [0, 0, 0, 0];
pub const ONE_MORE: [u32; 4] = [1, 0, 0, 0];
pub const A_CLUSTER_GOES: [u32; 4] = [0, 0, 3, 0];
pub const UNKNOWN: [u32; 4] = [0, 0, 0, 1];

/// A Git repository in a folder of its own, so that there is room outside it.
pub struct Fleet(TempDir);

/// One control plane machine and two workers.
pub fn cluster(name: &str) -> String {
    let plain = project().join("e2e-tests/tests/drill/plain.yaml");
    fs::read_to_string(plain).unwrap().replace("shop", name)
}

pub fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> String {
    let metadata = json!({"name": name, "namespace": "prod"});
    let object =
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec});
    format!("{object:#}\n---\n")
}

pub fn flux(name: &str, spec: Value) -> String {
    object(
        "kustomize.toolkit.fluxcd.io/v1",
        "Kustomization",
        name,
        spec,
    )
}

/// A release of the chart that `with_chart` adds.
pub fn release(name: &str, mut spec: Value) -> String {
    let source = json!({"kind": "GitRepository", "name": "fleet"});
    spec["chart"] = json!({"spec": {"chart": "./charts/site", "sourceRef": source}});
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec)
}

pub fn argo(kind: &str, spec: Value) -> String {
    object("argoproj.io/v1alpha1", kind, "shop", spec)
}

impl Fleet {
    /// `None` if the renderers are missing.
    pub fn new() -> Option<Self> {
        let fleet = Fleet(TempDir::new().unwrap());
        fs::create_dir(fleet.path("")).unwrap();
        fleet.git("init");
        has_on_path(&["helm", "kubectl"]).then_some(fleet)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("fleet").join(name)
    }

    pub fn git(&self, arguments: &str) -> &Self {
        let mut git = Command::new("git");
        for setting in [
            "user.name=a",
            "user.email=a@example.com",
            "commit.gpgSign=false",
            "protocol.file.allow=always",
        ] {
            git.args(["-c", setting]);
        }
        let output = git
            .args(arguments.split(' '))
            .current_dir(self.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        self
    }

    pub fn commit(&self) -> &Self {
        self.git("add .").git("commit -m a")
    }

    pub fn write(&self, name: &str, text: impl AsRef<str>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text.as_ref()).unwrap();
        self
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) -> &Self {
        let text = fs::read_to_string(self.path(name)).unwrap();
        assert!(text.contains(old), "{old} in {text}");
        self.write(name, text.replace(old, new))
    }

    pub fn remove(&self, name: &str) -> &Self {
        self.git(&format!("rm -r {name}"))
    }

    pub fn with_chart(&self) -> &Self {
        let template = cluster("{{ .Release.Name }}")
            .replace("replicas: 2", "replicas: {{ .Values.workers }}");
        self.write(
            "charts/site/Chart.yaml",
            "apiVersion: v2\nname: site\nversion: 1.0.0\n",
        )
        .write("charts/site/values.yaml", "workers: 2\n")
        .write("charts/site/templates/all.yaml", template)
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        capi_guard_in(&self.path(""), arguments, "")
    }

    pub fn plan(&self, flags: &[&str]) -> Run {
        self.run(&[&["plan", "--since", "HEAD", "."], flags].concat())
    }

    /// The totals are those to create, to replace, to delete, and unknown.
    #[track_caller]
    pub fn assert_plan(&self, totals: [u32; 4], texts: &[&str]) -> &Self {
        self.assert_plan_with(&[], totals, texts)
    }

    #[track_caller]
    pub fn assert_plan_with(&self, flags: &[&str], totals: [u32; 4], texts: &[&str]) -> &Self {
        let [create, replace, delete, unknown] = totals;
        let first = format!(
            "Machines: {create} to create, {replace} to replace, {delete} to delete, {unknown} unknown."
        );
        let Run { stdout, stderr, .. } = self.plan(flags);
        let printed = stdout + &stderr;
        let has_all = texts.iter().all(|text| printed.contains(text));
        assert!(printed.starts_with(&first) && has_all, "{printed}");
        self
    }
}
