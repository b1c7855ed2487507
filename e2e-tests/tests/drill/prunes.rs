//! One commit takes a cluster and its guard out of Git, and Flux's library prunes both.

use capi_guard_e2e::cluster::{Cluster, crds, policies};
use capi_guard_e2e::fleet::Fleet;
use capi_guard_e2e::helm;
use serde_json::{Value, json};

use crate::lab::flux;

#[test]
fn the_policies_outlast_a_prune() {
    let cluster = Cluster::start("drill-prunes", false).unwrap();
    crds::install(&cluster.api, &["v1beta2"], crds::COMMON_KINDS).unwrap();
    helm::install_kinds(&cluster).unwrap();
    let fleet = Fleet {
        namespace: "default",
        name: "shop",
        version: "v1beta2",
        workers: 0,
        kubeconfig: "",
    };
    let mut shop = fleet
        .objects()
        .into_iter()
        .find(|object| object["kind"] == "Cluster")
        .unwrap();
    shop["metadata"]["labels"]["capi-guard/protect"] = json!("true");

    // Returns how much of the guard is left, and whether the Cluster is.
    let prune = |guard: Vec<Value>| {
        let git = || guard.iter().chain([&shop]).cloned();
        flux(&cluster, "sync", git()).assert(0, &[]);
        let installation = policies::install(&cluster, &guard).unwrap();
        flux(&cluster, "prune", git()).assert(1, &["[protected-deletion]"]);
        let left = guard
            .iter()
            .filter(|part| cluster.api.get(part).is_ok())
            .count();
        // Kubewarden takes away the webhooks of policies that have gone, and Flux tries again.
        if left > 0 {
            flux(&cluster, "prune", git()).assert(1, &["[protected-deletion]"]);
        }
        installation.registration.remove().unwrap();
        if left == 0 {
            flux(&cluster, "prune", git()).assert(0, &[]);
        }
        (left, cluster.api.get(&shop).is_ok())
    };
    let mut guard = policies::build("policies").unwrap();
    assert_eq!(prune(guard.clone()), (6, true));
    assert_eq!(
        prune(helm::render(&helm::values(json!({}))).unwrap()),
        (6, true)
    );
    for part in &mut guard {
        part["metadata"]["annotations"] = json!({});
    }
    assert_eq!(prune(guard), (0, false));
}
