//! Adoptions that have to end with no Machine and no server created, deleted or replaced.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use capi_guard_e2e::cluster::api::{named, object_path};
use capi_guard_e2e::project::{path, read_objects};
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::Drill;
use crate::estate::Estate;
use crate::lab::{CORE, INFRASTRUCTURE};
use crate::site::{FORCE, RESUME, Site, Style};

const NOTHING: &str = "Forecast: no machine is created, replaced or deleted.";
const RACK: &str = "node.cluster.x-k8s.io/rack";

/// `make drill` asks for three.
fn control_plane_size() -> usize {
    std::env::var("DRILL_CONTROL_PLANE").map_or(1, |size| size.parse().unwrap())
}

pub fn adopt_plain(Drill { lab, .. }: &Drill) -> String {
    let mut estate = Estate::built(lab, Style::Plain, "adopt-plain", control_plane_size());
    let command = estate.adopt_command();
    assert_writes_nothing(&estate.site, &command, 1, &["is not held"]);
    let before = Before::losing(&estate);
    estate.sync();
    estate.site.assert_refused(RESUME, &["adopt shop --workload-kubeconfig"]);
    assert_refusals(&estate, &command);

    let shown = assert_writes_nothing(
        &estate.site,
        &format!("{command} --dry-run -o yaml"),
        0,
        &["kind: MachineSet", "NODE ", NOTHING],
    );
    assert!(!shown.contains("tls.key") && !shown.contains("LS0t"), "{shown}");
    let kills = adopt_despite_kills(&estate.site, &format!("{command} --as {}", adopter(&estate.site)));
    before.assert_resumes(&estate);
    assert_lives_on(&mut estate);
    format!(
        "refused wrong keys, a stray Node and a running Cluster; killed {kills} times, adopted with nothing touched; then scaled and upgraded"
    )
}

pub fn adopt_classy(Drill { lab, .. }: &Drill) -> String {
    let mut estate = Estate::built(lab, Style::Classy, "adopt-classy", control_plane_size());
    let before = Before::losing(&estate);
    estate.sync();
    assert_writes_nothing(&estate.site, &estate.adopt_command(), 1, &["pass --infrastructure-name"]);
    let command = format!("{} --infrastructure-name {}", estate.adopt_command(), before.networks[0]);
    assert_writes_nothing(
        &estate.site,
        &format!("{command} --dry-run"),
        0,
        &["would let the topology render", "workers-burst", NOTHING],
    );
    let kills = adopt_despite_kills(&estate.site, &format!("{command} --as {}", adopter(&estate.site)));
    before.assert_resumes(&estate);
    assert_lives_on(&mut estate);
    format!(
        "killed {kills} times, also while the topology rendered; adopted with nothing touched; then scaled and upgraded"
    )
}

pub fn stale_plain(drill: &Drill) -> String {
    from_a_stale_backup(drill, Style::Plain, "stale-plain")
}

pub fn stale_classy(drill: &Drill) -> String {
    from_a_stale_backup(drill, Style::Classy, "stale-classy")
}

fn from_a_stale_backup(Drill { lab, velero, .. }: &Drill, style: Style, name: &str) -> String {
    let mut estate = Estate::built(lab, style, name, 1);
    let backup = velero.back_up(&estate.site);
    let old = estate.site.servers();
    (estate.git.version, estate.git.size, estate.git.workers) = ("v1.34.1", "large", 2);
    estate.sync();
    estate.settle();
    estate.site.wait("the rollout", || estate.site.servers().iter().all(|server| !old.contains(server)));
    estate.autoscale(1);
    estate.settle();
    let failed = estate.machine_of("workers");
    lab.cluster
        .api
        .patch(&failed, &json!({"metadata": {"annotations": {"cluster.x-k8s.io/remediate-machine": ""}}}))
        .unwrap();
    estate.site.wait("the remediation", || lab.cluster.api.get(&failed).is_err());
    estate.settle();

    let before = Before::losing(&estate);
    // The backup has the keys.
    fs::remove_dir_all(estate.pki()).unwrap();
    velero.restore(&backup);
    if style == Style::Classy {
        let refusal = assert_writes_nothing(&estate.site, &estate.adopt_command(), 1, &["is older than the cluster"]);
        let advised = refusal.split_once("first run: kubectl ").unwrap().1.split_once(" [version-skew]").unwrap().0;
        estate.site.kubectl(advised).assert(0, &["annotated"]);
    }
    estate.sync();
    estate.site.assert_refused(RESUME, &["[stale-backup]", "adopt shop --workload-kubeconfig"]);
    let kills = adopt_despite_kills(&estate.site, &estate.adopt_command());
    assert!(!estate.site.list("Cluster")[0]["metadata"]["annotations"].to_string().contains("unsafe"));
    before.assert_resumes(&estate);
    format!(
        "a backup from before a scale-up, an upgrade and a remediation: killed {kills} times, mended with nothing touched"
    )
}

/// The control: what the provider does with a machine that does not name its server.
pub fn made_by_hand(Drill { lab, .. }: &Drill) -> String {
    let site = Site::built(lab, Style::Plain, "made-by-hand");
    site.cli("hold shop").assert(0, &[]);
    let server = lab
        .list(INFRASTRUCTURE, "DrillMachine", site.name())
        .into_iter()
        .find(|found| text(found, "/metadata/name").contains("workers"));
    let (server, machines) = (server.unwrap(), site.list("Machine"));
    let mut copy = named(INFRASTRUCTURE, "DrillMachine", site.name(), "by-hand");
    copy["spec"] = json!({"providerID": format!("{}-mistyped", text(&server, "/spec/providerID"))});
    let mut machine = named(CORE, "Machine", site.name(), "by-hand");
    machine["spec"] = json!({
        "clusterName": "shop", "version": machines[0]["spec"]["version"], "bootstrap": {"dataSecretName": "none"},
        "infrastructureRef": {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "DrillMachine", "name": "by-hand"},
    });
    [copy, machine].iter().for_each(|object| drop(lab.cluster.api.create(object).unwrap()));
    site.cli(FORCE);
    site.wait("a fourth server", || site.servers().len() == 4);
    "a Machine made by hand with a mistyped ID: the provider built another server".to_owned()
}

/// What keeps a topology from building servers while it renders, should the policy hold nothing.
pub fn held_infrastructure(Drill { lab, .. }: &Drill) -> String {
    let site = Site::empty(lab, Style::Classy, "held-infrastructure");
    let mut infrastructure = named(INFRASTRUCTURE, "DrillCluster", site.name(), "shop");
    infrastructure["metadata"]["labels"] = json!({"capi-guard/held": "true", "topology.cluster.x-k8s.io/owned": "", "cluster.x-k8s.io/cluster-name": "shop"});
    infrastructure["spec"] = json!({"region": "loopback"});
    lab.cluster.api.create(&infrastructure).unwrap();
    for mut manifest in site.git() {
        if manifest["kind"] == "Cluster" {
            manifest["spec"]["infrastructureRef"] =
                json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "DrillCluster", "name": "shop"});
        }
        lab.cluster.api.create(&manifest).unwrap();
    }
    let wants_to_grow = |kind| {
        let conditions = site.list(kind).pop().and_then(|group| group["status"]["conditions"].as_array().cloned());
        conditions
            .unwrap_or_default()
            .iter()
            .any(|condition| condition["type"] == "ScalingUp" && condition["status"] == "True")
    };
    site.wait("the groups' controllers", || ["KubeadmControlPlane", "MachineSet"].into_iter().all(wants_to_grow));
    std::thread::sleep(std::time::Duration::from_secs(5));
    assert_eq!((site.changes(), site.servers(), site.networks()), ((0, 0), Vec::new(), Vec::new()));

    lab.cluster.api.patch(&infrastructure, &json!({"metadata": {"labels": {"capi-guard/held": "false"}}})).unwrap();
    site.wait("a server", || !site.servers().is_empty());
    "a running topology built nothing while only its infrastructure cluster was held, and a server once that was released".to_owned()
}

/// The running cluster, just before its management cluster is lost.
struct Before {
    servers: Vec<String>,
    networks: Vec<String>,
    nodes: BTreeMap<String, Value>,
}

impl Before {
    fn losing(estate: &Estate<'_>) -> Self {
        let (site, workload) = (&estate.site, &estate.site.workload.api);
        // Git knows nothing of this label and this taint.
        let taints = json!([{"key": "rack", "value": "7", "effect": "PreferNoSchedule", "propagation": "Always"}]);
        site.lab
            .cluster
            .api
            .patch(
                &estate.machine_of("burst"),
                &json!({"metadata": {"labels": {RACK: "7"}}, "spec": {"taints": taints}}),
            )
            .unwrap();
        site.wait("the label and the taint", || {
            let nodes = json!(estate.nodes()).to_string();
            nodes.contains(RACK) && nodes.contains(r#""key":"rack""#) && !nodes.contains("outdated-revision")
        });
        site.wait("the add-on", || workload.get(&Estate::installed()).is_ok());
        workload.call("DELETE", &object_path(&Estate::installed()), None).unwrap();
        let before = Before { servers: site.servers(), networks: site.networks(), nodes: estate.nodes() };
        site.lose();
        before
    }

    fn assert_resumes(&self, estate: &Estate<'_>) {
        let site = &estate.site;
        site.assert_resumes(estate.size());
        estate.sync();
        site.assert_untouched(estate.size(), &self.servers);
        assert_eq!((&site.networks(), &estate.nodes()), (&self.networks, &self.nodes));
        let is_applied = |set: &Value| set["status"]["conditions"].to_string().contains(r#""reason":"Applied""#);
        site.wait("the add-on's controller", || {
            site.lab.list("addons.cluster.x-k8s.io/v1beta2", "ClusterResourceSet", site.name()).iter().all(is_applied)
        });
        assert!(site.workload.api.get(&Estate::installed()).is_err(), "the add-on was applied again");
    }
}

/// Returns what it printed.
#[track_caller]
fn assert_writes_nothing(site: &Site<'_>, command: &str, code: i32, fragments: &[&str]) -> String {
    let writes = || {
        let events = site.lab.cluster.audit_events(&format!("/namespaces/{}", site.name())).unwrap();
        let is_ours =
            |event: &&Value| event["verb"] != "list" && text(event, "/requestURI").contains("fieldManager=capi-guard");
        events.iter().filter(is_ours).count()
    };
    let (before, printed) = (writes(), site.cli(command));
    printed.assert(code, fragments);
    assert_eq!(writes(), before, "{printed:?}");
    printed.stdout
}

fn assert_refusals(estate: &Estate<'_>, command: &str) {
    let (site, pki) = (&estate.site, estate.pki());
    let with_files = |copies: &[(&str, &str)], fragment: &str| {
        let saved: Vec<_> = copies.iter().map(|(_, to)| (pki.join(to), fs::read(pki.join(to)).unwrap())).collect();
        copies.iter().for_each(|(from, to)| _ = fs::copy(pki.join(from), pki.join(to)).unwrap());
        assert_writes_nothing(site, command, 1, &[fragment, "Nothing was changed"]);
        saved.iter().for_each(|(file, content)| fs::write(file, content).unwrap());
    };
    with_files(&[("etcd/ca.key", "ca.key")], "ca.crt and ca.key do not fit each other");
    with_files(
        &[("etcd/ca.key", "ca.key"), ("etcd/ca.crt", "ca.crt")],
        "ca.crt and ca.key are not this workload cluster's",
    );
    with_files(
        &[("etcd/ca.key", "sa.key"), ("etcd/ca.crt", "sa.pub")],
        "sa.pub and sa.key are not this workload cluster's",
    );
    assert_writes_nothing(site, &command.replace("/pki", "/absent"), 2, &["absent/ca.crt", "ssh HOST"]);
    assert_writes_nothing(site, &command.replace(" --accept unknown-provider", ""), 1, &["--accept unknown-provider"]);

    let mut stray = named("v1", "Node", "", "stray");
    stray["spec"]["providerID"] = json!("drill://stray");
    site.workload.api.create(&stray).unwrap();
    assert_writes_nothing(site, command, 1, &["pass --node stray=GROUP"]);
    assert_writes_nothing(
        site,
        &format!("{command} --dry-run --node stray=shop-workers"),
        0,
        &["wants 1 and has 2 Nodes, so it would delete 1 server"],
    );
    site.workload.api.call("DELETE", &object_path(&stray), None).unwrap();
}

/// A user who has the shipped role for `adopt`, and no other.
fn adopter(site: &Site<'_>) -> String {
    let (name, roles) = (site.name(), read_objects(&path("policies/rbac.yaml")).unwrap());
    let mut role = roles.into_iter().find(|role| role["metadata"]["name"] == "capi-guard-adopt").unwrap();
    role["metadata"]["name"] = json!(name);
    let mut binding = named("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "", name);
    binding["roleRef"] = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name});
    binding["subjects"] = json!([{"kind": "User", "name": name}]);
    [role, binding].iter().for_each(|object| drop(site.lab.cluster.api.create(object).unwrap()));
    site.wait("the role", || site.kubectl(&format!("auth can-i create secrets --as {name}")).code == Some(0));
    name.to_owned()
}

/// Each run dies as it announces a kind of write that no run has announced before. Returns how many died.
fn adopt_despite_kills(site: &Site<'_>, command: &str) -> usize {
    let (servers, networks, mut seen) = (site.servers(), site.networks(), BTreeSet::new());
    loop {
        let mut adopt =
            site.terminal.cli_command(command).unwrap().stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut printed, mut lines) = (String::new(), BufReader::new(adopt.stdout.take().unwrap()).lines());
        let new = lines.find_map(|line| {
            let line = line.unwrap();
            printed += &format!("{line}\n");
            let step = line
                .split_once(". ")
                .filter(|(number, _)| number.parse::<u8>().is_ok())
                .and_then(|(_, rest)| rest.split(':').next());
            let title = step.or(line.contains("waiting").then_some("waiting"))?;
            seen.insert(title.to_owned()).then(|| title.to_owned())
        });
        if new.is_some() {
            adopt.kill().unwrap();
        }
        let ended = adopt.wait_with_output().unwrap();
        if new.as_deref() == Some("waiting") {
            // The Cluster has been left released, for as long as its controllers like.
            site.wait("the topology", || site.list("MachineDeployment").len() == 2);
            assert_ne!(site.list("Cluster")[0]["spec"]["paused"], true);
            site.assert_refused(RESUME, &["[half-adopted]"]);
        }
        assert_eq!((site.changes(), &site.servers(), &site.networks()), ((0, 0), &servers, &networks), "{printed}");
        if new.is_none() {
            assert!(
                ended.status.success() && printed.contains(NOTHING),
                "{printed}{}",
                String::from_utf8_lossy(&ended.stderr)
            );
            assert!(seen.len() >= 5, "{seen:?}");
            return seen.len();
        }
    }
}

fn assert_lives_on(estate: &mut Estate<'_>) {
    estate.git.workers = 2;
    estate.sync();
    estate.settle();
    assert_eq!(estate.site.changes(), (1, 0));
    estate.autoscale(1);
    estate.settle();
    assert_eq!((estate.site.changes(), estate.site.servers().len()), ((1, 1), estate.size()));

    let adopted = estate.site.servers();
    estate.git.version = "v1.34.1";
    estate.sync();
    // A rollout of three control plane servers may outlast one wait.
    for left in (0..adopted.len()).rev() {
        estate.site.wait("the upgrade", || {
            estate.site.servers().iter().filter(|server| adopted.contains(server)).count() <= left
        });
    }
    estate.settle();
    assert_eq!(estate.site.changes(), (1 + estate.size(), 1 + estate.size()));
}
