//! Restores and adoptions under AWS's own provider, with a count of what the simulated cloud has.

mod cloud;

use capi_guard_e2e::cluster::api::object_path;
use capi_guard_e2e::project::path;
use capi_guard_e2e::transcript::Transcript;
use serde_json::json;

use crate::audit::Changes;
use crate::lab::Lab;
use crate::real_providers::RESUME_IN_VAIN;
use crate::site::{FORCE, RESUME_ON_A_KNOWN_PROVIDER as RESUME, Site};
use crate::velero::Velero;
use cloud::{
    Account, Inventory, LAB, VELERO, change_account, credentials_of, empty_site, log_in, start_lab,
};

fn built<'a>(lab: &'a Lab, name: &str) -> (Site<'a>, Account) {
    let site = empty_site(lab, name);
    let account = Account::new();
    log_in(&site, &account);
    build_in(&site, &account);
    (site, account)
}

fn build_in(site: &Site<'_>, account: &Account) {
    site.build();
    site.copy_pki();
    let Inventory {
        servers,
        networks,
        load_balancers,
    } = account.inventory();
    assert_eq!(
        (servers.len(), networks.len(), load_balancers.len()),
        (3, 1, 1)
    );
}

fn adopt_from_git(site: &Site<'_>, flags: &str) -> capi_guard_e2e::cluster::terminal::Printed {
    site.lose();
    site.sync();
    site.cli(format!("{} {flags}", site.adopt_command()).trim_end())
}

/// The manual's restore, and then an adoption. Neither changes anything at the cloud.
#[test]
fn restore_and_adoption() {
    let (site, account) = built(&LAB, "aws-prod");
    let before = account.inventory();
    let show = |name: &str, arguments: &str, code: i32| {
        let mut transcript = Transcript::default();
        transcript.add(
            &format!("kubectl capi-guard {arguments} -n prod"),
            site.cli(arguments).assert(code, &[]).whole(),
        );
        if let Some(file) = arguments.split(' ').find(|word| word.ends_with(".tar.gz")) {
            transcript.rename(file, "nightly-data.tar.gz");
        }
        transcript.rename("aws-prod", "prod").compare(name).unwrap();
    };
    let verify = |name: &str, backup: &str, code: i32| {
        let file = VELERO.tarball(backup);
        let file = file.strip_prefix(path("")).unwrap().display();
        show(name, &format!("status --from {file} shop --strict"), code);
    };
    let own_namespace = VELERO.back_up(&site);
    let whole = VELERO.back_up_with(
        &site,
        json!({
            "includedNamespaces": [site.name(), "capa-system"],
            "includedClusterScopedResources": ["awsclusterstaticidentities"],
        }),
    );
    verify("verify", &whole, 0);
    verify("verify-refused", &own_namespace, 1);

    let servers = site.servers();
    site.lose();
    VELERO.restore(&own_namespace);
    show("restore", RESUME, 0);
    site.assert_untouched(3, &servers);
    assert_eq!(account.inventory(), before);

    adopt_from_git(&site, &format!("--network-id {}", before.networks[0]))
        .assert(0, &["Adopted 3 Nodes"]);
    site.assert_resumes(3);
    assert_eq!(account.inventory(), before);
}

/// The manual's export and import, with the identity and its Secret, and then a move back.
#[test]
fn export_import_and_move() {
    let (site, account) = built(&LAB, "aws-transfer");
    let before = account.inventory();
    let servers = site.servers();
    let file = site.export_file();
    let show = |name: &str, site: &Site<'_>, arguments: &str| {
        let mut transcript = Transcript::default();
        let printed = site.cli(arguments).assert(0, &[]).whole();
        transcript.add(&format!("kubectl capi-guard {arguments} -n prod"), printed);
        transcript.rename(&file, "shop.tar.gz");
        transcript
            .rename("aws-transfer", "prod")
            .compare(name)
            .unwrap();
    };
    show(
        "export",
        &site,
        &format!("export shop --strict --plaintext --to {file}"),
    );
    site.lose();

    let empty = start_lab("drill-aws-target");
    let target = site.seen_from(&empty);
    show("import", &target, &format!("import {file}"));
    target.assert_resumes(3);
    target.flux("sync", target.git()).assert(0, &[]);
    target.assert_untouched(3, &servers);
    assert_eq!(account.inventory(), before);

    target
        .cli(&format!(
            "{} --strict --timeout 4m",
            target.move_command(&site)
        ))
        .assert(
            0,
            &[
                "Moved 1 cluster.",
                "3 Machines adopted, none created, none deleted.",
            ],
        );
    site.assert_untouched(3, &servers);
    assert_eq!(
        (target.changes(), account.inventory()),
        (Changes::NONE, before)
    );
    site.assert_scales_up();
    assert_eq!(account.inventory().servers.len(), 4);
}

/// A hold waits for no template, and its release gets fresh answers. An adopted cluster scales and
/// upgrades.
#[test]
fn hold_scale_and_upgrade() {
    let (site, account) = built(&LAB, "aws-upgrade");
    let before = account.inventory();
    let held = site.cli("hold shop --timeout 4m");
    assert!(
        !held.assert(0, &[]).stdout.contains("[timeout]"),
        "{}",
        held.stdout
    );
    let resumed = site.cli(RESUME);
    resumed.assert(
        0,
        &[
            "take off what the provider reported before the hold: 4 objects",
            "3 Machines adopted",
        ],
    );
    assert!(
        !resumed.stdout.contains("[old-status]"),
        "{}",
        resumed.stdout
    );

    adopt_from_git(&site, "").assert(0, &["pass --network-id [network-id]"]);
    site.assert_resumes(3);
    assert_eq!(account.inventory(), before);
    site.assert_scales_up();
    assert_eq!(account.inventory().servers.len(), 4);

    site.upgrade(4);
    let after = account.inventory();
    assert!(
        after.servers.len() == 4 && after.servers.iter().all(|id| !before.servers.contains(id))
    );
    assert_eq!(
        (after.networks, after.load_balancers),
        (before.networks, before.load_balancers)
    );
}

/// With the network's ID, the key of an empty account builds nothing, and the right key then mends
/// it. The control is an adoption without the ID, which builds a network.
#[test]
fn empty_account() {
    let lab = start_lab("drill-aws-empty-lab");
    let velero = Velero::start(&lab);
    let (site, account) = built(&lab, "aws-empty");
    let before = account.inventory();
    let empty = Account::new();
    let backup = velero.back_up(&site);
    site.lose();
    velero.restore(&backup);
    change_account(&site, &empty);
    site.cli(RESUME_IN_VAIN).assert(
        1,
        &[
            "VPC resource is missing in AWS",
            "no server was touched",
            "has built no network",
            "is held again. 0 Machines adopted",
        ],
    );
    assert_eq!(empty.inventory(), Inventory::default());
    change_account(&site, &account);
    site.assert_resumes(3);

    adopt_from_git(&site, "").assert(0, &[]);
    change_account(&site, &empty);
    site.cli(RESUME_IN_VAIN).assert(
        1,
        &[
            "into spec.network.vpc.id, which cannot be changed",
            "adopt it with --network-id",
        ],
    );
    assert_eq!(
        (empty.inventory().networks.len(), site.changes()),
        (1, Changes::NONE)
    );

    // As it advises.
    site.cli("discard shop --yes").assert(0, &[]);
    change_account(&site, &account);
    site.sync();
    site.cli(&format!(
        "{} --network-id {}",
        site.adopt_command(),
        before.networks[0]
    ))
    .assert(0, &[]);
    site.assert_resumes(3);
    assert_eq!(account.inventory(), before);
}

/// Another account has a network and a load balancer of the same names, and none of the servers.
/// Forced, the cluster grows into that account.
#[test]
fn account_that_looks_alike() {
    let lab = start_lab("drill-aws-alike-lab");
    let site = empty_site(&lab, "aws-alike");
    let other = Account::new();
    log_in(&site, &other);
    for manifest in site.git() {
        if manifest["kind"] == "Cluster" || manifest["kind"] == "AWSCluster" {
            lab.cluster.api.create(&manifest).unwrap();
        }
    }
    site.wait("a load balancer", || {
        !site.list("Cluster")[0]["spec"]["controlPlaneEndpoint"].is_null()
    });
    site.cli("hold shop").assert(0, &[]);
    site.cli("discard shop --yes").assert(0, &[]);
    let account = Account::new();
    change_account(&site, &account);
    build_in(&site, &account);
    let before = account.inventory();

    adopt_from_git(&site, "").assert(0, &[]);
    change_account(&site, &other);
    site.cli(RESUME).assert(
        1,
        &[
            "(InstanceNotFound)",
            "[failed-infrastructure]",
            "nothing that deletes a Machine",
            "0 Machines adopted",
        ],
    );
    site.assert_health_check_is_held();
    site.assert_refused(RESUME, &["[failed-infrastructure]"]);

    site.cli(FORCE).assert(0, &[]);
    site.scale_workers(3);
    site.wait("a server in the wrong account", || {
        !other.inventory().servers.is_empty()
    });
    assert_eq!(account.inventory(), before);
}

/// Forced, the cluster runs with a provider that can do nothing, until the Secret is back.
#[test]
fn missing_secret() {
    let (site, account) = built(&LAB, "aws-secret");
    let backup = VELERO.back_up(&site);
    let servers = site.servers();
    site.lose();
    LAB.cluster
        .api
        .call("DELETE", &object_path(&credentials_of(&site)), None)
        .unwrap();
    VELERO.restore(&backup);
    site.assert_refused(
        "resume shop",
        &["Secret capa-system/aws-secret: missing", "[missing-secret]"],
    );

    site.cli(FORCE).assert(0, &[]);
    site.wait("the provider's error", || {
        let log = std::fs::read_to_string(LAB.cluster.folder.join("provider.log")).unwrap();
        log.contains(r#"Secret \"aws-secret\" not found"#)
    });
    site.assert_no_machine_has_a_node();
    log_in(&site, &account);
    site.assert_untouched(3, &servers);
}

/// Git has another region, or another name for the Cluster. Forced, each builds a network.
#[test]
fn wrong_region_and_name() {
    let (site, account) = built(&LAB, "aws-wrong");
    let assert_builds_a_network = |name: &str| {
        let networks = account.inventory().networks.len();
        site.cli(&format!("resume {name} --force --new-cluster --timeout 0s"))
            .assert(0, &[]);
        site.wait("another network", || {
            account.inventory().networks.len() > networks
        });
        site.cli(&format!("hold {name}")).assert(0, &[]);
        site.cli(&format!("discard {name} --yes")).assert(0, &[]);
    };
    site.lose();
    site.sync_with_mistake("eu-west-1", "us-west-2");
    site.cli(&site.adopt_command())
        .assert(1, &["its servers are in eu-west-1a", "[wrong-region]"]);
    assert_builds_a_network("shop");

    site.sync_with_mistake("\"shop\"", "\"store\"");
    site.cli(&site.adopt_command().replacen("shop", "store", 1))
        .assert(1, &["[wrong-cluster]"]);
    assert_builds_a_network("store");
}
