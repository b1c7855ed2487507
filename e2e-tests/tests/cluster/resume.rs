//! What `status` shows, and what `hold` and `resume` change.

use capi_guard_e2e::cluster::api::object_path;
use capi_guard_e2e::cluster::terminal::Terminal;
use rstest::rstest;
use serde_json::{Value, json};

use crate::restored::Backup;
use crate::*;

const ADD_ONS: &str = "addons.cluster.x-k8s.io/v1beta2";

fn set_status(backup: &Backup<'_>, object: &Value, status: Value) {
    let path = format!("{}/status", object_path(object));
    backup
        .terminal
        .cluster
        .api
        .call("PATCH", &path, Some(&json!({"status": status})))
        .unwrap();
}

#[rstest]
fn a_whole_backup_is_drawn_and_comes_back_as_it_was(#[values("v1beta1", "v1beta2")] version: &str) {
    let Some(terminal) = terminal(&format!("whole-{version}")) else {
        return;
    };
    let mut backup = Backup {
        terminal,
        objects: Vec::new(),
    };
    backup.add_cluster("shop", version, 1);
    backup.restore();
    let tree = "/shop: held (11 objects held), ready to resume
├── AWSCluster shop  held
├── KubeadmControlPlane shop  1/1 Machines  held
│   └── Machine shop-0  held
│       ├── AWSMachine shop-0  held
│       └── KubeadmConfig shop-0  held
└── MachineDeployment shop  held
    └── MachineSet shop  1/1 Machines  held
        └── Machine shop-1  held
            ├── AWSMachine shop-1  held
            └── KubeadmConfig shop-1  held
";
    backup.cli("status").assert(0, &[tree]);
    backup.cli("resume shop").assert(0, &["Resumed 1 cluster."]);
    backup.assert_as_backed_up();
    backup
        .cli("resume shop")
        .assert(0, &["Nothing to release."]);
    backup
        .cli("status shop")
        .assert(0, &["running (0 objects held)"]);
}

#[test]
fn status_as_json_says_what_is_missing() {
    let Some(mut backup) = terminal("status-json").map(Backup::take) else {
        return;
    };
    backup.remove("Secret", "shop-ca");
    backup.add("metal3.io/v1beta1", "BareMetalHost", "spare", json!({}));
    backup.restore();
    backup.cli("status").assert(
        1,
        &[
            "└── Secret shop-ca  MISSING",
            "part of no cluster\n└── BareMetalHost status-json/spare",
        ],
    );
    let status: Value = serde_json::from_str(&backup.cli("status -o json").stdout).unwrap();
    let cluster = &status["clusters"][0];
    let problem = &status["clusters"][0]["problems"][0];
    assert_eq!(
        (&cluster["held"], &cluster["ready"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(
        [
            &problem["severity"],
            &problem["check"],
            &problem["object"]["name"]
        ],
        ["blocker", "missing-secret", "shop-ca"]
    );
    assert_eq!(status["unattached"][0]["name"], "spare");
    backup
        .cli("status other")
        .assert(2, &["there is no Cluster other in namespace status-json"]);
}

#[test]
fn a_dry_run_prints_the_safe_order_and_writes_nothing() {
    let Some((cluster, installation)) = own_guarded_cluster("order") else {
        return;
    };
    let mut backup = Backup::take(Terminal::open(&cluster, "order").unwrap());
    backup.add_class();
    backup.add(
        "runtime.cluster.x-k8s.io/v1beta2",
        "ExtensionConfig",
        "hooks",
        json!({}),
    )["metadata"]["namespace"] = json!("");
    backup.add(
        ADD_ONS,
        "ClusterResourceSetBinding",
        "shop",
        json!({"clusterName": "shop"}),
    );
    backup.add(
        CORE,
        "MachineHealthCheck",
        "shop",
        json!({"clusterName": "shop"}),
    );
    backup.restore();
    let before = backup.stored();
    backup.cli("resume shop --dry-run").assert(
        0,
        &[
            "would wait up to 1m for ClusterClasses",
            "     MachineSet order/shop",
        ],
    );
    let plan: Value =
        serde_json::from_str(&backup.cli("resume shop --dry-run -o json").stdout).unwrap();
    let first_kinds: Vec<&Value> = plan["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| &step["objects"][0]["kind"])
        .collect();
    let expected = [
        "ExtensionConfig",
        "ClusterClass",
        "AWSCluster",
        "Cluster",
        "KubeadmConfig",
        "MachineSet",
        "MachineDeployment",
        "ClusterResourceSetBinding",
        "MachineHealthCheck",
    ];
    assert_eq!(first_kinds, expected);
    assert_eq!(backup.stored(), before);

    // The same backup, with the policy uninstalled and a release that was cut short after its first
    // patch.
    installation.registration.remove().unwrap();
    let half_released = json!({
        "metadata": {"labels": {"capi-guard/held": "false"}, "annotations": {PAUSED: null}},
    });
    cluster
        .api
        .patch(backup.find("Machine", "shop-1"), &half_released)
        .unwrap();
    backup
        .cli("resume shop --timeout 0s --force")
        .assert(0, &["standard: is not ready yet"]);
    backup.assert_as_backed_up();
    backup.cli("hold shop").assert(0, &["Held 1 cluster."]);
    assert_eq!(backup.held().len(), 17);
}

#[test]
fn the_restore_mode_label_comes_off_everything_but_on_create_stays() {
    let Some(mut backup) = terminal("labels").map(Backup::take) else {
        return;
    };
    backup.find("AWSCluster", "shop")["metadata"]["labels"][RESTORE_MODE] = json!("on-create");
    let original = backup.objects.clone();
    for object in backup
        .objects
        .iter_mut()
        .filter(|object| object["kind"] != "AWSCluster" && object["kind"] != "Secret")
    {
        object["metadata"]["labels"][RESTORE_MODE] = json!("true");
    }
    backup.find("MachineSet", "shop")["spec"]["template"]["metadata"]["labels"][RESTORE_MODE] =
        json!("true");
    backup
        .terminal
        .kubectl(&format!("label namespace labels {RESTORE_MODE}=true"))
        .unwrap()
        .assert_silent();
    backup.create_as("operator");
    backup
        .cli("resume shop")
        .assert(0, &["each new Machine would be held"]);
    backup.objects = original;
    backup.assert_as_backed_up();
    assert!(
        !backup
            .terminal
            .kubectl("get namespace labels --show-labels")
            .unwrap()
            .stdout
            .contains(RESTORE_MODE)
    );
}

#[test]
fn pauses_that_came_with_the_backup_stay_until_unpause() {
    let Some(mut backup) = terminal("foreign").map(Backup::take) else {
        return;
    };
    let unpaused = backup.objects.clone();
    backup.find("Cluster", "shop")["spec"]["paused"] = json!(true);
    backup.find("Machine", "shop-1")["metadata"]["annotations"] = json!({PAUSED: "maintenance"});
    backup.restore();
    backup.cli("resume shop").assert(
        0,
        &[
            "Cluster foreign/shop: has a pause that is not",
            "Machine foreign/shop-1: has a pause",
        ],
    );
    backup.assert_as_backed_up();
    backup
        .cli("resume --all --unpause")
        .assert(0, &["Nothing to release."]);
    let spec = json!({
        "strategy": "Reconcile",
        "clusterSelector": {"matchLabels": {"cluster.x-k8s.io/cluster-name": "shop"}},
    });
    let add_on = with(
        object(&backup.terminal, ADD_ONS, "ClusterResourceSet", "cni", spec),
        "labels",
        "capi-guard/held",
        "true",
    );
    backup.terminal.cluster.api.create(&add_on).unwrap();
    backup
        .cli("resume --all --unpause")
        .assert(0, &["1. release add-ons: 1 object"]);
    backup.assert_as_backed_up();
    backup
        .cli("resume shop --unpause")
        .assert(0, &["Resumed 1 cluster."]);
    backup.objects = unpaused;
    backup.assert_as_backed_up();
}

#[test]
fn only_stale_owners_are_taken_off() {
    let Some(mut backup) = terminal("owners").map(Backup::take) else {
        return;
    };
    let live = backup
        .terminal
        .cluster
        .api
        .create(&named("v1", "ConfigMap", "owners", "a"))
        .unwrap();
    let live = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "name": "a",
        "uid": live["metadata"]["uid"],
    });
    let stale = json!({
        "apiVersion": CORE,
        "kind": "MachineSet",
        "name": "shop",
        "uid": "old",
        "controller": true,
    });
    let gone =
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "gone", "uid": "older"});
    backup.find("Machine", "shop-1")["metadata"]["ownerReferences"] = json!([stale, live, gone]);
    backup.restore();
    backup
        .cli("resume shop")
        .assert(0, &["1. take off stale ownerReferences: 1 object"]);
    backup.find("Machine", "shop-1")["metadata"]["ownerReferences"] = json!([live]);
    backup.assert_as_backed_up();
}

#[test]
fn what_a_cluster_uses_goes_with_it_and_add_ons_wait_for_the_last() {
    let Some((cluster, _installation)) = own_guarded_cluster("shared") else {
        return;
    };
    let mut backup = Backup::take(Terminal::open(&cluster, "shared").unwrap());
    cluster.create_namespace("classes").unwrap();
    backup.add_cluster("mail", "v1beta2", 1);
    backup.add_class()["metadata"]["namespace"] = json!("classes");
    backup.find("Cluster", "shop")["spec"]["topology"]["classRef"]["namespace"] = json!("classes");
    backup.find("AWSCluster", "shop")["spec"]["identityRef"] =
        json!({"kind": "AWSClusterStaticIdentity", "name": "shared"});
    backup.add(INFRA, "AWSClusterStaticIdentity", "shared", json!({}))["metadata"]["namespace"] =
        json!("");
    let selector = json!({
        "matchExpressions": [{"key": "cluster.x-k8s.io/cluster-name", "operator": "Exists"}],
    });
    backup.add(
        ADD_ONS,
        "ClusterResourceSet",
        "cni",
        json!({"clusterSelector": selector, "strategy": "Reconcile"}),
    );
    backup.add(CORE, "ClusterClass", "unused", json!({}));
    backup.restore();
    let class = backup.find("ClusterClass", "standard").clone();
    set_status(
        &backup,
        &class,
        json!({
            "observedGeneration": 1,
            "conditions": [{"type": "VariablesReady", "status": "True"}],
        }),
    );

    let printed = backup.cli("resume shop");
    assert!(
        !printed
            .assert(0, &["cni: stays held until Cluster mail is resumed too"])
            .stdout
            .contains("waiting")
    );
    let still_held: Vec<String> = backup
        .held()
        .into_iter()
        .filter(|object| !object.contains("mail"))
        .collect();
    assert_eq!(
        still_held,
        ["ClusterResourceSet cni", "ClusterClass unused"]
    );
    backup.cli("resume mail").assert(0, &[]);
    assert_eq!(backup.held(), ["ClusterClass unused"]);
    backup.cli("resume --all").assert(0, &[]);
    backup.assert_as_backed_up();

    backup.cli("hold shop").assert(0, &[]);
    assert!(backup.held().iter().all(|object| object.contains("shop")));
    backup.cli("hold mail").assert(0, &[]);
    assert!(backup.held().contains(&"ClusterResourceSet cni".to_owned()));
}

#[test]
fn a_health_check_waits_for_its_machines_nodes() {
    let Some(mut backup) = terminal("health").map(Backup::take) else {
        return;
    };
    backup.add(
        CORE,
        "MachineHealthCheck",
        "workers",
        json!({"clusterName": "shop", "selector": {"matchLabels": {"pool": "shop"}}}),
    );
    backup.restore();
    backup.cli("resume shop --timeout 0s").assert(
        1,
        &[
            "Machine shop-1, shop-2 has no Node yet",
            "but for 1 MachineHealthCheck",
        ],
    );
    assert_eq!(backup.held(), ["MachineHealthCheck workers"]);
    for name in ["shop-1", "shop-2"] {
        set_status(
            &backup,
            &named(CORE, "Machine", "health", name),
            json!({"nodeRef": {"name": name}}),
        );
    }
    backup.cli("resume shop").assert(0, &["Resumed 1 cluster."]);
    backup.assert_as_backed_up();
}

#[test]
fn a_new_held_deployment_in_a_running_cluster_is_no_hole() {
    let Some(mut backup) = terminal("running").map(Backup::take) else {
        return;
    };
    let mut added = with(
        backup.find("MachineDeployment", "shop").clone(),
        "labels",
        RESTORE_MODE,
        "on-create",
    );
    added["metadata"]["name"] = json!("gpu");
    added["spec"]["selector"] = json!({"matchLabels": {"pool": "gpu"}});
    backup.objects.push(added);
    // The running set is in the middle of scaling, which is none of resume's business.
    backup.find("MachineSet", "shop")["spec"]["replicas"] = json!(5);
    backup.create_as("operator");
    assert_eq!(backup.held(), ["MachineDeployment gpu"]);
    backup.cli("resume shop").assert(0, &["Resumed 1 cluster."]);
    backup.assert_as_backed_up();
}

#[test]
fn hold_sets_the_markers_that_the_policy_sets() {
    let [Some(live), Some(restored)] =
        ["hold-live", "hold-restored"].map(|name| terminal(name).map(Backup::take))
    else {
        return;
    };
    live.create_as("operator");
    restored.restore();
    live.cli("hold shop --dry-run")
        .assert(0, &["1. would hold Clusters: 1 object"]);
    live.assert_as_backed_up();
    live.cli("hold shop").assert(
        0,
        &[
            "1. hold Clusters: 1 object\n2. hold what belongs to them: 13 objects\n",
            "Held 1 cluster.",
        ],
    );
    for (by_hold, by_policy) in live.stored().iter().zip(restored.stored()) {
        for field in ["/metadata/labels", "/metadata/annotations", "/spec/paused"] {
            assert_eq!(by_hold.pointer(field), by_policy.pointer(field));
        }
    }
    live.cli("resume shop -A").assert(
        2,
        &["there is a Cluster shop in each of", "choose one with -n"],
    );
    live.cli("resume shop").assert(0, &[]);
    live.assert_as_backed_up();
}
