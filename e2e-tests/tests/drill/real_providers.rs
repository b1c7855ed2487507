//! The steps that the scenarios under AWS's and vSphere's providers share.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::site::Site;

/// For a release whose provider is never going to confirm it.
pub const RESUME_IN_VAIN: &str = "resume shop --strict --timeout 45s";

const NEXT_VERSION: &str = "v1.34.1";

pub fn ask_simulator<Answer: DeserializeOwned>(url: &str) -> Answer {
    let agent = ureq::Agent::config_builder()
        .proxy(None)
        .build()
        .new_agent();
    let mut response = agent.get(url).call().unwrap();
    serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap()
}

impl Site<'_> {
    /// Creates the Secret, or changes the one that is there.
    pub fn store_secret(&self, mut secret: Value, data: Value) {
        secret["stringData"] = data;
        let api = &self.lab.cluster.api;
        api.patch(&secret, &secret)
            .or_else(|_| api.create(&secret))
            .unwrap();
    }

    pub fn assert_health_check_is_held(&self) {
        let health_check = "MachineHealthCheck shop-workers".to_owned();
        assert!(self.markers().contains(&health_check));
    }

    pub fn assert_no_machine_has_a_node(&self) {
        for machine in self.list("Machine") {
            assert_eq!(machine["status"]["nodeRef"], Value::Null);
        }
    }

    /// Returns once this many Machines run the next version, and no other does.
    pub fn upgrade(&self, machines: usize) {
        self.edit("KubeadmControlPlane", json!({"version": NEXT_VERSION}));
        self.edit(
            "MachineDeployment",
            json!({"template": {"spec": {"version": NEXT_VERSION}}}),
        );
        let is_upgraded = |machine: &Value| machine["spec"]["version"] == NEXT_VERSION;
        self.wait("the upgrade", || {
            self.list("Machine").iter().all(is_upgraded)
        });
        self.wait_for_machines(machines);
    }

    /// Syncs a Git that has `wrong` wherever it should have `right`.
    pub fn sync_with_mistake(&self, right: &str, wrong: &str) {
        let edited = |manifest: &Value| {
            serde_json::from_str(&manifest.to_string().replace(right, wrong)).unwrap()
        };
        self.sync_held(self.git().iter().map(edited).collect())
            .assert(0, &[]);
    }
}
