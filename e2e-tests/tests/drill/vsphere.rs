//! Restores and adoptions under vSphere's own provider, with a count of the simulator's machines.
//!
//! The provider makes no network and no load balancer, so there are only servers to count.

mod vcenter;

use capi_guard_e2e::cluster::api::object_path;
use capi_guard_e2e::project::path;
use serde_json::json;

use crate::real_providers::RESUME_IN_VAIN;
use crate::site::{FORCE, RESUME_ON_A_KNOWN_PROVIDER as RESUME, Site};
use vcenter::{LAB, User, VELERO, credentials_of, empty_site, log_in};

fn built(name: &str) -> (Site<'static>, User) {
    let site = empty_site(name);
    let user = User::new();
    log_in(&site, &user);
    site.build();
    site.copy_pki();
    assert_eq!(user.servers().len(), 3);
    (site, user)
}

fn lose_and_restore(site: &Site<'_>) {
    let backup = VELERO.back_up(site);
    let file = VELERO.tarball(&backup);
    let file = file.strip_prefix(path("")).unwrap().display();
    site.cli(&format!("status --from {file} shop --strict"))
        .assert(0, &[]);
    site.lose();
    VELERO.restore(&backup);
}

/// Neither changes a virtual machine, and the adopted cluster scales and upgrades.
#[test]
fn restore_adoption_scale_and_upgrade() {
    let (site, user) = built("vsphere-prod");
    let before = user.servers();
    lose_and_restore(&site);
    site.assert_resumes(3);
    assert_eq!(user.servers(), before);

    site.lose();
    log_in(&site, &user);
    site.sync();
    site.cli(&site.adopt_command())
        .assert(0, &["Adopted 3 Nodes"]);
    site.assert_resumes(3);
    assert_eq!(user.servers(), before);

    site.assert_scales_up();
    assert_eq!(user.servers().len(), 4);
    site.upgrade(4);
    let after = user.servers();
    assert!(after.len() == 4 && after.iter().all(|server| !before.contains(server)));
}

/// The status from before a hold says that each server is ready, and that is not taken for proof.
#[test]
fn hold_and_another_user() {
    let (site, user) = built("vsphere-hold");
    let before = user.servers();
    site.cli("hold shop --timeout 4m").assert(0, &[]);
    log_in(&site, &User::new());
    site.cli(RESUME)
        .assert(1, &["(NotFoundByBIOSUUID)", "is held again"]);

    log_in(&site, &user);
    site.assert_refused(RESUME, &["resume with --accept failed-infrastructure"]);
    site.cli(&format!("{RESUME} --accept failed-infrastructure"))
        .assert(0, &["3 Machines adopted, none created, none deleted"]);
    site.wait_for_machines(3);
    assert_eq!((user.servers(), site.markers()), (before, Vec::new()));
}

/// The user can log in, and finds none of the servers. Forced, the cluster grows under that user.
#[test]
fn empty_account() {
    let (site, user) = built("vsphere-empty");
    let before = user.servers();
    let stranger = User::new();
    lose_and_restore(&site);
    log_in(&site, &stranger);
    site.cli(RESUME_IN_VAIN).assert(
        1,
        &[
            "(NotFoundByBIOSUUID)",
            "[failed-infrastructure]",
            "nothing that deletes a Machine",
            "0 Machines adopted",
        ],
    );
    site.assert_health_check_is_held();
    assert_eq!(stranger.servers(), Vec::<String>::new());

    site.cli(FORCE).assert(0, &[]);
    site.scale_workers(3);
    site.wait("a server of the wrong user", || {
        !stranger.servers().is_empty()
    });
    assert_eq!(user.servers(), before);
}

/// Forced, the cluster runs with a provider that can do nothing, until the Secret is back.
#[test]
fn missing_secret() {
    let (site, user) = built("vsphere-secret");
    let servers = site.servers();
    lose_and_restore(&site);
    let secret = credentials_of(&site);
    let api = &LAB.cluster.api;
    api.patch(&secret, &json!({"metadata": {"finalizers": null}}))
        .unwrap();
    api.call("DELETE", &object_path(&secret), None).unwrap();
    site.assert_refused("resume shop", &["vcenter: missing", "[missing-secret]"]);

    site.cli(FORCE).assert(0, &[]);
    site.wait("the provider's error", || {
        let cluster = &LAB.list(vcenter::INFRASTRUCTURE, "VSphereCluster", site.name())[0];
        cluster["status"]["conditions"][0]["reason"] == "VCenterUnreachable"
    });
    site.assert_no_machine_has_a_node();
    log_in(&site, &user);
    site.assert_untouched(3, &servers);
}

/// Git has another name for the Cluster. Forced, it clones a second control plane.
#[test]
fn wrong_name() {
    let (site, user) = built("vsphere-wrong");
    site.lose();
    log_in(&site, &user);
    site.sync_with_mistake("\"shop\"", "\"store\"");
    site.cli(&site.adopt_command().replacen("shop", "store", 1))
        .assert(1, &["[wrong-cluster]"]);
    assert_eq!(user.servers().len(), 3);

    site.cli("resume store --force --new-cluster --timeout 0s")
        .assert(0, &[]);
    site.wait("another control plane", || user.servers().len() > 3);
    site.cli("hold store").assert(0, &[]);
}
