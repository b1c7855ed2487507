//! Accidents with parts that have no label. Each is refused on a protected cluster, and then shown
//! to do harm on one that is not.

use capi_guard_e2e::cluster::terminal::Printed;
use serde_json::{Value, json};

use crate::LAB;
use crate::audit::Changes;
use crate::protection::assert_no_controller_was_held_up;
use crate::site::{Site, Style};

/// Returns the cluster without its protection, once the accident has been refused and has cost
/// nothing.
fn refused_and_then_let_through(
    name: &str,
    rule: &str,
    accident: fn(&Site<'_>) -> Printed,
) -> Site<'static> {
    let site = Site::built(&LAB, Style::Plain, name);
    let servers = site.servers();
    site.cli("protect shop").assert(0, &[]);
    accident(&site).assert(1, &["capi-guard-lookups", rule]);
    // By the time that a worker has been added, the controllers have seen all that came before.
    site.assert_scales_up();
    assert!(servers.iter().all(|server| site.servers().contains(server)));
    assert_eq!(site.terminating(), [""; 0]);
    assert_no_controller_was_held_up(&LAB, &site);

    site.cli("unprotect shop").assert(0, &[]);
    site.reset_count();
    accident(&site).assert(0, &[]);
    site
}

fn control_plane_server(site: &Site<'_>) -> Option<String> {
    site.servers()
        .into_iter()
        .find(|server| !server.contains("workers"))
}

#[test]
fn infrastructure_machines() {
    let site = refused_and_then_let_through("all-servers", "[protected-deletion]", |site| {
        site.kubectl("delete drillmachines --all --wait=false")
    });
    site.wait("the control plane's server to go", || {
        control_plane_server(&site).is_none()
    });
}

#[test]
fn scale_to_zero() {
    let site = refused_and_then_let_through("scaled-away", "[scale-down]", |site| {
        site.kubectl("scale machinedeployment shop-workers --replicas=0")
    });
    site.wait("the workers to go", || site.servers().len() == 1);
}

#[test]
fn certificate_authority() {
    let site = refused_and_then_let_through("no-authority", "[protected-deletion]", |site| {
        site.kubectl("delete secret shop-ca")
    });
    let own = site.workload.pki.secret_data();
    site.wait("another CA, or the control plane's complaint", || {
        let found = site.kubectl("get secret shop-ca -o jsonpath={.data.tls\\.crt}");
        let is_replaced = found.code == Some(0) && found.stdout != own["tls.crt"];
        let conditions = site.list("KubeadmControlPlane")[0]["status"]["conditions"].take();
        let is_missed = |condition: &Value| {
            condition["type"] == "CertificatesAvailable" && condition["status"] != "True"
        };
        is_replaced || conditions.as_array().unwrap().iter().any(is_missed)
    });
}

/// The dump is of an earlier management cluster, in which each owner had another UID.
#[test]
fn old_dump() {
    let site = refused_and_then_let_through("old-dump", "[fixed-field]", |site| {
        let mut dump = site.list("Machine");
        for machine in &mut dump {
            let mut owners = machine["metadata"]["ownerReferences"].take();
            owners[0]["uid"] = json!("00000000-0000-0000-0000-000000000000");
            *machine = json!({
                "apiVersion": machine["apiVersion"],
                "kind": machine["kind"],
                "metadata": {"name": machine["metadata"]["name"], "ownerReferences": owners},
                "spec": machine["spec"],
            });
        }
        let list = json!({"apiVersion": "v1", "kind": "List", "items": dump});
        site.terminal.kubectl_with("apply -f -", &list).unwrap()
    });
    site.wait("the garbage collector", || {
        !site.terminating().is_empty() || site.changes().created > 0
    });
}

#[test]
fn control_plane_machine_and_discard() {
    let site = Site::built(&LAB, Style::Plain, "covered-discard");
    let servers = site.servers();
    site.cli("protect shop").assert(0, &[]);
    site.kubectl("delete machine -l cluster.x-k8s.io/control-plane --wait=false")
        .assert(
            1,
            &["a server of the control plane", "[protected-deletion]"],
        );
    site.cli("hold shop").assert(0, &[]);
    site.cli("discard shop --yes")
        .assert(0, &["No server was touched"]);
    assert_eq!((site.servers(), site.changes()), (servers, Changes::NONE));
    assert_no_controller_was_held_up(&LAB, &site);
}

/// The control lets the expression through by way of a size of 0, and the deployment then builds
/// nothing.
#[test]
fn selector_expression() {
    let site = Site::built(&LAB, Style::Plain, "expression");
    let expression =
        json!({"selector": {"matchExpressions": [{"key": "pool", "operator": "Exists"}]}});
    let patch = format!(
        "patch machinedeployment shop-workers --type merge -p {}",
        json!({"spec": expression})
    );
    site.kubectl(&patch).assert(1, &["[runaway]"]);
    site.scale_workers(0);
    site.wait_for_machines(1);
    site.kubectl(&patch).assert(0, &["[runaway]"]);
    site.scale_workers(2);
    site.wait("the controller's error", || {
        let log = std::fs::read_to_string(LAB.cluster.folder.join("controllers.log")).unwrap();
        log.contains("failed to convert label selector to a map")
    });
    assert_eq!(site.list("Machine").len(), 1);
}
