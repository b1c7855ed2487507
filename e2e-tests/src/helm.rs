//! The real Helm, on the project's chart.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::cluster::terminal::{Printed, Terminal};
use crate::cluster::{Cluster, crds};
use crate::project::{path, program};

pub const MODULE: &str = "registry://registry.example/capi-guard:v0.1.0";

/// The kinds of Kubewarden and of the Prometheus operator. Neither's controller runs.
pub fn install_kinds(cluster: &Cluster) -> Result<()> {
    let kinds: &[(&str, &[&str])] = &[
        ("policies.kubewarden.io", &["ClusterAdmissionPolicy"]),
        (
            "monitoring.coreos.com",
            &["PrometheusRule", "ServiceMonitor"],
        ),
    ];
    crds::install(&cluster.api, &["v1"], kinds)
}

/// These values, with a module and an image unless they name their own.
pub fn values(more: Value) -> Value {
    let mut values = json!({"module": MODULE, "image": "registry.example/capi-guard-cli:v0.1.0"});
    for (key, value) in more.as_object().into_iter().flatten() {
        values[key] = value.clone();
    }
    values
}

/// `helm template`, for the namespace `guard`.
pub fn template(values: &Value) -> Result<Printed> {
    let mut helm = program("helm")?;
    helm.args(["template", "capi-guard", "--namespace=guard", "--values=-"]);
    helm.arg("--kube-version=1.30.0").arg(path("chart"));
    Printed::run(&mut helm, values.to_string().as_bytes())
}

pub fn render(values: &Value) -> Result<Vec<Value>> {
    let printed = template(values)?;
    ensure!(printed.code == Some(0), "{}", printed.stderr);
    capi_guard_manifests::read_values(printed.stdout.as_bytes()).map_err(anyhow::Error::msg)
}

/// The one rendered object of this kind.
pub fn rendered(values: &Value, kind: &str) -> Result<Value> {
    let mut objects = render(values)?.into_iter();
    let found = objects.find(|object| object["kind"] == kind);
    found.with_context(|| format!("the chart gives no {kind}"))
}

/// Arguments are split at spaces. The values are on standard input, for `--values=-`.
pub fn run(terminal: &Terminal<'_>, arguments: &str, values: &Value) -> Result<Printed> {
    let mut helm = terminal.command(program("helm")?, arguments);
    for home in ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "KUBECACHEDIR"] {
        helm.env(home, terminal.cluster.folder.join("helm"));
    }
    Printed::run(&mut helm, values.to_string().as_bytes())
}
