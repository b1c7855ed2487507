//! Restores that have to end with every Machine adopted, and none created or deleted.

use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::cluster::{CONTROLLER_MANAGER, VELERO};
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::audit::Changes;
use crate::kills::Killer;
use crate::lab::BOOTSTRAP;
use crate::replay::Replay;
use crate::site::{FORCE, RESUME, Site, Style};
use crate::{LAB, LAB_PROTECTING_ALL, VELERO_SERVER};

#[test]
fn velero_plain() {
    with_velero(Style::Plain, "velero-plain");
}

#[test]
fn velero_classy() {
    with_velero(Style::Classy, "velero-classy");
}

/// Hold and resume in place, then Velero's restores of a running and of a held cluster.
fn with_velero(style: Style, name: &str) {
    let site = Site::built(&LAB, style, name);
    let running = VELERO_SERVER.back_up(&site);
    site.cli("hold shop").assert(0, &["Held 1 cluster."]);
    for object in site
        .list("Machine")
        .iter()
        .chain(&site.list("KubeadmControlPlane"))
    {
        let mut conditions = object["status"]["conditions"].as_array().unwrap().iter();
        assert!(
            conditions
                .any(|condition| condition["type"] == "Paused" && condition["status"] == "True"),
            "{object}"
        );
    }
    let held = VELERO_SERVER.back_up(&site);
    site.assert_resumes(3);
    for backup in [running, held] {
        site.lose();
        VELERO_SERVER.restore(&backup);
        site.assert_resumes(3);
    }
    site.assert_scales_up();
}

/// The garbage collector is refused over old owners, and `resume` is killed in each step: nothing
/// is touched.
#[test]
fn killed_and_stale_owners() {
    let site = Site::built(&LAB, Style::Classy, "killed");
    let backup = VELERO_SERVER.back_up(&site);
    let mut replay = Replay::record(&site);
    let servers = site.servers();
    site.lose();
    replay.keeps_owners = true;
    replay.run(&site, VELERO);
    let is_collected = || {
        LAB.policy.server.arrivals().iter().any(|sent| {
            sent.namespace == "killed"
                && sent.user == CONTROLLER_MANAGER
                && sent.operation == "DELETE"
                && sent.is_denied
        })
    };
    site.wait("the garbage collector to be refused", is_collected);
    site.assert_resumes(3);

    site.lose();
    VELERO_SERVER.restore(&backup);
    let mut killer = Killer::new(&site, RESUME);
    loop {
        let printed = killer.run_once();
        if printed.code.is_some() {
            printed.assert(0, &[]);
            break;
        }
    }
    killer.assert_died_in(&[
        "release Machines and providers' objects",
        "release MachineSets",
        "release deployments, pools and control planes",
        "release Clusters",
    ]);
    site.assert_untouched(3, &servers);
}

/// The bootstrap controller has claimed its Secret, and gets no further until the control plane has
/// adopted the Machine.
#[test]
fn slow_bootstrap() {
    let site = Site::built(&LAB, Style::Plain, "slow-bootstrap");
    let api = &LAB.cluster.api;
    let backup = VELERO_SERVER.back_up(&site);
    let servers = site.servers();
    let machine = site
        .list("Machine")
        .into_iter()
        .find(|found| found["metadata"]["ownerReferences"][0]["kind"] == "KubeadmControlPlane")
        .unwrap();
    let name = text(&machine, "/spec/bootstrap/configRef/name");
    let config = named(BOOTSTRAP, "KubeadmConfig", site.name(), name);
    let secret = named("v1", "Secret", site.name(), name);
    let pause = |value: Value| {
        api.patch(
            &config,
            &json!({"metadata": {"annotations": {"cluster.x-k8s.io/paused": value}}}),
        )
        .unwrap()
    };
    let owner_of =
        |object: &Value| api.get(object).unwrap()["metadata"]["ownerReferences"][0]["kind"].clone();
    let owner_after = |release: &dyn Fn()| {
        site.lose();
        VELERO_SERVER.restore(&backup);
        let uid = pause(json!("true"))["metadata"]["uid"].clone();
        let owner = json!({
            "apiVersion": BOOTSTRAP,
            "kind": "KubeadmConfig",
            "name": name,
            "uid": uid,
            "controller": true,
        });
        api.patch(&secret, &json!({"metadata": {"ownerReferences": [owner]}}))
            .unwrap();
        release();
        site.wait("the Machine's adoption", || {
            owner_of(&machine) == "KubeadmControlPlane"
        });
        pause(Value::Null);
        owner_of(&secret)
    };

    assert_eq!(
        owner_after(&|| _ = site.cli(FORCE).assert(0, &["write back lost status"])),
        "KubeadmConfig"
    );
    site.assert_untouched(3, &servers);
    let by_hand = || {
        for object in LAB
            .everything(site.name())
            .iter()
            .filter(|found| found["metadata"]["labels"]["capi-guard/held"] == "true")
        {
            api.patch(
                object,
                &json!({"metadata": {"labels": {"capi-guard/held": "false"}}}),
            )
            .unwrap();
        }
    };
    assert_eq!(owner_after(&by_hand), "KubeadmControlPlane");
    site.wait("the bootstrap controller's error", || {
        let log = std::fs::read_to_string(LAB.cluster.folder.join("controllers.log")).unwrap();
        log.contains(&format!(
            "bootstrap Secret {name}, it is already controlled by"
        ))
    });
    api.patch(&secret, &json!({"metadata": {"ownerReferences": null}}))
        .unwrap();
    site.wait("the config to have its Secret again", || {
        owner_of(&secret) == "KubeadmConfig"
    });
}

/// Flux alone, with a supplied CA, is refused until `--new-cluster`. A later sync holds nothing.
#[test]
fn git_alone() {
    let site = Site::empty(&LAB, Style::Plain, "git-alone");
    for _ in 0..2 {
        site.sync();
        site.assert_refused(RESUME, &["pass --new-cluster"]);
    }
    site.cli(&format!("{RESUME} --new-cluster"))
        .assert(0, &["a new cluster will be built", "Resumed 1 cluster."]);
    site.wait_for_machines(3);
    site.sync();
    assert_eq!(
        (site.markers(), site.changes()),
        (
            Vec::new(),
            Changes {
                created: 3,
                deleted: 0
            }
        )
    );
}

/// Flux syncs before the restore. The printed patch and Velero's update both last; a plain patch
/// breaks the sync.
#[test]
fn git_first() {
    let site = Site::built(&LAB, Style::Classy, "git-first");
    let backup = VELERO_SERVER.back_up(&site);
    let servers = site.servers();
    let has_refs = || !site.list("Cluster")[0]["spec"]["controlPlaneRef"].is_null();
    site.lose();
    site.sync();
    site.assert_refused("resume shop --force", &["would build a new cluster"]);
    VELERO_SERVER.restore(&backup);
    let refusal = site.assert_refused(
        "resume shop --force --new-cluster",
        &["no spec.controlPlaneRef", "no spec.infrastructureRef"],
    );
    let commands = refusal
        .stdout
        .lines()
        .filter_map(|line| line.split_once("mend the ref: kubectl "));
    let commands: Vec<String> = commands
        .map(|(_, command)| command.replace(" [unreferenced]", "").replace('\'', ""))
        .collect();
    let mend = |without: &str| {
        for command in &commands {
            site.kubectl(&command.replace(without, ""))
                .assert(0, &["patched"]);
        }
    };

    mend("nothing");
    site.sync();
    site.assert_resumes(3);

    site.lose();
    site.sync();
    VELERO_SERVER.restore_with(&backup, json!({"existingResourcePolicy": "update"}));
    site.assert_resumes(3);
    site.sync();
    assert!(has_refs());
    site.assert_untouched(3, &servers);

    // Flux tries to take off what kubectl set under its own name, and Cluster API's webhook then
    // fails the sync.
    site.lose();
    site.sync();
    mend(" --field-manager capi-guard");
    site.try_to_sync()
        .assert(1, &["spec.controlPlaneRef: Forbidden: cannot be removed"]);
}

/// Two rollouts that are held halfway are a risk and no blocker, and both finish.
#[test]
fn in_a_rollout() {
    let site = Site::built(&LAB, Style::Plain, "rollout");
    let old = site.servers();
    // An old Machine with this hook stays until it is taken off, so the rollouts stop halfway.
    let hook = |value: Value| {
        let annotation = json!({
            "metadata": {
                "annotations": {"pre-drain.delete.hook.machine.cluster.x-k8s.io/drill": value},
            },
        });
        for machine in site.list("Machine") {
            // It may be gone by now.
            LAB.cluster.api.patch(&machine, &annotation).ok();
        }
    };
    hook(json!(""));
    site.edit(
        "KubeadmControlPlane",
        json!({"kubeadmConfigSpec": {"preKubeadmCommands": ["true"]}}),
    );
    site.edit(
        "MachineDeployment",
        json!({"template": {"spec": {"failureDomain": "b"}}}),
    );
    let deleted = || {
        site.list("Machine")
            .iter()
            .filter(|machine| !machine["metadata"]["deletionTimestamp"].is_null())
            .count()
    };
    site.wait("both rollouts to remove a Machine", || deleted() == 2);

    site.cli("hold shop").assert(0, &["Held 1 cluster."]);
    VELERO_SERVER.back_up(&site);
    site.reset_count();
    let refusal = site.assert_refused(RESUME, &["would replace", "--accept rollout "]);
    assert!(!refusal.stdout.contains("restore"), "{}", refusal.stdout);
    hook(Value::Null);
    site.cli(&format!("{RESUME} --accept rollout"))
        .assert(0, &["Resumed 1 cluster."]);
    site.wait_for_machines(3);
    assert!(
        site.servers().iter().all(|server| !old.contains(server))
            && site.removed_etcd_members().is_empty()
    );
}

/// `clusterctl move` into a labelled namespace, then `resume`.
#[test]
fn clusterctl_move() {
    let site = Site::built(&LAB, Style::Classy, "moved");
    let target = &LAB_PROTECTING_ALL;
    let servers = site.servers();
    let terminal = Terminal::open(&target.cluster, "moved").unwrap();
    terminal
        .kubectl("label namespace moved capi-guard/restore-mode=true")
        .unwrap()
        .assert(0, &[]);
    site.move_to(target);

    // clusterctl paused the Cluster and its class before they were held, and has lifted that since.
    terminal
        .cli(RESUME)
        .unwrap()
        .assert(0, &["3 Machines adopted, none created, none deleted."]);
    site.assert_runs_in(target, &servers);
}
