//! The keys that a site's control plane hosts have, which an adoption needs.

use std::fs;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use capi_guard_e2e::cluster::api::named;
use capi_guard_e2e::project::path;
use serde_json::json;

use crate::decoded;
use crate::site::Site;

/// A certificate Secret's purpose, and the files that a host keeps its certificate and its key in.
const FILES: [(&str, &str, &str); 4] = [
    ("ca", "ca.crt", "ca.key"),
    ("etcd", "etcd/ca.crt", "etcd/ca.key"),
    ("sa", "sa.pub", "sa.key"),
    ("proxy", "front-proxy-ca.crt", "front-proxy-ca.key"),
];

impl Site<'_> {
    /// As with the CA, the workload cluster's API server has its key before any controller could
    /// make one.
    pub fn supply_signing_key(&self) {
        let file =
            |name| BASE64_STANDARD.encode(fs::read(self.workload.folder.join(name)).unwrap());
        let mut signer = named("v1", "Secret", self.name(), "shop-sa");
        signer["metadata"]["labels"] = json!({"cluster.x-k8s.io/cluster-name": "shop"});
        signer["data"] = json!({"tls.crt": file("tls.pub"), "tls.key": file("tls.key")});
        self.lab.cluster.api.create(&signer).unwrap();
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
