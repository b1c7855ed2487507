//! Restores that have to end with every Machine adopted, and none created or deleted.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::cluster::{ADMIN, CONTROLLER_MANAGER, VELERO};
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::Drill;
use crate::lab::{BOOTSTRAP, Lab};
use crate::replay::Replay;
use crate::site::{FORCE, RESUME, Site, Style};

pub fn velero_plain(drill: &Drill) -> String {
    with_velero(drill, Style::Plain, "velero-plain")
}

pub fn velero_classy(drill: &Drill) -> String {
    with_velero(drill, Style::Classy, "velero-classy")
}

fn with_velero(Drill { lab, velero, .. }: &Drill, style: Style, name: &str) -> String {
    let site = Site::built(lab, style, name);
    let running = velero.back_up(&site);
    site.cli("hold shop").assert(0, &["Held 1 cluster."]);
    for object in site.list("Machine").iter().chain(&site.list("KubeadmControlPlane")) {
        let mut conditions = object["status"]["conditions"].as_array().unwrap().iter();
        assert!(conditions.any(|condition| condition["type"] == "Paused" && condition["status"] == "True"), "{object}");
    }
    let held = velero.back_up(&site);
    site.assert_resumes(3);
    for backup in [running, held] {
        site.lose();
        velero.restore(&backup);
        site.assert_resumes(3);
    }
    site.assert_scales_up();
    "hold and resume in place, and Velero's restores of a running and of a held cluster: nothing touched".to_owned()
}

pub fn orders_plain(drill: &Drill) -> String {
    in_other_orders(&drill.lab, Style::Plain, "orders-plain")
}

pub fn orders_classy(drill: &Drill) -> String {
    in_other_orders(&drill.lab, Style::Classy, "orders-classy")
}

fn in_other_orders(lab: &Lab, style: Style, name: &str) -> String {
    let site = Site::built(lab, style, name);
    let shuffles = std::env::var("DRILL_SHUFFLES").map_or(1, |count| count.parse().unwrap());
    let replay = Replay::of(&site);
    for order in (0..shuffles).map(|seed| replay.shuffled(seed)).chain([replay.with_machines_last()]) {
        site.lose();
        order.run(&site, VELERO);
        site.assert_resumes(3);
    }
    site.lose();
    replay.with_machines_last().run(&site, ADMIN);
    site.wait("a spurious Machine", || site.changes().0 > 0);
    format!(
        "{} replays touched nothing; with no hold, Machines created and deleted: {:?}",
        shuffles + 1,
        site.changes()
    )
}

pub fn killed_and_stale_owners(Drill { lab, velero, .. }: &Drill) -> String {
    let site = Site::built(lab, Style::Classy, "killed");
    let (backup, mut replay, servers) = (velero.back_up(&site), Replay::of(&site), site.servers());
    site.lose();
    replay.keeps_owners = true;
    replay.run(&site, VELERO);
    let is_collected = || {
        lab.policy.server.arrivals().iter().any(|sent| {
            sent.namespace == "killed"
                && sent.user == CONTROLLER_MANAGER
                && sent.operation == "DELETE"
                && sent.is_denied
        })
    };
    site.wait("the garbage collector to be refused", is_collected);
    site.assert_resumes(3);

    site.lose();
    velero.restore(&backup);
    let mut kills = 0;
    loop {
        let mut resume = site.terminal.cli_command(RESUME).unwrap().stdout(Stdio::piped()).spawn().unwrap();
        // Each run finishes one stage, and dies in the next.
        let mut lines = BufReader::new(resume.stdout.take().unwrap()).lines();
        if lines.any(|line| line.unwrap().starts_with("2. ")) {
            resume.kill().unwrap();
        }
        match resume.wait().unwrap().code() {
            None => kills += 1,
            Some(code) => break assert_eq!(code, 0),
        }
    }
    assert!(kills >= 2, "killed only {kills} times");
    site.assert_untouched(3, &servers);
    format!("the garbage collector was refused over old owners, and resume was killed {kills} times: nothing touched")
}

/// The bootstrap controller has claimed its Secret, and gets no further until the control plane has adopted the Machine.
pub fn slow_bootstrap(Drill { lab, velero, .. }: &Drill) -> String {
    let (site, api) = (Site::built(lab, Style::Plain, "slow-bootstrap"), &lab.cluster.api);
    let (backup, servers) = (velero.back_up(&site), site.servers());
    let machine = site
        .list("Machine")
        .into_iter()
        .find(|found| found["metadata"]["ownerReferences"][0]["kind"] == "KubeadmControlPlane")
        .unwrap();
    let name = text(&machine, "/spec/bootstrap/configRef/name");
    let (config, secret) =
        (named(BOOTSTRAP, "KubeadmConfig", site.name(), name), named("v1", "Secret", site.name(), name));
    let pause = |value: Value| {
        api.patch(&config, &json!({"metadata": {"annotations": {"cluster.x-k8s.io/paused": value}}})).unwrap()
    };
    let owner_of = |object: &Value| api.get(object).unwrap()["metadata"]["ownerReferences"][0]["kind"].clone();
    let owner_after = |release: &dyn Fn()| {
        site.lose();
        velero.restore(&backup);
        let uid = pause(json!("true"))["metadata"]["uid"].clone();
        let owner =
            json!({"apiVersion": BOOTSTRAP, "kind": "KubeadmConfig", "name": name, "uid": uid, "controller": true});
        api.patch(&secret, &json!({"metadata": {"ownerReferences": [owner]}})).unwrap();
        release();
        site.wait("the Machine's adoption", || owner_of(&machine) == "KubeadmControlPlane");
        pause(Value::Null);
        owner_of(&secret)
    };

    assert_eq!(owner_after(&|| _ = site.cli(FORCE).assert(0, &["write back lost status"])), "KubeadmConfig");
    site.assert_untouched(3, &servers);
    let by_hand = || {
        for object in
            lab.everything(site.name()).iter().filter(|found| found["metadata"]["labels"]["capi-guard/held"] == "true")
        {
            api.patch(object, &json!({"metadata": {"labels": {"capi-guard/held": "false"}}})).unwrap();
        }
    };
    assert_eq!(owner_after(&by_hand), "KubeadmControlPlane");
    site.wait("the bootstrap controller's error", || {
        let log = std::fs::read_to_string(lab.cluster.folder.join("controllers.log")).unwrap();
        log.contains(&format!("bootstrap Secret {name}, it is already controlled by"))
    });
    api.patch(&secret, &json!({"metadata": {"ownerReferences": null}})).unwrap();
    site.wait("the config to have its Secret again", || owner_of(&secret) == "KubeadmConfig");
    "the config kept its Secret; released by hand, it lost that to the control plane, and its controller failed"
        .to_owned()
}

pub fn git_alone(Drill { lab, .. }: &Drill) -> String {
    let site = Site::empty(lab, Style::Plain, "git-alone");
    for _ in 0..2 {
        site.sync();
        site.assert_refused(RESUME, &["pass --new-cluster"]);
    }
    site.cli(&format!("{RESUME} --new-cluster")).assert(0, &["a new cluster will be built", "Resumed 1 cluster."]);
    site.wait_for_machines(3);
    site.sync();
    assert_eq!((site.markers(), site.changes()), (Vec::new(), (3, 0)));
    "Flux alone, with a supplied CA: refused until --new-cluster; a later sync held nothing".to_owned()
}

pub fn git_first(Drill { lab, velero, .. }: &Drill) -> String {
    let site = Site::built(lab, Style::Classy, "git-first");
    let (backup, servers) = (velero.back_up(&site), site.servers());
    let has_refs = || !site.list("Cluster")[0]["spec"]["controlPlaneRef"].is_null();
    site.lose();
    site.sync();
    site.assert_refused("resume shop --force", &["would build a new cluster"]);
    velero.restore(&backup);
    let refusal = site
        .assert_refused("resume shop --force --new-cluster", &["no spec.controlPlaneRef", "no spec.infrastructureRef"]);
    let commands = refusal.stdout.lines().filter_map(|line| line.split_once("mend the ref: kubectl "));
    let commands: Vec<String> =
        commands.map(|(_, command)| command.replace(" [unreferenced]", "").replace('\'', "")).collect();
    let mend = |without: &str| {
        commands.iter().for_each(|command| {
            _ = site.terminal.kubectl(&command.replace(without, "")).unwrap().assert(0, &["patched"])
        })
    };

    mend("nothing");
    site.sync();
    site.assert_resumes(3);

    site.lose();
    site.sync();
    velero.restore_with(&backup, json!({"existingResourcePolicy": "update"}));
    site.assert_resumes(3);
    site.sync();
    assert!(has_refs());
    site.assert_untouched(3, &servers);

    // Flux tries to take off what kubectl set under its own name, and Cluster API's webhook then fails the sync.
    site.lose();
    site.sync();
    mend(" --field-manager capi-guard");
    site.try_to_sync().assert(1, &["spec.controlPlaneRef: Forbidden: cannot be removed"]);
    "Flux first: the printed patch and Velero's update both lasted; a plain kubectl patch broke the sync".to_owned()
}

pub fn in_a_rollout(Drill { lab, velero, .. }: &Drill) -> String {
    let site = Site::built(lab, Style::Plain, "rollout");
    let old = site.servers();
    // An old Machine with this hook stays until it is taken off, so the rollouts stop halfway.
    let hook = |value: Value| {
        let annotation =
            json!({"metadata": {"annotations": {"pre-drain.delete.hook.machine.cluster.x-k8s.io/drill": value}}});
        site.list("Machine").iter().for_each(|machine| drop(lab.cluster.api.patch(machine, &annotation)));
    };
    hook(json!(""));
    site.edit("KubeadmControlPlane", json!({"kubeadmConfigSpec": {"preKubeadmCommands": ["true"]}}));
    site.edit("MachineDeployment", json!({"template": {"spec": {"failureDomain": "b"}}}));
    let deleted =
        || site.list("Machine").iter().filter(|machine| !machine["metadata"]["deletionTimestamp"].is_null()).count();
    site.wait("both rollouts to remove a Machine", || deleted() == 2);

    site.cli("hold shop").assert(0, &["Held 1 cluster."]);
    velero.back_up(&site);
    site.reset_count();
    let refusal = site.assert_refused(RESUME, &["would replace", "--accept rollout "]);
    assert!(!refusal.stdout.contains("restore"), "{}", refusal.stdout);
    hook(Value::Null);
    site.cli(&format!("{RESUME} --accept rollout")).assert(0, &["Resumed 1 cluster."]);
    site.wait_for_machines(3);
    assert!(site.servers().iter().all(|server| !old.contains(server)) && site.removed_etcd_members().is_empty());
    "hold, backup and resume in two rollouts: a risk and no blocker; both finished".to_owned()
}

pub fn clusterctl_move(drill: &Drill) -> String {
    let (site, target) = (Site::built(&drill.lab, Style::Classy, "moved"), drill.protecting_all());
    let servers = site.servers();
    let terminal = Terminal::open(&target.cluster, "moved").unwrap();
    terminal.kubectl("label namespace moved capi-guard/restore-mode=true").unwrap().assert(0, &[]);
    site.move_to(target);

    // clusterctl paused the Cluster and its class before they were held, and has lifted that since.
    terminal.cli(RESUME).unwrap().assert(0, &["3 Machines adopted, none created, none deleted."]);
    site.assert_runs_in(target, &servers);
    "clusterctl move into a labelled namespace, then resume: nothing touched".to_owned()
}
