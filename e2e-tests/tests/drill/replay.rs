//! An imitation of a restore tool, for the orders that Velero never uses.

use std::time::Duration;

use capi_guard_e2e::request::text;
use serde_json::Value;

use crate::rest::has_condition;
use crate::site::Site;

/// Between two objects, so that controllers get to act on what is there.
const PACE: Duration = Duration::from_millis(250);

/// A cluster's objects, to be created again one by one.
#[derive(Clone)]
pub struct Replay {
    /// In the order in which they are created.
    pub objects: Vec<Value>,
    /// As a dump made with kubectl does.
    pub keeps_owners: bool,
    /// Whether the Machines are kept back until the controllers have acted on everything else.
    waits_for_controllers: bool,
}

impl Replay {
    pub fn record(site: &Site<'_>) -> Self {
        Replay {
            objects: site.lab.everything(site.name()),
            keeps_owners: false,
            waits_for_controllers: false,
        }
    }

    pub fn shuffled(&self, seed: u64) -> Self {
        let mut replay = self.clone();
        fastrand::Rng::with_seed(seed).shuffle(&mut replay.objects);
        replay
    }

    /// The worst order: the controllers see each group with none of its Machines.
    pub fn with_machines_last(&self) -> Self {
        let mut replay = Replay {
            waits_for_controllers: true,
            ..self.clone()
        };
        replay
            .objects
            .sort_by_key(|object| object["kind"] == "Machine");
        replay
    }

    /// The policy holds what one of `restore.users` creates, and nothing that another user does.
    pub fn run(&self, site: &Site<'_>, user: &str) {
        let api = site.lab.cluster.api.impersonating(user);
        for saved in &self.objects {
            if self.waits_for_controllers && saved["kind"] == "Machine" {
                site.wait("the controllers to stop at the hold, or to build", || {
                    let is_stopped = site
                        .list("MachineSet")
                        .iter()
                        .all(|set| has_condition(set, "Paused"));
                    is_stopped || site.changes().created > 0
                });
            }
            api.create(&self.as_restored(saved)).unwrap();
            std::thread::sleep(PACE);
        }
    }

    fn as_restored(&self, saved: &Value) -> Value {
        let mut object = saved.clone();
        object.as_object_mut().unwrap().remove("status");
        // No policy can protect a Secret or a template from the garbage collector;
        // `check --restore` is for those.
        let keeps_owners = self.keeps_owners
            && saved["kind"] != "Secret"
            && !text(saved, "/kind").ends_with("Template");
        object["metadata"]
            .as_object_mut()
            .unwrap()
            .retain(|key, _| {
                [
                    "name",
                    "namespace",
                    "labels",
                    "annotations",
                    "finalizers",
                    "managedFields",
                ]
                .contains(&key.as_str())
                    || (keeps_owners && key == "ownerReferences")
            });
        object
    }
}
