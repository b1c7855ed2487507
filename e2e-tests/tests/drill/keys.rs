//! The keys that a site's control plane hosts have, which an adoption needs.

use std::fs;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard_e2e::cluster::Cluster;
use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::project::path;
use serde_json::json;

use crate::decoded;
use crate::lab::Lab;
use crate::site::Site;

/// A certificate Secret's purpose, and the files that a host keeps its certificate and its key in.
const FILES: [(&str, &str, &str); 4] = [
    ("ca", "ca.crt", "ca.key"),
    ("etcd", "etcd/ca.crt", "etcd/ca.key"),
    ("sa", "sa.pub", "sa.key"),
    ("proxy", "front-proxy-ca.crt", "front-proxy-ca.key"),
];

/// As with the CA, the workload cluster's API server has its key before any controller could make
/// one.
pub fn supply_signing_key(lab: &Lab, namespace: &str, cluster: &str, workload: &Cluster) {
    let file = |name| BASE64_STANDARD.encode(fs::read(workload.folder.join(name)).unwrap());
    let mut signer = named("v1", "Secret", namespace, &format!("{cluster}-sa"));
    signer["metadata"]["labels"] = json!({"cluster.x-k8s.io/cluster-name": cluster});
    signer["data"] = json!({"tls.crt": file("tls.pub"), "tls.key": file("tls.key")});
    lab.cluster.api.create(&signer).unwrap();
}

impl Site<'_> {
    pub fn supply_signing_key(&self) {
        supply_signing_key(self.lab, self.name(), "shop", &self.workload);
    }

    pub fn pki(&self) -> PathBuf {
        self.workload.folder.join("pki")
    }

    /// As each control plane host has it.
    pub fn copy_pki(&self) {
        fs::create_dir_all(self.pki().join("etcd")).unwrap();
        for (purpose, certificate, key) in FILES {
            let secret = named("v1", "Secret", self.name(), &format!("shop-{purpose}"));
            let data = &self.lab.cluster.api.get(&secret).unwrap()["data"];
            fs::write(self.pki().join(certificate), decoded(&data["tls.crt"])).unwrap();
            fs::write(self.pki().join(key), decoded(&data["tls.key"])).unwrap();
        }
    }

    pub fn adopt_command(&self) -> String {
        let folder = self
            .workload
            .folder
            .strip_prefix(path(""))
            .unwrap()
            .display();
        format!(
            "adopt shop --workload-kubeconfig {folder}/kubeconfig --pki {folder}/pki --timeout 4m"
        )
    }
}
