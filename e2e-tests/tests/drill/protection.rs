//! Protected clusters: no delete gets through, and nothing that controllers do is refused.

use capi_guard_e2e::cluster::policies::LOOKUPS;
use capi_guard_e2e::cluster::{CONTROLLER_MANAGER, CONTROLLERS};
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::audit::{self, Changes};
use crate::lab::{INFRASTRUCTURE, Lab};
use crate::site::{Site, Style};
use crate::{LAB, LAB_PROTECTING_ALL};

const AUTOSCALER: &str = "system:serviceaccount:kube-system:cluster-autoscaler";
const REFUSED: &str = "[protected-deletion]";
const DEFINITION: &str = "crd drillclusters.infrastructure.cluster.x-k8s.io";

#[test]
fn deletions_labelled_plain() {
    deletions(&labelled(Style::Plain, "delete-labelled-plain"));
}

#[test]
fn deletions_labelled_classy() {
    deletions(&labelled(Style::Classy, "delete-labelled-classy"));
}

#[test]
fn deletions_all_plain() {
    deletions(&under_protect_all(Style::Plain, "delete-all-plain"));
}

#[test]
fn deletions_all_classy() {
    deletions(&under_protect_all(Style::Classy, "delete-all-classy"));
}

#[test]
fn routine_labelled_plain() {
    routine(
        &labelled(Style::Plain, "routine-labelled-plain"),
        &LAB_PROTECTING_ALL,
    );
}

#[test]
fn routine_labelled_classy() {
    routine(
        &labelled(Style::Classy, "routine-labelled-classy"),
        &LAB_PROTECTING_ALL,
    );
}

#[test]
fn routine_all_plain() {
    routine(&under_protect_all(Style::Plain, "routine-all-plain"), &LAB);
}

#[test]
fn routine_all_classy() {
    routine(
        &under_protect_all(Style::Classy, "routine-all-classy"),
        &LAB,
    );
}

/// `doctor`'s dry runs have to get past Cluster API's own webhooks in order to reach the policy.
#[test]
fn doctor_sees_the_policy_and_the_protection() {
    let site = Site::built(&LAB, Style::Plain, "doctor");
    let doctor = "doctor --strict --settings policies/settings.yaml";
    site.cli(doctor).assert(1, &["[unprotected]"]);
    site.cli("protect shop").assert(0, &[]);
    site.cli(doctor).assert(
        0,
        &[
            "Guarded: the policy answers, holds and denies",
            "deleting a control plane Machine, deleting an infrastructure machine, deleting the CA, \
             setting replicas to 0, kubectl scale to 0, changing the endpoint.",
        ],
    );
    assert_eq!(site.terminating(), [""; 0]);
    assert_eq!(site.changes(), Changes::NONE);
}

fn labelled(style: Style, name: &str) -> Site<'static> {
    let site = Site::built(&LAB, style, name);
    site.cli("protect shop --crds")
        .assert(0, &["Protected 1 cluster and "]);
    site
}

/// Only what `protect.all` cannot cover gets the label.
fn under_protect_all(style: Style, name: &str) -> Site<'static> {
    let site = Site::built(&LAB_PROTECTING_ALL, style, name);
    for container in [&format!("namespace {name}"), DEFINITION] {
        site.kubectl(&format!(
            "label {container} capi-guard/protect=true --overwrite"
        ))
        .assert(0, &[]);
    }
    site
}

/// `delete -f`, a prune, and foreground, Namespace and CRD deletion are refused. Unprotected, it
/// all goes.
fn deletions(site: &Site<'_>) {
    let api = &site.lab.cluster.api;
    let git = site.git();
    // Templates and health checks are never protected, and come back with the next sync.
    let put_back = || {
        for manifest in &git {
            api.create(manifest).ok();
        }
    };
    let whole = json!({"apiVersion": "v1", "kind": "List", "items": git});
    site.terminal
        .kubectl_with("delete -f - --wait=false", &whole)
        .unwrap()
        .assert(1, &[REFUSED]);
    put_back();
    site.flux("prune", git.clone()).assert(1, &[REFUSED]);
    put_back();
    let namespace = format!("namespace {}", site.name());
    for target in [
        "cluster shop --cascade=foreground",
        "machinedeployment --all",
        "kubeadmcontrolplane --all",
        &namespace,
        DEFINITION,
    ] {
        site.kubectl(&format!("delete {target} --wait=false"))
            .assert(1, &[REFUSED]);
    }
    site.assert_scales_up();
    assert_eq!(site.terminating(), [""; 0]);

    site.cli("unprotect shop")
        .assert(0, &["Unprotected 1 cluster."]);
    site.kubectl("delete cluster shop --wait=false")
        .assert_silent();
    site.wait("the cluster to go", || {
        site.list("Cluster").is_empty() && site.servers().is_empty()
    });
    site.kubectl(&format!("delete {namespace} --wait=false"))
        .assert(0, &["deleted"]);
    site.wait("the Namespace to go", || {
        site.kubectl(&format!("get {namespace}"))
            .stderr
            .contains("NotFound")
    });
    assert_no_controller_was_held_up(site.lab, site);
}

/// An upgrade, a rotation, remediation, scaling and a move all finish, and no controller is denied.
fn routine(site: &Site<'_>, target: &Lab) {
    upgrade(site);
    rotate_the_workers_template(site);
    remediate(site);
    match site.style {
        Style::Plain => scale(site, "shop-workers", 3),
        _ => add_scale_and_remove_an_entry(site),
    }
    assert_few_updates_reached_the_policy(site);
    let servers = site.servers();
    site.reset_count();
    site.move_to(target);
    site.assert_runs_in(target, &servers);
    assert_no_controller_was_held_up(site.lab, site);
    assert_no_controller_was_held_up(target, site);
}

/// Makes the change, and waits until exactly this many of the three servers have been replaced.
fn replacing(site: &Site<'_>, count: usize, change: impl FnOnce()) {
    let old = site.servers();
    change();
    site.wait("servers to be replaced", || {
        site.servers()
            .iter()
            .filter(|server| old.contains(server))
            .count()
            == 3 - count
    });
    site.wait_for_machines(3);
}

/// Without an approval, so that the warning is seen to come, and to be true.
fn warned_patch(site: &Site<'_>, target: &str, spec: Value) {
    site.kubectl(&format!(
        "patch {target} --type merge -p {}",
        json!({"spec": spec})
    ))
    .assert(0, &["[rollout]"]);
}

fn upgrade(site: &Site<'_>) {
    let version = json!({"version": "v1.34.1"});
    replacing(site, 3, || match site.style {
        Style::Plain => {
            warned_patch(site, "kubeadmcontrolplane shop", version.clone());
            warned_patch(
                site,
                "machinedeployment shop-workers",
                json!({"template": {"spec": version}}),
            );
        }
        _ => warned_patch(site, "cluster shop", json!({"topology": version})),
    });
}

fn rotate_the_workers_template(site: &Site<'_>) {
    let mut template = site
        .git()
        .into_iter()
        .find(|manifest| manifest["kind"] == "DrillMachineTemplate")
        .unwrap();
    template["metadata"]["name"] = json!("large");
    template["spec"]["template"]["spec"]["size"] = json!("large");
    site.lab.cluster.api.create(&template).unwrap();
    replacing(site, 2, || match site.style {
        Style::Plain => {
            let spec = json!({"template": {"spec": {"infrastructureRef": {"name": "large"}}}});
            warned_patch(site, "machinedeployment shop-workers", spec);
        }
        _ => {
            let mut workers = site.list("ClusterClass")[0]["spec"]["workers"].take();
            workers["machineDeployments"][0]["infrastructure"]["templateRef"] = json!({
                "apiVersion": INFRASTRUCTURE,
                "kind": "DrillMachineTemplate",
                "name": "large",
            });
            site.edit("ClusterClass", json!({"workers": workers}));
        }
    });
}

fn remediate(site: &Site<'_>) {
    let is_worker =
        |machine: &Value| machine["metadata"]["ownerReferences"][0]["kind"] == "MachineSet";
    let worker = site.list("Machine").into_iter().find(is_worker).unwrap();
    let unhealthy =
        json!({"metadata": {"annotations": {"cluster.x-k8s.io/remediate-machine": ""}}});
    replacing(site, 1, || {
        drop(site.lab.cluster.api.patch(&worker, &unhealthy).unwrap())
    });
}

/// Up by two and down again, as the autoscaler does it.
fn scale(site: &Site<'_>, deployment: &str, machines: usize) {
    let size = site
        .kubectl(&format!(
            "get machinedeployment {deployment} -o jsonpath={{.spec.replicas}}"
        ))
        .stdout;
    for more in [2, 0] {
        let replicas = size.parse::<usize>().unwrap() + more;
        site.kubectl(&format!(
            "scale machinedeployment {deployment} --replicas={replicas} --as {AUTOSCALER} --as-group system:masters"
        ))
        .assert_silent();
        site.wait_for_machines(machines + more);
    }
}

fn add_scale_and_remove_an_entry(site: &Site<'_>) {
    let workers = json!({"class": "worker", "name": "workers", "replicas": 2});
    let entries =
        |entries: Value| json!({"topology": {"workers": {"machineDeployments": entries}}});
    site.edit(
        "Cluster",
        entries(json!([workers, {"class": "worker", "name": "extra"}])),
    );
    site.wait_for_machines(4);
    // The new deployment has no label, and is protected all the same.
    site.kubectl("delete machinedeployment -l topology.cluster.x-k8s.io/deployment-name=extra")
        .assert(1, &[REFUSED]);
    let deployments = site.list("MachineDeployment");
    let extra = deployments
        .iter()
        .map(|found| text(found, "/metadata/name"))
        .find(|name| name.contains("extra"));
    scale(site, extra.unwrap(), 4);

    let mut removal = json!({"spec": entries(json!([workers]))});
    site.kubectl(&format!("patch cluster shop --type merge -p {removal}"))
        .assert(1, &["[scale-down]"]);
    removal["metadata"] = json!({"annotations": {"capi-guard/approved": "OPS-1"}});
    site.kubectl(&format!("patch cluster shop --type merge -p {removal}"))
        .assert_silent();
    site.wait("the deployment to go", || {
        site.list("MachineDeployment").len() == 1
    });
    site.wait_for_machines(3);
}

/// None was denied, and none had to wait for the policy that makes lookups.
pub fn assert_no_controller_was_held_up(lab: &Lab, site: &Site<'_>) {
    let mut arrivals = lab.policy.server.arrivals();
    arrivals.retain(|sent| sent.namespace == site.name());
    arrivals.retain(|sent| sent.is_denied || sent.policy.ends_with(LOOKUPS));
    arrivals
        .retain(|sent| [CONTROLLERS, CONTROLLER_MANAGER, AUTOSCALER].contains(&sent.user.as_str()));
    assert!(arrivals.is_empty(), "{arrivals:?}");
}

/// The update that gives a new machine its ID has to be judged. Nearly all others must stay in the
/// API server.
fn assert_few_updates_reached_the_policy(site: &Site<'_>) {
    let mut sent = site.lab.policy.server.arrivals();
    sent.retain(|sent| {
        sent.namespace == site.name() && sent.user == CONTROLLERS && sent.operation == "UPDATE"
    });
    let new_ids = sent.iter().filter(|sent| sent.sets_provider_id).count();
    let all = audit::controller_updates(site.lab, site.name());
    println!(
        "{}: {} of {all} updates reached the policy, {new_ids} of them with a new ID",
        site.name(),
        sent.len()
    );
    assert!((sent.len() - new_ids) * 100 <= (all - new_ids) * 2);
}
