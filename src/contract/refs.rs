//! The references between objects, in either API version.

use serde_json::{Value, json};

use super::class_slots::{template_slots, worker_classes};
use super::kinds::{
    self, CLUSTER, CLUSTER_CLASS, HEALTH_CHECK, MACHINE, MACHINE_DEPLOYMENT, MACHINE_POOL,
    MACHINE_SET,
};
use super::topology::{TOPOLOGY, Topology};
use crate::kubernetes::{
    Field, FieldPath, GroupKind, Keys, Object, Reference, Type, View, WrongType, group_of,
};
use crate::names::INFRASTRUCTURE_GROUP;
use crate::providers;

/// What one object names another for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Class,
    ControlPlane,
    Infrastructure,
    Bootstrap,
    /// Any template of a class, and a health check's remediation template.
    Template,
}

/// An object that another names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    pub reference: Reference,
    /// `None` for the namespace of the object that names it.
    pub namespace: Option<String>,
}

/// A ref that has to resolve for its object to work.
#[derive(Debug, Clone)]
pub struct Ref {
    pub purpose: Purpose,
    pub path: FieldPath,
    pub target: Target,
}

pub const MACHINE_INFRASTRUCTURE: Keys = &["spec", "infrastructureRef"];
pub const GROUP_INFRASTRUCTURE: Keys = &["spec", "template", "spec", "infrastructureRef"];
pub const GROUP_BOOTSTRAP: Keys = &["spec", "template", "spec", "bootstrap", "configRef"];
pub const CONTROL_PLANE_TEMPLATE: Keys = &["spec", "machineTemplate", "spec", "infrastructureRef"];
pub const CONTROL_PLANE_TEMPLATE_IN_V1BETA1: Keys =
    &["spec", "machineTemplate", "infrastructureRef"];
/// Where control planes that are older than the contract's `machineTemplate` name their template.
const OLDER_CONTROL_PLANE_TEMPLATE: Keys = &["spec", "infrastructureTemplate"];

fn places(kind: GroupKind<'_>) -> &'static [(Purpose, Keys)] {
    use Purpose::{Bootstrap, ControlPlane, Infrastructure, Template};
    match kind {
        CLUSTER => &[
            (Infrastructure, &["spec", "infrastructureRef"]),
            (ControlPlane, &["spec", "controlPlaneRef"]),
        ],
        MACHINE => &[
            (Infrastructure, MACHINE_INFRASTRUCTURE),
            (Bootstrap, &["spec", "bootstrap", "configRef"]),
        ],
        MACHINE_DEPLOYMENT | MACHINE_SET | MACHINE_POOL => &[
            (Infrastructure, GROUP_INFRASTRUCTURE),
            (Bootstrap, GROUP_BOOTSTRAP),
        ],
        HEALTH_CHECK => &[
            (Template, &["spec", "remediationTemplate"]),
            (Template, &["spec", "remediation", "templateRef"]),
        ],
        _ if kind.is_control_plane() => &[
            (Infrastructure, CONTROL_PLANE_TEMPLATE_IN_V1BETA1),
            (Infrastructure, CONTROL_PLANE_TEMPLATE),
            (Infrastructure, OLDER_CONTROL_PLANE_TEMPLATE),
            (Infrastructure, MACHINE_INFRASTRUCTURE),
        ],
        _ => &[],
    }
}

/// The first of these fields that names a kind.
pub fn first_reference(
    object: &Object<'_>,
    spellings: &[Keys],
) -> Result<Option<Reference>, WrongType> {
    for keys in spellings {
        if let Some(reference) = Reference::read(&object.at(keys)?)? {
            return Ok(Some(reference));
        }
    }
    Ok(None)
}

/// The fields in which a control plane of this kind may name the template of its machines.
pub(super) fn machine_template_spellings(kind: &str) -> &'static [Keys] {
    // An unknown provider may mean something else by a plain `infrastructureRef`.
    if providers::control_plane(kind).is_none() {
        return &[
            CONTROL_PLANE_TEMPLATE_IN_V1BETA1,
            CONTROL_PLANE_TEMPLATE,
            OLDER_CONTROL_PLANE_TEMPLATE,
        ];
    }
    &[
        CONTROL_PLANE_TEMPLATE_IN_V1BETA1,
        CONTROL_PLANE_TEMPLATE,
        OLDER_CONTROL_PLANE_TEMPLATE,
        MACHINE_INFRASTRUCTURE,
    ]
}

/// The template from which a control plane makes its machines, and where it is named.
pub fn machine_template(control_plane: &Object<'_>) -> Option<(Keys, Reference)> {
    machine_template_spellings(control_plane.kind().kind)
        .iter()
        .find_map(|&keys| {
            let template = Reference::read(&Field::root(control_plane.peek(keys))).ok()??;
            Some((keys, template))
        })
}

/// Refs that cannot be read are left out, since the rules and the API server report those.
pub fn required(object: &Object<'_>) -> Vec<Ref> {
    let beside = |purpose, path, reference| Ref {
        purpose,
        path,
        target: Target {
            reference,
            namespace: None,
        },
    };
    let at_place = |(purpose, keys): &(Purpose, Keys)| {
        let field = object.at(keys).ok()?;
        let reference = Reference::read(&field).ok()??;
        Some(beside(*purpose, field.path, reference))
    };
    let mut refs: Vec<Ref> = places(object.kind()).iter().filter_map(at_place).collect();
    match (object.kind(), object.at(&["spec"])) {
        (CLUSTER, _) => refs.extend(class_of(object)),
        (CLUSTER_CLASS, Ok(spec)) => {
            let slots = template_slots(
                &spec,
                &worker_classes(&spec, &mut Vec::new()),
                &mut Vec::new(),
            );
            refs.extend(
                slots
                    .into_iter()
                    .map(|slot| beside(Purpose::Template, slot.path, slot.template)),
            );
        }
        _ => {}
    }
    refs.retain(|found| !found.target.reference.name.is_empty());
    refs
}

fn class_of(cluster: &Object<'_>) -> Option<Ref> {
    let topology = Topology::from_cluster(cluster)?;
    let group = CLUSTER_CLASS.group.to_owned();
    let kind = CLUSTER_CLASS.kind.to_owned();
    let name = topology.class_name?;
    let path = FieldPath::of(&[TOPOLOGY, name.keys].concat());
    let reference = Reference {
        group,
        kind,
        name: name.value,
    };
    Some(Ref {
        purpose: Purpose::Class,
        path,
        target: Target {
            reference,
            namespace: topology.class_namespace,
        },
    })
}

/// What the `…Ref` fields of any provider's kind name.
#[derive(Debug, Default)]
pub struct ProviderRefs {
    /// The machine that a host serves, or the claim that an address fills.
    pub consumer: Option<Target>,
    /// Identities, address pools and the like.
    pub used: Vec<Target>,
}

pub fn provider_refs(object: &Object<'_>) -> ProviderRefs {
    let spec = object.peek(object.spec_keys());
    let mut refs = ProviderRefs::default();
    for (field, value) in spec.members().unwrap_or_default() {
        if !field.ends_with("Ref") || value.type_of() != Type::Mapping {
            continue;
        }
        let parts = value.get_all(["kind", "name", "namespace", "apiGroup", "apiVersion"]);
        let [kind, name, namespace, group, version] =
            parts.map(|part| part.typed::<String>().filter(|text| !text.is_empty()));
        let implied_kind = (field == "claimRef").then(|| "IPAddressClaim".to_owned());
        let Some((kind, name)) = kind.or(implied_kind).zip(name) else {
            continue;
        };
        // Refs to identities leave their group out.
        let is_identity = kinds::is_identity(GroupKind {
            group: "",
            kind: &kind,
        });
        let implied_group = if is_identity {
            INFRASTRUCTURE_GROUP
        } else {
            object.kind().group
        };
        let group = group.unwrap_or_else(|| {
            version
                .as_deref()
                .map_or(implied_group, group_of)
                .to_owned()
        });
        let target = Target {
            reference: Reference { group, kind, name },
            namespace,
        };
        match &*field {
            "consumerRef" | "claimRef" => refs.consumer = Some(target),
            "infrastructureRef" | "controlPlaneRef" => {}
            _ => refs.used.push(target),
        }
    }
    if object.kind().group.ends_with(INFRASTRUCTURE_GROUP) && spec.mentions(&[ADDRESS_POOLS]) {
        add_address_pools(spec, &mut refs.used);
    }
    refs
}

const ADDRESS_POOLS: &str = "addressesFromPools";

/// Providers keep these refs at different depths of their network settings.
fn add_address_pools(part: View<'_>, used: &mut Vec<Target>) {
    for pool in part.get(ADDRESS_POOLS).items().into_iter().flatten() {
        let reference = Reference::read(&Field::root(pool)).ok().flatten();
        used.extend(reference.map(|reference| Target {
            reference,
            namespace: None,
        }));
    }
    let members = part.members().into_iter().flatten().map(|(_, value)| value);
    for inner in members.chain(part.items().into_iter().flatten()) {
        add_address_pools(inner, used);
    }
}

/// All that a ref can say about its target.
#[derive(Debug, Clone, Copy)]
pub struct ObjectId<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

pub fn is_v1beta1(api_version: &str) -> bool {
    api_version.ends_with("/v1beta1")
}

/// A ref to `target`, as an object of the API version `holder_version` spells it.
pub fn spelled(holder_version: &str, target: ObjectId<'_>) -> Value {
    let ObjectId {
        api_version,
        kind,
        namespace,
        name,
    } = target;
    if is_v1beta1(holder_version) {
        json!({"apiVersion": api_version, "kind": kind, "namespace": namespace, "name": name})
    } else {
        json!({"apiGroup": group_of(api_version), "kind": kind, "name": name})
    }
}
