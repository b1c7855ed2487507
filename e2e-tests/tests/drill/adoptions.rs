//! Adoptions that have to end with no Machine and no server created, deleted or replaced.

use std::collections::BTreeMap;
use std::fs;

use capi_guard_e2e::cluster::api::{named, object_path};
use capi_guard_e2e::project::{path, read_objects};
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::audit::Changes;
use crate::estate::Estate;
use crate::kills::{Killer, last_step};
use crate::lab::{CORE, INFRASTRUCTURE};
use crate::rest::{has_condition, nudge};
use crate::site::{FORCE, RESUME, Site, Style};
use crate::{LAB, VELERO_SERVER};
use crate::{audit, size_from_environment};

const NOTHING: &str = "Forecast: no machine is created, replaced or deleted.";
const RACK: &str = "node.cluster.x-k8s.io/rack";

/// `make drill` asks for three.
fn control_plane_size() -> usize {
    size_from_environment("DRILL_CONTROL_PLANE", 1)
}

/// Wrong keys, a stray Node and a running Cluster are refused. The adopted cluster scales and
/// upgrades.
#[test]
fn adopt_plain() {
    let mut estate = Estate::built(&LAB, Style::Plain, "adopt-plain", control_plane_size());
    let command = estate.adopt_command();
    assert_writes_nothing(&estate.site, &command, 1, &["is not held"]);
    let before = Before::losing(&estate);
    estate.sync();
    estate
        .site
        .assert_refused(RESUME, &["adopt shop --workload-kubeconfig"]);
    assert_refusals(&estate, &command);

    let shown = assert_writes_nothing(
        &estate.site,
        &format!("{command} --dry-run -o yaml"),
        0,
        &["kind: MachineSet", "NODE ", NOTHING],
    );
    assert!(
        !shown.contains("tls.key") && !shown.contains("LS0t"),
        "{shown}"
    );
    adopt_despite_kills(
        &estate.site,
        &format!("{command} --as {}", adopter(&estate.site)),
    );
    before.assert_resumes(&estate);
    assert_lives_on(&mut estate);
}

/// `adopt` is also killed with the topology left running. The adopted cluster scales and upgrades.
#[test]
fn adopt_classy() {
    let mut estate = Estate::built(&LAB, Style::Classy, "adopt-classy", control_plane_size());
    let before = Before::losing(&estate);
    estate.sync();
    assert_writes_nothing(
        &estate.site,
        &estate.adopt_command(),
        1,
        &["pass --infrastructure-name"],
    );
    let command = format!(
        "{} --infrastructure-name {}",
        estate.adopt_command(),
        before.networks[0]
    );
    assert_writes_nothing(
        &estate.site,
        &format!("{command} --dry-run"),
        0,
        &["would let the topology render", "workers-burst", NOTHING],
    );
    adopt_despite_kills(
        &estate.site,
        &format!("{command} --as {}", adopter(&estate.site)),
    );
    before.assert_resumes(&estate);
    assert_lives_on(&mut estate);
}

#[test]
fn stale_plain() {
    from_a_stale_backup(Style::Plain, "stale-plain");
}

#[test]
fn stale_classy() {
    from_a_stale_backup(Style::Classy, "stale-classy");
}

/// A backup from before a scale-up, an upgrade and a remediation is mended with nothing touched.
fn from_a_stale_backup(style: Style, name: &str) {
    let mut estate = Estate::built(&LAB, style, name, 1);
    let backup = VELERO_SERVER.back_up(&estate.site);
    let old = estate.site.servers();
    estate.git.version = "v1.34.1";
    estate.git.size = "large";
    estate.git.workers = 2;
    estate.sync();
    estate.settle();
    estate.site.wait("the rollout", || {
        estate
            .site
            .servers()
            .iter()
            .all(|server| !old.contains(server))
    });
    estate.autoscale(1);
    estate.settle();
    let failed = estate.machine_of("workers");
    LAB.cluster
        .api
        .patch(
            &failed,
            &json!({"metadata": {"annotations": {"cluster.x-k8s.io/remediate-machine": ""}}}),
        )
        .unwrap();
    estate
        .site
        .wait("the remediation", || LAB.cluster.api.get(&failed).is_err());
    estate.settle();

    let before = Before::losing(&estate);
    // The backup has the keys.
    fs::remove_dir_all(estate.site.pki()).unwrap();
    VELERO_SERVER.restore(&backup);
    if style == Style::Classy {
        let refusal = assert_writes_nothing(
            &estate.site,
            &estate.adopt_command(),
            1,
            &["is older than the cluster"],
        );
        let advised = refusal
            .split_once("first run: kubectl ")
            .unwrap()
            .1
            .split_once(" [version-skew]")
            .unwrap()
            .0;
        estate.site.kubectl(advised).assert(0, &["annotated"]);
    }
    estate.sync();
    estate.site.assert_refused(
        RESUME,
        &["[stale-backup]", "adopt shop --workload-kubeconfig"],
    );
    adopt_despite_kills(&estate.site, &estate.adopt_command());
    assert!(
        !estate.site.list("Cluster")[0]["metadata"]["annotations"]
            .to_string()
            .contains("unsafe")
    );
    before.assert_resumes(&estate);
}

/// The control: what the provider does with a machine that does not name its server.
#[test]
fn made_by_hand() {
    let site = Site::built(&LAB, Style::Plain, "made-by-hand");
    site.cli("hold shop").assert(0, &[]);
    let server = LAB
        .list(INFRASTRUCTURE, "DrillMachine", site.name())
        .into_iter()
        .find(|found| text(found, "/metadata/name").contains("workers"));
    let server = server.unwrap();
    let machines = site.list("Machine");
    let mut copy = named(INFRASTRUCTURE, "DrillMachine", site.name(), "by-hand");
    copy["spec"] = json!({"providerID": format!("{}-mistyped", text(&server, "/spec/providerID"))});
    let mut machine = named(CORE, "Machine", site.name(), "by-hand");
    machine["spec"] = json!({
        "clusterName": "shop", "version": machines[0]["spec"]["version"], "bootstrap": {
            "dataSecretName": "none",
        },
        "infrastructureRef": {
            "apiGroup": "infrastructure.cluster.x-k8s.io",
            "kind": "DrillMachine",
            "name": "by-hand",
        },
    });
    LAB.cluster.api.create(&copy).unwrap();
    LAB.cluster.api.create(&machine).unwrap();
    site.cli(FORCE);
    site.wait("a fourth server", || site.servers().len() == 4);
}

/// What keeps a topology from building servers while it renders, should the policy hold nothing.
#[test]
fn held_infrastructure() {
    let site = Site::empty(&LAB, Style::Classy, "held-infrastructure");
    let mut infrastructure = named(INFRASTRUCTURE, "DrillCluster", site.name(), "shop");
    infrastructure["metadata"]["labels"] = json!({
        "capi-guard/held": "true",
        "topology.cluster.x-k8s.io/owned": "",
        "cluster.x-k8s.io/cluster-name": "shop",
    });
    infrastructure["spec"] = json!({"region": "loopback"});
    LAB.cluster.api.create(&infrastructure).unwrap();
    for mut manifest in site.git() {
        if manifest["kind"] == "Cluster" {
            manifest["spec"]["infrastructureRef"] = json!({
                "apiGroup": "infrastructure.cluster.x-k8s.io",
                "kind": "DrillCluster",
                "name": "shop",
            });
        }
        LAB.cluster.api.create(&manifest).unwrap();
    }
    let groups = || [site.list("KubeadmControlPlane"), site.list("MachineSet")].concat();
    let both_want_to_grow = || {
        groups()
            .iter()
            .filter(|group| has_condition(group, "ScalingUp"))
            .count()
            == 2
    };
    site.wait("the groups' controllers", both_want_to_grow);
    for group in groups() {
        nudge(&site, &group);
    }
    site.wait("another pass of the groups' controllers", both_want_to_grow);
    assert_eq!(
        (site.changes(), site.servers(), site.networks()),
        (Changes::NONE, Vec::new(), Vec::new())
    );

    LAB.cluster
        .api
        .patch(
            &infrastructure,
            &json!({"metadata": {"labels": {"capi-guard/held": "false"}}}),
        )
        .unwrap();
    site.wait("a server", || !site.servers().is_empty());
}

/// The running cluster, just before its management cluster is lost.
struct Before {
    servers: Vec<String>,
    networks: Vec<String>,
    nodes: BTreeMap<String, Value>,
}

impl Before {
    fn losing(estate: &Estate<'_>) -> Self {
        let site = &estate.site;
        let workload = &estate.site.workload.api;
        // Git knows nothing of this label and this taint.
        let taints = json!([{
            "key": "rack",
            "value": "7",
            "effect": "PreferNoSchedule",
            "propagation": "Always",
        }]);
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
            nodes.contains(RACK)
                && nodes.contains(r#""key":"rack""#)
                && !nodes.contains("outdated-revision")
        });
        site.wait("the add-on", || workload.get(&Estate::installed()).is_ok());
        workload
            .call("DELETE", &object_path(&Estate::installed()), None)
            .unwrap();
        let before = Before {
            servers: site.servers(),
            networks: site.networks(),
            nodes: estate.nodes(),
        };
        site.lose();
        before
    }

    fn assert_resumes(&self, estate: &Estate<'_>) {
        let site = &estate.site;
        site.assert_resumes(estate.size());
        estate.sync();
        site.assert_untouched(estate.size(), &self.servers);
        assert_eq!(
            (&site.networks(), &estate.nodes()),
            (&self.networks, &self.nodes)
        );
        let is_applied = |set: &Value| {
            set["status"]["conditions"]
                .to_string()
                .contains(r#""reason":"Applied""#)
        };
        site.wait("the add-on's controller", || {
            site.lab
                .list(
                    "addons.cluster.x-k8s.io/v1beta2",
                    "ClusterResourceSet",
                    site.name(),
                )
                .iter()
                .all(is_applied)
        });
        assert!(
            site.workload.api.get(&Estate::installed()).is_err(),
            "the add-on was applied again"
        );
    }
}

/// Returns what it printed.
#[track_caller]
fn assert_writes_nothing(site: &Site<'_>, command: &str, code: i32, fragments: &[&str]) -> String {
    let writes = || audit::writes_of_the_cli(site.lab, site.name());
    let before = writes();
    let printed = site.cli(command);
    printed.assert(code, fragments);
    assert_eq!(writes(), before, "{printed:?}");
    printed.stdout
}

fn assert_refusals(estate: &Estate<'_>, command: &str) {
    let site = &estate.site;
    let pki = estate.site.pki();
    let with_files = |copies: &[(&str, &str)], fragment: &str| {
        let saved: Vec<_> = copies
            .iter()
            .map(|(_, to)| (pki.join(to), fs::read(pki.join(to)).unwrap()))
            .collect();
        for (from, to) in copies.iter() {
            fs::copy(pki.join(from), pki.join(to)).unwrap();
        }
        assert_writes_nothing(site, command, 1, &[fragment, "Nothing was changed"]);
        for (file, content) in saved.iter() {
            fs::write(file, content).unwrap();
        }
    };
    with_files(
        &[("etcd/ca.key", "ca.key")],
        "ca.crt and ca.key do not fit each other",
    );
    with_files(
        &[("etcd/ca.key", "ca.key"), ("etcd/ca.crt", "ca.crt")],
        "ca.crt and ca.key are not this workload cluster's",
    );
    with_files(
        &[("etcd/ca.key", "sa.key"), ("etcd/ca.crt", "sa.pub")],
        "sa.pub and sa.key are not this workload cluster's",
    );
    assert_writes_nothing(
        site,
        &command.replace("/pki", "/absent"),
        2,
        &["absent/ca.crt", "ssh HOST"],
    );
    assert_writes_nothing(
        site,
        &command.replace(" --accept unknown-provider", ""),
        1,
        &["--accept unknown-provider"],
    );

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
    site.workload
        .api
        .call("DELETE", &object_path(&stray), None)
        .unwrap();
}

/// A user who has the shipped role for `adopt`, and no other.
fn adopter(site: &Site<'_>) -> String {
    let name = site.name();
    let roles = read_objects(&path("policies/rbac.yaml")).unwrap();
    let mut role = roles
        .into_iter()
        .find(|role| role["metadata"]["name"] == "capi-guard-adopt")
        .unwrap();
    role["metadata"]["name"] = json!(name);
    let mut binding = named(
        "rbac.authorization.k8s.io/v1",
        "ClusterRoleBinding",
        "",
        name,
    );
    binding["roleRef"] =
        json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name});
    binding["subjects"] = json!([{"kind": "User", "name": name}]);
    site.lab.cluster.api.create(&role).unwrap();
    site.lab.cluster.api.create(&binding).unwrap();
    site.wait("the role", || {
        site.kubectl(&format!("auth can-i create secrets --as {name}"))
            .code
            == Some(0)
    });
    name.to_owned()
}

fn adopt_despite_kills(site: &Site<'_>, command: &str) {
    let servers = site.servers();
    let networks = site.networks();
    let mut killer = Killer::new(site, command);
    let mut has_left_the_topology_running = false;
    loop {
        let printed = killer.run_once();
        if printed.code.is_none()
            && last_step(&printed.stdout) == Some("hold Clusters")
            && !has_left_the_topology_running
        {
            // It died before it could hold the Cluster again, which now runs for as long as its
            // controllers like.
            has_left_the_topology_running = true;
            assert_eq!(site.list("MachineDeployment").len(), 2);
            assert_ne!(site.list("Cluster")[0]["spec"]["paused"], true);
            site.assert_refused(RESUME, &["[half-adopted]"]);
        }
        assert_eq!(site.changes(), Changes::NONE, "{printed:?}");
        assert_eq!(
            (&site.servers(), &site.networks()),
            (&servers, &networks),
            "{printed:?}"
        );
        if printed.code.is_some() {
            printed.assert(0, &[NOTHING]);
            break;
        }
    }
    assert!(has_left_the_topology_running || site.style == Style::Plain);
    killer.assert_died_in(&[
        "mark the Cluster as being adopted",
        "make infrastructure machines and configs",
        "make Machines",
        "take the mark off the Cluster",
    ]);
}

fn assert_lives_on(estate: &mut Estate<'_>) {
    estate.git.workers = 2;
    estate.sync();
    estate.settle();
    assert_eq!(
        estate.site.changes(),
        Changes {
            created: 1,
            deleted: 0
        }
    );
    estate.autoscale(1);
    estate.settle();
    assert_eq!(
        (estate.site.changes(), estate.site.servers().len()),
        (
            Changes {
                created: 1,
                deleted: 1
            },
            estate.size()
        )
    );

    let adopted = estate.site.servers();
    estate.git.version = "v1.34.1";
    estate.sync();
    // A rollout of three control plane servers may outlast one wait.
    for left in (0..adopted.len()).rev() {
        estate.site.wait("the upgrade", || {
            estate
                .site
                .servers()
                .iter()
                .filter(|server| adopted.contains(server))
                .count()
                <= left
        });
    }
    estate.settle();
    assert_eq!(
        estate.site.changes(),
        Changes {
            created: 1 + estate.size(),
            deleted: 1 + estate.size()
        }
    );
}
