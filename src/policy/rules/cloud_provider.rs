//! On most clouds a Node gets its providerID only if the kubelet is told to expect a cloud
//! controller, or is given the ID. At admission only a KubeadmControlPlane is judged, since
//! it shows both its machine kind and its kubelet's flags. `check` follows refs for the rest.

use crate::contract::refs::{
    CONTROL_PLANE_TEMPLATE, CONTROL_PLANE_TEMPLATE_IN_V1BETA1, first_reference,
};
use crate::kubernetes::{FieldPath, GroupKind, WrongType};
use crate::names::CONTROL_PLANE_GROUP;
use crate::policy::finding::{Mistake, Report, Severity};
use crate::policy::review::Review;
use crate::policy::rule::{Kinds, On, Reads, Rule};
use crate::providers::{self, Gap, NodeConfig, kubeadm};

pub const RULE: Rule = Rule {
    id: "cloud-provider",
    default: Severity::Warn,
    summary: "A KubeadmControlPlane whose Nodes would get no providerID.",
    on: &[On::CreateAndUpdate],
    reads: &[Reads(
        Kinds::Only(GroupKind {
            group: CONTROL_PLANE_GROUP,
            kind: kubeadm::CONTROL_PLANE,
        }),
        &[
            &["spec", "version"],
            &["spec", "machineTemplate"],
            &["spec", "kubeadmConfigSpec"],
        ],
    )],
    check,
};

fn check(Review { object, .. }: &Review<'_>, report: &mut Report) -> Result<(), WrongType> {
    let machines = first_reference(
        object,
        &[CONTROL_PLANE_TEMPLATE_IN_V1BETA1, CONTROL_PLANE_TEMPLATE],
    )?;
    let machines =
        machines.filter(|machines| providers::needs_cloud_controller(machines.group_kind()));
    let Some((machines, control_plane)) =
        machines.zip(providers::control_plane(object.kind().kind))
    else {
        return Ok(());
    };
    let config = NodeConfig {
        spec: object.at(&["spec"])?,
        control_plane: None,
        may_start_the_cluster: true,
        version: object.peek(&["spec", "version"]).text().map(String::from),
        variable_starts: &[],
    };
    if let Some(gap) = (control_plane.cloud_provider_gap)(&config)? {
        report.add((), || describe(gap, machines.group_kind()));
    }
    Ok(())
}

pub fn describe(gap: Gap, machines: GroupKind<'_>) -> Mistake {
    let mut described = mistake(gap.path, machines, gap.fix);
    if gap.names_an_unusable_one {
        described.problem = format!(
            "this kubelet lacks the cloud provider that is set for {}",
            providers::without_template(machines.kind)
        );
    }
    described
}

pub fn mistake(path: FieldPath, machines: GroupKind<'_>, fix: &str) -> Mistake {
    Mistake {
        path,
        problem: format!(
            "no cloud provider is set for {}",
            providers::without_template(machines.kind)
        ),
        consequence: "Nodes get no providerID and never pair",
        fix: fix.to_owned(),
    }
}
