//! Many small clusters in one API server.

use anyhow::Result;
use capi_guard_e2e::cluster::pki::Keys;
use capi_guard_e2e::cluster::policies::{self, Installation};
use capi_guard_e2e::cluster::{ADMIN, Cluster, crds};
use capi_guard_e2e::fleet::Fleet;
use serde_json::Value;

/// As many requests at once as the CLI has.
const WRITERS: usize = 16;

pub fn management_cluster(name: &str) -> Result<(Cluster, Installation)> {
    let cluster = Cluster::start_with(name, false, Keys::Rsa)?;
    crds::install(&cluster.api, &["v1beta2"], crds::COMMON_KINDS)?;
    let installation = policies::install(&cluster, &policies::build("policies")?)?;
    Ok((cluster, installation))
}

/// The one API server is every workload cluster's too, so each is visited and has its keys checked.
pub fn fleet(cluster: &Cluster, namespace: &str, count: usize) -> Vec<Value> {
    let kubeconfig = cluster.kubeconfig(ADMIN).to_string();
    let of = |number| {
        Fleet {
            namespace,
            name: &format!("c{number}"),
            version: "v1beta2",
            workers: 0,
            kubeconfig: &kubeconfig,
        }
        .objects()
    };
    let mut objects: Vec<Value> = (0..count).flat_map(of).collect();
    for object in &mut objects {
        if object["kind"] == "Cluster" {
            object["spec"]["controlPlaneEndpoint"] = cluster.endpoint();
        } else if !object["data"]["tls.crt"].is_null() {
            object["data"] = cluster.pki.secret_data();
        }
    }
    objects
}

pub fn side_by_side(
    objects: &[Value],
    write: impl Fn(&Value) -> Result<Value> + Sync,
) -> Result<()> {
    let share = |first| {
        objects
            .iter()
            .skip(first)
            .step_by(WRITERS)
            .try_for_each(|object| write(object).map(drop))
    };
    std::thread::scope(|scope| {
        let writers: Vec<_> = (0..WRITERS)
            .map(|first| scope.spawn(move || share(first)))
            .collect();
        writers.into_iter().try_for_each(|writer| {
            writer
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
