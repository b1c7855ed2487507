//! Restores that `resume` has to refuse. Each ends with `--force`, to show the harm.

use std::net::TcpListener;

use capi_guard_e2e::cluster::ADMIN;
use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::audit;
use crate::lab::{CORE, INFRASTRUCTURE};
use crate::site::{FORCE, RESUME, Site, Style};
use crate::{LAB, VELERO_SERVER};

/// A cluster that was backed up, changed, lost and restored.
fn restored(style: Style, name: &str, since_the_backup: impl FnOnce(&Site<'_>)) -> Site<'static> {
    let site = Site::built(&LAB, style, name);
    let backup = VELERO_SERVER.back_up(&site);
    since_the_backup(&site);
    site.lose();
    VELERO_SERVER.restore(&backup);
    site
}

fn secret(site: &Site<'_>, purpose: &str) -> Value {
    named("v1", "Secret", site.name(), &format!("shop-{purpose}"))
}

/// Forced, the control plane removes a live etcd member.
#[test]
fn newer_control_plane() {
    let site = Site::built(&LAB, Style::Plain, "newer-etcd");
    let scale = |replicas: usize| {
        site.edit("KubeadmControlPlane", json!({"replicas": replicas}));
        site.wait_for_machines(replicas + 2);
    };
    scale(3);
    let backup = VELERO_SERVER.back_up(&site);
    scale(5);
    site.lose();
    VELERO_SERVER.restore(&backup);

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut kubeconfig = site.workload.kubeconfig(ADMIN);
    kubeconfig["clusters"][0]["cluster"]["server"] =
        json!(format!("https://{}", silent.local_addr().unwrap()));
    std::fs::write(site.workload.folder.join("silent"), kubeconfig.to_string()).unwrap();
    let unreachable = "--workload-kubeconfig target/e2e/drill-newer-etcd/silent";
    site.assert_refused(
        &format!("{RESUME} {unreachable}"),
        &["blocker (risk)", "[unreachable]"],
    );
    site.delete("v1", "Secret", "shop-kubeconfig");
    site.assert_refused(
        "resume shop",
        &["[stale-backup]", "its etcd member would be removed"],
    );

    site.cli(FORCE).assert(0, &[]);
    site.wait("a live etcd member to be removed", || {
        !site.removed_etcd_members().is_empty()
    });
}

/// Forced, a server is left with no Machine, and Git's count then builds another.
#[test]
fn newer_worker() {
    let site = restored(Style::Plain, "newer-worker", |site| site.assert_scales_up());
    site.assert_refused(
        "resume shop",
        &["the backup is older than the cluster", "[stale-backup]"],
    );
    site.cli(FORCE).assert(0, &[]);
    site.wait_for_machines(3);
    site.assert_scales_up();
    assert_eq!(site.servers().len(), 5);
}

/// Forced, the topology deletes a running server.
#[test]
fn topology_replicas() {
    let site = restored(Style::Classy, "topology", |_| {});
    site.scale_workers(1);
    site.assert_refused(
        "resume shop",
        &[
            "topology says 1, so it would delete 1 server",
            "[topology-replicas]",
        ],
    );
    site.cli(FORCE).assert(0, &[]);
    site.wait("a server to be destroyed", || site.servers().len() == 2);
}

/// Forced, the controllers lose the cluster.
#[test]
fn wrong_certificates() {
    let site = restored(Style::Plain, "certificates", |_| {});
    let api = &LAB.cluster.api;
    let other = LAB.cluster.pki.secret_data();
    api.patch(
        &secret(&site, "ca"),
        &json!({"data": {"tls.key": other["tls.key"]}}),
    )
    .unwrap();
    site.assert_refused(
        "resume shop",
        &["shop-ca: its tls.key does not fit", "[wrong-certificate]"],
    );
    api.patch(&secret(&site, "ca"), &json!({"data": other}))
        .unwrap();
    site.assert_refused(
        "resume shop",
        &["shop-ca: is not the CA that the workload cluster uses"],
    );
    site.delete("v1", "Secret", "shop-kubeconfig");
    site.assert_refused(
        "resume shop",
        &["shop-ca: is not the CA that the workload cluster uses"],
    );

    site.cli(FORCE).assert(0, &[]);
    wait_for_lockout(&site);
}

/// The control plane has made a kubeconfig that the workload cluster's API server does not accept.
fn wait_for_lockout(site: &Site<'_>) {
    site.wait("a kubeconfig that does not work", || {
        let Ok(made) = site.lab.cluster.api.get(&secret(site, "kubeconfig")) else {
            return false;
        };
        let file = site.workload.folder.join("made-by-the-control-plane");
        std::fs::write(&file, crate::decoded(&made["data"]["value"])).unwrap();
        let tried = site
            .terminal
            .kubectl(&format!("get nodes --kubeconfig {}", file.display()))
            .unwrap();
        tried.stderr.contains("unknown authority")
    });
}

/// Forced, a scale-down of the copy destroys a server of the first.
#[test]
fn second_namespace() {
    let site = Site::built(&LAB, Style::Plain, "first");
    let copy = Terminal::open(&LAB.cluster, "second").unwrap();
    VELERO_SERVER.restore_with(
        &VELERO_SERVER.back_up(&site),
        json!({"namespaceMapping": {"first": "second"}}),
    );
    copy.cli("resume shop").unwrap().assert(
        1,
        &["shares 3 servers with Cluster first/shop", "[second-owner]"],
    );
    site.cli("status")
        .assert(0, &["shares 3 servers with Cluster second/shop"]);

    copy.cli(FORCE).unwrap().assert(0, &[]);
    LAB.cluster
        .api
        .patch(
            &named(CORE, "MachineDeployment", "second", "shop-workers"),
            &json!({"spec": {"replicas": 1}}),
        )
        .unwrap();
    let has_lost_its_server = |machine: &Value| {
        !site
            .servers()
            .iter()
            .any(|server| server == text(machine, "/metadata/name"))
    };
    let before = site.list("Machine");
    site.wait("a server to be destroyed", || {
        before.iter().any(has_lost_its_server)
    });
    LAB.cluster
        .api
        .patch(
            &named(CORE, "Cluster", "second", "shop"),
            &json!({"spec": {"paused": true}}),
        )
        .unwrap();
    assert_eq!(audit::machine_changes(&LAB, "second").deleted, 1);
}

/// Forced, the cluster gets an endpoint that no server uses.
#[test]
fn no_endpoint() {
    let site = restored(Style::Plain, "endpoint", |_| {});
    site.edit("Cluster", json!({"controlPlaneEndpoint": null}));
    site.assert_refused(
        "resume shop",
        &[
            "has Machines and no spec.controlPlaneEndpoint",
            "[endpoint]",
        ],
    );
    site.cli(FORCE).assert(0, &[]);
    let endpoint = || site.list("Cluster")[0]["spec"]["controlPlaneEndpoint"].take();
    site.wait("a new endpoint", || !endpoint().is_null());
    assert_ne!(endpoint(), site.workload.endpoint());
}

/// Forced, the control plane makes a new CA and loses the cluster.
#[test]
fn control_plane_without_its_ca() {
    let site = restored(Style::Plain, "no-ca", |_| {});
    site.delete("v1", "Secret", "shop-ca");
    site.delete("v1", "Secret", "shop-kubeconfig");
    site.assert_refused("resume shop", &["shop-ca: missing", "[missing-secret]"]);
    site.terminal
        .kubectl("label cluster shop capi-guard/held=false --overwrite")
        .unwrap()
        .assert(0, &[]);
    site.assert_refused("resume shop", &["shop-ca: missing", "[missing-secret]"]);
    site.cli(FORCE).assert(0, &[]);
    wait_for_lockout(&site);
}

/// Forced, a server is built beside the running one.
#[test]
fn missing_machine() {
    let site = restored(Style::Plain, "no-machine", |_| {});
    let api = &LAB.cluster.api;
    let worker = site
        .list("Machine")
        .into_iter()
        .find(|machine| machine["metadata"]["labels"]["pool"] == "workers")
        .unwrap();
    let name = text(&worker, "/metadata/name");
    api.patch(
        &worker,
        &json!({"metadata": {"annotations": {"clusterctl.cluster.x-k8s.io/delete-for-move": ""}}}),
    )
    .unwrap();
    site.delete(CORE, "Machine", name);
    api.patch(&worker, &json!({"metadata": {"finalizers": null}}))
        .unwrap();
    api.get(&named(INFRASTRUCTURE, "DrillMachine", site.name(), name))
        .unwrap();
    site.assert_refused(
        "resume shop",
        &["has 1 of 2 Machines", &format!("restore Machine {name}")],
    );
    site.cli(FORCE).assert(0, &[]);
    site.wait("a second server in its place", || site.servers().len() == 4);
}

/// The cluster is held again when a health check removes a Machine. Forced, every worker is
/// replaced.
#[test]
fn unforeseen_remediation() {
    let site = restored(Style::Plain, "surprise", |_| {});
    let old = site.servers();
    // No check reads a Node's conditions.
    let unhealthy = json!([{"type": "DiskPressure", "status": "False", "timeoutSeconds": 0}]);
    site.edit(
        "MachineHealthCheck",
        json!({"checks": {"unhealthyNodeConditions": unhealthy}}),
    );
    site.cli(RESUME).assert(
        1,
        &[
            "after the release",
            "[unexpected-change]",
            "Cluster shop is held again.",
        ],
    );
    assert!(
        site.markers()
            .contains(&"KubeadmControlPlane shop".to_owned())
    );

    site.cli(FORCE).assert(0, &[]);
    site.wait("both workers to be destroyed", || {
        old.iter()
            .filter(|server| site.servers().contains(server))
            .count()
            == 1
    });
}

/// The provider finds no server, and marks each Machine for remediation as Hetzner's does. The
/// advice leads back to a healthy cluster. Forced, both workers are destroyed.
#[test]
fn wrong_token() {
    let site = Site::built(&LAB, Style::Plain, "wrong-token");
    let backup = VELERO_SERVER.back_up(&site);
    let servers = site.servers();
    let restore_with_the_wrong_token = || {
        site.lose();
        VELERO_SERVER.restore(&backup);
        LAB.cluster
            .api
            .create(&named("v1", "Secret", site.name(), "wrong-token"))
            .unwrap();
    };
    restore_with_the_wrong_token();
    site.cli(RESUME).assert(
        1,
        &[
            "[marked-for-remediation]",
            "nothing that deletes a Machine",
            "Cluster shop is held again. 0 Machines adopted, none created, none deleted.",
        ],
    );

    site.delete("v1", "Secret", "wrong-token");
    let refusal = site.assert_refused(
        RESUME,
        &["[marked-for-remediation]", "[failed-infrastructure]"],
    );
    site.follow_advice(&refusal);
    site.assert_resumes(3);

    restore_with_the_wrong_token();
    site.cli(FORCE).assert(0, &[]);
    site.wait("both workers to be destroyed", || {
        servers
            .iter()
            .filter(|server| site.servers().contains(server))
            .count()
            == 1
    });
}

/// The forecast is that 3 Machines are replaced. Forced, all 3 are.
#[test]
fn class_edited_while_held() {
    let site = restored(Style::Patched, "edited", |_| {});
    let old = site.servers();
    site.cli("status --strict --accept unknown-kind")
        .assert(0, &["0 to create, 0 to replace, 0 to delete, 0 unknown"]);
    // Only the managed fields tell a field that the class has dropped from a default.
    let template = named(
        INFRASTRUCTURE,
        "DrillMachineTemplate",
        site.name(),
        "workers",
    );
    LAB.cluster
        .api
        .patch(
            &template,
            &json!({"spec": {"template": {"spec": {"image": null}}}}),
        )
        .unwrap();
    let flags = json!({"nodeRegistration": {"kubeletExtraArgs": [{"name": "v", "value": "4"}]}});
    site.edit(
        "KubeadmControlPlane",
        json!({"kubeadmConfigSpec": {"initConfiguration": flags, "joinConfiguration": flags}}),
    );
    site.cli("plan --fail-on replace").assert(
        1,
        &["Machines: 0 to create, 3 to replace, 0 to delete, 0 unknown."],
    );
    site.assert_refused(
        RESUME,
        &[
            "3 to replace",
            "its topology would replace 2 Machines",
            "--accept rollout ",
        ],
    );

    site.cli(FORCE).assert(0, &[]);
    site.wait("every server to be destroyed", || {
        site.servers().iter().all(|server| !old.contains(server))
    });
}
