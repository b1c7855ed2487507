//! What a text may have to do with, as far as its words tell. These only decide what is rendered,
//! and whether something that could not be rendered counts as unknown.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::files::passing_over;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

/// The words of charts, scripts and controllers that make clusters.
static OF_CLUSTERS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)cluster\.x-k8s\.io|cluster-?api|clusterctl|\bcap[ahvoz]\b|\bcapi(\W[^g]|\W?$|_)",
        r"|machine[_-]?(deployment|pool|count|template)|node_?(group|pool)s|control_?plane",
        r"|(kubernetes|k8s)_?version|provisioning\.cattle\.io|rke-machine|ClusterDeployment",
        r"|cluster-(aws|azure|chart|cloud-director|eks|gcp|openstack|vsphere)\b|openstack-cluster",
    ))
});

/// The objects that name a path in a repository.
pub static SYNCS_A_PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?-u)apiVersion["':\s]+"#,
        r"(kustomize\.toolkit\.fluxcd\.io|fluxcd\.controlplane\.io|argoproj\.io)/",
    ))
});
pub static IS_A_MANIFEST: LazyLock<Regex> = LazyLock::new(|| pattern("apiVersion|resources:"));
pub static INSTALLS_A_CHART: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"helm\.toolkit\.fluxcd\.io/"));
/// The objects from which Flux takes values and addresses.
pub static GIVES_VALUES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?m-u)(^|\{ *"?)kind["':\s]+(ConfigMap|Secret)\b|(configMap|secret)Generator"#,
        r"|source\.toolkit\.fluxcd\.io/",
    ))
});
pub static ASKS_THE_CLUSTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\{\{[^}]*(\blookup\s|\.Capabilities\.)"));
pub static DRAWS_AT_RANDOM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)\b(rand[A-Z]|uuidv4|gen[A-Z]|now\b|htpasswd|bcrypt|shuffle|encryptAES)")
});

pub fn names_cluster_api(text: &[u8]) -> bool {
    passing_over::names_cluster_api(&String::from_utf8_lossy(text))
}

pub fn points_to_cluster_api(text: &[u8]) -> bool {
    OF_CLUSTERS.is_match(text) || names_cluster_api(text)
}

pub fn runs_cluster_api(text: &[u8]) -> bool {
    String::from_utf8_lossy(text).contains("clusterctl") || names_cluster_api(text)
}

/// Finds any of these names as a whole word. `None` if there are none.
pub fn any_of<'n>(names: impl IntoIterator<Item = &'n str>) -> Option<Regex> {
    let names: Vec<String> = names.into_iter().map(regex::escape).collect();
    if names.is_empty() {
        return None;
    }
    let edge = "(?-u:[^a-zA-Z0-9])";
    let any = format!("(^|{edge})({})($|{edge})", names.join("|"));
    // With too many names to compile, everything matches.
    Some(Regex::new(&any).unwrap_or_else(|_| pattern("")))
}
