//! The refs that have to resolve for an object to work, in either API version.

use capi_guard::class_slots::{template_slots, worker_classes};
use capi_guard::field::FieldPath;
use capi_guard::kind::{CORE_GROUP, GroupKind};
use capi_guard::object::{Object, Reference};

use crate::key::Key;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Class,
    ControlPlane,
    Infrastructure,
    Bootstrap,
    /// Any template of a class, and a health check's remediation template.
    Template,
}

#[derive(Debug, Clone)]
pub struct Link {
    pub purpose: Purpose,
    pub path: FieldPath,
    pub target: Key,
}

type Place = (Purpose, &'static [&'static str]);

fn places(kind: GroupKind<'_>) -> &'static [Place] {
    use Purpose::{Bootstrap, ControlPlane, Infrastructure, Template};
    match (kind.group, kind.kind) {
        (CORE_GROUP, "Cluster") => {
            &[(Infrastructure, &["spec", "infrastructureRef"]), (ControlPlane, &["spec", "controlPlaneRef"])]
        }
        (CORE_GROUP, "Machine") => {
            &[(Infrastructure, &["spec", "infrastructureRef"]), (Bootstrap, &["spec", "bootstrap", "configRef"])]
        }
        (CORE_GROUP, "MachineDeployment" | "MachineSet" | "MachinePool") => &[
            (Infrastructure, &["spec", "template", "spec", "infrastructureRef"]),
            (Bootstrap, &["spec", "template", "spec", "bootstrap", "configRef"]),
        ],
        (CORE_GROUP, "MachineHealthCheck") => {
            &[(Template, &["spec", "remediationTemplate"]), (Template, &["spec", "remediation", "templateRef"])]
        }
        _ if kind.is_control_plane() => &[
            (Infrastructure, &["spec", "machineTemplate", "infrastructureRef"]),
            (Infrastructure, &["spec", "machineTemplate", "spec", "infrastructureRef"]),
            // Talos, and older RKE2.
            (Infrastructure, &["spec", "infrastructureTemplate"]),
            (Infrastructure, &["spec", "infrastructureRef"]),
        ],
        _ => &[],
    }
}

/// Refs that cannot be read are left out: the rules and the API server report those.
pub fn links(object: &Object<'_>) -> Vec<Link> {
    let namespace = object.namespace().unwrap_or_default();
    let link = |purpose, path, reference: Reference| Link {
        purpose,
        path,
        target: Key::new(reference.group_kind(), &namespace, &reference.name),
    };
    let at_place = |(purpose, keys): &Place| {
        let field = object.at(keys).ok()?;
        let reference = Reference::read(&field).ok()??;
        Some(link(*purpose, field.path, reference))
    };
    let mut links: Vec<Link> = places(object.kind()).iter().filter_map(at_place).collect();
    if object.kind().is_core("Cluster") {
        links.extend(class_link(object, &namespace));
    }
    if let (true, Ok(spec)) = (object.kind().is_core("ClusterClass"), object.at(&["spec"])) {
        let slots = template_slots(&spec, &worker_classes(&spec, &mut Vec::new()), &mut Vec::new());
        links.extend(slots.into_iter().map(|slot| link(Purpose::Template, slot.path, slot.template)));
    }
    links.retain(|link| !link.target.name.is_empty());
    links
}

fn class_link(cluster: &Object<'_>, own_namespace: &str) -> Option<Link> {
    const SPELLINGS: [[&[&str]; 2]; 2] = [
        [&["spec", "topology", "class"], &["spec", "topology", "classNamespace"]],
        [&["spec", "topology", "classRef", "name"], &["spec", "topology", "classRef", "namespace"]],
    ];
    SPELLINGS.iter().find_map(|[name_path, namespace_path]| {
        let name = cluster.peek(name_path).text()?;
        let namespace = cluster.peek(namespace_path).text().filter(|namespace| !namespace.is_empty());
        let kind = GroupKind { group: CORE_GROUP, kind: "ClusterClass" };
        let target = Key::new(kind, namespace.as_deref().unwrap_or(own_namespace), &name);
        Some(Link { purpose: Purpose::Class, path: FieldPath::of(name_path), target })
    })
}

pub fn find(links: &[Link], purpose: Purpose) -> Option<&Key> {
    links.iter().find(|link| link.purpose == purpose).map(|link| &link.target)
}
