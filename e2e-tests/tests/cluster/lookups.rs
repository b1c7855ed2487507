//! The policy for lookups: what the API server sends it, and what it gets for its questions.

use capi_guard_e2e::cluster::api::object_path;
use capi_guard_e2e::cluster::policies::LOOKUPS;
use capi_guard_e2e::cluster::{ADMIN, CONTROLLERS};
use capi_guard_e2e::daemon::wait_until;
use capi_guard_e2e::request::text;

use crate::*;

const FLUX: &str = "system:serviceaccount:flux-system:kustomize-controller";
const ARGO_CD: &str = "system:serviceaccount:argocd:argocd-server";
const PEOPLE: &[&str] = &[ADMIN, "system:admin", ARGO_CD];
const ALL_BUT_CONTROLLERS: &[&str] = &[ADMIN, "system:admin", ARGO_CD, FLUX];
const NOBODY: &[&str] = &[];

/// A write to the object, or to its subresource.
#[derive(Clone, Copy, Debug)]
enum Write {
    Delete,
    Shrink,
    Grow,
    Scale,
    StaleOwner,
}

fn owner(uid: &str) -> Value {
    json!([{"apiVersion": CORE, "kind": "Owner", "name": "a", "uid": uid}])
}

fn store_cluster(terminal: &Terminal<'_>, api_version: &str, protect: &str) {
    let cluster = object(terminal, api_version, "Cluster", "shop", json!({}));
    let cluster = with(cluster, "labels", "capi-guard/protect", protect);
    terminal.cluster.api.create(&cluster).unwrap();
}

fn store_part(terminal: &Terminal<'_>, api_version: &str, kind: &str, name: &str) -> Value {
    let part = object(terminal, api_version, kind, name, json!({"replicas": 5}));
    let mut part = with(part, "labels", "cluster.x-k8s.io/cluster-name", "shop");
    part["metadata"]["ownerReferences"] = owner("1");
    match name {
        "control-plane" => part = with(part, "labels", "cluster.x-k8s.io/control-plane", ""),
        "exempt" => part = with(part, "labels", "capi-guard/protect", "false"),
        _ => {}
    }
    terminal.cluster.api.create(&part).unwrap();
    part
}

/// The denial of a dry run, if there is one.
fn try_write(terminal: &Terminal<'_>, user: &str, part: &Value, write: Write) -> Option<String> {
    let sized = |replicas: u32| Some(json!({"spec": {"replicas": replicas}}));
    let (method, subresource, body) = match write {
        Write::Delete => ("DELETE", "", None),
        Write::Shrink => ("PATCH", "", sized(0)),
        Write::Grow => ("PATCH", "", sized(9)),
        Write::Scale => ("PATCH", "/scale", sized(0)),
        Write::StaleOwner => (
            "PATCH",
            "",
            Some(json!({"metadata": {"ownerReferences": owner("2")}})),
        ),
    };
    let path = format!("{}{subresource}?dryRun=All", object_path(part));
    let api = terminal.cluster.api.impersonating(user);
    let reply = api.send(method, &path, body.as_ref()).unwrap();
    (reply.status >= 300).then(|| text(&reply.body, "/message").to_owned())
}

#[test]
fn exactly_what_is_refused_reaches_the_policy() {
    let Some(terminal) = terminal("covered") else {
        return;
    };
    let arrivals = || {
        let mut all = guarded().unwrap().1.server.arrivals();
        all.retain(|sent| sent.namespace == "covered" && sent.policy.ends_with(LOOKUPS));
        all.len()
    };
    store_cluster(&terminal, CORE, "true");
    use Write::{Delete, Grow, Scale, Shrink, StaleOwner};
    type Writes = &'static [(Write, &'static [&'static str])];
    const OF_A_GROUP: Writes = &[
        (Delete, ALL_BUT_CONTROLLERS),
        (Shrink, ALL_BUT_CONTROLLERS),
        (Scale, PEOPLE),
        (Grow, NOBODY),
    ];
    let parts: [(&str, &str, &str, Writes); 14] = [
        (
            CORE,
            "Machine",
            "control-plane",
            &[(Delete, PEOPLE), (StaleOwner, PEOPLE)],
        ),
        (
            CORE,
            "Machine",
            "worker",
            &[(Delete, NOBODY), (StaleOwner, PEOPLE)],
        ),
        (
            CORE,
            "MachineSet",
            "a",
            &[(Delete, NOBODY), (StaleOwner, PEOPLE)],
        ),
        (
            INFRA,
            "HCloudMachine",
            "a",
            &[(Delete, PEOPLE), (StaleOwner, PEOPLE)],
        ),
        (INFRA, "HCloudMachine", "exempt", &[(Delete, NOBODY)]),
        (
            INFRA,
            "AWSMachineTemplate",
            "a",
            &[(Delete, NOBODY), (StaleOwner, NOBODY)],
        ),
        (INFRA, "AWSCluster", "a", &[(Delete, ALL_BUT_CONTROLLERS)]),
        (CORE, "MachineDeployment", "a", OF_A_GROUP),
        (CORE, "MachinePool", "a", OF_A_GROUP),
        (CONTROL_PLANE, "KubeadmControlPlane", "a", OF_A_GROUP),
        (CONTROL_PLANE, "RKE2ControlPlane", "a", OF_A_GROUP),
        (
            "v1",
            "Secret",
            "shop-ca",
            &[(Delete, ALL_BUT_CONTROLLERS), (StaleOwner, NOBODY)],
        ),
        ("v1", "Secret", "shop-kubeconfig", &[(Delete, NOBODY)]),
        ("v1", "Secret", "other-ca", &[(Delete, NOBODY)]),
    ];
    for (api_version, kind, name, writes) in parts {
        let part = store_part(&terminal, api_version, kind, name);
        for (write, refused) in writes {
            for user in [ALL_BUT_CONTROLLERS, &[CONTROLLERS]].concat() {
                let before = arrivals();
                let denial = try_write(&terminal, user, &part, *write);
                let is_refused = refused.contains(&user);
                assert_eq!(
                    (denial.is_some(), arrivals() > before),
                    (is_refused, is_refused),
                    "{write:?} of {kind} {name} by {user}: {denial:?}"
                );
                assert!(
                    denial.is_none_or(|text| text.contains(LOOKUPS) && !text.contains("look up"))
                );
            }
        }
    }
}

#[test]
fn a_change_of_protection_counts_at_once() {
    let Some(terminal) = terminal("uncached") else {
        return;
    };
    let server = store_part(&terminal, INFRA, "HCloudMachine", "a");
    let is_refused = || try_write(&terminal, ADMIN, &server, Write::Delete).is_some();
    assert!(!is_refused());
    store_cluster(&terminal, CORE, "false");
    assert!(!is_refused());
    let label = "label cluster shop capi-guard/protect=true --overwrite";
    terminal.kubectl(label).unwrap().assert(0, &[]);
    terminal
        .kubectl("delete hcloudmachines --all")
        .unwrap()
        .assert(1, &["belongs to the protected Cluster \"shop\""]);
}

#[test]
fn it_falls_back_to_v1beta1_and_says_when_it_may_not_read() {
    let Some((cluster, _installation)) = own_guarded_cluster("old-lookups") else {
        return;
    };
    let api = &cluster.api;
    let old = "cluster.x-k8s.io/v1beta1";
    let definition = named(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "",
        "clusters.cluster.x-k8s.io",
    );
    let mut versions = api.get(&definition).unwrap()["spec"]["versions"].take();
    versions[0]["served"] = json!(false);
    api.patch(&definition, &json!({"spec": {"versions": versions}}))
        .unwrap();
    wait_until("v1beta2 to go", || {
        let served = api.call("GET", &format!("/apis/{CORE}"), None)?;
        Ok(!served.to_string().contains("\"clusters"))
    })
    .unwrap();
    let terminal = Terminal::open(&cluster, "prod").unwrap();
    store_cluster(&terminal, old, "true");
    let secret = store_part(&terminal, "v1", "Secret", "shop-ca");
    let denial = || try_write(&terminal, ADMIN, &secret, Write::Delete).unwrap();
    assert!(denial().contains("protected Cluster"), "{}", denial());

    let unbind = format!("delete clusterrolebinding {LOOKUPS}");
    terminal.kubectl(&unbind).unwrap().assert(0, &[]);
    wait_until("the role to go", || {
        Ok(denial().contains("could not look up"))
    })
    .unwrap();
    assert!(
        denial().contains("policy-server\" cannot get resource \"clusters\""),
        "{}",
        denial()
    );
}
