//! Finds the places where a ClusterClass names a template, in every API version.

use std::borrow::Cow;

use super::entry::WORKER_LISTS;
use crate::kubernetes::{Field, FieldPath, Json, Keys, Reference, WrongType};

/// The job that a template has in a class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    ControlPlane,
    ClusterInfrastructure,
    MachineInfrastructure,
    Bootstrap,
    Remediation,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Role::ControlPlane => "control plane",
            Role::ClusterInfrastructure => "cluster infrastructure",
            Role::MachineInfrastructure => "machine infrastructure",
            Role::Bootstrap => "bootstrap config",
            Role::Remediation => "remediation",
        }
    }

    /// What belongs in this role: "use ... template here".
    pub(crate) fn template(self) -> &'static str {
        match self {
            Role::ControlPlane => "a control plane",
            Role::ClusterInfrastructure => "an infrastructure cluster",
            Role::MachineInfrastructure => "an infrastructure machine",
            Role::Bootstrap => "a bootstrap config",
            Role::Remediation => "a remediation",
        }
    }
}

/// A role, and the paths at which a part of a class can name its template, with that of v1beta1
/// first.
pub(super) struct Place {
    pub role: Role,
    pub spellings: &'static [Keys],
}

const OWN_TEMPLATE: &[Keys] = &[&["ref"], &["templateRef"]];

const REMEDIATION: Place = Place {
    role: Role::Remediation,
    spellings: &[
        &["machineHealthCheck", "remediationTemplate"],
        &["healthCheck", "remediation", "templateRef"],
    ],
};

pub(super) const IN_INFRASTRUCTURE: &[Place] = &[Place {
    role: Role::ClusterInfrastructure,
    spellings: OWN_TEMPLATE,
}];

pub(super) const IN_CONTROL_PLANE: &[Place] = &[
    Place {
        role: Role::ControlPlane,
        spellings: OWN_TEMPLATE,
    },
    Place {
        role: Role::MachineInfrastructure,
        spellings: &[
            &["machineInfrastructure", "ref"],
            &["machineInfrastructure", "templateRef"],
        ],
    },
    REMEDIATION,
];

pub(super) const IN_WORKER_CLASS: &[Place] = &[
    Place {
        role: Role::MachineInfrastructure,
        spellings: &[
            &["template", "infrastructure", "ref"],
            &["infrastructure", "templateRef"],
        ],
    },
    Place {
        role: Role::Bootstrap,
        spellings: &[
            &["template", "bootstrap", "ref"],
            &["bootstrap", "templateRef"],
        ],
    },
    REMEDIATION,
];

/// One template that a class names, and where it does so.
#[derive(Debug)]
pub struct Slot {
    pub role: Role,
    pub path: FieldPath,
    pub template: Reference,
}

/// One class of deployments or pools in a ClusterClass.
#[derive(Debug)]
pub struct WorkerClass<'a> {
    /// `machineDeployments` or `machinePools`.
    pub list: &'static str,
    pub name: Option<Cow<'a, str>>,
    pub name_path: FieldPath,
    pub field: Field<'a>,
}

/// Fields of the wrong type are added to `unreadable`, here and below, and skipped.
pub fn worker_classes<'a>(
    spec: &Field<'a>,
    unreadable: &mut Vec<WrongType>,
) -> Vec<WorkerClass<'a>> {
    let mut classes = Vec::new();
    for list in WORKER_LISTS.iter().map(|list| list.field) {
        let items = spec.at(&["workers", list]).and_then(|field| field.items());
        for field in noting(items, unreadable)
            .into_iter()
            .flatten()
            .filter(Field::is_set)
        {
            let Some(class) = noting(field.get("class"), unreadable) else {
                continue;
            };
            let name = noting(class.non_empty_text(), unreadable).flatten();
            classes.push(WorkerClass {
                list,
                name,
                name_path: class.path,
                field,
            });
        }
    }
    classes
}

/// Every template that the class names, sorted by role.
pub fn template_slots(
    spec: &Field<'_>,
    workers: &[WorkerClass<'_>],
    unreadable: &mut Vec<WrongType>,
) -> Vec<Slot> {
    let mut slots = Vec::new();
    for (key, places) in [
        ("infrastructure", IN_INFRASTRUCTURE),
        ("controlPlane", IN_CONTROL_PLANE),
    ] {
        if let Some(part) = noting(spec.get(key), unreadable) {
            add_slots(&part, places, &mut slots, unreadable);
        }
    }
    for worker in workers {
        add_slots(&worker.field, IN_WORKER_CLASS, &mut slots, unreadable);
    }
    slots.sort_by_key(|slot| slot.role);
    slots
}

fn add_slots(
    parent: &Field<'_>,
    places: &[Place],
    slots: &mut Vec<Slot>,
    unreadable: &mut Vec<WrongType>,
) {
    // Opened once, since each of the paths below would otherwise pass over all of it.
    let opened = parent.view.opened();
    let parent = Field {
        path: parent.path.clone(),
        view: opened.as_ref().map_or(parent.view, Json::view),
    };
    for Place { role, spellings } in places {
        for path in *spellings {
            let Some(field) = noting(parent.at(path), unreadable).filter(Field::is_set) else {
                continue;
            };
            if let Some(template) = noting(Reference::read(&field), unreadable).flatten() {
                slots.push(Slot {
                    role: *role,
                    path: field.path,
                    template,
                });
                break;
            }
        }
    }
}

/// Adds an error to `unreadable`. Paths share their beginnings, so one wrong field can be met
/// several times in a row, and is then added once.
fn noting<T>(read: Result<T, WrongType>, unreadable: &mut Vec<WrongType>) -> Option<T> {
    match read {
        Ok(value) => Some(value),
        Err(wrong) => {
            if !unreadable.iter().rev().take(3).any(|noted| *noted == wrong) {
                unreadable.push(wrong);
            }
            None
        }
    }
}
