//! The destructive writes that protection should refuse, and the objects to try them on.

use capi_guard::internal::contract::cluster::endpoint;
use capi_guard::internal::contract::kinds::{MACHINE, is_being_moved};
use capi_guard::internal::contract::served;
use capi_guard::internal::contract::status::is_initialized;
use capi_guard::internal::kubernetes::{Object, SECRET};
use capi_guard::internal::policy::parts::Part;
use capi_guard::internal::policy::protection::{is_exempt, is_protected};
use capi_guard::internal::policy::rules::{fixed_field, protected_deletion, scale_down};
use capi_guard::settings::ProtectSettings;
use serde_json::{Value, json};

use crate::graph::cluster::Cluster;
use crate::graph::installation::Refusal;
use crate::graph::protection::Protection;
use crate::graph::{Key, Resource};

/// A kind of write that costs servers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Accident {
    DeleteCluster,
    DeleteNamespace,
    DeleteDefinition,
    DeleteMachine,
    DeleteServer,
    DeleteSecret,
    Shrink,
    Scale,
    ChangeEndpoint,
}

/// Which of the installed policies is sent a write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Judge {
    Main,
    Containers,
    Lookups,
}

/// A write that is only ever sent as a dry run. The patches are merge patches.
#[derive(Debug, PartialEq)]
pub enum Destructive {
    Delete,
    Patch(Value),
    Scale(Value),
}

/// An accident, as a write to one object.
pub struct Attempt {
    pub accident: Accident,
    pub object: Key,
    pub write: Destructive,
}

/// An attempt, and what refused it. Nothing did if it would have been carried out.
pub struct Trial {
    pub attempt: Attempt,
    pub refusal: Option<Refusal>,
}

impl Accident {
    pub const ALL: [Accident; 9] = [
        Accident::DeleteCluster,
        Accident::DeleteNamespace,
        Accident::DeleteDefinition,
        Accident::DeleteMachine,
        Accident::DeleteServer,
        Accident::DeleteSecret,
        Accident::Shrink,
        Accident::Scale,
        Accident::ChangeEndpoint,
    ];

    pub fn in_words(self) -> &'static str {
        match self {
            Accident::DeleteCluster => "deleting a Cluster",
            Accident::DeleteNamespace => "deleting its Namespace",
            Accident::DeleteDefinition => "deleting a CRD",
            Accident::DeleteMachine => "deleting a control plane Machine",
            Accident::DeleteServer => "deleting an infrastructure machine",
            Accident::DeleteSecret => "deleting the CA",
            Accident::Shrink => "setting replicas to 0",
            Accident::Scale => "kubectl scale to 0",
            Accident::ChangeEndpoint => "changing the endpoint",
        }
    }

    /// The ID of the rule that should refuse it.
    pub fn rule(self) -> &'static str {
        match self {
            Accident::Shrink | Accident::Scale => scale_down::RULE.id,
            Accident::ChangeEndpoint => fixed_field::RULE.id,
            _ => protected_deletion::RULE.id,
        }
    }

    pub fn judge(self) -> Judge {
        match self {
            Accident::DeleteCluster | Accident::Shrink | Accident::ChangeEndpoint => Judge::Main,
            Accident::DeleteNamespace | Accident::DeleteDefinition => Judge::Containers,
            _ => Judge::Lookups,
        }
    }

    /// A write that this user is meant to be allowed shows nothing.
    fn is_judged_for(self, user: &str, protect: &ProtectSettings) -> bool {
        match self {
            Accident::DeleteMachine | Accident::DeleteServer | Accident::Scale => {
                protect.is_person(user)
            }
            _ => !protect.is_controller(user),
        }
    }
}

/// Where the objects are found.
pub struct Targets<'a> {
    pub protection: Protection<'a>,
    pub clusters: &'a [&'a Cluster<'a>],
    pub definitions: &'a [Resource],
}

impl Targets<'_> {
    /// One attempt for each accident that has a protected object to happen to.
    pub fn attempts(&self, user: &str, protect: &ProtectSettings) -> Vec<Attempt> {
        // A hold refuses deletes by itself, and would hide the answer.
        let is_fit = |cluster: &&&Cluster<'_>| {
            self.protection.covers(cluster.root)
                && !cluster.root.is_being_deleted()
                && !cluster
                    .members
                    .iter()
                    .any(|part| part.is_held() || is_being_moved(part.object()))
        };
        let attempt = |accident: Accident| {
            let mut clusters = self.clusters.iter().filter(is_fit);
            let object = clusters.find_map(|cluster| self.object_for(accident, cluster))?;
            Some(Attempt {
                accident,
                object: object.key.clone(),
                write: write_for(accident),
            })
        };
        Accident::ALL
            .into_iter()
            .filter(|accident| accident.is_judged_for(user, protect))
            .filter_map(attempt)
            .collect()
    }

    fn object_for<'s>(&'s self, accident: Accident, cluster: &Cluster<'s>) -> Option<&'s Resource> {
        let graph = self.protection.graph;
        let is_covered = |part: &&Resource| !is_exempt(part.object()) && !part.is_being_deleted();
        let is_labelled = |found: &&Resource| is_protected(found.object(), false);
        let mut members = cluster.members.iter().copied().filter(is_covered);
        let is_part =
            |found: &Resource, part: Part| Part::from_object(found.object()) == Some(part);
        match accident {
            Accident::DeleteCluster => Some(cluster.root),
            Accident::DeleteNamespace => graph
                .namespace(&cluster.key().namespace)
                .filter(is_labelled),
            Accident::DeleteDefinition => self.definitions.iter().find(is_labelled),
            Accident::DeleteMachine => {
                members.find(|part| part.is(MACHINE) && is_part(part, Part::ControlPlaneMachine))
            }
            Accident::DeleteServer => members.find(|part| is_part(part, Part::Server)),
            Accident::DeleteSecret => {
                let needed = cluster.control_plane_secrets();
                let stored = |name: &str| graph.get(&cluster.key().beside(SECRET, name));
                let mut secrets = needed.iter().filter_map(|secret| stored(&secret.name));
                secrets.find(|secret| is_covered(secret) && is_part(secret, Part::Secret))
            }
            Accident::Shrink => {
                members.find(|part| has_machines(part) && self.protection.covers(part))
            }
            // Not every control plane can be scaled.
            Accident::Scale => {
                members.find(|part| has_machines(part) && !part.kind().is_control_plane())
            }
            Accident::ChangeEndpoint => {
                Some(cluster.root).filter(|root| has_an_endpoint(root.object()))
            }
        }
    }
}

fn has_machines(group: &Resource) -> bool {
    served::groups_of_machines().any(|served| group.is(served.kind))
        && group.replicas().is_some_and(|replicas| replicas > 0)
        && !group.group().scaling.is_left_to_the_cloud
}

fn has_an_endpoint(cluster: &Object<'_>) -> bool {
    is_initialized(cluster) && endpoint(cluster).is_some()
}

fn write_for(accident: Accident) -> Destructive {
    let no_replicas = json!({"spec": {"replicas": 0}});
    match accident {
        Accident::Shrink => Destructive::Patch(no_replicas),
        Accident::Scale => Destructive::Scale(no_replicas),
        Accident::ChangeEndpoint => Destructive::Patch(
            json!({"spec": {"controlPlaneEndpoint": {"host": "doctor.invalid"}}}),
        ),
        _ => Destructive::Delete,
    }
}
