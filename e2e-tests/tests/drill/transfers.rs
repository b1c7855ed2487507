//! `export`, `import`, `move` and `adopt --all` between two management clusters.

use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::project::path;
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::audit;
use crate::kills::Killer;
use crate::lab::CORE;
use crate::neighbours::Neighbour;
use crate::site::{RESUME, Site, Style};
use crate::{LAB, LAB_PROTECTING_ALL};

const STRICTLY: &str = "--strict --timeout 4m --accept unknown-kind";

impl Site<'_> {
    pub fn export_file(&self) -> String {
        let file = self.workload.folder.join("export.tar.gz");
        file.strip_prefix(path("")).unwrap().display().to_string()
    }

    pub fn move_command(&self, target: &Site<'_>) -> String {
        let kubeconfig = target.lab.cluster.folder.join("kubeconfig");
        format!("move shop --to-kubeconfig {}", kubeconfig.display())
    }

    fn export(&self, rest: &str, fragments: &[&str]) {
        let writes = audit::writes_of_the_cli(self.lab, self.name());
        let command = format!("export --plaintext --to {} {rest}", self.export_file());
        self.cli(&command).assert(0, fragments);
        assert_eq!(audit::writes_of_the_cli(self.lab, self.name()), writes);
        assert_eq!(self.markers(), Vec::<String>::new());
    }

    fn import(&self) {
        let command = format!("import {}", self.export_file());
        self.cli(&command).assert(0, &["Imported"]);
    }

    /// Whether a controller here may act on `shop`.
    fn runs_shop(&self) -> bool {
        let cluster = named(CORE, "Cluster", self.name(), "shop");
        let stored = self.lab.cluster.api.get(&cluster);
        stored.is_ok_and(|cluster| cluster["spec"]["paused"] != true)
    }
}

#[test]
fn import_plain() {
    into_an_empty_cluster(Style::Plain, "import-plain");
}

#[test]
fn import_classy() {
    into_an_empty_cluster(Style::Classy, "import-classy");
}

/// Afterwards Flux still owns what it applied, and the controllers are at work.
fn into_an_empty_cluster(style: Style, name: &str) {
    let site = Site::empty(&LAB, style, name);
    let mut labelled = site.git();
    for manifest in &mut labelled {
        if manifest["kind"] == "Cluster" {
            manifest["metadata"]["labels"]["season"] = json!("winter");
        }
    }
    site.flux("sync", labelled).assert(0, &[]);
    site.wait_for_machines(3);
    let servers = site.servers();
    site.export(&format!("shop {STRICTLY}"), &["It would restore"]);
    site.lose();

    let target = site.seen_from(&LAB_PROTECTING_ALL);
    target.import();
    target.assert_resumes(3);
    let season = || target.list("Cluster")[0]["metadata"]["labels"]["season"].clone();
    assert_eq!(season(), "winter");
    target.flux("sync", target.git()).assert(0, &[]);
    assert_eq!(season(), Value::Null);
    target.assert_untouched(3, &servers);
    target.assert_scales_up();
}

#[test]
fn rollout_plain() {
    during_a_rollout(Style::Plain, "export-rollout-plain");
}

#[test]
fn rollout_classy() {
    during_a_rollout(Style::Classy, "export-rollout-classy");
}

/// The import touches nothing. Once that is accepted the rollout ends, and keeps its new server.
fn during_a_rollout(style: Style, name: &str) {
    let site = Site::built(&LAB, style, name);
    let old = site.servers();
    // An old Machine with this hook stays until it is taken off, so the rollout stops halfway.
    let hook = |site: &Site<'_>, value: Value| {
        let hook = json!({"pre-drain.delete.hook.machine.cluster.x-k8s.io/drill": value});
        for machine in site.list("Machine") {
            let patch = json!({"metadata": {"annotations": hook}});
            site.lab.cluster.api.patch(&machine, &patch).unwrap();
        }
    };
    hook(&site, json!(""));
    if style == Style::Plain {
        let spec = json!({"template": {"spec": {"failureDomain": "b"}}});
        site.edit("MachineDeployment", spec);
    } else {
        let entry =
            json!({"class": "worker", "name": "workers", "replicas": 2, "failureDomain": "b"});
        let workers = json!({"machineDeployments": [entry]});
        site.edit("Cluster", json!({"topology": {"workers": workers}}));
    }
    site.wait("the rollout to remove a Machine", || {
        let mut terminating = site.terminating().into_iter();
        terminating.any(|object| object.starts_with("Machine "))
    });
    site.export("shop", &["in the middle of a rollout", "It would restore"]);
    let halfway = site.servers();
    site.lose();

    let target = site.seen_from(&LAB_PROTECTING_ALL);
    target.import();
    target.assert_refused(RESUME, &["--accept rollout "]);
    assert_eq!(target.servers(), halfway);
    hook(&target, Value::Null);
    target
        .cli(&format!("{RESUME} --accept rollout"))
        .assert(0, &["Resumed 1 cluster."]);
    let old_ones = || {
        target
            .servers()
            .into_iter()
            .filter(|server| old.contains(server))
    };
    target.wait("the rollout", || old_ones().count() == 1);
    target.wait_for_machines(3);
    let servers = target.servers();
    let mut built_before = halfway.iter().filter(|server| !old.contains(server));
    assert!(built_before.all(|server| servers.contains(server)));
    assert_eq!(target.changes().deleted, 2);
}

#[test]
fn move_plain() {
    one_of_two(Style::Plain, "move-plain");
}

#[test]
fn move_classy() {
    one_of_two(Style::Classy, "move-classy");
}

/// `move` is killed in each step, on both sides. The neighbour runs on, with the class if there is one.
fn one_of_two(style: Style, name: &str) {
    let site = Site::built(&LAB, style, name);
    let till = Neighbour::new(&site, "till");
    site.flux("sync", till.git(&site)).assert(0, &[]);
    site.wait_for_machines(6);
    site.reset_count();
    let servers = site.servers();
    let target = site.seen_from(&LAB_PROTECTING_ALL);

    let mut killer = Killer::for_a_move(&site, &target, &format!("move shop {STRICTLY}"));
    loop {
        let printed = killer.run_once();
        assert!(!(site.runs_shop() && target.runs_shop()), "{printed:?}");
        let is_of_the_neighbour = |marked: &String| !marked.contains("shop");
        assert_eq!(site.markers().into_iter().find(is_of_the_neighbour), None);
        if printed.code.is_some() {
            printed.assert(0, &["Moved 1 cluster."]);
            break;
        }
    }
    killer.assert_died_in(&[
        "hold Clusters",
        "hold what belongs to them",
        "create Secrets, templates and what clusters share",
        "create Clusters",
        "create what belongs to them",
        "give back owners and field managers",
        "mark the copies as checked",
        "mark the originals as moved",
        "take the owners off Secrets and whatever else is kept",
        "discard providers' objects, health checks and bindings",
        "discard Machines and their groups",
        "discard Clusters",
        "release Clusters",
        "release MachineSets",
    ]);
    target.assert_untouched(3, &servers);
    site.assert_untouched(3, &servers);
    assert_eq!(text(&site.list("Cluster")[0], "/metadata/name"), till.name);
    target.assert_scales_up();
    site.assert_scales_up();
}

#[test]
fn old_export_plain() {
    fleet_from_an_old_export(Style::Plain, "old-export-plain");
}

#[test]
fn old_export_classy() {
    fleet_from_an_old_export(Style::Classy, "old-export-classy");
}

/// Since the export each of five clusters has gained a worker, and one worker has been replaced.
fn fleet_from_an_old_export(style: Style, name: &str) {
    let site = Site::empty(&LAB, style, name);
    site.supply_signing_key();
    let neighbours = ["bank", "mill", "till", "yard"].map(|name| Neighbour::new(&site, name));
    let git = |workers: usize| {
        let mut manifests = site.git();
        manifests.extend(neighbours.iter().flat_map(|neighbour| neighbour.git(&site)));
        for manifest in &mut manifests {
            let size = match text(manifest, "/kind") {
                "MachineDeployment" => "/spec/replicas",
                _ => "/spec/topology/workers/machineDeployments/0/replicas",
            };
            if let Some(size) = manifest.pointer_mut(size) {
                *size = json!(workers);
            }
        }
        manifests
    };
    site.flux("sync", git(1)).assert(0, &[]);
    site.wait_for_machines(10);
    site.export(&format!("--all {STRICTLY}"), &["Exported 5 clusters"]);
    let is_a_worker = |machine: &Value| text(machine, "/metadata/name").contains("workers");
    let replaced = site.list("Machine").into_iter().find(is_a_worker).unwrap();
    site.delete(CORE, "Machine", text(&replaced, "/metadata/name"));
    site.wait("a worker to go", || LAB.cluster.api.get(&replaced).is_err());
    site.flux("sync", git(2)).assert(0, &[]);
    site.wait_for_machines(15);
    let servers = site.servers();
    site.cli("hold --all").assert(0, &[]);
    site.cli("discard shop bank mill till yard --yes")
        .assert(0, &[]);

    let target = site.seen_from(&LAB_PROTECTING_ALL);
    target.import();
    target.sync_held(git(2)).assert(0, &[]);
    let resume = format!("resume --all {STRICTLY}");
    target.assert_refused(&resume, &["[stale-backup]"]);
    target
        .cli("adopt --all --accept unknown-provider --timeout 4m")
        .assert(0, &["Adopted 5 clusters."]);
    target
        .cli(&resume)
        .assert(0, &["15 Machines adopted, none created, none deleted."]);
    target.assert_untouched(15, &servers);
}
