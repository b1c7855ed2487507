//! Selectors that claim what belongs to another MachineDeployment or MachineSet.

use crate::field::WrongType;
use crate::finding::{Mistake, Report};
use crate::object::{CLUSTER_NAME_LABEL, Object};
use crate::settings::Settings;
use crate::text::quoted;

pub const ID: &str = "machine-selector";

pub const SET_NAME_LABEL: &str = "cluster.x-k8s.io/set-name";
pub const DEPLOYMENT_NAME_LABEL: &str = "cluster.x-k8s.io/deployment-name";

/// Cluster API hashes a longer name to make it fit a label.
const MAX_LABEL_LENGTH: usize = 63;

pub(super) fn check(object: &Object<'_>, _: &Settings, report: &mut Report) -> Result<(), WrongType> {
    if object.kind().is_core("MachineDeployment") {
        check_deployment(object, report)
    } else if object.kind().is_core("MachineSet") {
        check_set(object, report)
    } else {
        Ok(())
    }
}

/// An empty selector is safe: Cluster API adds the deployment's name to that one alone.
fn check_deployment(object: &Object<'_>, report: &mut Report) -> Result<(), WrongType> {
    let labels = object.at(&["spec", "selector", "matchLabels"])?;
    let keys = labels.members()?;
    if keys.is_empty() || keys.iter().any(|(key, _)| key != CLUSTER_NAME_LABEL) {
        return Ok(());
    }
    if object.at(&["spec", "selector", "matchExpressions"])?.items()?.next().is_none() {
        report.add((), || Mistake {
            path: labels.path,
            problem: "selects on the cluster name alone".to_owned(),
            consequence: "it would adopt its siblings' ownerless MachineSets and scale them down",
            fix: format!("add {DEPLOYMENT_NAME_LABEL} here and to the template"),
        });
    }
    Ok(())
}

fn check_set(object: &Object<'_>, report: &mut Report) -> Result<(), WrongType> {
    let label = object.at(&["spec", "selector", "matchLabels", SET_NAME_LABEL])?;
    let name = object.name().filter(|name| (1..=MAX_LABEL_LENGTH).contains(&name.len()));
    if let Some((selected, name)) = label.text()?.zip(name)
        && selected != name
    {
        report.add(&selected, || Mistake {
            path: label.path.clone(),
            problem: format!("{} is another set's name", quoted(&selected)),
            consequence: "this set would miss its own Machines and keep creating more",
            fix: format!("use {}", quoted(&name)),
        });
    }
    Ok(())
}
