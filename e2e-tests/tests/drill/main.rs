//! The restore drill: real controllers, the real module, and a count of the Machines that come and go.

mod audit;
mod backup;
mod lab;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use capi_guard_e2e::cluster::CONTROLLERS;
use capi_guard_e2e::cluster::policies::{self, Installation};
use capi_guard_e2e::cluster::terminal::Terminal;
use capi_guard_e2e::daemon::wait_until;
use capi_guard_e2e::project::{find_program, has_programs, output_of, path};
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use backup::Backup;
use lab::{Lab, Style};

/// Long enough for a busy machine; no scenario waits it out.
const RESUME: &str = "resume shop --timeout 4m";

#[test]
fn drill() {
    if !has_programs(&["etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "go"]) {
        return;
    }
    let lab = Lab::start();
    let origins = std::thread::scope(|scope| {
        let classy = scope.spawn(|| lab.build(Style::Classy, "classy"));
        [(Style::Plain, lab.build(Style::Plain, "plain")), (Style::Classy, classy.join().unwrap())]
    });
    let backups = origins.each_ref().map(|(style, terminal)| Backup::take(&lab, *style, &terminal.namespace));
    let [plain, classy] = &backups;
    let mut orders = [backups.clone(), backups.each_ref().map(Backup::with_machines_late)].concat();
    orders.extend((0..20).map(|seed| backups[seed % 2].shuffled(seed as u64)));

    without_the_policy(&lab, &orders[..12]);
    let installation = policies::install(&lab.cluster, &policies::build("policies").unwrap()).unwrap();
    let before = audit::controller_updates(&lab);
    in_any_order(&lab, &orders);
    std::thread::scope(|scope| {
        scope.spawn(|| with_a_hole(&lab, plain));
        scope.spawn(|| from_git_alone(&lab));
        scope.spawn(|| git_first_and_then_the_restore(&lab, classy));
        scope.spawn(|| killed_again_and_again(&lab, classy));
        scope.spawn(|| with_stale_owners(&lab, plain, &installation));
        scope.spawn(|| giving_up(&lab, classy));
        scope.spawn(|| holding_a_live_cluster(&lab, &origins[1].1));
    });

    let after = audit::controller_updates(&lab);
    let (all, to_objects) = (after[0] - before[0], after[1] - before[1]);
    let sent = installation
        .server
        .arrivals()
        .iter()
        .filter(|sent| sent.user == CONTROLLERS && sent.operation == "UPDATE")
        .count();
    let skipped = |total: usize| 100.0 * (1.0 - sent as f64 / total as f64);
    println!(
        "controllers' updates: {sent} of {all} reached the policy, so {:.1}% stayed in the API server",
        skipped(all)
    );
    println!(
        "  leaving out status updates, which no rule matches: {sent} of {to_objects}, so {:.1}%",
        skipped(to_objects)
    );
    assert!(skipped(all) >= 90.0);
}

/// Runs one restore for each order, side by side.
fn for_each(lab: &Lab, prefix: &str, orders: &[Backup], then: impl Fn(&Terminal<'_>, &Backup) + Sync) -> Vec<String> {
    let namespaces: Vec<String> = (0..orders.len()).map(|number| format!("{prefix}-{number}")).collect();
    // A few at a time, or busy controllers would never see a half-restored cluster.
    for batch in orders.iter().zip(&namespaces).collect::<Vec<_>>().chunks(6) {
        std::thread::scope(|scope| {
            for (backup, namespace) in batch {
                scope.spawn(|| then(&restored(lab, backup, namespace), backup));
            }
        });
    }
    namespaces
}

fn restored<'a>(lab: &'a Lab, backup: &Backup, namespace: &str) -> Terminal<'a> {
    let terminal = lab.namespace(namespace);
    backup.restore(lab, namespace);
    terminal
}

fn markers(lab: &Lab, namespace: &str) -> Vec<String> {
    let is_marked = |object: &Value| {
        let metadata = &object["metadata"];
        let has_label =
            ["capi-guard/held", "capi-guard/paused-spec"].iter().any(|label| !metadata["labels"][label].is_null());
        has_label || !metadata["annotations"]["cluster.x-k8s.io/paused"].is_null() || object["spec"]["paused"] == true
    };
    let marked = backup::everything(lab, namespace).into_iter().filter(is_marked);
    marked.map(|object| format!("{} {}", text(&object, "/kind"), text(&object, "/metadata/name"))).collect()
}

/// All adopted, none created or deleted, no marker left, and a scale-up then adds exactly one.
fn assert_recovered(lab: &Lab, style: Style, namespace: &str) {
    lab.wait_for_machines(namespace, 3);
    assert_eq!(markers(lab, namespace), Vec::<String>::new(), "{namespace}");
    assert_eq!(audit::machines(lab, namespace), (0, 0), "{namespace}");
    lab.scale_workers_to_three(style, namespace);
    lab.wait_for_machines(namespace, 4);
    assert_eq!(audit::machines(lab, namespace), (1, 0), "{namespace}");
}

fn without_the_policy(lab: &Lab, orders: &[Backup]) {
    let namespaces = for_each(lab, "control", orders, |_, _| {});
    let spurious = || namespaces.iter().map(|namespace| audit::machines(lab, namespace).0).collect::<Vec<_>>();
    wait_until("spurious Machines", || Ok(spurious().iter().any(|count| *count > 0))).unwrap();
    namespaces.iter().for_each(|namespace| lab.pause(namespace));
    println!(
        "no policy: spurious Machines in each of {} restores (2 in Velero's order, 2 with Machines late, then shuffles): {:?}",
        orders.len(),
        spurious()
    );
}

fn in_any_order(lab: &Lab, orders: &[Backup]) {
    let namespaces = for_each(lab, "order", orders, |terminal, backup| {
        terminal.cli(RESUME).unwrap().assert(0, &["Resumed 1 cluster."]);
        assert_recovered(lab, backup.style, &terminal.namespace);
    });
    assert!(namespaces.iter().all(|namespace| audit::machines(lab, namespace) == (1, 0)));
    println!("policy, then resume: {} restores, 0 Machines created or deleted, each then scaled up", orders.len());
}

fn with_a_hole(lab: &Lab, backup: &Backup) {
    let is_worker = |object: &&Value| object["kind"] == "Machine" && object["metadata"]["labels"]["pool"] == "workers";
    let worker = text(backup.objects.iter().find(is_worker).unwrap(), "/metadata/name");
    for (kind, name, said) in
        [("Machine", worker, "has 1 of 2 Machines"), ("Secret", "shop-ca", "would generate a new one")]
    {
        let namespace = format!("no-{}", kind.to_lowercase());
        let terminal = restored(lab, &backup.without(kind, name), &namespace);
        let held = markers(lab, &namespace);
        let named = if kind == "Secret" {
            format!("Secret {namespace}/{name}: missing")
        } else {
            format!("restore Machine {name}")
        };
        terminal.cli(RESUME).unwrap().assert(1, &[&named, said, "Nothing was changed"]);
        assert_eq!((markers(lab, &namespace), audit::machines(lab, &namespace)), (held, (0, 0)));
    }
    println!("a Machine or the CA missing: resume refused, and named it");
}

fn sync(lab: &Lab, terminal: &Terminal<'_>, style: Style) {
    let mut manifests = lab.git(style, &terminal.namespace);
    manifests
        .iter_mut()
        .for_each(|manifest| manifest["metadata"]["labels"]["capi-guard/restore-mode"] = json!("on-create"));
    let list = json!({"apiVersion": "v1", "kind": "List", "items": manifests});
    let apply = "apply --server-side --force-conflicts --field-manager kustomize-controller -f -";
    terminal.kubectl_with(apply, &list).unwrap().assert(0, &[]);
}

fn from_git_alone(lab: &Lab) {
    for (style, namespace) in [(Style::Plain, "git-plain"), (Style::Classy, "git-classy")] {
        let terminal = lab.namespace(namespace);
        for _ in 0..3 {
            sync(lab, &terminal, style);
            terminal
                .cli(&format!("{RESUME} --force"))
                .unwrap()
                .assert(1, &["would build a new cluster", "--new-cluster"]);
        }
        let is_seen = || lab.list("Cluster", namespace)[0]["status"]["conditions"].is_array();
        wait_until("the controllers to see the Cluster", || Ok(is_seen())).unwrap();
        assert_eq!(audit::machines(lab, namespace), (0, 0));

        terminal.cli(&format!("{RESUME} --new-cluster")).unwrap().assert(0, &["Resumed 1 cluster."]);
        wait_until("a new cluster", || Ok(!lab.list("Machine", namespace).is_empty())).unwrap();
        sync(lab, &terminal, style);
        assert_eq!(markers(lab, namespace), Vec::<String>::new());
    }
    println!("Git alone: 0 Machines and a refusal, until --new-cluster; later syncs held nothing");
}

fn git_first_and_then_the_restore(lab: &Lab, backup: &Backup) {
    let terminal = lab.namespace("git-first");
    sync(lab, &terminal, Style::Classy);
    backup.restore(lab, "git-first");
    terminal.cli(RESUME).unwrap().assert(1, &["[unreferenced]"]);
    let refusal = terminal.cli(&format!("{RESUME} --force --new-cluster")).unwrap();
    refusal.assert(1, &["no spec.controlPlaneRef", "no spec.infrastructureRef", "--force does not override"]);

    for advice in refusal.stdout.lines().filter_map(|line| line.split_once("mend the ref: kubectl ")) {
        terminal.kubectl(&advice.1.replace(" [unreferenced]", "").replace('\'', "")).unwrap().assert(0, &["patched"]);
    }
    terminal.cli(RESUME).unwrap().assert(0, &["Resumed 1 cluster."]);
    assert_recovered(lab, Style::Classy, "git-first");
    println!("Git's Cluster, then the restore: refused despite --force; recovered by the commands that it printed");
}

fn killed_again_and_again(lab: &Lab, backup: &Backup) {
    let terminal = restored(lab, backup, "killed");
    let mut kills = 0;
    loop {
        let mut resume = terminal.cli_command(RESUME).unwrap().stdout(Stdio::piped()).spawn().unwrap();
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
    assert_recovered(lab, backup.style, "killed");
    println!("resume killed {kills} times: 0 Machines created or deleted");
}

fn with_stale_owners(lab: &Lab, backup: &Backup, installation: &Installation) {
    let terminal = restored(lab, &Backup { keeps_owners: true, ..backup.clone() }, "owners");
    let is_collected = || {
        installation
            .server
            .arrivals()
            .iter()
            .any(|arrival| arrival.namespace == "owners" && arrival.operation == "DELETE")
    };
    wait_until("the garbage collector to try", || Ok(is_collected())).unwrap();
    terminal.cli(RESUME).unwrap().assert(0, &["1. take off stale ownerReferences"]);
    assert_recovered(lab, backup.style, "owners");
    println!("stale ownerReferences: the garbage collector was refused; 0 Machines created or deleted");
}

fn holding_a_live_cluster(lab: &Lab, terminal: &Terminal<'_>) {
    terminal.cli("hold shop").unwrap().assert(0, &["1. hold Clusters: 1 object", "Held 1 cluster."]);
    terminal.cli("status").unwrap().assert(0, &["held (16 objects held), ready to resume"]);
    terminal.cli(RESUME).unwrap().assert(0, &["Resumed 1 cluster."]);
    lab.scale_workers_to_three(Style::Classy, &terminal.namespace);
    lab.wait_for_machines(&terminal.namespace, 4);
    assert_eq!((markers(lab, &terminal.namespace).len(), audit::machines(lab, &terminal.namespace)), (0, (4, 0)));
    println!("hold and resume of a live cluster: 0 Machines created or deleted");
}

/// Runs the commands of the runbook itself.
fn giving_up(lab: &Lab, backup: &Backup) {
    restored(lab, backup, "given-up");
    let manual = std::fs::read_to_string(path("docs/restore.md")).unwrap();
    let section = manual.split_once("## Giving up a restore").unwrap().1;
    let commands = section.split("```").nth(1).unwrap().trim_start_matches("sh");
    let mut shell = Command::new("bash");
    shell.args(["-euc", &format!("PATH=$(dirname \"$KUBECTL\"):$PATH; {commands}")]);
    shell
        .env("KUBECTL", find_program("kubectl").unwrap())
        .env("KUBECONFIG", "kubeconfig")
        .env("KUBECACHEDIR", "cache")
        .env("NAMESPACE", "given-up");
    output_of(shell.current_dir(&lab.cluster.folder)).unwrap();

    assert_eq!(markers(lab, "given-up"), ["ClusterClass standard"]);
    let nodes = lab.cluster.api.list("v1", "Node", "").unwrap();
    assert_eq!(nodes.iter().filter(|node| text(node, "/metadata/name").starts_with("given-up-")).count(), 3);
    println!("giving up by the runbook: the records dropped, and every Node left");
}
