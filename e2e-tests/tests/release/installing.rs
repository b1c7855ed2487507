//! The chart, the module, the image and the plugin, each fetched with its own real client.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::cluster::terminal::{Printed, Terminal};
use capi_guard_e2e::cluster::{Cluster, crds, policies};
use capi_guard_e2e::helm;
use capi_guard_e2e::project::{output_of, path, program};
use capi_guard_e2e::request::text;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{MANUAL, RELEASE, VERSION};

fn run_in(folder: &Path, name: &str, arguments: &str) -> String {
    output_of(
        program(name)
            .unwrap()
            .args(arguments.split(' '))
            .current_dir(folder),
    )
    .unwrap()
}

fn references() -> Vec<String> {
    let text = fs::read_to_string(RELEASE.files.join("references.txt")).unwrap();
    text.lines().map(str::to_owned).collect()
}

#[test]
fn every_file_has_its_checksum() {
    let checked = run_in(&RELEASE.files, "sha256sum", "--check checksums.txt");
    let names: Vec<&str> = checked
        .lines()
        .filter_map(|line| line.strip_suffix(": OK"))
        .collect();
    let chart = format!("capi-guard-{VERSION}.tgz");
    for name in [
        &chart,
        &RELEASE.archive,
        "capi-guard.spdx.json",
        "capi-guard.yaml",
        "policies.tar.gz",
        "policy.wasm",
        "references.txt",
    ] {
        assert!(names.contains(&name), "{name}");
    }
    assert_eq!(
        names.len() + 1,
        fs::read_dir(&RELEASE.files).unwrap().count()
    );
    let parts = fs::read_to_string(RELEASE.files.join("capi-guard.spdx.json")).unwrap();
    assert!(parts.contains("pkg:cargo/rustls@"));
}

#[test]
fn the_chart_installs_from_the_registry_and_names_what_was_pushed() {
    let cluster = Cluster::start("release-chart", false).unwrap();
    crds::install(&cluster.api, &["v1beta2"], crds::COMMON_KINDS).unwrap();
    helm::install_kinds(&cluster).unwrap();
    let terminal = Terminal::open(&cluster, "guard").unwrap();
    let install = format!(
        "install capi-guard oci://{}/charts/capi-guard --plain-http --set monitor.enabled=true",
        RELEASE.registry
    );
    helm::run(&terminal, &install, &Value::Null)
        .unwrap()
        .assert(0, &["deployed"]);

    let [module, image, _] = &references()[..] else {
        panic!("{:?}", references());
    };
    let api = &cluster.api;
    let stored = api
        .list("policies.kubewarden.io/v1", "ClusterAdmissionPolicy", "")
        .unwrap();
    let away = TempDir::new().unwrap();
    let archive = RELEASE.files.join("policies.tar.gz");
    run_in(away.path(), "tar", &format!("-xzf {}", archive.display()));
    let mut from_archive = policies::build(away.path().join("policies").to_str().unwrap()).unwrap();
    from_archive.retain(|object| object["kind"] == "ClusterAdmissionPolicy");
    assert_eq!((stored.len(), from_archive.len()), (4, 4));
    for (policy, other) in stored.iter().zip(&from_archive) {
        assert_eq!(policy["spec"]["module"], format!("registry://{module}"));
        assert_eq!(policy["spec"], other["spec"]);
    }
    let monitor = api
        .get(&named(
            "apps/v1",
            "Deployment",
            "guard",
            "capi-guard-monitor",
        ))
        .unwrap();
    assert_eq!(
        text(&monitor, "/spec/template/spec/containers/0/image"),
        image
    );
    let rules = api
        .get(&named(
            "monitoring.coreos.com/v1",
            "PrometheusRule",
            "guard",
            "capi-guard",
        ))
        .unwrap();
    assert!(text(&rules, "/spec/groups/0/rules/0/annotations/runbook_url").starts_with(MANUAL));

    // The tests' host serves the checkout's module, so this has to be the same.
    run_in(away.path(), "oras", &format!("pull --plain-http {module}"));
    let pulled = fs::read(away.path().join("annotated-policy.wasm")).unwrap();
    assert!(pulled == fs::read(path("annotated-policy.wasm")).unwrap());
    let _installation = policies::install(&cluster, &stored).unwrap();
    the_image_finds_it_guarded(&cluster, image);
}

/// Runs the binary with the image's layers as its whole file system, and with what a kubelet adds.
fn the_image_finds_it_guarded(cluster: &Cluster, image: &str) {
    let away = TempDir::new().unwrap();
    let crane = |arguments: String| run_in(away.path(), "crane", &arguments);
    crane(format!("validate --remote {image}"));
    let config: Value = serde_json::from_str(&crane(format!("config {image}"))).unwrap();
    assert_eq!(
        config["config"],
        json!({"User": "65532:65532", "Entrypoint": ["/capi-guard"]})
    );
    crane(format!("export {image} layers.tar"));
    assert_eq!(run_in(away.path(), "tar", "-tf layers.tar"), "capi-guard\n");
    let root = away.path().join("root");
    let account = root.join("var/run/secrets/kubernetes.io/serviceaccount");
    fs::create_dir_all(&account).unwrap();
    run_in(away.path(), "tar", "-xpf layers.tar -C root");
    let mode = fs::metadata(root.join("capi-guard"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o7777, 0o755);

    let kubeconfig = cluster
        .kubeconfig_of_account("guard", "capi-guard-monitor")
        .unwrap();
    let kubeconfig: Value = serde_json::from_slice(&fs::read(kubeconfig).unwrap()).unwrap();
    fs::write(
        account.join("token"),
        text(&kubeconfig, "/users/0/user/token"),
    )
    .unwrap();
    fs::write(account.join("ca.crt"), &cluster.pki.ca).unwrap();
    fs::write(account.join("namespace"), "guard").unwrap();
    fs::create_dir(root.join("etc")).unwrap();
    fs::write(root.join("etc/hosts"), "127.0.0.1 localhost\n").unwrap();
    let mut unshare = program("unshare").unwrap();
    unshare
        .args(["--map-user=65532", "--map-group=65532", "--root"])
        .arg(&root);
    unshare
        .args(["/capi-guard", "doctor", "--strict"])
        .env_clear();
    // A name, since a static program has to resolve it with no library's help.
    unshare.env("KUBERNETES_SERVICE_HOST", "localhost");
    unshare.env("KUBERNETES_SERVICE_PORT", cluster.port.to_string());
    Printed::run(&mut unshare, b"")
        .unwrap()
        .assert(0, &["Guarded:"]);
}

#[test]
fn krew_installs_the_plugin() {
    let away = TempDir::new().unwrap();
    let mut krew = program("krew").unwrap();
    krew.env("KREW_ROOT", away.path())
        .env("KREW_NO_UPGRADE_CHECK", "1");
    // With --manifest-url, krew would first clone its index from the internet.
    let manifest = RELEASE.files.join("capi-guard.yaml");
    output_of(krew.args(["install", "--manifest"]).arg(manifest)).unwrap();
    let mut kubectl = program("kubectl").unwrap();
    kubectl
        .env("PATH", away.path().join("bin"))
        .current_dir(away.path());
    let version = output_of(kubectl.args(["capi-guard", "--version"])).unwrap();
    assert_eq!(version.trim(), format!("capi-guard {VERSION}"));
}
