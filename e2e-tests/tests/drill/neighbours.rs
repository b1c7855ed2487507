//! Further workload clusters in a site's namespace, beside `shop`.

use capi_guard_e2e::cluster::Cluster;
use capi_guard_e2e::request::text;
use serde_json::{Value, json};

use crate::keys::supply_signing_key;
use crate::site::{Site, Style, introduce};

/// A workload cluster with an API server of its own, whose objects are those of `shop` renamed.
pub struct Neighbour {
    pub name: String,
    workload: Cluster,
}

impl Neighbour {
    pub fn new(site: &Site<'_>, name: &str) -> Self {
        let workload = Cluster::start(&format!("drill-{}-{name}", site.name()), false).unwrap();
        introduce(site.lab, site.name(), name, &workload);
        supply_signing_key(site.lab, site.name(), name, &workload);
        Neighbour {
            name: name.to_owned(),
            workload,
        }
    }

    /// Of a class cluster, only the Cluster: it shares the site's class.
    pub fn git(&self, site: &Site<'_>) -> Vec<Value> {
        let mut manifests = Vec::new();
        for manifest in site.git() {
            let renamed = manifest.to_string().replace("shop", &self.name);
            let mut manifest: Value = serde_json::from_str(&renamed).unwrap();
            let is_the_cluster = text(&manifest, "/kind") == "Cluster";
            if is_the_cluster {
                manifest["spec"]["controlPlaneEndpoint"] = json!(self.workload.endpoint());
            }
            if is_the_cluster || site.style == Style::Plain {
                manifests.push(manifest);
            }
        }
        manifests
    }
}
